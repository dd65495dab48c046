"""Each penalty at its best point of the (λ, a) plane, against noise."""

from collections.abc import Mapping, Sequence

import numpy as np

from sparsephase.app.figures.axes import shade
from sparsephase.app.figures.penalties import Simulated, simulated
from sparsephase.app.figures.settings import NO_PENALTY, of_solutions
from sparsephase.app.parameters import A, has_a, label_of
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.ui.colors import MUTED, color_of
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    decades,
    label,
    line,
    notice,
    with_settings,
)
from sparsephase.app.wording import stated
from sparsephase.theory import L1, Scad

#: By penalty: "noise", and the best "eps_x", "lam" and "a" at each.
Best = Mapping[str, Arrays]


def against_lasso(noise: np.ndarray, error: np.ndarray, lasso: Arrays) -> np.ndarray:
    """Errors as fractions of the LASSO's best at the same noises."""
    return error / np.interp(noise, lasso["noise"], lasso["eps_x"])


def _lines(best: Best, key: str) -> list[Trace]:
    """The nonconvex penalties nearly coincide, so those that are drawn over SCAD are thin."""
    return [
        of_solutions(
            line(
                own["noise"],
                own[key],
                label_of(name),
                color_of(name),
                width=2.8 if name in (L1.name, Scad.name) else 1.2,
            ),
            name,
            own,
        )
        for name, own in best.items()
    ]


def _errors(best: Best, rows: Simulated) -> list[Trace]:
    lasso = best[L1.name]
    bayes = line(lasso["noise"], lasso["bayes"], "Bayes AMP", MUTED, dash="dash", width=1.4)
    return [
        with_settings(bayes, **NO_PENALTY),
        *_lines(best, "eps_x"),
        *(simulated(name, own, "noise", "eps_x") for name, own in rows.items() if own),
    ]


def _relative(traces: Sequence[Trace], lasso: Arrays) -> list[Trace]:
    def scaled(trace: Trace) -> Trace:
        changes: Row = {"y": against_lasso(trace["x"], trace["y"], lasso)}
        if bars := trace.get("error_y"):
            changes["error_y"] = bars | {"array": against_lasso(trace["x"], bars["array"], lasso)}
        return trace | changes

    return [scaled(trace) for trace in traces]


def _lasso_is_enough(start: float | None, end: float) -> list[Mark]:
    if start is None:
        return []
    text = label(end, 0.06, "The LASSO\nis enough", yref="paper", xanchor="right", xshift=-6)
    return [shade(start, end), text | {"yanchor": "bottom"}]


def figures(best: Best, rows: Simulated, enough: float | None, waiting: bool) -> dict[str, Figure]:
    """``enough`` is the noise above which nothing does much better than the LASSO."""
    lasso = best[L1.name]
    ends = lasso["noise"][0] / 1.3, 1.3 * lasso["noise"][-1]
    axis = Axis("Noise variance, σ²", ends, log=True, setting="noise")
    errors = _errors(best, rows)
    computing = [notice("Computing the other penalties…")] * waiting
    marks = _lasso_is_enough(enough, ends[1]) + computing
    nonconvex = {name: own for name, own in best.items() if has_a(name)}
    error_axis = Axis("ε_x", decades(lasso["eps_x"], lasso["bayes"], most=8), log=True)
    return {
        "best": Figure("Least reachable error", axis, error_axis, errors, marks),
        "gain": Figure(
            "Least reachable error, as a fraction of the LASSO's",
            axis,
            Axis("ε_x ÷ the LASSO's ε_x", (-0.05, 1.5)),
            _relative(errors, lasso),
            marks,
        ),
        "best_lam": Figure(
            "The best λ",
            axis,
            Axis("λ", decades(lasso["lam"], 0.3 * np.sqrt(lasso["noise"])), log=True),
            _lines(best, "lam"),
            marks,
        ),
        "best_a": Figure(
            f"The best a, up to {stated(A.high)}",
            axis,
            Axis("a", (1, 1.3 * A.high), log=True),
            _lines(nonconvex, "a"),
            marks,
        ),
    }
