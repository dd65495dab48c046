"""Views as one HTML file that needs no server and no network."""

import base64
import gzip
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from sparsephase.app.ui.exports import standalone
from sparsephase.app.ui.page import View
from sparsephase.app.ui.rendering import CONFIG, markup
from sparsephase.app.ui.state import as_text

_TEMPLATES = Environment(loader=PackageLoader("sparsephase.app"), autoescape=True)
_TEMPLATES.filters["markup"] = markup


@dataclass(frozen=True)
class Slider:
    name: str
    label: str
    values: Sequence[Any]
    texts: Sequence[str]
    #: The index of the opening value.
    start: int


@dataclass(frozen=True)
class Sheet:
    """A view, or a lesson's step."""

    settings: Mapping[str, Any]
    #: One for each position of the sliders. The last slider's changes fastest.
    views: Sequence[View]
    sliders: Sequence[Slider] = ()
    title: str = ""
    #: HTML.
    words: str = ""

    @property
    def opening(self) -> View:
        index = 0
        for slider in self.sliders:
            index = index * len(slider.values) + slider.start
        return self.views[index]

    def held(self) -> dict[str, str]:
        """The settings that no slider moves."""
        moving = {slider.name for slider in self.sliders}
        return {name: as_text(v) for name, v in self.settings.items() if name not in moving}

    @cached_property
    def packed(self) -> str:
        """The views, compressed. A trace or a layout that several share is there once."""
        parts: dict[bytes, int] = {}

        def number(part: Any) -> int:
            return parts.setdefault(orjson.dumps(part), len(parts))

        frames = [
            {
                "verdict": markup(view.verdict),
                "notes": [markup(note) for note in view.notes],
                "tables": number(_TEMPLATES.get_template("tables.html").render(tables=view.tables)),
                "figures": [
                    [number(part) for part in (drawn["layout"], *drawn["data"])]
                    for drawn in map(standalone, view.figures.values())
                ],
            }
            for view in self.views
        ]
        document = orjson.dumps({"frames": frames, "parts": list(map(orjson.Fragment, parts))})
        return base64.b64encode(gzip.compress(document, 6, mtime=0)).decode()


def sheets_html(title: str, sheets: Sequence[Sheet]) -> str:
    """One file with Plotly inside it."""
    return _TEMPLATES.get_template("view.html").render(
        title=title,
        sheets=sheets,
        config=CONFIG,
        plotly=get_plotlyjs(),
        version=version("sparsephase"),
    )
