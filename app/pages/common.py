"""Controls and wording that several pages share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from sparsephase.app.fields import InputError, Number
from sparsephase.app.pages.recipes import command_line
from sparsephase.app.parameters import (
    CONDITION,
    CORRELATION,
    LAM,
    LOSS,
    MATRIX,
    OF_MATRIX,
    REGRESSION_MODEL,
    SEED,
    SIGNAL_VAR,
    TRIALS,
    A,
    N,
    curve_name,
    ensemble_from,
    is_logistic,
    least_a,
    penalty_from,
    penalty_numbers,
)
from sparsephase.app.requests import Job, Row
from sparsephase.app.ui.page import Control, Refusal, State
from sparsephase.app.ui.state import link
from sparsephase.solvers.experiments.trials import PASSERS, passer
from sparsephase.theory import L1, MATRICES, PENALTIES, Ensemble, Penalty, Scad

J = TypeVar("J", bound=Job)

REGRESSION_SIGNAL_VAR = replace(SIGNAL_VAR, default=5.0)
#: Where the sliders begin, whatever the penalty.
IN_REGRESSION = (replace(LAM, default=0.5), replace(A, default=5.0))
#: What differs with the logistic loss. Its θ is 4 or more, and a yes or no tells little.
_IF_LOGISTIC: dict[str, Row] = {
    "lam": {"default": 0.6, "slider": (0.01, LAM.high)},
    "a": {"default": 25.0},
    "alpha": {"default": 2.0},
    "rho": {"default": 0.1},
    "signal_var": {"default": 100.0, "slider": (1, SIGNAL_VAR.high)},
}
IN_RECOVERY = (replace(A, default=Scad.a),)


def _declared(name: str, regression: bool) -> dict[str, Any]:
    """By name, the parameters that a page offers for a penalty. Without a, recovery feels no λ."""
    family = PENALTIES[name]
    declared = family.parameters(regression=regression)
    return {p.name: p for p in declared if regression or family.has_a() or p.name != LAM.name}


def penalty_controls(
    usual: Callable[[State], Sequence[Number]],
    regression: Callable[[State], bool],
    drawn: Callable[[State], Iterable[str]] = lambda state: [state["penalty"]],
    without: Sequence[str] = (),
) -> list[Control]:
    """A slider for each parameter, shown while a penalty that is drawn declares it."""

    def control(number: Number) -> Control:
        def declared(state: State) -> list[Any]:
            each = (_declared(name, regression(state)) for name in drawn(state))
            return [own[number.name] for own in each if number.name in own]

        def adapt(state: State) -> dict[str, Any]:
            start = next((n for n in usual(state) if n.name == number.name), number)
            strictest = max(declared(state), key=lambda p: p.low)
            default = start.default if start.default >= strictest.low else strictest.default
            return {
                "low": max(start.low, strictest.low),
                "default": default,
                "slider": start.slider,
            }

        return Control(number, when=lambda state: bool(declared(state)), adapt=adapt)

    return [control(n) for n in penalty_numbers(regression=False) if n.name not in without]


def following_loss(control: Control) -> Control:
    """With the range and default that suit the loss, to which a change of loss returns it."""
    if (name := control.parameter.name) not in _IF_LOGISTIC:
        return control

    def adapt(state: State) -> dict[str, Any]:
        return {**control.adapt(state), **(_IF_LOGISTIC[name] if is_logistic(state) else {})}

    return replace(control, adapt=adapt, reset_by=(LOSS.name,))


def regression_controls(
    drawn: Callable[[State], Iterable[str]] = lambda state: [state["penalty"]],
    without: Sequence[str] = (),
) -> list[Control]:
    """The penalties' sliders on a page that has the choice of loss before them."""

    def usual(state: State) -> Sequence[Number]:
        low = max(least_a(name, state[LOSS.name]) for name in drawn(state))
        return [replace(A, low=low, default=low)] if is_logistic(state) else IN_REGRESSION

    return list(map(following_loss, penalty_controls(usual, lambda _: True, drawn, without)))


def problem_controls() -> list[Control]:
    """α, ρ, the noise and the signal's variance, on such a page."""
    alpha, rho, noise = REGRESSION_MODEL
    with_noise = Control(noise, when=lambda state: not is_logistic(state))
    controls = Control(alpha), Control(rho), with_noise, Control(REGRESSION_SIGNAL_VAR)
    return list(map(following_loss, controls))


def regression_ensemble(state: State) -> Ensemble:
    """With a Gaussian matrix in place of one that the loss has no theory for."""
    ensemble = ensemble_from(state)
    return ensemble if ensemble.has_theory else replace(ensemble, matrix=MATRIX.default)


