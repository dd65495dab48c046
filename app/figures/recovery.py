"""The (ρ, α) plane, and the plots that follow its current point."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.figures.axes import ceiling, from_zero
from sparsephase.app.figures.rates import with_fdr
from sparsephase.app.figures.regression import HARD, HARD_LABEL, column, row_points
from sparsephase.app.figures.settings import (
    NO_PENALTY,
    of_penalty,
    of_rows,
    of_solutions,
    penalty_settings,
)
from sparsephase.app.parameters import (
    RECOVERY_PENALTY,
    TAU,
    curve_name,
    in_sentence,
    label_of,
)
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks.recovery import half_points
from sparsephase.app.ui.colors import INK, MAP_SCALE, MUTED, VOID, color_of, tint
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    area,
    at_sliders,
    band,
    cursor,
    decades,
    explained,
    heatmap,
    label,
    line,
    notice,
    pointer,
    points,
    rule,
    tiles,
    with_settings,
)
from sparsephase.app.ui.grids import middle_of, outline_of_gaps
from sparsephase.app.wording import rounded, stated
from sparsephase.theory import L1, SIGNALS, Penalty, alpha_c, fdr, fpr
from sparsephase.theory.penalties import Floats

#: The penalty that the plane always shows, with its gain over ℓ1.
FEATURED = RECOVERY_PENALTY.default
_ITS = f"{in_sentence(FEATURED).capitalize()}'s"
RHO_AXIS = Axis("Fraction of non-zeros, ρ", (0, 1), sets="rho")


class Edge(NamedTuple):
    """A recovery boundary to draw: a ``Boundary`` result with its name and colour."""

    label: str
    color: str
    result: Arrays
    settings: Row

    @classmethod
    def of(cls, name: str, result: Arrays) -> "Edge":
        """That of a penalty, by its curve's name."""
        return cls(label_of(name), color_of(name), result, penalty_settings(name, regression=False))

    def own(self, trace: Trace) -> Trace:
        return with_settings(trace, **self.settings)

    @property
    def kappa(self) -> float:
        return float(self.result["kappa"][0])


class Layer(NamedTuple):
    """What goes under the boundaries of the plane, and over them."""

    title: str
    under: Sequence[Trace] = ()
    over: Sequence[Trace] = ()
    marks: Sequence[Mark] = ()
    #: The featured penalty's reachable line, if that is drawn: it gains nothing below it.
    reach: Arrays | None = None


def alpha_axis(top: float) -> Axis:
    return Axis("Measurements per unknown, α", (0, top), sets="alpha")


def _cell_trials(picture: Arrays, rows: Sequence[Row]) -> NDArray[np.object_]:
    """How many trials ran at each cell's centre. A cell with none has a coarser one's colour."""
    ran = {(row["rho"], row["alpha"]): row["trials"] for row in rows}
    return np.array([[ran.get((x, y)) for x in picture["rho"]] for y in picture["alpha"]], object)


def noiseless(
    edge: Edge, reach: Arrays | None, picture: Arrays | None, rows: Sequence[Row]
) -> Layer:
    """The reachable line with the hard region under it, and the simulated recovery rate."""
    under, over, marks = [], [], []
    if picture is not None:
        cells = heatmap(
            picture["rho"],
            picture["alpha"],
            picture["value"],
            "Fraction recovered",
            (0, 1),
            smooth=False,
            colors=(VOID, MAP_SCALE[2], MAP_SCALE[0]),
        )
        under.append(with_settings(cells, n=rows[0]["n"], trials=_cell_trials(picture, rows)))
        halves = half_points(list(rows))
        interval = column(halves, "alpha_half_low"), column(halves, "alpha_half_high")
        rho, half = column(halves, "rho"), column(halves, "alpha_half")
        over.append(
            of_rows(points(rho, half, "Half recovered", INK, interval=interval, size=6), halves)
        )
    if reach is not None:
        rho, reached = reach["rho"], reach["alpha_amp"]
        stable = alpha_c(rho, edge.kappa)
        if (reached - stable).max() > 0.002:
            under.append(band(rho, stable, reached, HARD, tint(edge.color, 0.8), hatch=True))
            over.append(line(rho, reached, "AMP reaches", edge.color, dash="dash", width=1.8))
            widest = int(np.argmax(reached - stable))
            middle = (reached[widest] + stable[widest]) / 2
            marks.append(pointer(rho[widest], middle, HARD_LABEL, INK, 110, 20))
    own = reach if edge.label == label_of(FEATURED) else None
    return Layer(
        "Where a noiseless signal is recovered",
        [*map(edge.own, under)],
        [*map(edge.own, over)],
        marks,
        own,
    )


