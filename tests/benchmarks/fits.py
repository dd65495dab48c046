"""The whole default fit, with its choice of λ, beside each peer's 10-fold CV at its defaults."""

import time
import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np
from benchmarks.harness import Row, best_time
from benchmarks.path_peers import SKGLM, run_glmnet
from benchmarks.path_problems import logistic_problems, problems
from benchmarks.paths import cross_validation_time

from sparsephase.solvers import fit_path
from sparsephase.theory import L1, Mcp, Scad


def our_time(problem, penalty):
    fit = partial(fit_path, problem.A, problem.y, penalty)
    fit()
    return best_time(fit, 0.5, time.perf_counter)[0]


def beside_glmnet(problem):
    theirs, _ = run_glmnet(problem._replace(lams=np.empty(0)), L1(), 0, 0.5)
    return Row(f"ℓ1 fit, {problem.name}", our_time(problem, L1()), "cv.glmnet", theirs)


def beside_skglm(problem, penalty):
    # Its default tolerance is 1e-4, on a response of about unit variance.
    tol = 1e-4 * problem.y.std() * np.sqrt(problem.y.size) / problem.lams[0]
    theirs = cross_validation_time(SKGLM, tol, problem, penalty)
    work = f"{penalty.label} fit, {problem.name}"
    return Row(work, our_time(problem, penalty), "skglm CV", theirs)


def with_mean(name, target, rows):
    done = []
    for row in rows:
        done.append(row)
        yield row
    ours, theirs = (geometric_mean(getattr(row, key) for row in done) for key in ("ours", "theirs"))
    yield Row(f"{name}, geometric mean", ours, done[0].peer, theirs, target)


def run(data):
    warnings.simplefilter("ignore")  # skglm's, at every call
    yield from with_mean("ℓ1", 10, map(beside_glmnet, problems(data)))
    yield from with_mean("Logistic ℓ1", None, map(beside_glmnet, logistic_problems()))
    concave = (beside_skglm(one, cls()) for one in problems(data) for cls in (Scad, Mcp))
    yield from with_mean("SCAD and MCP", 20, concave)
