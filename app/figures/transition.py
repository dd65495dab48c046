"""Recovery near its transition (Nagano–Hukushima Figs. 3–5)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparsephase.app.figures import recovery
from sparsephase.app.figures.axes import ceiling, from_zero
from sparsephase.app.figures.rates import with_fdr
from sparsephase.app.figures.regression import column, row_points
from sparsephase.app.figures.settings import of_rows
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.ui.colors import ACCENT, MUTED, color_of, tint
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    label,
    line,
    notice,
    points,
    rule,
    with_settings,
)
from sparsephase.app.wording import rounded, stated
from sparsephase.solvers.experiments.scaling import Scaling, collapse
from sparsephase.theory.penalties import Floats

_FRACTION = Axis("Fraction recovered", (-0.04, 1.04))
_RECOVERED = ("recovered", "recovered_low", "recovered_high")


class Setting(NamedTuple):
    """What all the plots of one transition share."""

    penalty: str
    sizes: tuple[int, ...]
    #: The ends of the α axis.
    window: tuple[float, float]
    #: Above the first the signal is stable, and above the second AMP finds it.
    stable: float
    reached: float
    #: The algorithm's label.
    solver: str

    @property
    def is_hard(self) -> bool:
        return self.reached - self.stable > 5e-4

    @property
    def axis(self) -> Axis:
        return Axis("Measurements per unknown, α", self.window, setting="alpha")


def _by_size(
    setting: Setting,
    rows: Sequence[Row],
    keys: tuple[str, str, str],
    place: Callable[[int, Floats], Floats] = lambda n, alpha: alpha,
) -> list[Trace]:
    """A series for each size. ``keys`` name a value and the ends of its bar."""
    # The bars stand at the same α, so each size has caps of its own width.
    styles = (
        (MUTED, "diamond-open", 6),
        (ACCENT, "square-open", 4),
        (color_of(setting.penalty), "circle", 2),
    )
    traces = []
    for n, (color, symbol, cap) in zip(setting.sizes, styles, strict=True):
        own = [row for row in rows if row["n"] == n]
        value, low, high = (column(own, key) for key in keys)
        x = place(n, column(own, "alpha"))
        trace = points(x, value, f"N = {n}", color, interval=(low, high), symbol=symbol)
        trace["error_y"] |= {"width": cap, "thickness": 1}
        traces.append(of_rows(trace, own))
    return traces if rows else []


def _thresholds(setting: Setting) -> list[Mark]:
    named = [(setting.stable, 0.95, "α_c")]
    if setting.is_hard:
        named = [
            (setting.stable, 0.95, "Stable"),
            (setting.reached, 0.87, f"{setting.solver} finds it"),
        ]
    return [
        mark
        for x, y, text in named
        if x > setting.window[0]
        for mark in (rule(x=x), label(x, y, text, yref="paper", xanchor="right", xshift=-3))
    ]


def errors(setting: Setting, theory: Arrays, rows: Sequence[Row]) -> Figure:
    """``theory`` holds state evolution's final errors below the transition."""
    alpha = np.append(theory["alpha"], [setting.reached, setting.window[1]])
    traces = _by_size(setting, rows, ("mse_median", "mse_q25", "mse_q75"))
    return Figure(
        f"Error of {setting.solver}: median and quartiles",
        setting.axis,
        from_zero("Mean squared error", ceiling(1.3 * theory["mse"].max(initial=0))),
        [line(alpha, np.append(theory["mse"], [0, 0]), "State evolution", width=1.8), *traces],
        _thresholds(setting),
    )


def _step(ends: Sequence[float], at: float, name: str) -> Trace:
    return line([ends[0], at, at, ends[1]], [0, 0, 1, 1], name, width=1.4)


def recovered(setting: Setting, rows: Sequence[Row], fit: Scaling | None) -> Figure:
    traces = _by_size(setting, rows, _RECOVERED)
    curves = []
    if fit:
        alpha = np.linspace(*setting.window, 120)
        for n, trace in zip(setting.sizes, traces, strict=True):
            u = collapse(n, alpha, fit.alpha_c.value, fit.exponent.value)
            color = tint(trace["marker"]["color"], 0.7)
            curve = line(alpha, fit.curve(u), f"Fit, N = {n}", color, width=1.2, legend=False)
            curves.append(with_settings(curve, n=n))
    return Figure(
        "Recovered problems, with 95% intervals" + " and the fit" * bool(fit),
        setting.axis,
        _FRACTION,
        [_step(setting.window, setting.reached, "Theory, N → ∞"), *curves, *traces],
        _thresholds(setting),
    )


def scaling(
    setting: Setting, rows: Sequence[Row], fit: Scaling | None, alpha_c: float, exponent: float
) -> Figure:
    """Sizes count in units of the middle one, so the axis stays put as the exponent moves."""
    middle, half = setting.sizes[1], (setting.window[1] - setting.window[0]) / 2

    def place(n: int, alpha: Floats) -> Floats:
        return collapse(n / middle, alpha, alpha_c, exponent)

    marks = [rule(x=0)]
    if fit:
        alpha = np.linspace(alpha_c - half, alpha_c + half, 120)
        u = collapse(middle, alpha, fit.alpha_c.value, fit.exponent.value)
        guide = line(alpha - alpha_c, fit.curve(u), "Fitted curve", width=1.4)
    else:
        guide = _step((-half, half), setting.reached - alpha_c, "Theory, N → ∞")
    if not setting.window[0] <= alpha_c <= setting.window[1]:
        marks.append(notice("α_c lies outside the transition.\nPress Back to theory."))
    elif not rows:
        hint = "Simulate, then move α_c\nand β until the three sizes\nfall on one curve."
        marks.append(label(0.76, 0.45, hint, xref="paper", yref="paper", xanchor="center"))
    return Figure(
        f"Scaling collapse at α_c = {rounded(alpha_c, 4)} and β = {stated(exponent)}",
        Axis(f"(N/{middle})^(1/β) (α − α_c)", (-half, half)),
        _FRACTION,
        [guide, *_by_size(setting, rows, _RECOVERED, place)],
        marks,
    )


def false_positives(
    edges: Mapping[str, recovery.Edge], rows: Mapping[str, Sequence[Row]], rho: float
) -> Figure:
    """The recovery page's plot, with each penalty's simulated ``rows`` on it."""
    figure = recovery.false_positives(edges, rho, 0.0, 1.0)
    simulated = []
    for name, edge in edges.items():
        if own := rows[name]:
            trace = row_points(own, "alpha", "fpr", f"{edge.label}, N = {own[0]['n']}", edge.color)
            simulated.append(with_fdr(edge.own(trace), column(own, "fdr")))
    top = 1.02 * max(figure.x.range or [1])
    return replace(
        figure,
        x=Axis("Measurements per unknown, α", (0, top), setting="alpha"),
        traces=[*figure.traces, *simulated],
        marks=[rule(x=edge.result["alpha_c"][0], color=edge.color) for edge in edges.values()],
    )
