"""The replica-symmetric solution of regression, followed down from large λ."""

import math
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

import sparsephase.theory.logistic as logistic
import sparsephase.theory.saddle as saddle
from sparsephase.theory.jit import by_type, kernel
from sparsephase.theory.model import Ensemble, fdr
from sparsephase.theory.penalties import Floats, Penalty, as_penalty
from sparsephase.theory.saddle import (
    at_number,
    attractors,
    channel,
    descend,
    flow,
    lowest_solution,
    newton,
)
from sparsephase.theory.spectrum import training_error
from sparsephase.theory.tabular import Tabular

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 2

#: The rows of the table that ``follow`` fills, in the order of ``Replica``'s fields.
ROWS = 11
LAM, A, THETA, S, EPS_X, EPS_Y, EPS_LOO, TP, FP, AT, S_ANNEALED = range(ROWS)
#: The logistic loss adds these. Its ε_y and ε_LOO are the training and the test loss.
LOGISTIC_ROWS = ROWS + 5
B, COSINE, MISCLASSIFICATION, THETA_ANNEALED, B_ANNEALED = range(ROWS, LOGISTIC_ROWS)

Problem = saddle.Problem | logistic.Problem


def problem(penalty: Penalty, ensemble: Ensemble, stride: float = 0.125) -> Problem:
    return (logistic if ensemble.is_logistic else saddle).problem(penalty, ensemble, stride)


class Phase(IntEnum):
    STABLE = 0
    #: Replica symmetry is broken: there are many local minima.
    UNSTABLE = 1
    #: No solution has θ inside the continuity limit.
    NONE = 2

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, repr=False)
class Replica(Tabular):
    """Solutions as arrays of one shape; NaN where the phase is NONE."""

    lam: Floats
    a: Floats
    theta: Floats
    s: Floats
    eps_x: Floats
    eps_y: Floats
    eps_loo: Floats
    tp: Floats
    fp: Floats
    #: The de Almeida–Thouless number.
    at: Floats
    #: The s that annealing λ at this a gets to; above ``s`` if it is held up on the way.
    s_annealed: Floats
    #: The false-discovery rate.
    fdr: Floats

    #: The columns that its loss adds to a table.
    added: ClassVar[tuple[str, ...]] = ()

    @staticmethod
    def of(table: Floats, rho: Any) -> "Replica":
        """From an array whose first axis is the rows of ``follow``. Each may have its own ρ."""
        kind = Replica if len(table) == ROWS else LogisticReplica
        return kind(*[*table[:ROWS], fdr(rho, table[TP], table[FP]), *table[ROWS:THETA_ANNEALED]])

    @property
    def reachable(self) -> NDArray[np.bool_]:
        """Whether the solution is stable and annealing gets to it, so that solvers bear it out."""
        return (self.at < 1) & (self.s_annealed == self.s)

    @property
    def phase(self) -> NDArray[np.int8]:
        return np.select([self.at < 1, self.at >= 1], list(Phase)[:2], Phase.NONE).astype(np.int8)

    @property
    def r(self) -> Floats:
        """R, the squared distance from the ROC curve's ideal corner."""
        return (self.tp - 1) ** 2 + self.fp**2

    def columns(self) -> dict[str, ArrayLike]:
        phases = np.array([str(phase) for phase in Phase])[self.phase]
        measures = ("eps_x", "eps_y", "eps_loo", "tp", "fp", "fdr", "r", "at", "theta", "s")
        where = {"lam": self.lam, "a": self.a, "phase": phases, "reachable": self.reachable}
        return where | {name: getattr(self, name) for name in measures + self.added}

    def arrays(self) -> dict[str, NDArray[np.generic]]:
        derived = ["phase", "reachable", "r", *self.added]
        names = [field.name for field in fields(self)] + derived
        return {name: np.asarray(getattr(self, name)) for name in names}


