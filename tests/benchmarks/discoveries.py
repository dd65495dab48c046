"""The realised false-discovery rate, at 0.1: python tests/benchmarks/discoveries.py [FOLDER]

With a folder, effects are also planted in the columns of its riboflavin.csv and eyedata.csv. With
hidimstat installed, --peer compares with its desparsified LASSO and its knockoffs.
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from generated_tables import Known, best_power, known_table, score_claims

from sparsephase.solvers import fit_path
from sparsephase.theory import L1, Horseshoe, Mcp, Scad

FDR, SEEDS = 0.1, range(1000, 1060)
#: Rows, columns, correlation within blocks, effects, and signal-to-noise ratio.
CASES = (
    (80, 1500, 0, 0, 0),
    (400, 15, 0, 0, 0),
    (150, 250, 0.8, 0, 0),
    (120, 1500, 0, 6, 2),
    (250, 600, 0, 25, 3),
    (400, 40, 0, 8, 0.2),
    (150, 250, 0.8, 6, 3),
    (400, 40, 0.8, 4, 0.4),
    (150, 250, 0.4, 6, 1),
)


def planted(X, seed, effects=4, snr=6):
    rng, truth = np.random.default_rng(seed), np.zeros(X.shape[1])
    truth[rng.choice(truth.size, effects, replace=False)] = rng.choice([-1, 1], effects)
    signal = X / X.std(axis=0) @ truth
    return Known(X, signal * snr**0.5 / signal.std() + rng.standard_normal(len(X)), truth, np.nan)


def report(name, tables):
    cells = []
    for penalty in L1(), Scad(), Mcp(), Horseshoe(a=3):
        fits = [fit_path(t.X, t.y, penalty, fdr=FDR) for t in tables]
        rate, power = np.mean([score_claims(f, t) for f, t in zip(fits, tables, strict=True)], 0)
        cells.append(f"{rate:.3f} {power:.2f} ({best_power(fits, tables, FDR):.2f})")
    print(name, *cells, sep="   ", flush=True)


def peers():
    from hidimstat import DesparsifiedLasso, ModelXKnockoff

    def theirs(method):
        def run(X, y):
            method.fit_importance(X, y)
            return np.flatnonzero(method.fdr_selection(fdr=FDR))

        return run

    def ours(X, y):
        return [f.column for f in fit_path(X, y, Scad(), fdr=FDR).findings if f.fdr <= FDR]

    ours(*known_table(0, 50, 20, 0, 3, 9)[:2])
    for case in (150, 300, 0, 12, 2), (400, 40, 0, 8, 0.2):
        for name, make in (
            ("ours", lambda: ours),
            ("desparsified", lambda: theirs(DesparsifiedLasso())),
            ("knockoffs", lambda: theirs(ModelXKnockoff(random_state=0))),
        ):
            started, scores = time.process_time(), []
            for seed in SEEDS[:10]:
                X, y, truth, _ = known_table(seed, *case)
                hits = truth[make()(X, y)] != 0
                scores.append([(~hits).sum() / max(hits.size, 1), hits.sum() / case[3]])
            seconds = (time.process_time() - started) / len(scores)
            print(case, name, *np.mean(scores, 0).round(3), f"{seconds:.3f} s", flush=True)


if __name__ == "__main__" and "--peer" in sys.argv:
    peers()
elif __name__ == "__main__":
    print("Rate, power and (the best λ's power), for ℓ1, SCAD, MCP and the horseshoe")
    for case in CASES:
        report(case, [known_table(seed, *case) for seed in SEEDS])
    for name in ("riboflavin", "eyedata") if sys.argv[1:] else ():
        X = np.loadtxt(Path(sys.argv[1]) / f"{name}.csv", delimiter=",", skiprows=1)[:, 1:]
        report(name, [planted(X, seed) for seed in SEEDS[:30]])
