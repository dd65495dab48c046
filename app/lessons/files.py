"""Reading and checking a lesson's file."""

import codecs
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparsephase.app.fields import InputError, Number
from sparsephase.app.pages import PAGES, shapes
from sparsephase.app.ui.checking import check_names, checked_reading, public_names
from sparsephase.app.ui.page import Page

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
#: What TOML makes of \beta, \frac, \rho and \theta between double quotes.
_EATEN_BACKSLASH = re.compile(r"[\b\f\r]|\t(?:heta|au|ext|imes|frac|ilde|o\b|op\b)")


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


@dataclass(frozen=True, kw_only=True)
class Lesson:
    #: What its steps' paths begin with, such as ``lesson-bias``.
    name: str
    title: str
    summary: str = ""
    steps: Sequence[Step]

    def paths(self) -> list[str]:
        return [f"{self.name}-{index + 1}" for index in range(len(self.steps))]


def read_lesson(file: Path, name: str) -> Lesson:
    """The lesson, or an InputError that names the file and the cause."""
    try:
        document = _document(file)
        _check_table(document, _LESSON_KEYS, required=("title", "step"))
        tables = document.pop("step")
        steps = [_step(table, index + 1) for index, table in enumerate(tables)]
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    return Lesson(name=name, steps=steps, **document)


def _document(file: Path) -> dict[str, Any]:
    try:
        if not file.is_file() or file.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError(f"A lesson is a file of at most {LARGEST_FILE_BYTES:,} bytes.")
        saved = file.read_bytes()
        wide = saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return tomllib.loads(saved.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text. Save it again with that encoding.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put text with maths between ''' quotes." * bool(re.search(r"\\|hex", str(error)))
        raise InputError(f"It is not valid TOML: {error}.{hint}") from None


def _check_table(table: Any, kinds: Mapping[str, type], required: Sequence[str]) -> None:
    if not isinstance(table, dict):
        raise InputError("Begin each step with a line [[step]].")
    check_names(table, kinds, "key here")
    for key, value in table.items():
        if not isinstance(value, kinds[key]):
            rule = "headed [[step]], in two brackets" if key == "step" else _KINDS[kinds[key]]
            raise InputError(f"{key} must be {rule}.")
        if isinstance(value, str) and _EATEN_BACKSLASH.search(value):
            raise InputError(f"Put {key} between ''' quotes: double quotes eat its backslashes.")
    if missing := [key for key in required if not table.get(key)]:
        raise InputError(f"{missing[0]} is missing.")


def _step(table: Any, number: int) -> Step:
    try:
        _check_table(table, _STEP_KEYS, required=("title", "page", "text"))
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
