"""The parts of a link that say how its plots are shown: pins, zooms and an enlarged panel."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl

from sparsephase.app.fields import InputError
from sparsephase.app.ui.figure import Axis, Figure
from sparsephase.app.ui.page import Page
from sparsephase.app.ui.state import as_text

FRAMING = ("pin", "zoom", "enlarge")
MOST_PINS = 6
#: Between pins, and between panels' zooms. A browser never leaves it bare inside a query.
SEPARATOR = "|"

Ends = tuple[float, float] | None


@dataclass(frozen=True)
class Framing:
    #: The queries of the settings whose curves stay on the plots.
    pins: Sequence[Mapping[str, str]] = ()
    #: By panel, the ends of x and of y in the data's units.
    zooms: Mapping[str, tuple[Ends, Ends]] = field(default_factory=dict)
    enlarged: str | None = None
    #: What was wrong with the parts that are left out.
    errors: Sequence[str] = ()

    def framed(self, figures: Mapping[str, Figure]) -> dict[str, Figure]:
        """Zoomed, and with the enlarged one first."""
        names = sorted(figures, key=lambda name: name != self.enlarged)
        return {name: _zoomed(figures[name], *self.zooms.get(name, (None, None))) for name in names}

    def zoom_text(self) -> str:
        return SEPARATOR.join(
            f"{name}:" + ",".join(as_text(end) for ends in both for end in ends or ("", ""))
            for name, both in self.zooms.items()
        )


def _zoomed(figure: Figure, x: Ends, y: Ends) -> Figure:
    def zoomed(axis: Axis, ends: Ends) -> Axis:
        return replace(axis, zoom=ends) if ends and (ends[0] > 0 or not axis.log) else axis

    return replace(figure, x=zoomed(figure.x, x), y=zoomed(figure.y, y))


def _ends(low: str, high: str) -> Ends:
    if not (low or high):
        return None
    if not -math.inf < float(low) < float(high) < math.inf:
        raise ValueError
    return float(low), float(high)


def _zoom(text: str) -> tuple[Ends, Ends]:
    with suppress(ValueError):
        x0, x1, y0, y1 = text.partition(":")[2].split(",")
        return _ends(x0, x1), _ends(y0, y1)
    raise InputError(
        f"zoom must be a panel and the rising ends of x and y, as in roc:0,0.1,0.5,1, "
        f"not “{text[:40]}”."
    )


def read_framing(page: Page, query: Mapping[str, str]) -> Framing:
    errors, zooms = [], {}

    def is_panel(name: str, part: str) -> bool:
        if name not in page.panels:
            errors.append(f"{part} must name one of {', '.join(page.panels)}, not “{name[:40]}”.")
        return name in page.panels

    pins = query["pin"].split(SEPARATOR) if "pin" in query else []
    if len(pins) > MOST_PINS:
        errors.append(f"A view has at most {MOST_PINS} pins, not {len(pins)}.")
    for text in filter(None, query.get("zoom", "").split(SEPARATOR)[: len(page.panels)]):
        try:
            if is_panel(name := text.partition(":")[0], "zoom"):
                zooms[name] = _zoom(text)
        except InputError as error:
            errors.append(str(error))
    enlarged = query.get("enlarge")
    return Framing(
        [dict(parse_qsl(pin, keep_blank_values=True)) for pin in pins[:MOST_PINS]],
        zooms,
        enlarged if enlarged and is_panel(enlarged, "enlarge") else None,
        errors,
    )
