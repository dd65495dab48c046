"""Controls and wording that several pages share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from sparsephase.app.fields import InputError
from sparsephase.app.pages.recipes import command_line
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    NOISE,
    RHO,
    SEED,
    SIGNAL_VAR,
    TRIALS,
    A,
    N,
    least_a,
    make_penalty,
)
from sparsephase.app.requests import Job, Row
from sparsephase.app.ui.page import Control, Refusal, State
from sparsephase.solvers.experiments.instances import MATRICES
from sparsephase.theory import PENALTIES, Horseshoe, Penalty

J = TypeVar("J", bound=Job)

#: Regression's usual setting, at which the nonconvex penalties have all three phases.
REGRESSION_MODEL = (ALPHA, RHO, replace(NOISE, default=0.1))
REGRESSION_SIGNAL_VAR = replace(SIGNAL_VAR, default=5.0)
REGRESSION_LAM = replace(LAM, default=0.5)
REGRESSION_A = Control(
    replace(A, default=5.0),
    when=lambda state: PENALTIES[state["penalty"]].has_a(),
    adapt=lambda state: {"low": least_a(state["penalty"])},
)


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


def recovery_penalty(state: State, name: str) -> Penalty:
    """The horseshoe takes τ, and the other penalties λ and a."""
    if name == Horseshoe.name:
        return Horseshoe.from_tau(state["tau"])
    if not PENALTIES[name].has_a():
        return PENALTIES[name]()
    return make_penalty(name, state["lam"], state["a"], regression=False)


def matrix_notes(state: State, *, regression: bool) -> list[str]:
    """Says so where the curves do not apply to the simulated matrix."""
    matrix = MATRICES[state["matrix"]]
    holds = matrix.regression_theory_holds if regression else matrix.recovery_theory_holds
    return (
        []
        if holds
        else [
            f"The curves are for Gaussian matrices, and do not apply to this one: {matrix.label}."
        ]
    )


def convergence_notes(rows: list[Row]) -> list[str]:
    """Counts the runs of regression that did not converge."""
    runs = sum(row["trials"] for row in rows)
    failed = runs - sum(row["converged"] for row in rows)
    return [f"{failed:,} of {runs:,} simulated fits did not converge."] if failed else []


def command(name: str, state: State, *names: str, **more: Any) -> str:
    """A command line with these controls' values as its options."""
    values = {name: state[name] for name in names} | more
    return command_line(name, values)
