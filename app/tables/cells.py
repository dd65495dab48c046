"""What a cell means: a number, a missing value or text."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparsephase.app.tables.table import Column, Reading, quoted
from sparsephase.theory.penalties import Floats

MISSING = ("", "?", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
MOST_KEPT_LEVELS = 1000

_WORDS = {"true": 1.0, "false": 0.0, "inf": math.inf, "-inf": -math.inf, "infinity": math.inf}
_PLAIN = {mark: re.compile(rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[-+]?\d+)?") for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} ']\d{{3}})+([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
# A number with a unit, a currency, brackets or separators that were not stated.
_NUMBER_LIKE = re.compile(r"[-+(<>~$€£¥ ]*\d[\d.,' ]*(e[-+]?\d+)?[-)]?( ?[%$€£¥]| \S{1,6})?")


def tidy(cell: object) -> str:
    return unicodedata.normalize("NFC", str(cell)).strip()


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").lower()


def number(cell: Any, decimal: str = ".", grouped: bool = False) -> float | None:
    """The cell as a number, or None. ``grouped`` allows separators between thousands."""
    if isinstance(cell, float | np.number | np.bool_):  # an int may overflow, so it goes as text
        return float(cell)
    text = _plain(tidy(cell))
    if grouped and _GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    if _PLAIN[decimal].fullmatch(text):
        return float(text.replace(",", "."))
    return _WORDS.get(text)


def shows_decimal_commas(cells: Iterable[object]) -> bool:
    """Whether some cell, such as 2,5, needs a decimal comma, and none needs a decimal point."""
    texts = {cell for cell in cells if isinstance(cell, str)}

    def needed(mark: str, other: str) -> bool:
        return any(
            mark in text and number(text, mark) is not None and number(text, other, True) is None
            for text in texts
        )

    return needed(",", ".") and not needed(".", ",")


def read_column(
    name: str, cells: pd.Series, row_numbers: NDArray[np.int64], decimal: str, reading: Reading
) -> tuple[Column, Floats]:
    """A column that the file's reader could not take as plain numbers."""
    codes, uniques = pd.factorize(cells.to_numpy(object))
    missing = {*MISSING, *reading.missing}
    texts = [tidy(cell) for cell in uniques]
    absent = np.array([text in missing for text in texts])
    numbers = [number(cell, decimal, grouped=bool(reading.decimal)) for cell in uniques]
    is_text = np.array([value is None for value in numbers]) & ~absent if texts else absent

    def spread(per_unique: Any) -> Floats:
        return np.append(np.where(absent, np.nan, per_unique), np.nan)[codes]  # code −1 is NaN

    if not is_text.any():
        return Column(name), spread(np.array(numbers, dtype=float))

    levels = sorted(set(texts) - missing)
    index = {level: i for i, level in enumerate(levels)}
    column = Column(name, "text", len(levels), levels if len(levels) <= MOST_KEPT_LEVELS else [])
    number_like = [bool(_NUMBER_LIKE.fullmatch(_plain(text))) for text in texts]
    if np.nanmean(spread(~is_text | number_like)) >= 0.5:
        row = int(np.argmax(spread(is_text) == 1))
        column.fault = _fault(name, texts[codes[row]], row_numbers[row])
    return column, spread([index.get(text, -1) for text in texts])


def _fault(name: str, text: str, row: int) -> str:
    marks = [mark for mark in ".," if number(text, mark, grouped=True) is not None]
    if marks:
        remedy = "State the decimal mark with " + " or ".join(f"--decimal '{m}'" for m in marks)
    else:
        remedy = (
            "Correct or remove the row, name the text a missing value (--missing), "
            "treat the column as categories (--factor), or leave it out (--drop)"
        )
    return f"Column {quoted(name)} holds numbers, but row {row} has {quoted(text)}. {remedy}."
