"""What a cell means: a number, a missing value or text."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sparsephase.app.tables.messages import Message, say
from sparsephase.app.tables.table import Column, Reading, quoted, text_column
from sparsephase.theory.penalties import Floats

#: Up to so many values that merely start with a digit, such as 3a or 18-25, are categories.
_FEW_LEVELS = 10

_WORDS = {"true": 1.0, "false": 0.0, "inf": math.inf, "-inf": -math.inf, "infinity": math.inf}
_PLAIN = {mark: re.compile(rf"[-+]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[-+]?\d+)?") for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} '’]\d{{3}})+([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_MARKED = re.compile(r"[.,．，]\d")
_DIGITS = r"[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+)?"
_CURRENCY = "[$€£¥₹₩₽₺₪]"
_UNIT = rf"(?:[%‰°]|{_CURRENCY}|[^\W\d])\S{{0,5}}"
_WITH_UNIT = re.compile(rf"([-+]?)([A-Z]{{0,2}}{_CURRENCY})? ?([-+]?{_DIGITS}) ?({_UNIT})?")
_DATE = r"\d\d?\.\d\d?\.\d\d(\d\d)?$"
_NUMBER_LIKE = re.compile(rf"(?!{_DATE})([-+(<>~ ]|{_CURRENCY})*{_DIGITS}[-)]? ?[^\d\s]{{0,6}}")


class Notation(NamedTuple):
    """What is known of how a file writes numbers."""

    #: The decimal mark, if it is stated or some cell needs it.
    mark: str | None
    #: The one that goes with the file's separator, if any does.
    usual: str | None


def tidy(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    return unicodedata.normalize("NFC", str(cell)).strip()


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def folded(text: str) -> str:
    """Without letter case, spacing or a last full stop."""
    return "".join(_plain(text).casefold().removesuffix(".").split())


def number(cell: Any, decimal: str = ".", grouped: bool = False) -> float | None:
    """The cell as a number, or None. ``grouped`` allows separators between thousands."""
    if isinstance(cell, float | np.number | np.bool_):  # an int may overflow, so it goes as text
        return float(cell)
    text = _plain(str(cell)).lower()
    if _PLAIN[decimal].fullmatch(text):
        return float(text.replace(",", "."))
    if grouped and _GROUPED[decimal].fullmatch(text):
        return float(re.sub(rf"[^-\d{decimal}]", "", text).replace(",", "."))
    return _WORDS.get(text)


def _split_unit(cell: Any) -> tuple[Any, str]:
    """-$5 as -5 and $."""
    if isinstance(cell, str) and (parts := _WITH_UNIT.fullmatch(_plain(cell))):
        sign, before, digits, after = parts.groups("")
        return sign + digits, before + after
    return cell, ""


def _marks(cell: Any) -> str:
    """The decimal marks with which the cell is a number."""
    return "".join(mark for mark in ".," if number(cell, mark, grouped=True) is not None)


def _is_numeric(text: str) -> bool:
    return bool(_marks(_split_unit(text)[0]))


def needed_mark(cells: Iterable[object]) -> str | None:
    """The decimal mark that some cell needs, as 2,5 does and 1,234 does not."""
    texts = {cell for cell in cells if isinstance(cell, str) and _MARKED.search(cell)}
    needed = {_marks(_split_unit(text)[0]) for text in texts}
    return "." if "." in needed else "," if "," in needed else None


def read_column(
    name: str, cells: pd.Series, notation: Notation, reading: Reading, is_factor: bool
) -> tuple[Column, Floats]:
    """A column that the file's reader could not take as plain numbers, indexed by row number."""
    codes, uniques = pd.factorize(cells.to_numpy(object))
    texts, missing = [tidy(cell) for cell in uniques], reading.spellings()
    others = set(texts) - missing
    if is_factor or not all(map(_is_numeric, others)):
        missing -= set(reading.not_missing)
        if all(re.fullmatch("[A-Z]{2}", text) for text in others):
            missing -= {"NA"} - set(reading.missing)  # beside EU and AS, it is one more code
    present = [i for i, text in enumerate(texts) if text not in missing]
    if not present:
        return Column(name), np.full(len(cells), np.nan)
    places = np.full(len(texts) + 1, -1)  # −1 is missing
    places[present] = range(len(present))
    texts, codes = [texts[i] for i in present], places[codes]
    filled, fault = codes[codes >= 0], None

    if not is_factor and any(_is_numeric(t) or _NUMBER_LIKE.match(t) for t in texts[:1000]):
        digits, units = zip(*map(_split_unit, uniques[present]), strict=True)
        unit = Counter(np.array(units, object)[filled]).most_common(1)[0][0]
        numbers = _numbers(digits, notation, stated=bool(reading.decimal))
        odd = np.array([n is None or u != unit for n, u in zip(numbers, units, strict=True)])
        if not odd.any():
            boolean = all(text.lower() in ("true", "false") for text in texts)
            return Column(name, unit=unit, boolean=boolean), np.array([*numbers, np.nan])[codes]
        legible = np.array([bool(_marks(cell)) for cell in digits]) & (np.array(units) == unit)
        mostly_numbers = legible.all() if unit else legible[filled].mean() >= 0.5
        alike = sum(bool(_NUMBER_LIKE.fullmatch(_plain(text))) for text in texts)
        if mostly_numbers or 2 * alike >= len(texts) > _FEW_LEVELS:
            row = np.append(odd, False)[codes].argmax()
            fault = _fault(name, texts[codes[row]], cells.index[row], legible[codes[row]])

    texts, levels = _levels(texts, notation.mark or ".")
    column = text_column(name, levels)
    column.fault = fault
    index = {level: i for i, level in enumerate(levels)}
    return column, np.array([*map(index.get, texts), np.nan])[codes]


