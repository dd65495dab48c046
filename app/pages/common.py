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
    MATRIX,
    OF_MATRIX,
    SEED,
    SIGNAL_VAR,
    TRIALS,
    A,
    N,
    curve_name,
    ensemble_from,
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
        return own is not None and own.name == name

    return [
        Control(MATRIX),
        *(Control(n, when=partial(has, n.name)) for n in (CONDITION, CORRELATION)),
    ]


def matrix_notes(state: State) -> list[str]:
    """Says so where the theory is not exact."""
    matrix = MATRICES[state["matrix"]]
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
    return [f"{failed:,} of {runs:,} simulated fits did not converge."] if failed else []