@dataclass(frozen=True, repr=False)
class LogisticReplica(Replica):
    """Of the logistic loss, where the score function's input is r = b·x0 + s·z."""

    b: Floats
    #: Of the angle between the estimate and x0.
    cosine: Floats
    #: The share of new rows whose y is the less likely one by the estimate.
    misclassification: Floats

    added = ("b", "cosine", "train_loss", "test_loss", "misclassification")

    @property
    def train_loss(self) -> Floats:
        return self.eps_y

    @property
    def test_loss(self) -> Floats:
        return self.eps_loo


@by_type(lambda lams, a_values, start, p: _FOLLOW[p.instance_class])
def follow(lams: Floats, a_values: Floats, start: Floats, p: Problem) -> Floats:
    """Solve along a path of (λ, a), each point from the one before, beginning at ``start``.

    Where the branch ends, the solution falls to the next one; where none is left it is NaN.
    """
    return _FOLLOW[type(p)](lams, a_values, start, p)


@kernel
def _follow_squared(lams: Floats, a_values: Floats, start: Floats, p: saddle.Problem) -> Floats:
    """A solver need not jump with the solution, so its own s is followed too, while a is fixed."""
    table = np.full((ROWS, lams.size), np.nan)
    lam, a, q, u = start[LAM], start[A], math.log(start[THETA]), math.log(start[S])
    q_rate = u_rate = 0.0
    solver_q, solver_u = 0.0, math.log(start[S_ANNEALED])
    for i in range(lams.size):
        distance = math.log(lams[i] / lam)
        steps = max(math.ceil(abs(distance) / p.stride), 1)
        step, a_ratio = distance / steps, (a_values[i] / a) ** (1 / steps)
        for left in range(steps - 1, -1, -1):
            lam, a = lams[i] * math.exp(-left * step), a_values[i] / a_ratio**left
            new_q, new_u = newton(q + q_rate * step, u + u_rate * step, lam, a, p)
            smooth = not math.isnan(new_q)
            if not smooth and not math.isnan(q):
                new_q, new_u = flow(q, u, lam, a, p)
            if math.isnan(new_q):
                new_q, new_u = lowest_solution(lam, a, p)
            if (smooth and solver_u == u) or a_ratio != 1 or math.isnan(solver_u):
                solver_q, solver_u = new_q, new_u
            else:  # the threshold θλ changes little
                solver_q, solver_u = descend(solver_q - step, solver_u, new_u, lam, a, p)
            smooth = step != 0 and abs(new_u - u) < (0.5 if smooth else 0.25)
            q_rate, u_rate = ((new_q - q) / step, (new_u - u) / step) if smooth else (0.0, 0.0)
            q, u = new_q, new_u
        table[LAM, i], table[A, i], table[S_ANNEALED, i] = lam, a, math.exp(solver_u)
        if not math.isnan(q):
            mse, gain, _, table[TP, i], table[FP, i] = averaged = channel(q, u, lam, a, p)
            errors = training_error(p.spectrum, p.alpha, gain, math.exp(-q), mse, p.noise)
            table[EPS_Y, i], table[EPS_LOO, i] = errors
            table[THETA, i], table[S, i] = math.exp(q), math.exp(u)
            table[EPS_X, i], table[AT, i] = mse / 2, at_number(averaged, p)
    return table


