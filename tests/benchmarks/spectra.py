"""Theory against simulation for each matrix: python tests/benchmarks/spectra.py"""

from dataclasses import replace

import numpy as np

from sparsephase.solvers import simulate_regression
from sparsephase.theory import Ensemble, Matrix, Scad, solve_replica

USUAL, PENALTY, N, TRIALS = Ensemble(0.5, 0.2, 0.1, 5), Scad(lam=1, a=12), 2000, 20
RNG = np.random.default_rng(0)
CASES = {
    "dct": {"matrix": "dct"},
    "conditioned, 30": {"matrix": "conditioned"},
    "conditioned, 1000": {"matrix": "conditioned", "condition": 1000},
    "correlated, 0.6": {"matrix": "correlated"},
    "correlated, 0.9": {"matrix": "correlated", "correlation": 0.9},
    "a 0/1 mask": {"matrix": Matrix.of(RNG.random((N // 2, N)) < 0.5)},
    "1% ones": {"matrix": Matrix.of(RNG.random((N // 2, N)) < 0.01)},
    "column norms from 1 to 2": {
        "matrix": Matrix.of(RNG.normal(size=(N // 2, N)) * np.geomspace(1, 2, N))
    },
}

if __name__ == "__main__":
    for name, fields in CASES.items():
        ensemble = replace(USUAL, **fields)
        (row,) = simulate_regression(PENALTY, ensemble, n=N, trials=TRIALS)
        (theory,) = solve_replica(PENALTY, ensemble).rows()
        cells = (
            f"{k} {theory[k]:.4f} | {row[k]:.4f} ± {row[k + '_se']:.4f}"
            for k in ("eps_x", "eps_y", "tp", "fp")
        )
        print(name, theory["phase"], *cells, sep="   ", flush=True)
