"""Sliders without a server: the view is computed at each position, and the file holds them all."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from tqdm import tqdm

from sparsephase.app.fields import Choice, InputError, Number, Parameter
from sparsephase.app.ui.offline import Sheet, Slider
from sparsephase.app.ui.page import View
from sparsephase.app.ui.state import as_text

LARGEST_FILE_BYTES = 10_000_000
MOST_SLIDERS = 2
POSITIONS = Number(
    name="positions",
    label="Positions",
    help="At most so many positions a slider.  [default: 65 for one, and 33 each for two]",
    default=None,
    low=2,
    high=257,
    integer=True,
)
_USUAL_POSITIONS = {0: 1, 1: 65, 2: 33}
_FIRST_POSITIONS = 5


def _numbers(parameter: Number, count: int) -> list[Any]:
    """Round values from one end of the slider to the other."""
    low, high = parameter.slider or (parameter.low, parameter.high)
    log = parameter.scale == "log"
    exact = np.geomspace(low, high, count) if log else np.linspace(low, high, count)
    digits = [-math.floor(math.log10(gap / 2)) for gap in np.gradient(exact)]
    values = np.clip(list(map(round, exact.tolist(), digits)), low, high)
    values[[0, -1]] = 0 if log and parameter.low == 0 else low, high
    values = np.clip(values, parameter.low, parameter.high)
    return [round(v) if parameter.integer else float(f"{v:.4g}") for v in values.tolist()]


def _slider(parameter: Parameter, opening: Any, count: int, stride: int) -> Slider:
    """Every ``stride``-th of ``count`` positions, so that a finer slider has a coarser one's."""
    if isinstance(parameter, Number):
        numbers = _numbers(parameter, count)
        values = sorted({*numbers[::stride], numbers[-1], opening})
        label, texts = f"{parameter.symbol} {parameter.label}".strip(), list(map(as_text, values))
    else:
        options: Mapping[Any, str] = (
            parameter.options if isinstance(parameter, Choice) else {False: "Off", True: "On"}
        )
        label, values, texts = parameter.label, list(options), list(options.values())
    return Slider(parameter.name, label, values, texts, values.index(opening))


def with_sliders(
    still: Sheet,
    parameters: Sequence[Parameter],
    view_at: Callable[[dict[str, Any]], View],
    *,
    room: int,
    positions: int | None = None,
    progress: bool = False,
) -> Sheet:
    """The sheet with the finest sliders that fit in ``room`` bytes."""
    count = positions or _USUAL_POSITIONS[len(parameters)]
    names = [parameter.name for parameter in parameters]
    views = {tuple(still.settings[name] for name in names): still.opening}
    halvings = max(math.ceil(math.log2(max(count - 1, 1) / (_FIRST_POSITIONS - 1))), 0)
    fitting = None
    for stride in (2**power for power in range(halvings, -1, -1)):
        sliders = [_slider(p, still.settings[p.name], count, stride) for p in parameters]
        places = list(product(*(slider.values for slider in sliders)))
        if fitting and len(fitting.packed) * len(places) / len(fitting.views) > 1.5 * room:
            break
        missing = [place for place in places if place not in views]
        hidden = None if progress and missing else True
        for place in tqdm(missing, still.title or None, unit="view", disable=hidden, leave=False):
            views[place] = view_at(dict(zip(names, place, strict=True)))
        sheet = replace(still, sliders=sliders, views=[views[place] for place in places])
        if len(sheet.packed) > room:
            break
        fitting = sheet
    if fitting is None:
        raise InputError(
            f"This does not fit in {LARGEST_FILE_BYTES // 10**6} MB. "
            "Choose fewer sliders, positions or panels."
        )
    return fitting
