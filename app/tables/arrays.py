"""NumPy and MATLAB files: a matrix of predictors, and vectors of which one is the response."""

import struct
import zipfile
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsephase.app.tables.cells import Notation, read_column
from sparsephase.app.tables.messages import Message, TableError, say
from sparsephase.app.tables.sparse import by_columns, with_parts_joined
from sparsephase.app.tables.table import (
    Column,
    Reading,
    Table,
    check_bytes,
    check_shape,
    distinct,
    listed,
    quoted,
    side_by_side,
)

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError)
_NAME_VARIABLES = ("names", "columns", "feature_names")
_MAT_COMPRESSED = 15
_UNREAD = "damaged, or Python objects that need pickle."
_UNPICKLED = "save text with astype(str), and a sparse matrix with scipy.sparse.save_npz"


def check_unpacked(archive: zipfile.ZipFile) -> None:
    check_bytes(sum(member.file_size for member in archive.infolist()), "Unpacked, the file")


def sheet_names(path: Path) -> list[str]:
    numeric, lengths = _numeric(_load(path)[0])
    return [name for name in numeric if name not in lengths]


def read(path: Path, reading: Reading) -> Table:
    variables, notices = _load(path)
    table = _assemble(variables, reading)
    table.notices += notices
    return table


def _load(path: Path) -> tuple[dict[str, Any], list[Message]]:
    if path.suffix.lower() == ".npy":
        return _unwrapped(_load_npy(path)), []
    variables, notices = _load_npz(path) if path.suffix.lower() == ".npz" else (_load_mat(path), [])
    return _unwrapped(with_parts_joined(variables)), notices


def _load_npy(path: Path) -> dict[str, Any]:
    """Its one array has no name: a vector is y, and a matrix X."""
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, MemoryError):
        raise TableError(f"The file is {_UNREAD}", file=_UNPICKLED) from None
    return {"y" if array.shape[1:] in ((), (1,)) else "X": array}


def _load_npz(path: Path) -> tuple[dict[str, Any], list[Message]]:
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
        raise TableError(f"The file is not a readable npz archive: {error}.") from None
    skipped = f"Did not read {listed(unread)}: {_UNREAD}"
    if unread and (len(variables) < 2 or {"X", "y"} & set(unread)):
        raise TableError(skipped, file=_UNPICKLED)
    return variables, [say(skipped)] if unread else []


