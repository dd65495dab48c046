"""Other path solvers. Each takes a problem, a penalty and its own tolerance, and times itself.

They all divide the loss by M, so they get columns of norm √M and λ/√M. Only their own
call is timed, with their scaling and intercept turned off.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import celer
import numpy as np
import pycasso
from benchmarks.harness import best_time
from benchmarks.path_problems import Case
from scipy.sparse import csc_matrix, issparse
from skglm import datafits, penalties, solvers
from skglm.utils.jit_compilation import compiled_clone
from sklearn.linear_model import lasso_path

from sparsephase.theory.penalties import Floats, Penalty


def run_skglm(problem, penalty, tol, budget):
    _, X, y, alphas, loss = problem
    theirs = {
        "l1": penalties.L1(1.0),
        "scad": penalties.SCAD(1.0, penalty.a),
        "mcp": penalties.MCPenalty(1.0, penalty.a),
    }[penalty.name]
    theirs, options = compiled_clone(theirs), {"tol": tol * alphas[0], "fit_intercept": False}
    if loss == "squared":
        solver, datafit = solvers.AndersonCD(max_iter=1000, **options), datafits.Quadratic()
        path = partial(solver.path, X, y, compiled_clone(datafit), theirs)
        path(alphas[:10])  # compiles
        return best_time(lambda: path(alphas)[1].T, budget)
    solver, datafit = (
        solvers.ProxNewton(max_iter=100, **options),
        compiled_clone(datafits.Logistic()),
    )

    def solve(alphas):
        coef = np.zeros((alphas.size, X.shape[1]))
        for k, theirs.alpha in enumerate(alphas):
            start = coef[k - 1].copy()
            coef[k] = solver._solve(X, 2 * y - 1, datafit, theirs, start, X @ start)[0]
        return coef

    solve(alphas[:10])
    return best_time(partial(solve, alphas), budget)


def run_pycasso(problem, penalty, tol, budget):
    X, y, alphas = np.ascontiguousarray(problem.A), problem.y, problem.lams
    options = {"useintercept": False, "standardize": False, "prec": tol, "max_ite": 10**6}

    def solve():
        solver = pycasso.Solver(X, y, alphas, penalty=penalty.name, gamma=penalty.a, **options)
        solver.train()
        return solver.result["beta"]

    return best_time(solve, budget)


def run_sklearn(problem, penalty, tol, budget):
    options = {"alphas": problem.lams, "tol": tol, "max_iter": 10**6, "copy_X": False}
    return best_time(lambda: lasso_path(problem.A, problem.y, **options)[1].T, budget)


def run_celer(problem, penalty, tol, budget):
    _, X, y, alphas, loss = problem
    options = {"alphas": alphas, "tol": tol, "max_iter": 100, "prune": True}
    if loss == "logistic":  # there it does not divide by M
        y, options = 2 * y - 1, options | {"alphas": alphas * y.size, "use_PN": True}
    kind = "lasso" if loss == "squared" else "logreg"
    return best_time(lambda: celer.celer_path(X, y, kind, **options)[1].T, budget)


@cache
def process_of(program, script):
    """One for every call, since it starts slowly. It ends when its input closes with us."""
    command = [program, Path(__file__).with_name(script)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_outside(program, script, problem, penalty, tol, budget):
    _, X, y, alphas, loss = problem
    inputs = {"y": y, "alphas": alphas, "settings": [tol, budget, loss == "logistic"]}
    inputs |= {"X": X.data, "rows": X.indices, "starts": X.indptr} if issparse(X) else {"X": X.T}
    with tempfile.TemporaryDirectory() as name:
        folder, process = Path(name), process_of(program, script)
        for file, array in inputs.items():
            np.asarray(array, float).tofile(folder / file)
        print(folder, file=process.stdin, flush=True)
        seconds = float(process.stdout.readline())
        return seconds, np.fromfile(folder / "beta").reshape(-1, X.shape[1])


run_glmnet = partial(run_outside, "Rscript", "glmnet.R")
run_adelie = partial(run_outside, os.environ.get("ADELIE_PYTHON"), "adelie_peer.py")


class Peer(NamedTuple):
    """A solver, and the tolerances to try on it, loosest first."""

    name: str
    run: Callable[..., tuple[float, Floats]]
    tolerances: Floats

    def solve(
        self, problem: Case, penalty: Penalty, tol: float, budget: float = 0.1
    ) -> tuple[float, Floats]:
        """The best time within the budget, and the path in our units."""
        root, laid_out = (
            np.sqrt(len(problem.y)),
            csc_matrix if issparse(problem.A) else np.asfortranarray,
        )
        theirs = problem._replace(A=laid_out(problem.A * root), lams=problem.lams / root)
        seconds, coef = self.run(theirs, penalty, tol, budget)
        return seconds, coef * root


SKGLM = Peer("skglm", run_skglm, np.array([1e-6, 5e-7, 1e-7]))
PYCASSO = Peer("pycasso", run_pycasso, np.logspace(-11, -17, 7))
GLMNET = Peer("glmnet", run_glmnet, np.logspace(-10, -17, 8))
SKLEARN = Peer("scikit-learn", run_sklearn, np.logspace(-4, -11, 8))
CELER = Peer("celer", run_celer, np.logspace(-5, -14, 10))
ADELIE = Peer("adelie", run_adelie, np.logspace(-10, -17, 8))


def peers_of(problem: Case, penalty: Penalty) -> list[Peer]:
    """None has the horseshoe."""
    is_squared = problem.loss == "squared"
    if not penalty.is_convex():
        return [SKGLM, *[PYCASSO] * is_squared]
    return [
        GLMNET,
        *[ADELIE] * ("ADELIE_PYTHON" in os.environ),
        CELER,
        *[SKLEARN] * is_squared,
        SKGLM,
    ]
