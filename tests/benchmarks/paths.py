"""Solution paths at 100 λ, at a KKT residual of 1e-6·λ_max."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from benchmarks.harness import Row, best_time, duration, figure
from benchmarks.path_peers import SKGLM, Peer, peers_of
from benchmarks.path_problems import Case, kkt_residual, problems

from sparsephase.solvers.descent.path import solve_path
from sparsephase.theory.penalties import L1, Horseshoe, Mcp, Penalty, Scad

ACCURACY = 1e-6
FOLDS = 10
A = 5.0


class Attempt(NamedTuple):
    """A peer at the loosest of its tolerances that is accurate, or at the last one tried."""

    peer: Peer
    tol: float
    seconds: float
    residual: float
    steps: int

    def __str__(self) -> str:
        text = f"{self.peer.name} {duration(self.seconds)}"
        if self.residual == np.inf:
            return f"{text} (stops after {self.steps} λ)"
        return text if self.residual <= ACCURACY else f"{text} at {self.residual:.0e}"


def race(problem: Case, penalty: Penalty) -> list[Attempt]:
    """Tighten each peer until it is accurate, or already slower than one that is."""
    warnings.simplefilter("ignore")  # the peers' warnings; their residuals tell the same
    attempts, fastest = [], np.inf
    for peer in peers_of(problem, penalty):
        for tol in peer.tolerances:
            seconds, coef = peer.solve(problem, penalty, tol)
            residual = kkt_residual(problem, penalty, coef)
            if residual <= ACCURACY:
                fastest = min(fastest, seconds)
            if seconds >= fastest:
                break
        attempts.append(Attempt(peer, tol, seconds, residual, len(coef)))
    return attempts


def cross_validation_time(peer: Peer, tol: float, problem: Case, penalty: Penalty) -> float:
    """The path on all rows and on each fold's training rows. Predicting is not charged."""
    seconds, fold = 0.0, np.arange(len(problem.y)) % FOLDS
    for kept in (fold != k for k in range(FOLDS + 1)):
        part = Case(problem.name, problem.A[kept], problem.y[kept], problem.lams)
        seconds += peer.solve(part, penalty, tol, budget=0.02)[0]
    return seconds


def our_time(problem: Case, penalty: Penalty) -> float:
    def solve():
        path = solve_path(problem.A, problem.y, penalty, problem.lams, loss=problem.loss)
        return path.coef

    solve()
    seconds, coef = best_time(solve, budget=0.3)
    residual = kkt_residual(problem, penalty, coef)
    if residual > ACCURACY:
        raise RuntimeError(f"{penalty.label} on {problem.name} has a KKT residual of {residual}")
    return seconds


def beside_the_fastest(problem: Case, penalty: Penalty, target: float) -> tuple[Row, list[Attempt]]:
    ours, attempts = our_time(problem, penalty), race(problem, penalty)
    attempts.sort(key=lambda one: (max(one.residual, ACCURACY), one.seconds))
    best, work = attempts[0], f"{penalty.label} path, {problem.name}"
    others = "; ".join(str(one) for one in attempts if one is not best or one.residual > ACCURACY)
    return Row(work, ours, best.peer.name, best.seconds, target, others), attempts


def run(data: Path | None) -> Iterator[Row]:
    beside_skglm = []
    for problem in problems(data):
        for penalty, target in (L1(), 4), (Scad(a=A), 10), (Mcp(a=A), 10):
            row, attempts = beside_the_fastest(problem, penalty, target)
            yield row
            if not penalty.is_convex():
                beside_skglm += [(row.ours, one.seconds) for one in attempts if one.peer is SKGLM]
        horseshoe, mcp = (our_time(problem, penalty) for penalty in (Horseshoe(a=A), Mcp(a=A)))
        note = f"{figure(horseshoe / mcp)} times as long"
        yield Row(f"Horseshoe path, {problem.name}", horseshoe, "our MCP", mcp, 0.5, note)
    ours, theirs = map(geometric_mean, zip(*beside_skglm, strict=True))
    yield Row("SCAD and MCP, geometric mean", ours, SKGLM.name, theirs, 25)
