"""NumPy and MATLAB files: a matrix of predictors, and vectors of which one is the response."""

import struct
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from sparsephase.app.fields import InputError
from sparsephase.app.tables.table import (
    Column,
    Reading,
    Table,
    check_bytes,
    check_shape,
    distinct,
    listed,
    preview_of,
    quoted,
)

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
_NAME_VARIABLES = ("names", "columns", "feature_names")
_MAT_COMPRESSED = 15


def check_unpacked(archive: zipfile.ZipFile) -> None:
    check_bytes(sum(member.file_size for member in archive.infolist()), "Unpacked, the file")


def read_npz(path: Path, reading: Reading) -> Table:
    variables, unread = {}, []
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(archive)
            for member in archive.namelist():
                name = member.removesuffix(".npy")
                try:
                    with archive.open(member) as part:
                        variables[name] = np.lib.format.read_array(part, allow_pickle=False)
                except (ValueError, MemoryError):
                    unread.append(name)
    except ZIP_ERRORS as error:
        raise InputError(f"The file is not a readable npz archive: {error}.") from None
    skipped = f"Did not read {listed(unread)}: damaged, or Python objects that need pickle."
    if unread and (len(variables) < 2 or {"X", "y"} & set(unread)):
        raise InputError(skipped)
    table = _assemble(variables, reading)
    table.notices += [skipped] if unread else []
    return table


def read_mat(path: Path, reading: Reading) -> Table:
    from scipy.io import loadmat, matlab

    try:
        version = matlab.matfile_version(path)[0]
        if version == 2:
            raise InputError("MATLAB's v7.3 format is not read. Save it with save(…, '-v7').")
        if version == 1:
            check_bytes(_unpacked_mat_size(path), "Unpacked, the file")
        variables = loadmat(path)
    except InputError:
        raise
    except Exception as error:  # SciPy reports a damaged file through many unrelated types
        raise InputError(f"The file is not a readable MATLAB file: {error}.") from None
    return _assemble({k: v for k, v in variables.items() if not k.startswith("__")}, reading)


def _unpacked_mat_size(path: Path) -> int:
    """The sum of the sizes in the variables' tags (MAT-file format, level 5)."""
    total = 0
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(128).endswith(b"IM") else ">II")
        while len(start := file.read(8)) == 8:
            kind, size = tag.unpack(start)
            end = file.tell() + size
            if kind == _MAT_COMPRESSED:
                _, size = tag.unpack(zlib.decompressobj().decompress(file.read(1024), 8))
            total += size
            file.seek(end)
    return total


def _assemble(variables: dict[str, Any], reading: Reading) -> Table:
    numeric = {k: v for k, v in variables.items() if v.dtype.kind in "fiubc" and v.ndim in (1, 2)}
    lengths = {k: max(v.shape) for k, v in numeric.items() if v.ndim == 1 or 1 in v.shape}
    matrix = _choose_matrix(numeric, lengths, reading)
    if matrix is None and not lengths:
        raise InputError("The file holds no matrix or vector of numbers.")
    rows = numeric[matrix].shape[0] if matrix else Counter(lengths.values()).most_common(1)[0][0]
    if matrix in lengths:
        rows = lengths[matrix]
    vectors = [name for name, length in lengths.items() if length == rows and name != matrix]
    if matrix and lengths and not vectors and numeric[matrix].shape[-1] in lengths.values():
        raise InputError(
            f"No vector is as long as the {rows:,} rows of {quoted(matrix)}. "
            "Each row must be one observation: it may need transposing."
        )
    used = [matrix, *vectors] if matrix else vectors
    width = int(np.prod(numeric[matrix].shape)) // max(rows, 1) if matrix else 0
    check_shape(rows, width + len(vectors))
    if not rows:
        raise InputError("The table has no rows.")
    if complex_names := [name for name in used if numeric[name].dtype.kind == "c"]:
        raise InputError(f"{listed(complex_names)} holds complex numbers; a fit needs real ones.")

    values = np.empty((rows, width + len(vectors)), order="F")
    start = 0
    for name in used:
        array = numeric[name]
        block = (array if isinstance(array, np.ndarray) else array.toarray()).reshape(rows, -1)
        values[:, start : start + block.shape[1]] = block
        start += block.shape[1]
    # Vectors come first here, so that they keep their names.
    names = distinct(vectors + _column_names(variables, width))
    columns = [Column(name) for name in names[len(vectors) :]]
    columns += [Column(name, "extra" if matrix else "number") for name in vectors]
    notices = []
    if matrix and len(variables) > 2:
        notices.append(f"Took the predictors from {quoted(matrix)}, out of {listed(variables)}.")
    elif unused := [name for name in variables if name not in used]:
        notices.append(f"Left out {listed(unused)}: not {rows:,} numbers.")
    return Table(columns, values, np.arange(1, rows + 1), notices, preview_of(values))


def _choose_matrix(
    numeric: dict[str, Any], vectors: dict[str, int], reading: Reading
) -> str | None:
    if reading.sheet is not None:
        if reading.sheet not in numeric:
            raise InputError(f"--matrix must be one of {listed(numeric)}.")
        return reading.sheet
    matrices = [name for name in numeric if name not in vectors]
    if len(matrices) <= 1:
        return matrices[0] if matrices else None
    for customary in ("X", "x", "A"):
        if customary in matrices:
            return customary
    raise InputError(f"State which of {listed(matrices)} holds the predictors, with --matrix.")


def _column_names(variables: dict[str, Any], width: int) -> list[str]:
    for array in (variables[name] for name in _NAME_VARIABLES if name in variables):
        if array.dtype.kind in "UO" and array.size == width:
            # A MATLAB cell array wraps each name in an array of its own.
            return ["".join(map(str, np.ravel(name))).strip() or "x" for name in array.ravel()]
    return [f"x{j + 1}" for j in range(width)]