@kernel
def _follow_logistic(lams: Floats, a_values: Floats, start: Floats, p: logistic.Problem) -> Floats:
    """At the start's a. It follows the solver's own state, also where that is no solution."""
    table = np.full((LOGISTIC_ROWS, lams.size), np.nan)
    a, place = start[A], math.log(start[LAM])
    x = np.array(
        [math.log(start[THETA_ANNEALED]), math.log(start[B_ANNEALED]), math.log(start[S_ANNEALED])]
    )
    course = logistic.Course(x, np.full((3, 3), np.nan), np.zeros((6, 3)), np.full(6, np.nan))
    for i in range(lams.size):
        distance = math.log(lams[i]) - place
        steps, place = max(math.ceil(abs(distance) / p.stride), 1), place + distance
        for left in range(steps - 1, -1, -1):
            logistic.advance(course, place - left * distance / steps, left == 0, a, p)
        table[LAM, i], table[A, i], table[THETA_ANNEALED, i] = lams[i], a, math.exp(x[0])
        table[B_ANNEALED, i], table[S_ANNEALED, i] = math.exp(x[1]), math.exp(x[2])
        if logistic.exists(x, a, p):
            point = logistic.evaluate(x, lams[i], a, p, True)
            table[THETA, i], table[B, i] = table[THETA_ANNEALED, i], table[B_ANNEALED, i]
            table[S, i], table[AT, i], table[EPS_X, i] = table[S_ANNEALED, i], point.at, point.eps_x
            table[TP, i], table[FP, i], table[COSINE, i] = point.tp, point.fp, point.cosine
            table[EPS_Y, i], table[EPS_LOO, i] = point.train_loss, point.test_loss
            table[MISCLASSIFICATION, i] = point.misclassification
    return table


_FOLLOW: dict[type, Any] = {saddle.Problem: _follow_squared, logistic.Problem: _follow_logistic}


def empty_lam(p: Problem) -> float:
    """A λ so large that the estimate is all but zero, and the solution unique."""
    largest = np.sqrt(p.non_zeros[:, 0] @ (p.non_zeros[:, 1] ** 2 + p.non_zeros[:, 2]))
    gain = logistic.true_curvature(p) if isinstance(p, logistic.Problem) else 1.0
    return 6 * math.hypot(p.scale, gain * largest)


def anneal(lams: Floats, a_values: Floats | float, p: Problem) -> Floats:
    """``follow`` from the empty estimate, down a falling list of λ."""
    a_values = np.full(lams.shape, a_values, dtype=np.float64)
    if isinstance(p, logistic.Problem):
        start = np.empty(LOGISTIC_ROWS)
        start[[THETA_ANNEALED, B_ANNEALED, S_ANNEALED]] = logistic.when_empty(p)
    else:
        start = np.full(ROWS, p.scale)
        start[THETA] = 1.0
    start[LAM], start[A] = max(empty_lam(p), lams[0]), a_values[0]
    return follow(np.array(lams, dtype=np.float64), a_values, start, p)


def solve_replica(
    penalty: Penalty | type[Penalty], ensemble: Ensemble, lams: ArrayLike | None = None
) -> Replica:
    """The solution at each λ (by default the penalty's own), in the order and shape given."""
    penalty = as_penalty(penalty)
    penalty.check_regression()
    wanted = np.asarray(penalty.lam if lams is None else lams, dtype=np.float64)
    if wanted.size == 0 or not np.all((wanted > 0) & (wanted < math.inf)):
        raise ValueError("lams must be finite numbers above 0")
    rising, places = np.unique(wanted, return_inverse=True)
    table = anneal(rising[::-1], penalty.a, problem(penalty, ensemble))
    return Replica.of(table[:, ::-1][:, places.reshape(wanted.shape)], ensemble.rho)


def has_other_solutions(penalty: Penalty, ensemble: Ensemble) -> bool:
    """Whether a solver that starts elsewhere could end at another stable solution."""
    penalty = as_penalty(penalty)
    p, s = problem(penalty, ensemble), float(solve_replica(penalty, ensemble).s)
    lam, a = penalty.lam, penalty.a
    if isinstance(p, logistic.Problem):
        found = logistic.from_the_truth(lam, a, p)
    else:
        found = [(u, at_number(channel(q, u, lam, a, p), p)) for q, u in attractors(lam, a, p)]
    return any(
        at < 1 and not math.isclose(math.exp(u), s, rel_tol=1e-3, abs_tol=1e-9 * p.scale)
        for u, at in found
    )
