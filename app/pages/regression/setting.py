"""The map's controls, and the model and the plane that a state stands for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparsephase.app.fields import Choice
from sparsephase.app.figures.regression import OF_LOGISTIC, OF_SQUARED, lam_axis
from sparsephase.app.pages import common
from sparsephase.app.parameters import ALPHA, LAM, A, curve_name, is_logistic, penalty_from
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks import maps, replicas
from sparsephase.app.tasks.maps import BEST_LAM, Span, X, Y
from sparsephase.app.ui.page import Control, Results, State
from sparsephase.theory import L1, Ensemble, Penalty

QUANTITY = Choice(
    name="quantity",
    label="Colour",
    help="The quantity that the map shows.",
    default="eps_x",
    options={
        "eps_x": "Error",
        "eps_y": "Train",
        "eps_loo": "LOO",
        "train_loss": "Train",
        "test_loss": "Test",
        "misclassification": "Wrong",
        "cosine": "Cosine",
        "tp": "TP",
        "fp": "FP",
        "fdr": "FDR",
        "r": "R",
        "at": "AT",
        "lam": "λ",
    },
)
#: Where these axes end until their sliders go further.
_USUAL_HIGH = {A.name: 50.0, ALPHA.name: 1.5}
_LOGISTIC_HIGH = {A.name: 200.0}


def _axis_choices(state: State, beside: str | None) -> dict[str, Any]:
    names = maps.axis_names(
        penalty_from(state), common.regression_ensemble(state), state[BEST_LAM.name]
    )
    options = {name: X.options[name] for name in names if name != beside}
    return {"options": options, "default": maps.usual_axis(options, beside)}


def _quantities(state: State) -> dict[str, Any]:
    absent = [*(OF_SQUARED if is_logistic(state) else OF_LOGISTIC)]
    absent += [] if state[BEST_LAM.name] else [LAM.name]
    return {"options": {k: text for k, text in QUANTITY.options.items() if k not in absent}}


def estimator_controls() -> list[Control]:
    """The penalty's sliders, after the switch that takes λ's place."""

    def unless_best(control: Control) -> Control:
        if control.parameter.name != LAM.name:
            return control
        return replace(control, when=lambda state: not state[BEST_LAM.name])

    return [Control(BEST_LAM), *map(unless_best, common.regression_controls())]


MAP_CONTROLS = [
    Control(X, adapt=lambda state: _axis_choices(state, None)),
    Control(Y, adapt=lambda state: _axis_choices(state, state[X.name])),
    Control(QUANTITY, adapt=_quantities),
]


@dataclass(frozen=True)
class Setting:
    #: Its λ is the slider's, or the best one.
    penalty: Penalty
    ensemble: Ensemble
    best_lam: bool
    spans: tuple[Span, Span]
    #: Along λ, for the LASSO and this penalty.
    curves: dict[str, Arrays]

    @property
    def model(self) -> tuple[Penalty, Ensemble]:
        return self.penalty, self.ensemble

    @property
    def name(self) -> str:
        return curve_name(self.penalty)

    @property
    def axes(self) -> list[str]:
        return [span.name for span in self.spans]

    @property
    def which_lam(self) -> str:
        return "the best λ" if self.best_lam else f"λ = {self.penalty.lam:g}"

    @property
    def lam_in_range(self) -> bool:
        """A best λ may be one that no link or command takes."""
        return LAM.low <= self.penalty.lam <= LAM.high

    @property
    def size(self) -> int:
        """Of the fine map. Along λ a row costs little more than one point does elsewhere."""
        return 100 if LAM.name in self.axes else 32 if self.best_lam else 60


def _span(name: str, value: float, model: tuple[Penalty, Ensemble], lasso: Arrays) -> Span:
    """One of a few ranges, so that the map holds still while the ring moves on it."""
    if name == LAM.name:
        return Span(name, *lam_axis(lasso, value).range or (LAM.low, LAM.high))
    whole = Span.whole(name, *model)
    usual = _LOGISTIC_HIGH if model[1].is_logistic else _USUAL_HIGH
    ends = usual.get(name, whole.high), whole.high, maps.NUMBERS[name].high
    return whole._replace(high=float(next(end for end in ends if value <= end)))


def read_setting(state: State, results: Results) -> Setting:
    penalty, ensemble = penalty_from(state), common.regression_ensemble(state)
    drawn = common.beside_lasso([penalty])
    curves = {key: results.now(replicas.curve(one, ensemble)) for key, one in drawn.items()}
    if state[BEST_LAM.name]:
        best = curves[curve_name(penalty)]["least_error.lam"]
        penalty = replace(penalty, lam=float(np.nan_to_num(best, nan=LAM.high)))
    axes = state[X.name], state[Y.name]
    x, y = (_span(name, state[name], (penalty, ensemble), curves[L1.name]) for name in axes)
    return Setting(penalty, ensemble, state[BEST_LAM.name], (x, y), curves)