def _levels(texts: list[str], mark: str) -> tuple[list[str], list[str]]:
    """Each text's level, and the levels in order. Among numbers, 2.0 is 2 and comes before 10."""
    if any(number(text, mark) is None for text in texts):
        return texts, sorted(set(texts))
    values = [number(text, mark) or 0.0 for text in texts]
    texts = [t if t.isdigit() or v % 1 else tidy(v) for t, v in zip(texts, values, strict=True)]
    return texts, [text for _, text in sorted(set(zip(values, texts, strict=True)))]


def _numbers(cells: tuple[Any, ...], notation: Notation, stated: bool) -> list[float | None]:
    """None where a cell is no number, or where it is in doubt whether 1.087 is a thousand."""
    mark = notation.mark or "."
    plain = [number(cell, mark) for cell in cells]
    marked = [isinstance(cell, str) and mark in cell for cell in cells]
    if notation.mark is None and any(marked):
        whole = any(value and not has for value, has in zip(plain, marked, strict=True))
        if notation.usual == "," or whole:
            return [None if has else value for value, has in zip(plain, marked, strict=True)]
    needs = {_marks(cell) for cell, value in zip(cells, plain, strict=True) if value is None}
    # A lone 1,234 among 2.345 and 3.456 may be a slip of the finger. And an unusual mark in another
    # column proves nothing about this one: it may be a date such as 21.03, or a list such as 1,2.
    if (
        stated
        or mark in needs
        or (notation.mark and notation.usual in (None, mark) and not any(marked))
    ):
        return [number(cell, mark, grouped=True) for cell in cells] if needs else plain
    return plain


def _fault(name: str, text: str, row: int, in_doubt: bool) -> Message:
    cause = f"Column {quoted(name)} holds numbers, but row {row} has {quoted(text)}"
    if in_doubt:
        return say(f"{cause}, whose marks are in doubt.", decimal="state the decimal mark")
    return say(
        f"{cause}.",
        file="correct the row",
        missing="name the text a missing value",
        factors="treat the column as categories",
        drop="leave it out",
    )