def error_map(errors: Arrays, ends: tuple[float, float]) -> Layer:
    """The least reachable error as colour."""
    rho, alpha, error = errors["rho"], errors["alpha"], errors["eps_x"]
    colours = heatmap(rho, alpha, error, "Least reachable ε_x", ends, log=True, bleed=True)
    under, marks = [colours], []
    if place := middle_of(rho, alpha, np.isnan(error)):
        outline = outline_of_gaps(rho, alpha, error)
        under.append(area(outline[0], outline[1], "None in reach", VOID))
        marks.append(label(*place, "No stable solution\nin reach", INK))
    return Layer("Least reachable error", under, (), marks)


def _at_best(trace: Trace, name: str, lam: Floats, a: Floats) -> Trace:
    """With noise, each point has the λ and a that are best there."""
    return of_solutions(trace, name, {"lam": lam, "a": a})


def noisy(name: str, errors: Arrays, rows: Sequence[Row], ends: tuple[float, float]) -> Layer:
    """That map, with simulated cells on it."""
    layer = error_map(errors, ends)
    colours, *gaps = (of_penalty(trace, name, regression=False) for trace in layer.under)
    under = [_at_best(colours, name, errors["lam"], errors["a"]), *gaps]
    if rows:
        x, y, z = (column(rows, key) for key in ("rho", "alpha", "eps_x"))
        under.append(of_penalty(of_rows(tiles(x, y, z, "Simulated ε_x", colours), rows), name))
    title = f"{layer.title} of {in_sentence(name)}, under the noiseless boundaries"
    return layer._replace(title=title, under=under)


def _bayes(x: Floats, y: Floats) -> Trace:
    return with_settings(line(x, y, "Bayes AMP", MUTED, dash="dash", width=1.4), **NO_PENALTY)


def _diagonal(ends: Sequence[float], name: str) -> Trace:
    return with_settings(line(ends, ends, name, MUTED, dash="dot", width=1.2), **NO_PENALTY)


def plane(
    edges: Mapping[str, Edge],
    bayes: Arrays | None,
    layer: Layer,
    rho: float,
    alpha: float,
    top: float,
    signal: str,
    *,
    label_regions: bool,
) -> Figure:
    lasso, featured = edges[L1.name], edges[FEATURED]
    rhos, lows, highs = lasso.result["rho"], featured.result["alpha_c"], lasso.result["alpha_c"]
    lows = np.minimum(lows, highs)  # a ridge can undo the gain
    if layer.reach:
        lows = np.interp(rhos, layer.reach["rho"], layer.reach["alpha_amp"]).clip(lows, highs)
    gain = band(rhos, lows, highs, f"{_ITS} gain", tint(featured.color, 0.2))
    traces = [*layer.under, featured.own(gain)]
    for name, edge in edges.items():
        text = "Donoho–Tanner (ℓ1)" if name == L1.name else edge.label
        boundary = line(rhos, edge.result["alpha_c"], text, edge.color, width=2.6)
        traces.append(with_settings(edge.own(boundary), noise=0.0))
    if bayes is not None:
        traces.append(with_settings(_bayes(bayes["rho"], bayes["alpha_bayes"]), noise=0.0))
    traces += [_diagonal([0, 1], "α = ρ"), *layer.over]
    marks = [*layer.marks, at_sliders(cursor(rho, alpha))]
    if label_regions:
        # A signal of a few known values can be found from fewer, though not by these penalties.
        below = "Impossible" if SIGNALS[signal].continuous else "No penalty recovers it"
        marks += [
            label(0.13, 0.95 * top, "Recovered", INK),
            label(0.72, 0.2, f"{below}:\nfewer measurements\nthan non-zeros", INK),
        ]
        low, high = (float(np.interp(0.35, rhos, alphas)) for alphas in (lows, highs))
        if high - low > 0.01:
            middle, words = high - min(high - low, 0.06) / 2, f"{_ITS}\ngain over ℓ1"
            # Placed in the data's units, so that it stays under "Recovered" on a small plot too.
            place = {"axref": "x", "ax": 0.2, "ayref": "y", "ay": high + 0.1 * top}
            marks.append(pointer(0.35, middle, words, featured.color, 0, 0) | place)
    return Figure(layer.title, RHO_AXIS, alpha_axis(top), traces, marks)


