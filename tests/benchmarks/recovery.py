"""Noiseless recovery: trials near α_c beside plain NumPy AMP, and one ℓ1 solve beside spgl1."""

import time

import numpy as np
from benchmarks.harness import Row, best_time
from plain_amp import recovers

from sparsephase.solvers.experiments.instances import make_instance
from sparsephase.solvers.experiments.trials import RECOVERED_MSE, recovery_trial
from sparsephase.solvers.message_passing.amp import amp
from sparsephase.theory import L1, Ensemble, Horseshoe

NEAR_THE_BOUNDARY = ((Horseshoe(), Ensemble(0.274, 0.1)), (L1(), Ensemble(0.33, 0.1)))
TRIALS = {500: 60, 1000: 30, 2000: 12}


def trials_row(penalty, ensemble, n, trials):
    """Both sides solve the same problems in turn, and each pays for making them."""
    ours = theirs = 0.0
    outcomes = []
    for trial in range(trials):
        began = time.process_time()
        instance = make_instance(ensemble, n, 0, trial)
        made = time.process_time()
        found = recovery_trial(instance, penalty).mse < RECOVERED_MSE
        ours += time.process_time() - began
        A = np.ascontiguousarray(instance.A, dtype=np.float64)
        restarted = time.process_time()
        outcomes.append((found, recovers(A, instance.y, instance.x0, penalty.name)))
        theirs += time.process_time() - restarted + made - began
    counts, differing = np.sum(outcomes, axis=0), sum(a != b for a, b in outcomes)
    note = f"recovered {counts[0]} and {counts[1]} of {trials}; {differing} differ"
    work = f"{penalty.label} trial near α_c, N = {n}"
    return Row(work, ours / trials, "NumPy AMP", theirs / trials, 5, note)


def spgl1_row(n):
    """Each side runs at its loosest tolerance that still recovers the signal.

    α = 0.5 is the easy case for spgl1. At 0.37 it stalls before it reaches this accuracy.
    """
    from spgl1 import spg_bp

    instance = make_instance(Ensemble(0.5, 0.1), n)
    A, y = np.ascontiguousarray(instance.A), instance.y

    def timed(solve):
        for tol in (1e-5, 3e-6, 1e-6, 3e-7, 1e-7, 3e-8, 1e-8, 1e-9):
            if (error := np.mean((solve(tol) - instance.x0) ** 2)) < RECOVERED_MSE:
                break
        return best_time(lambda: solve(tol))[0], error

    def peer(tol):
        return spg_bp(A, y, opt_tol=tol, bp_tol=tol, ls_tol=tol, iter_lim=2000)[0]

    ours, our_error = timed(lambda tol: amp(A, y, L1(), tol=tol).x)
    theirs, their_error = timed(peer)
    note = f"MSE {our_error:.0e} and {their_error:.0e}"
    return Row(f"One ℓ1 recovery, N = {n}", ours, "spgl1", theirs, 20, note)


def run(data):
    recovery_trial(make_instance(Ensemble(0.5, 0.1), 50), L1())
    for penalty, ensemble in NEAR_THE_BOUNDARY:
        for n, trials in TRIALS.items():
            yield trials_row(penalty, ensemble, n, trials)
    for n in (1000, 5000):
        yield spgl1_row(n)
