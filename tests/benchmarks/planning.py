"""Planned against simulated samples: python tests/benchmarks/planning.py [best|fit] [logistic]

"best" is for the best λ, and "fit" for ``fit --fdr``. No case here was used to set the theory's
allowance for luck.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np

from sparsephase.solvers.planning.studies import usual_trials
from sparsephase.solvers.planning.trials import FitTrials, PowerTrials
from sparsephase.theory import L1, PENALTIES, Mcp
from sparsephase.theory.planning import Scenario, as_planned, predict, search

SMALL = (
    Scenario(500, 10, 3),
    Scenario(500, 25, 10, power=0.8),
    Scenario(500, 60, 4, fdr=0.2),
    Scenario(2000, 12, 15, fdr=0.05),
    Scenario(1000, 20, 10, power=0.8, signal="gaussian"),
    Scenario(600, 15, 8, power=0.7, signal="laplace"),
)
MEDIUM = (
    Scenario(5000, 10, 2, power=0.8),
    Scenario(5000, 40, 5),
    Scenario(2000, 200, 6),
    Scenario(20_000, 10, 8),
)
LARGE = (Scenario(20_000, 50, 4), Scenario(20_000, 200, 10))


def is_met(kind, penalty, scenario, m):
    series = kind.of(penalty, scenario.at(m), 1, None)
    runs = [series.run(trial) for trial in range(usual_trials(scenario.k, 1000))]
    trials = {name: np.stack([run[name] for run in runs]) for name in runs[0]}
    return series.rows(trials | {"trial": np.arange(len(runs))})[0]["power"] >= scenario.power


def main(what="best", loss="squared"):
    kind, key = (PowerTrials, "m") if what == "best" else (FitTrials, "fit_m")
    for case in SMALL + (MEDIUM + LARGE if (what, loss) == ("best", "squared") else ()):
        scenario = replace(case, loss=loss)
        for family in (L1, Mcp) if scenario in LARGE or what == "fit" else PENALTIES.values():
            row = predict(family, scenario)
            check = partial(is_met, kind, as_planned(family, row), scenario)
            simulated = search(scenario, check, row[key], 1.05, 0.03)
            print(
                f"N={scenario.n} k={scenario.k} snr={scenario.snr:g} {scenario.signal.name} "
                f"{family.name} a={row['a']}: planned {row[key]}, simulated {simulated}, "
                f"{row[key] / simulated - 1:+.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