def _load_mat(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, matlab

    try:
        version = matlab.matfile_version(path)[0]
        if version == 2:
            raise TableError("MATLAB's v7.3 format is not read. Save it with save(…, '-v7').")
        if version == 1:
            check_bytes(_unpacked_mat_size(path), "Unpacked, the file")
        variables = loadmat(path)
    except TableError:
        raise
    except Exception as error:  # SciPy reports a damaged file through many unrelated types
        raise TableError(f"The file is not a readable MATLAB file: {error}.") from None
    return {k: v for k, v in variables.items() if not k.startswith("__")}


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


def _unwrapped(variables: dict[str, Any]) -> dict[str, Any]:
    """With each struct's fields in its place: data.X is X, unless that name is taken."""
    flat = {name: value for name, value in variables.items() if not value.dtype.names}
    for name, value in variables.items():
        fields = {field: value[field] for field in value.dtype.names or ()}
        # MATLAB's fields come wrapped in an array of one object.
        fields = {
            k: v.item() if v.dtype == object and v.size == 1 else v for k, v in fields.items()
        }
        arrays = {field: array for field, array in fields.items() if hasattr(array, "dtype")}
        for field, array in _unwrapped(arrays).items():
            flat[f"{name}.{field}" if field in flat else field] = array
    return flat


def _numeric(variables: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """The matrices and vectors of numbers, and the vectors' lengths."""
    numeric = {k: v for k, v in variables.items() if v.dtype.kind in "fiubc" and v.ndim in (1, 2)}
    if variables.keys() == numeric.keys() == {"X"} and numeric["X"].shape[:-1] == (1,):
        return numeric, {}  # one row, to predict
    return numeric, {k: max(v.shape) for k, v in numeric.items() if v.ndim == 1 or 1 in v.shape}


def _assemble(variables: dict[str, Any], reading: Reading) -> Table:
    numeric, lengths = _numeric(variables)
    matrix = _choose_matrix(numeric, lengths, reading)
    words = {k: v for k, v in variables.items() if k not in _NAME_VARIABLES and _is_text(v)}
    if matrix:
        rows = lengths.get(matrix, numeric[matrix].shape[0])
    elif counts := Counter(lengths.values() or [array.size for array in words.values()]):
        # The table is the most numbers in vectors of one length, not the settings beside it.
        rows = max(counts, key=lambda n: (n > 1, counts[n] > 1, n * counts[n]))
    else:
        raise TableError("The file holds no matrix or vector of numbers.")
    vectors = [name for name, length in lengths.items() if length == rows and name != matrix]
    stated = (reading.group, *reading.factors)
    texts = [k for k, v in variables.items() if v.size == rows and v.dtype.kind in "USO"]
    texts = [name for name in texts if name in words or name in stated]
    if matrix and not vectors + texts and numeric[matrix].shape[-1] in lengths.values():
        raise TableError(
            f"No vector is as long as the {rows:,} rows of {quoted(matrix)}. "
            "Each row must be one observation: it may need transposing."
        )
    if not rows:
        raise TableError("The table has no rows.")
    used = [matrix, *vectors] if matrix else vectors
    if complex_names := [name for name in used if numeric[name].dtype.kind == "c"]:
        raise TableError(f"{listed(complex_names)} holds complex numbers; a fit needs real ones.")
    width = int(np.prod(numeric[matrix].shape)) // rows if matrix else 0
    is_sparse = bool(matrix) and not isinstance(numeric[used[0]], np.ndarray)
    check_shape(rows, width * (not is_sparse) + len(vectors + texts))

    blocks = [_block(name, numeric[name], rows, stays_sparse=name == matrix) for name in used]
    # Vectors come first here, so that they keep their names.
    own_names = _column_names(variables, width)
    names = distinct(vectors + texts + (own_names or [f"x{j + 1}" for j in range(width)]))
    columns = [Column(name) for name in names[len(vectors + texts) :]]
    columns += [
        Column(name, "extra" if matrix else "number", boolean=numeric[name].dtype == bool)
        for name in vectors
    ]
    for name in texts:
        cells = pd.Series(_texts(variables[name]), range(1, rows + 1), object)
        column, codes = read_column(name, cells, Notation(".", "."), reading, name in stated)
        columns.append(replace(column, kind="extra"))
        blocks.append(codes[:, None])
    notices = []
    if matrix and len(variables) > 2:
        notices.append(
            say(f"Took the predictors from {quoted(matrix)}, out of {listed(variables)}.")
        )
    elif unused := [name for name in variables if name not in used + texts]:
        notices.append(say(f"Left out {listed(unused)}: not {rows:,} numbers."))
    numbered = 0 if own_names else width
    return Table(columns, side_by_side(blocks), np.arange(1, rows + 1), notices, numbered=numbered)


def _block(name: str, array: Any, rows: int, stays_sparse: bool) -> Any:
    if not isinstance(array, np.ndarray):
        array = by_columns(name, array)
        if stays_sparse and array.shape[0] == rows:
            return array
        array = array.toarray()
    return array.reshape(rows, -1)


def _choose_matrix(
    numeric: dict[str, Any], vectors: dict[str, int], reading: Reading
) -> str | None:
    if reading.sheet is not None:
        if reading.sheet not in numeric:
            raise TableError(
                f"No matrix is named {quoted(reading.sheet)}.",
                matrix=f"choose from {listed(numeric)}",
            )
        return reading.sheet
    matrices = [name for name in numeric if name not in vectors]
    if len(matrices) <= 1:
        return matrices[0] if matrices else None
    for customary in ("X", "x", "A"):
        if customary in matrices:
            return customary
    raise TableError(
        f"The file has the matrices {listed(matrices)}.", matrix="state which holds the predictors"
    )


def _column_names(variables: dict[str, Any], width: int) -> list[str]:
    for array in (variables[name] for name in _NAME_VARIABLES if name in variables):
        if array.dtype.kind in "USO" and array.size == width:
            return [name or "x" for name in _texts(array)]
    return []


def _is_text(array: Any) -> bool:
    if array.dtype == object:  # a MATLAB cell array
        return all(cell.dtype.kind == "U" or not cell.size for cell in array.ravel())
    return array.dtype.kind in "US"


def _texts(array: Any) -> list[str]:
    if array.dtype == object:  # a MATLAB cell array wraps each text in an array of its own
        return ["".join(map(str, np.ravel(text))).strip() for text in array.ravel()]
    texts = np.char.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array
    return np.char.strip(texts).ravel().tolist()
