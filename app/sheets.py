"""Writing tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Sequence
from typing import Any

from sparsephase.app.requests import Row

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return "'" + value  # a spreadsheet would run it as a formula
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return value


def to_csv(rows: Sequence[Row]) -> bytes:
    """Rows as UTF-8 CSV. A missing or non-finite value is an empty cell."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue().encode()
