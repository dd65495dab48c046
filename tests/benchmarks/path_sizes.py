"""SCAD paths on matrices with ten times the entries: time beside the usual size, and memory."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, best_time
from benchmarks.path_problems import Case, generated

from sparsephase.solvers.descent.path import solve_path
from sparsephase.theory.penalties import Scad

#: Rows, columns, non-zeros, λ_max/λ_min and correlation: as usual, and ten times as large.
SHAPES = [
    ((1000, 2000, 400, 33), (3162, 6324, 1265, 33)),
    ((500, 20_000, 20, 20, 0.6), (500, 200_000, 20, 20, 0.6)),
    ((10_000, 200, 40, 100), (100_000, 200, 40, 100)),
]


def time_and_memory(problem: Case) -> tuple[float, float]:
    """Seconds, and the most memory allocated at once over that of A."""
    solve = partial(solve_path, problem.A, problem.y, Scad(a=5.0), problem.lams)
    seconds, _ = best_time(solve, budget=2.0)
    tracemalloc.start()
    solve()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / problem.A.nbytes


def run(data: Path | None) -> Iterator[Row]:
    time_and_memory(generated(10, 20, 2, 10))  # compiles
    for usual, large in SHAPES:
        before, _ = time_and_memory(generated(*usual))
        problem = generated(*large)
        after, memory = time_and_memory(problem)
        note = f"{after / before:.0f} times as long; allocates {memory:.2f} times A's size"
        peer = f"ours, {usual[0]}×{usual[1]}"
        yield Row(f"SCAD path, {problem.name}", after, peer, before, note=note)
