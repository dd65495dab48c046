"""Theory's recommended points against coordinate descent, on random settings.

python tests/benchmarks/recommendations.py [SEED [SETTINGS]]
"""

import sys
from dataclasses import replace
from functools import lru_cache

import numpy as np

from sparsephase.solvers.experiments.instances import make_instance
from sparsephase.solvers.experiments.trials import regression_trial
from sparsephase.theory import (
    PENALTIES,
    SIGNALS,
    Ensemble,
    Phase,
    alpha_c,
    best_lam,
    best_point,
    least_error,
    solve_replica,
)

RECOMMENDERS = {
    "best point": lambda penalty, ensemble: best_point(type(penalty), ensemble),
    "least error at one a": best_lam,
    "least R at one a": lambda penalty, ensemble: best_lam(penalty, ensemble, by_r=True),
    "least error at one aλ": least_error,
}


def random_settings(seed, count):
    """α lies around ℓ1's boundary, where solutions can be out of reach."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        family = list(PENALTIES.values())[rng.choice(4, p=[0.1, 0.3, 0.3, 0.3])]
        logs = rng.uniform(np.log([0.04, 0.5, 1e-6, 0.3, 0.5]), np.log([0.5, 1.5, 0.3, 10, 30]))
        rho, share, noise, variance, a = np.exp(logs).tolist()
        signal = str(rng.choice(list(SIGNALS), p=[0.5, 0.25, 0.25]))
        ensemble = Ensemble(share * float(alpha_c(rho)), rho, noise * variance, variance, signal)
        width = variance**0.5 * 10 ** rng.uniform(-0.7, 0.7)
        a += max(family.least_a(), 1)
        yield family(width / a, a), ensemble


@lru_cache(1)
def _problems(ensemble, n, trials, seed):
    return [make_instance(ensemble, n, seed, trial) for trial in range(trials)]


def simulated_error(family, point, ensemble, n=2000, trials=5, seed=0):
    penalty = family(float(point.lam), float(point.a))
    problems = _problems(ensemble, n, trials, seed)
    return np.mean([regression_trial(one, penalty, [penalty.lam]).eps_x[0] for one in problems])


def judged(recommend, penalty, ensemble, n=2000, **simulation):
    """Simulated over predicted error, and whether a boundary is near; None if there is no point.

    With K non-zeros a transition is about 1/√K of α wide. It is near if twice that change of α
    doubles or halves the recommended error.
    """
    point = recommend(penalty, ensemble)
    if not point.reachable:
        return None
    near = 2 / np.sqrt(ensemble.rho * n)
    fewer, more = (replace(ensemble, alpha=ensemble.alpha * (1 + by)) for by in (-near, near))
    changes = [recommend(penalty, other).eps_x / point.eps_x for other in (fewer, more)]
    ratio = simulated_error(type(penalty), point, ensemble, n, **simulation) / point.eps_x
    return float(ratio), not all(0.5 < change < 2 for change in changes)


def hard_ratio(penalty, ensemble, **simulation):
    """Simulated over predicted error at the best point out of reach, if there is one."""
    solved = solve_replica(penalty, ensemble, np.geomspace(10, 1e-3, 60))
    hard = (solved.phase == Phase.STABLE) & ~solved.reachable
    if not hard.any():
        return None
    point = solve_replica(penalty, ensemble, solved.lam[hard][solved.eps_x[hard].argmin()])
    return float(simulated_error(type(penalty), point, ensemble, **simulation) / point.eps_x)


def main(seed=200, count=150):  # the method and this check were developed on lower seeds
    ratios, hard = {False: [], True: []}, []
    for penalty, ensemble in random_settings(seed, count):
        for name, recommend in RECOMMENDERS.items():
            if found := judged(recommend, penalty, ensemble, seed=seed):
                ratio, near = found
                ratios[near].append(ratio)
                if ratio > 2 and not near:
                    print(f"{ratio:.3g}× at the {name}, from {penalty}, {ensemble}", flush=True)
        hard += filter(None, [hard_ratio(penalty, ensemble, seed=seed)])
    groups = {"Away from a boundary": ratios[False], "Near one": ratios[True], "Out of reach": hard}
    for name, values in groups.items():
        print(
            f"{name}: {len(values)} points, {np.sum(np.greater(values, 2))} over 2× the predicted "
            f"error; median {np.median(values):.3g}×, worst {max(values):.3g}×"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
