"""How well the instability rule does at full size: python tests/benchmarks/instability.py"""

import numpy as np

from sparsephase.solvers.examples import SLIDES_ENSEMBLE, slides_sample
from sparsephase.solvers.fitting.cross_validation import cross_validate
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.theory import Scad, at_crossings

SEEDS = range(100, 200)  # the rule's constants were chosen on seeds below 100


def onset(seed, penalty):
    fit = fit_path(*slides_sample(seed, n=1000)[:2], penalty)
    return fit.lams[~fit.stable].max(initial=0)


def agreement(seed, penalty):
    X, y, _ = slides_sample(seed)
    fit = fit_path(X, y, penalty)
    return abs(
        cross_validate(X, y, penalty, fit.lams).cv - fit.approx_loo
    ) < fit.approx_loo_se, fit.stable


if __name__ == "__main__":
    for penalty in Scad(a=3), Scad(a=5):
        low, median, high = np.percentile([onset(seed, penalty) for seed in SEEDS], [25, 50, 75])
        print(
            f"a = {penalty.a:g}, N = 1000: median onset {median:.3f} (quartiles {low:.3f}, "
            f"{high:.3f}); AT line {at_crossings(penalty, SLIDES_ENSEMBLE)[0]:.3f}"
        )
        within, stable = np.hstack([agreement(seed, penalty) for seed in SEEDS])
        print(
            f"a = {penalty.a:g}, N = 100: literal LOO is within the error bar at "
            f"{within[stable].mean():.1%} of stable points, {within[~stable].mean():.1%} of others",
            flush=True,
        )