def recovery_penalty(state: State, name: str = "") -> Penalty:
    name = name or state["penalty"]
    return penalty_from({k: state[k] for k in _declared(name, False)}, name, regression=False)


def beside_lasso(penalties: Iterable[Penalty]) -> dict[str, Penalty]:
    """By their curves' names. The LASSO comes first, and has no ridge whatever the slider says."""
    return {L1.name: L1()} | {curve_name(penalty): penalty for penalty in penalties}


def run_options(state: State, *more: str, **others: Any) -> Row:
    """What a page's simulation takes from its controls, beside the penalty and the ensemble."""
    return {name: state[name] for name in ("n", "trials", "seed", *more)} | others


def flat(penalty: Penalty, ensemble: Ensemble, *, regression: bool) -> Row:
    """As the fields of a link, or the options of a command."""
    settings = {k: v for k, v in penalty.settings(regression=regression).items() if v}
    return {"penalty": penalty.name} | settings | ensemble.settings()


def boundary_command(penalty: Penalty, ensemble: Ensemble) -> str:
    """For the noiseless boundary, what AMP reaches, and the false-positive rate."""
    unfelt = ("noise", *(parameter.name for parameter in OF_MATRIX))
    settings = flat(penalty, ensemble, regression=False)
    return command_line(
        "boundary --reachable", {k: settings[k] for k in settings if k not in unfelt}
    )


def close_up_links(state: State, penalty: Penalty, ensemble: Ensemble, regression: bool) -> Row:
    if ensemble.is_logistic:  # there is no AMP to watch
        return {}
    values = flat(penalty, ensemble, regression=regression)
    if not regression:
        shown = {"penalty", *_declared(penalty.name, False), *vars(ensemble)} - {"noise"}
        values = {name: value for name, value in values.items() if name in shown}
    values |= {"seed": state["seed"]}
    return {"Up close": link("close-up", regression=regression, **values)}


def run_controls(n: int = N.default, trials: int = TRIALS.default) -> list[Control]:
    """The boxes for N, trials and the seed."""
    parameters = replace(N, default=n), replace(TRIALS, default=trials), SEED
    return [Control(parameter, compact=True) for parameter in parameters]


def offer(make_job: Callable[[], J], notes: list[str]) -> J | None:
    """The job, or None with the reason among the notes: the theory is drawn either way."""
    try:
        return make_job()
    except InputError as error:
        notes.append(Refusal(f"This cannot be simulated: {error}"))
        return None


def matrix_controls() -> list[Control]:
    """The choice of matrix, and the slider of the one that is chosen."""

    def has(name: str, state: State) -> bool:
        own = MATRICES[state["matrix"]].parameter
        return own is not None and own.name == name and not is_logistic(state)

    return [
        Control(MATRIX),
        *(Control(n, when=partial(has, n.name)) for n in (CONDITION, CORRELATION)),
    ]


def matrix_notes(state: State) -> list[str]:
    """Says so where the theory is not exact."""
    matrix = MATRICES[state["matrix"]]
    if not ensemble_from(state).has_theory:
        return [
            "With the logistic loss there is a theory for Gaussian matrices only, so this page "
            f"uses one in place of the matrix chosen ({matrix.label})."
        ]
    if matrix.exact:
        return []
    return [
        f"For this matrix ({matrix.label}) the theory is an approximation: it has the right "
        "spectrum, but takes the singular vectors as random. Simulate shows the gap."
    ]


def passer_label(state: State) -> str:
    """The algorithm that the page's recovery runs."""
    return PASSERS[passer(state["solver"], ensemble_from(state))]


def failures_note(rows: list[Row], solver: str) -> str:
    """Counts the runs of recovery that did not converge."""
    runs, diverged, unfinished = (
        sum(row[key] for row in rows) for key in ("trials", "diverged", "out_of_iterations")
    )
    return (
        f"Of {runs:,} {solver} runs, {diverged:,} diverged and {unfinished:,} "
        "ran out of iterations; these count as not recovered."
    )


def convergence_notes(rows: list[Row]) -> list[str]:
    """Counts the runs of regression that did not converge."""
    runs = sum(row["trials"] for row in rows)
    failed = runs - sum(row["converged"] for row in rows)
    lost = sum(row.get("diverged", 0) for row in rows)
    ending = f"; {lost:,} diverged, and the means leave those out." if lost else "."
    return [f"{failed:,} of {runs:,} simulated fits did not converge{ending}"] if failed else []
