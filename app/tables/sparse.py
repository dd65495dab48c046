"""Sparse matrices in files of arrays. Whatever a file claims is checked before it is used."""

from typing import Any

import numpy as np
import scipy

from sparsephase.app.tables.messages import TableError
from sparsephase.app.tables.table import check_sparse_shape, quoted
from sparsephase.theory.penalties import Floats

_INDICES = (("indices", "indptr"), ("row", "col"), ("coords",), ("offsets",))
_FORMATS = {"indices": ("csr", "csc", "bsr"), "offsets": ("dia",)}


def with_parts_joined(variables: dict[str, Any]) -> dict[str, Any]:
    """With a matrix in place of the parts that ``scipy.sparse.save_npz`` writes.

    ``data``, ``indices``, … make ``X``, and ``A_data``, ``A_indices``, … make ``A``.
    """
    variables = dict(variables)
    for prefix in [name.removesuffix("data") for name in variables if name.endswith("data")]:
        own = {k.removeprefix(prefix): v for k, v in variables.items() if k.startswith(prefix)}
        if indices := next((names for names in _INDICES if own.keys() >= set(names)), None):
            name = prefix.rstrip("_.") or "X"
            name += " (sparse)" * (name in variables)
            for part in ("data", "shape", "format", "_is_array", *indices):
                variables.pop(prefix + part, None)
            variables = {name: _from_parts(name, own, indices)} | variables
    return variables


def _from_parts(name: str, parts: dict[str, Any], indices: tuple[str, ...]) -> Any:
    shape = parts.get("shape", np.zeros(0))
    if shape.shape != (2,) or shape.dtype.kind not in "iu":
        raise TableError(f"The sparse matrix {quoted(name)} needs a “shape”: its rows and columns.")
    rows, columns = shape.tolist()
    check_sparse_shape(rows, columns, parts["data"].size)
    places, possible = [parts[part] for part in indices], _FORMATS.get(indices[0], ("coo",))
    if "format" in parts:
        stated = parts["format"].ravel().tolist()
        possible = tuple(form for form in possible if stated in ([form], [form.encode()]))
    elif "indptr" in indices:
        lengths = {"csr": rows + 1, "csc": columns + 1}
        possible = tuple(form for form, length in lengths.items() if length == places[1].size)
    if len(possible) != 1:
        raise TableError(
            f"The parts of the sparse matrix {quoted(name)} do not show its format.",
            file="save its “format” with them, such as csr or csc",
        )
    if any(place.dtype.kind not in "iu" for place in places):
        raise _damaged(name, "its indices are not whole numbers")
    try:
        content = (parts["data"], *([tuple(places)] if "row" in indices else places))
        return getattr(scipy.sparse, f"{possible[0]}_array")(content, shape=(rows, columns))
    except (ValueError, TypeError, ArithmeticError) as error:
        raise _damaged(name, error) from None


def by_columns(name: str, matrix: Any) -> Any:
    """As doubles, a column at a time, with repeated entries summed."""
    check_sparse_shape(matrix.shape[0], matrix.shape[1], matrix.data.size)
    try:
        if hasattr(matrix, "check_format"):  # SciPy's loops trust the indices
            matrix.check_format(full_check=True)
    except ValueError as error:
        raise _damaged(name, error) from None
    columns = scipy.sparse.csc_array(matrix, dtype=np.float64)
    columns.sum_duplicates()
    return columns


def fill_gaps(matrix: Any, like: Any, weights: Floats | None) -> None:
    """In place, by the column means of ``like``. The solvers do this only for dense matrices."""
    if isinstance(matrix, np.ndarray) or not (gaps := np.flatnonzero(np.isnan(matrix.data))).size:
        return
    columns, places = np.unique(
        np.searchsorted(matrix.indptr, gaps, "right") - 1, return_inverse=True
    )
    known = scipy.sparse.csc_array(like[:, columns])
    weights = np.ones(known.shape[0]) if weights is None else weights
    present = weights.sum() - weights @ (known != known)
    known.data = np.nan_to_num(known.data)
    matrix.data[gaps] = (weights @ known / present)[places]


def _damaged(name: str, cause: object) -> TableError:
    return TableError(f"The sparse matrix {quoted(name)} is damaged: {cause}.")
