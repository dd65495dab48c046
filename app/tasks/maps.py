"""Theory of regression over any two parameters, and along one of them."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sparsephase.app.fields import Choice, Flag, Number
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    OF_MATRIX,
    REGRESSION_MODEL,
    RHO,
    SIGNAL_VAR,
    A,
    least_a,
    penalty_numbers,
)
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.tasks.problems import calculation
from sparsephase.app.tasks.replicas import REPLICA, prefixed
from sparsephase.theory import L1, Ensemble, Penalty, parameter_map
from sparsephase.theory.maps import PhaseMap, model_at, solve_each
from sparsephase.theory.penalties import Floats

#: Every number of a penalty or an ensemble, and so every axis that a map can have.
NUMBERS = {
    number.name: number
    for number in (*penalty_numbers(regression=True), *REGRESSION_MODEL, SIGNAL_VAR, *OF_MATRIX)
    if isinstance(number, Number)
}
X = Choice(
    name="x_axis",
    label="x axis",
    help="The parameter that runs across the map.",
    default=LAM.name,
    options={name: number.symbol or number.label.split()[0] for name, number in NUMBERS.items()},
)
Y = replace(
    X, name="y_axis", label="y axis", help="The parameter that runs up the map.", default=A.name
)
BEST_LAM = Flag(
    name="best_lam",
    label="Best λ at each point",
    help="The reachable λ of least error, in place of a held one.",
)
SIZE = Number(
    name="size",
    label="Size",
    help="Grid points along each axis.",
    default=100,
    low=2,
    high=500,
    integer=True,
)


class Span(NamedTuple):
    """A parameter's stretch of an axis."""

    name: str
    low: float
    high: float

    @classmethod
    def whole(cls, name: str, penalty: Penalty, ensemble: Ensemble) -> "Span":
        """Its slider's."""
        number = NUMBERS[name]
        low, high = number.slider or (number.low, number.high)
        if name == A.name:
            low = least_a(penalty.name, ensemble.loss)
        return cls(name, float(low), float(high))

    @property
    def log(self) -> bool:
        return NUMBERS[self.name].scale == "log" and self.low > 0

    def values(self, steps: int) -> Floats:
        return (np.geomspace if self.log else np.linspace)(self.low, self.high, steps)


def axis_names(penalty: Penalty, ensemble: Ensemble, best_lam: bool) -> list[str]:
    """The numbers that have an effect on this model."""
    own = penalty.settings(regression=True) | ensemble.settings()
    return [name for name in NUMBERS if name in own and not (best_lam and name == LAM.name)]


def usual_axis(names: Collection[str], beside: str | None = None) -> str:
    """The x axis to begin with, or the axis to put beside a given one."""
    liked = {None: (LAM, RHO), LAM.name: (A, ALPHA), A.name: (LAM, ALPHA), ALPHA.name: (RHO,)}
    return next(number.name for number in liked.get(beside, (ALPHA,)) if number.name in names)


def _without(
    penalty: Penalty, ensemble: Ensemble, best_lam: bool, *spans: Span
) -> tuple[Penalty, Ensemble]:
    """The model with one value for whatever varies, so that those sliders change no key."""
    varying = {span.name: NUMBERS[span.name].high for span in spans}
    return model_at(penalty, ensemble, **{LAM.name: LAM.high} if best_lam else {}, **varying)


def plane(
    penalty: Penalty,
    ensemble: Ensemble,
    spans: tuple[Span, Span],
    steps: tuple[int, int],
    best_lam: bool = False,
    rough: bool = False,
) -> Calculation:
    """A map in so many steps of x and of y, with its lines."""
    return _plane(*_without(penalty, ensemble, best_lam, *spans), spans, steps, best_lam, rough)


@calculation("map", REPLICA)
def _plane(
    penalty: Penalty,
    ensemble: Ensemble,
    spans: tuple[Span, Span],
    steps: tuple[int, int],
    best_lam: bool,
    rough: bool,
) -> Arrays:
    axes = {span[0]: Span(*span).values(n) for span, n in zip(spans, steps, strict=True)}
    return plane_arrays(parameter_map(penalty, ensemble, best_lam=best_lam, rough=rough, **axes))


def plane_arrays(found: PhaseMap) -> Arrays:
    arrays = (
        found.solutions.arrays()
        | {"axes": np.array([found.x.name, found.y.name]), "x": found.x.values, "y": found.y.values}
        | {"at_line": found.not_stable.line, "not_stable": found.not_stable.outline}
        | {"limit": found.no_solution.line, "no_solution": found.no_solution.outline}
        | {"hard": found.hard.outline}
    )
    if found.least_error and found.least_r:
        arrays |= prefixed("least_error", found.least_error) | prefixed("least_r", found.least_r)
    if found.marginal:
        arrays |= {"marginal": found.marginal.outline}
    return arrays


def sides(plane: Arrays) -> dict[str, Floats]:
    """The values along x and along y, by their parameters' names."""
    return dict(zip(plane["axes"].tolist(), (plane["x"], plane["y"]), strict=True))


def cut(
    penalty: Penalty,
    ensemble: Ensemble,
    span: Span,
    values: Any,
    best_lam: bool,
    rough: bool = False,
) -> Calculation:
    """The solution at these values of one parameter, and under "lasso" the LASSO's."""
    return _cut(*_without(penalty, ensemble, best_lam, span), span.name, values, best_lam, rough)


@calculation("map cut", REPLICA)
def _cut(
    penalty: Penalty, ensemble: Ensemble, name: str, values: Any, best_lam: bool, rough: bool
) -> Arrays:
    models = [model_at(penalty, ensemble, **{name: value}) for value in values]
    lassos: list[tuple[Penalty, Ensemble]] = [(L1(one.lam), model) for one, model in models]
    own, lasso = (solve_each(each, best_lam=best_lam, rough=rough) for each in (models, lassos))
    return own.arrays() | prefixed("lasso", lasso) | {"x": np.array(values)}
