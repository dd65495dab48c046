"""The α at which half the problems are recovered, by a linear program and by VAMP's defaults."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from awkward_matrices import AWKWARD, awkward_problem, basis_pursuit

from sparsephase.solvers import vamp
from sparsephase.theory import PENALTIES

STEP, SEEDS = 0.03, range(100, 106)
FIRST = {"columns 1:10": 0.36, "columns 1:100": 0.5}


def half_points(kind):
    """The area above each success curve, up to where every method recovers every problem."""
    alpha = FIRST.get(kind, 0.21)
    areas, wrong = np.full(1 + len(PENALTIES), alpha - STEP / 2), 0
    while alpha < 1:
        failed = np.zeros(areas.size)
        for seed in SEEDS:
            A, x0, y = awkward_problem(kind, alpha, seed)
            runs = [vamp(A, y, penalty()) for penalty in PENALTIES.values()]
            least = basis_pursuit(A, y)
            failed += [np.abs(x - x0).max() > 1e-5 for x in (least, *(run.x for run in runs))]
            wrong += runs[0].converged and abs(runs[0].x).sum() > (1 + 1e-5) * abs(least).sum()
        if not failed.any():
            break
        areas, alpha = areas + STEP * failed / len(SEEDS), alpha + STEP
    return areas, wrong


if __name__ == "__main__":
    print("| Matrix | Linear program |", " | ".join(PENALTIES), "| ℓ1 converged to no minimum |")
    for kind in sys.argv[1:] or AWKWARD:
        areas, wrong = half_points(kind)
        print(f"| {kind} |", " | ".join(f"{x:.2f}" for x in areas), f"| {wrong} |", flush=True)
