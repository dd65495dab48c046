"""Writing tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Sequence
from typing import Any

from sparsephase.app.requests import Row

# Where a spreadsheet would start a formula. One that splits at semicolons or tabs takes no notice
# of our quotes, so a cell may also start after one of those, or after a line break.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*[-=+@])|^(?=[\t\r])""")


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return " ".join(str(_cell(item) if isinstance(item, str) else item) for item in value)
    if isinstance(value, str):
        return _FORMULA.sub("'", value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def to_csv(rows: Sequence[Row]) -> bytes:
    """Rows as UTF-8 CSV. A missing or non-finite value is an empty cell."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)
    # Excel needs the byte-order mark to show λ, but it trips other readers: ASCII goes without.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
