"""What the transition page says."""

import math

from sparsephase.app.figures.transition import Setting
from sparsephase.app.pages import common
from sparsephase.app.parameters import in_sentence
from sparsephase.app.requests import Row
from sparsephase.app.tasks.joined import rows_of
from sparsephase.app.tasks.recovery import ITERATIONS
from sparsephase.app.ui.page import State
from sparsephase.app.wording import stated
from sparsephase.solvers.experiments.scaling import Estimate, Scaling
from sparsephase.theory import L1, MATRICES


def _with_interval(estimate: Estimate, digits: int) -> str:
    value, low, high = (f"{x:.{digits}f}" for x in estimate)
    return value if math.isnan(estimate.low) else f"{value} ({low}–{high})"


def verdict(state: State, setting: Setting, fit: Scaling | None, lasso: float) -> str:
    name = in_sentence(setting.penalty)
    if fit:
        return (
            f"Simulation gives α_c = {_with_interval(fit.alpha_c, 4)} "
            f"and β = {_with_interval(fit.exponent, 2)}; "
            f"theory puts {setting.solver}'s transition at {setting.reached:.4f}."
        )
    start = f"At ρ = {stated(state['rho'])}, theory says that"
    if setting.is_hard:
        return (
            f"{start} the signal is stable under {name} above α_c = {setting.stable:.4f}, "
            f"but that {setting.solver} finds it only above α = {setting.reached:.4f}."
        )
    against = f", against {lasso:.4f} for ℓ1" * (setting.penalty != L1.name)
    return f"{start} {name} recovers the signal above α_c = {setting.reached:.4f}{against}."


def matrix_notes(state: State) -> list[str]:
    matrix = MATRICES[state["matrix"]]
    steps = f"Of the curves, only the transition's place applies to this matrix: {matrix.label}."
    return common.matrix_notes(state) + [steps] * (
        not matrix.suits_amp and state["solver"] == "amp"
    )


def _limit_notes(near: list[Row], reached: float, limit: int) -> list[str]:
    """A run below the transition is bound to fail, but one above it may only have been stopped."""
    above = [row for row in near if row["alpha"] > reached]
    runs, stopped = (sum(row[key] for row in above) for key in ("trials", "out_of_iterations"))
    # Near the transition, a finite N fails some runs at any limit.
    if stopped <= (runs / 2 if limit >= ITERATIONS.default else 0):
        return []
    return [
        f"The limit of {limit:,} iterations stopped {stopped:,} of the {runs:,} runs above "
        "theory's transition, which can move the simulated one up. Raise it under More."
    ]


def simulation_notes(
    rows: list[Row], fit: Scaling | None, setting: Setting, limit: int
) -> list[str]:
    notes = []
    if near := rows_of("recovery", rows):
        notes += [
            common.failures_note(near, setting.solver),
            *_limit_notes(near, setting.reached, limit),
        ]
        if fit is None:
            notes.append("Too few points lie inside the transition for a fit.")
        else:
            notes.append(
                f"The fit has a fraction of {_with_interval(fit.fraction, 2)} at α_c. Brackets are "
                "95% bootstrap intervals, which leave out the bias of small sizes."
            )
        if fit and fit.misfit > 2:
            notes.append(f"The sizes collapse poorly: the misfit is {fit.misfit:.1f}, not near 1.")
    beyond = [row for row in rows if "fpr" in row]
    runs = sum(row["trials"] for row in beyond)
    if lost := runs - sum(round(row["recovered"] * row["trials"]) for row in beyond):
        notes.append(f"The FPR leaves out {lost:,} of {runs:,} problems, which were not recovered.")
    if failed := runs - sum(row["converged"] for row in beyond):
        notes.append(f"{failed:,} of its runs did not converge.")
    return notes
