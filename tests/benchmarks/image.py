"""A picture by ℓ1: VAMP beside spgl1 and PyLops, on one operator and to one error."""

import time
from contextlib import suppress

import numpy as np
from benchmarks.harness import Row, best_time
from scipy.sparse.linalg import LinearOperator

from sparsephase.solvers import vamp
from sparsephase.solvers.imaging.operators import measurement
from sparsephase.solvers.imaging.pictures import load_picture
from sparsephase.solvers.imaging.scene import Scene
from sparsephase.theory import L1

#: Of the picture's norm.
ERROR = 1e-4
#: Size and α. ℓ1 needs 0.33 at the first size, and 0.23 at the second.
CASES = ((128, 0.36), (128, 0.4), (128, 0.5), (256, 0.3))
MOST_STEPS = 3000


class Reached(Exception):
    pass


def time_to_error(solve, x0):
    """``solve(watch)`` is stopped at the first x close enough that it shows to ``watch``."""
    goal = ERROR * np.linalg.norm(x0)

    def watch(x):
        if np.linalg.norm(x - x0) < goal:
            raise Reached

    def work():
        with suppress(Reached):
            solve(watch)
            return False
        return True

    return best_time(work, clock=time.process_time)


def spgl1_time(A, y, x0):
    """spgl1 has no callback, so the operator watches what it is given."""
    from spgl1 import spg_bp

    def solve(watch):
        watched = LinearOperator(A.shape, lambda x: (watch(x), A @ x)[1], A.rmatvec, dtype=float)
        spg_bp(watched, y, opt_tol=1e-9, bp_tol=1e-9, ls_tol=1e-9, iter_lim=MOST_STEPS)

    return time_to_error(solve, x0)


def fista_time(A, y, x0):
    """With the exact step, and the better of two weights. A larger one is too biased."""
    import pylops

    operator, step = pylops.aslinearoperator(A), A.shape[0] / A.shape[1]

    def timed(weight):
        def solve(watch):
            options = {"niter": MOST_STEPS, "eps": weight, "alpha": step, "tol": 0}
            pylops.optimization.sparsity.fista(operator, y, callback=watch, **options)

        return time_to_error(solve, x0)

    return min(map(timed, (1e-4, 5e-5)), key=lambda found: (not found[1], found[0]))


def rows(size, alpha):
    x0 = Scene.of(load_picture("phantom", size), "haar").coefficients.ravel()
    A = measurement((size, size), round(alpha * x0.size), "haar", "scrambled", 0)
    y = A @ x0
    ours, reached = time_to_error(lambda watch: vamp(A, y, L1(), trace=lambda _, x: watch(x)), x0)
    assert reached
    for peer, timer in (("spgl1", spgl1_time), ("PyLops FISTA", fista_time)):
        theirs, reached = timer(A, y, x0)
        note = "" if reached else f"the peer is short of the error after {MOST_STEPS} steps"
        yield Row(f"Phantom at {size}², α = {alpha}", ours, peer, theirs, 5, note)


def run(data):
    vamp(np.eye(2, 3), [1, 0], L1())
    for size, alpha in CASES:
        yield from rows(size, alpha)