def false_positives(edges: Mapping[str, Edge], rho: float, alpha: float, top: float) -> Figure:
    traces, marks = [], [at_sliders(rule(x=alpha))]
    starts = [float(alpha_c(rho, edge.kappa)) for edge in edges.values()]
    top = max(top, 2.0 if max(starts) > 0.9 else 1.0)  # the curves begin at their boundaries
    for edge, start in zip(edges.values(), starts, strict=True):
        # The rate falls like a square root from the boundary, so the steps start small.
        alphas = start + (top - start) * np.linspace(0, 1, 80) ** 2
        rates = line(alphas, fpr(alphas, rho, edge.kappa), edge.label, edge.color)
        rates = with_fdr(rates, fdr(rho, np.ones_like(alphas), rates["y"]))
        traces.append(with_settings(edge.own(rates), noise=0.0))
    highest = float(np.nanmax([trace["y"] for trace in traces], initial=0))
    return Figure(
        f"False positives at ρ = {stated(rho)}",
        Axis("α", (0, top), sets="alpha"),
        from_zero("FPR", ceiling(highest)),
        traces,
        marks,
    )


def scores(penalties: Sequence[Penalty]) -> Figure:
    r = np.linspace(0, 6, 241)
    traces = [_diagonal([0, 6], "No bias")]
    for penalty in penalties:
        name = curve_name(penalty)
        curve = line(
            r, penalty.score(r), f"{label_of(name)}, λ = {rounded(penalty.lam)}", color_of(name)
        )
        traces.append(with_settings(of_penalty(curve, name, regression=False), lam=penalty.lam))
    return Figure(
        "Score functions", Axis("Input r", (0, 6)), Axis("Output η(r)", (-0.15, 6)), traces
    )


def best_scale(best: Arrays | None, rho: float, tau: float) -> Figure:
    color = color_of(FEATURED)
    traces = (
        [line(best["rho"], best["tau_best"], "Largest τ that reaches the lowest α", color)]
        if best
        else []
    )
    featured = {"penalty": FEATURED, "lam": None, "a": None, "alpha": best and best["alpha_best"]}
    traces = [with_settings(trace, **featured) for trace in traces]
    marks = [at_sliders(cursor(rho, tau))] + [notice("Computing…")] * (best is None)
    ends = decades([TAU.low, TAU.high], best["tau_best"] if best else [], most=8)
    tau_axis = Axis("τ", ends, log=True, sets="tau")
    return Figure(
        f"{_ITS} best scale for AMP", Axis("ρ", (0, 1), sets="rho"), tau_axis, traces, marks
    )


def rounded_transition(
    errors: Mapping[str, Arrays],
    bayes: Arrays,
    name: str,
    rows: Sequence[Row],
    alpha: float,
    top: float,
) -> Figure:
    """A cut through the noisy map at one ρ; ``rows`` are the simulated cells nearest to it."""
    rho = float(bayes["rho"])
    traces = [
        _at_best(
            line(cut["alpha"], cut["eps_x"][:, 0], label_of(key), color_of(key)),
            key,
            cut["lam"][:, 0],
            cut["a"][:, 0],
        )
        for key, cut in errors.items()
    ]
    own = traces[list(errors).index(name)]
    traces.append(_bayes(bayes["alpha"], bayes["eps_x"]))
    if rows:
        x, color = column(rows, "alpha"), color_of(name)
        if rows[0]["rho"] != rho:
            predicted = column(rows, "eps_x_theory")
            theory = line(x, predicted, "Its theory", tint(color, 0.5), width=1, legend=False)
            traces.append(
                with_settings(of_penalty(of_rows(theory, rows), name), n=None, trials=None)
            )
        text = f"CCD at ρ = {rounded(rows[0]['rho'])}"
        traces.append(of_penalty(row_points(rows, "alpha", "eps_x", text, color), name))
    figure = Figure(
        f"Least reachable error at ρ = {stated(rho)}",
        Axis("α", (0, top), sets="alpha"),
        Axis("ε_x", decades(*(trace["y"] for trace in traces), most=10), log=True),
        traces,
        [at_sliders(rule(x=alpha))],
    )
    return explained(figure, [own], f"At no α does {in_sentence(name)} reach\na stable solution.")


def error_range(noise: float, signal_var: float) -> tuple[float, float]:
    """From an oracle's error on a very sparse signal to that of an empty estimate."""
    return decades([0.03 * min(noise, signal_var), signal_var / 2], most=8)
