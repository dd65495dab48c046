"""Figures for scripts and notebooks."""

from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from sparsephase.app.figures import data, recovery, regression
from sparsephase.app.figures.phase_map import phase_diagram
from sparsephase.app.parameters import curve_name
from sparsephase.app.tasks.maps import plane_arrays
from sparsephase.app.ui import exports
from sparsephase.app.ui.checking import check_names
from sparsephase.app.ui.colors import SERIES
from sparsephase.app.ui.figure import Figure, decades
from sparsephase.app.ui.rendering import Look
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.theory.maps import LeastErrors, PhaseMap


class Plot(Figure):
    """A figure that shows itself in a notebook."""

    def to_plotly(self) -> go.Figure:
        """A Plotly figure, to which traces can be added in the data's own units."""
        drawn = go.Figure(exports.standalone(self, Look(log_axes=True)))
        return drawn.update_layout(template="none", **exports.SIZE)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return self.to_plotly()._repr_mimebundle_(**options)

    def __repr__(self) -> str:
        return f"<Plot: {self.title}>"


def plot(result: Fit | PhaseMap | LeastErrors, what: str | None = None) -> Plot:
    """A fit's "cv", "paths" or "frequency", or a map coloured by a quantity such as "tp"."""
    if isinstance(result, Fit):
        figures = _fit_figures(result)
    elif isinstance(result, PhaseMap):
        figures = _map_figures(result)
    elif isinstance(result, LeastErrors):
        figures = {"eps_x": _least_errors(result)}
    else:
        raise TypeError(f"plot takes a fit or a map, not a {type(result).__name__}")
    check_names([what] if what else [], figures, "plot of this result")
    return Plot(**vars(figures[what or next(iter(figures))]))


def _fit_figures(fit: Fit) -> dict[str, Figure]:
    x, y, lam, color = data.lam_axis([fit]), data.cv_axis([fit]), fit.lams[fit.best or 0], SERIES[0]
    return {
        "cv": data.errors(fit, x, y, lam, color, literal={}, scheme="", theory=None),
        "paths": data.paths(fit, x, fit.best or 0, color),
        "frequency": data.frequencies(fit, x, fit.best or 0, color),
    }


def _map_figures(found: PhaseMap) -> dict[str, Figure]:
    """The pages name a penalty by its registry, which a script's own is not in."""
    name, plane = curve_name(found.penalty), plane_arrays(found)
    label = found.penalty.label + " with a ridge" * bool(found.penalty.ridge)
    return {
        key: replace(phase_diagram(name, plane, key), title=f"{title}: {label}")
        for key, title in regression.TITLES.items()
        if key in plane and (key != "lam" or found.best_lam)
    }


def _least_errors(found: LeastErrors) -> Figure:
    rows, columns = np.argsort(found.alpha[:, 0]), np.argsort(found.rho[0])
    errors = {"rho": found.rho[0, columns], "alpha": found.alpha[rows, 0]}
    errors["eps_x"] = found.eps_x[np.ix_(rows, columns)]
    layer = recovery.error_map(errors, decades(found.eps_x, most=8))
    x = replace(recovery.RHO_AXIS, range=(found.rho.min(), found.rho.max()))
    y = replace(recovery.alpha_axis(1), range=(found.alpha.min(), found.alpha.max()))
    return Figure(layer.title, x, y, layer.under, layer.marks)
