"""How honest a yes/no fit is, on generated tables: python tests/benchmarks/yes_no.py"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from generated_tables import fresh_scores, known_yes_no, score_claims

from sparsephase.solvers import fit_path
from sparsephase.theory import PENALTIES

# No constant was chosen on these shapes or seeds.
SEEDS = range(4000, 4050)
#: Rows, columns, correlation within blocks, effects, variance and mean of the log odds.
CASES = (
    (70, 900, 0, 0, 0, 0),
    (160, 240, 0.8, 0, 0, 0),
    (350, 14, 0, 0, 0, 0),
    (300, 60, 0, 0, 0, -2.5),
    (150, 500, 0, 4, 8, 0),
    (450, 300, 0, 10, 6, 0),
    (450, 150, 0.8, 5, 5, 0),
    (700, 30, 0, 6, 1, 0),
    (600, 80, 0, 4, 3, -3),
)


def scores(table, name, offset):
    fit = fit_path(table.X, table.y, name, fdr=0.1)
    reported = fit.cv[fit.best] / fresh_scores(table, fit, fit.best, offset)[0]
    return fit.sizes[fit.one_se] == 0, reported, *score_claims(fit, table)


if __name__ == "__main__":
    print("The one-s.e. model is empty; reported over fresh log loss; realised rate at 0.1; power")
    print(*PENALTIES, sep=", ")
    for case in CASES:
        tables = [known_yes_no(seed, *case) for seed in SEEDS]
        means = (np.mean([scores(t, name, case[-1]) for t in tables], 0) for name in PENALTIES)
        print(
            case, *("{:4.0%} {:.2f} {:.2f} {:.2f}".format(*m) for m in means), sep="   ", flush=True
        )
