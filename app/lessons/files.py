"""Reading and checking a lesson's file."""

import codecs
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparsephase.app.fields import Choice, InputError, Number, Parameter
from sparsephase.app.pages import PAGES, shapes
from sparsephase.app.ui.checking import check_names, checked_reading, public_names
from sparsephase.app.ui.page import Page
from sparsephase.app.ui.state import read_query

LARGEST_FILE_BYTES = 1_000_000

_PAGES = {page.path: page for page in (*PAGES, shapes.PAGE) if page.panels}
_LESSON_KEYS = {"title": str, "summary": str, "step": list}
_STEP_KEYS = {
    "title": str,
    "page": str,
    "text": str,
    "task": str,
    "note": str,
    "settings": dict,
    "controls": list,
    "sliders": dict,
    "panels": list,
    "simulate": bool,
    "verdict": bool,
}
_KINDS = {str: "text in quotes", list: "a [list]", dict: "a {table}", bool: "true or false"}
#: A doubled backslash, or else one that begins LaTeX. Between double quotes TOML would refuse
#: \lambda, and read \neq as a new line and "eq".
_BACKSLASH = re.compile(
    r"""\\\\ | \\(?! ["\s] | [uU][0-9A-Fa-f]{4} | r\\n | [nt] )
    | \\(?= (?: n(?:abla|e(?!\.)|eg|eq|geq|i|leq|mid|olimits|ot|otin|u)
              | t(?:ag|anh?|au|ext[a-z]*|frac|herefore|heta|ilde|imes|o|op|riangle[a-z]*) )
            (?![A-Za-z]) )""",
    re.VERBOSE,
)
#: Stands in for such a backslash while TOML is read. Unicode keeps it for inner use.
_STAND_IN = "\ufdd0"
#: As in Pandoc, so that "$5 or $10" is no formula.
_MATHS = re.compile(r"\$+(?!\s)([^$]+)(?<!\s)\$+(?!\d)")
_SCRIPTS = {
    "_": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
    "^": str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
}


def _extremes(parameter: Parameter) -> Sequence[Any]:
    if isinstance(parameter, Number):
        return parameter.low, parameter.high
    return list(parameter.options) if isinstance(parameter, Choice) else (False, True)


@dataclass(frozen=True, kw_only=True)
class Step:
    title: str
    page: Page
    #: Markdown with maths, as are ``task``, which is something to try, and ``note``.
    text: str
    task: str = ""
    note: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    controls: Sequence[str] = ()
    #: Narrower ends for sliders, by name.
    sliders: Mapping[str, Sequence[float]] = field(default_factory=dict)
    #: None of them means all.
    panels: Sequence[str] = ()
    #: Whether the page's simulation is offered, and precomputed.
    simulate: bool = False
    #: Whether the page's own sentence stands over the plots, or else the step's title.
    verdict: bool = True

    def warnings(self) -> list[str]:
        """What the step asks for in vain."""
        controls = self.page.controls()
        changes: list[dict[str, Any]] = [{}]
        for parameter in (c.parameter for c in controls if c.parameter.name in self.controls):
            changes += [{parameter.name: value} for value in _extremes(parameter)]
        shown = {
            n for change in changes for n in read_query(controls, {**self.settings, **change}).shown
        }
        found = [
            f"The control {name} is hidden, since it does not apply at these settings."
            for name in self.controls
            if name not in shown
        ]
        if self.simulate and not self.page.action:
            found.append(
                f"simulate does nothing, since the {self.page.path} page has no simulation."
            )
        return found


@dataclass(frozen=True, kw_only=True)
class Lesson:
    #: What its steps' paths begin with, such as ``lesson-bias``.
    name: str
    file: Path
    title: str
    summary: str = ""
    steps: Sequence[Step]

    def paths(self) -> list[str]:
        return [f"{self.name}-{index + 1}" for index in range(len(self.steps))]


def read_lesson(file: Path, name: str) -> Lesson:
    """The lesson, or an InputError that names the file and the cause."""
    try:
        document = _checked(_document(file), _LESSON_KEYS, required=("title", "step"))
        tables = document.pop("step")
        steps = [_step(table, index + 1) for index, table in enumerate(tables)]
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    return Lesson(name=name, file=file, steps=steps, **document)


def _document(file: Path) -> dict[str, Any]:
    try:
        if not file.is_file() or file.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"A lesson is a file of at most {LARGEST_FILE_BYTES:,} bytes.")
        saved = file.read_bytes()
        wide = saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = saved.decode("utf-16" if wide else "utf-8-sig")
        return tomllib.loads(_BACKSLASH.sub(lambda m: m[0] if m[0][1:] else _STAND_IN, text))
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text. Save it again with that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"It is not valid TOML: {error}.") from None


def _in_unicode(maths: re.Match[str]) -> str:
    """A title also stands where nothing is typeset: in a tab, a tooltip, a terminal."""
    from pylatexenc.latex2text import LatexNodes2Text

    text = LatexNodes2Text(strict_latex_spaces=True).latex_to_text(maths[1])
    return re.sub(r"([_^])(\d+)(?![./]\S)", lambda m: m[2].translate(_SCRIPTS[m[1]]), text)


def _checked(table: Any, kinds: Mapping[str, type], required: Sequence[str]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError("Begin each step with a line [[step]].")
    check_names(table, kinds, "key here")
    for key, value in table.items():
        if not isinstance(value, kinds[key]):
            rule = "headed [[step]], in two brackets" if key == "step" else _KINDS[kinds[key]]
            raise InputError(f"{key} must be {rule}.")
        if isinstance(value, str):
            table[key] = value.replace(_STAND_IN, "\\")
    if missing := [key for key in required if not table.get(key)]:
        raise InputError(f"{missing[0]} is missing.")
    return table | {"title": _MATHS.sub(_in_unicode, table["title"])}


def _step(table: Any, number: int) -> Step:
    try:
        table = _checked(table, _STEP_KEYS, required=("title", "page", "text"))
        check_names([table["page"]], _PAGES, "page with plots")
        step = Step(**table | {"page": _PAGES[table["page"]]})
        where = f"of the {step.page.path} page"
        shown = checked_reading(step.page, step.settings).shown
        check_names([*map(str, step.controls)], public_names(step.page), f"control {where}")
        check_names([*map(str, step.panels)], step.page.panels, f"panel {where}")
        numbers = {name: p for name, p in shown.items() if isinstance(p, Number)}
        check_names(step.sliders, numbers, f"slider {where} at these settings")
        for name, ends in step.sliders.items():
            _check_slider(numbers[name], ends)
    except InputError as error:
        raise InputError(f"Step {number}: {error}") from None
    return step


def _check_slider(parameter: Number, ends: Any) -> None:
    pair = isinstance(ends, list) and [type(end) in (int, float) for end in ends] == [True, True]
    if not pair or parameter.parse(ends[0]) >= parameter.parse(ends[1]):
        raise InputError(f"The slider of {parameter.name} must be [low, high].")
    if parameter.scale == "log" and ends[0] <= 0:
        raise InputError(f"The slider of {parameter.name} is logarithmic: begin it above 0.")
