"""Other path solvers. Each takes a problem, a penalty and its own tolerance, and times itself.

They all divide the squared error by M, so they get columns of norm √M and λ/√M. Only their own
call is timed, with their scaling and intercept turned off.
"""

import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import celer
import numpy as np
import pycasso
from benchmarks.harness import best_time
from benchmarks.path_problems import Case
from skglm import datafits, penalties, solvers
from skglm.utils.jit_compilation import compiled_clone
from sklearn.linear_model import lasso_path

from sparsephase.theory.penalties import Floats, Penalty


def run_skglm(X, y, alphas, penalty, tol, budget):
    theirs = {
        "l1": penalties.L1(1.0),
        "scad": penalties.SCAD(1.0, penalty.a),
        "mcp": penalties.MCPenalty(1.0, penalty.a),
    }[penalty.name]
    model = compiled_clone(datafits.Quadratic()), compiled_clone(theirs)
    solver = solvers.AndersonCD(tol=tol * alphas[0], max_iter=1000, fit_intercept=False)
    solver.path(X, y, *model, alphas[:10])  # compiles
    return best_time(lambda: solver.path(X, y, *model, alphas)[1].T, budget)


def run_pycasso(X, y, alphas, penalty, tol, budget):
    X = np.ascontiguousarray(X)
    options = {"useintercept": False, "standardize": False, "prec": tol, "max_ite": 10**6}

    def solve():
        solver = pycasso.Solver(X, y, alphas, penalty=penalty.name, gamma=penalty.a, **options)
        solver.train()
        return solver.result["beta"]

    return best_time(solve, budget)


def run_sklearn(X, y, alphas, penalty, tol, budget):
    options = {"alphas": alphas, "tol": tol, "max_iter": 10**6, "copy_X": False}
    return best_time(lambda: lasso_path(X, y, **options)[1].T, budget)


def run_celer(X, y, alphas, penalty, tol, budget):
    options = {"alphas": alphas, "tol": tol, "max_iter": 100, "prune": True}
    return best_time(lambda: celer.celer_path(X, y, "lasso", **options)[1].T, budget)


@cache
def glmnet_process():
    """One R for every call, since it starts slowly. It ends when its input closes with us."""
    script = Path(__file__).with_name("glmnet.R")
    return subprocess.Popen(
        ["Rscript", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def run_glmnet(X, y, alphas, penalty, tol, budget):
    with tempfile.TemporaryDirectory() as name:
        folder, process = Path(name), glmnet_process()
        inputs = {"X": X.T, "y": y, "alphas": alphas, "settings": np.array([tol, budget])}
        for file, array in inputs.items():
            array.tofile(folder / file)
        print(folder, file=process.stdin, flush=True)
        seconds = float(process.stdout.readline())
        return seconds, np.fromfile(folder / "beta").reshape(-1, X.shape[1])


class Peer(NamedTuple):
    """A solver, and the tolerances to try on it, loosest first."""

    name: str
    run: Callable[..., tuple[float, Floats]]
    tolerances: Floats

    def solve(
        self, problem: Case, penalty: Penalty, tol: float, budget: float = 0.1
    ) -> tuple[float, Floats]:
        """The best time within the budget, and the path in our units."""
        root = np.sqrt(len(problem.y))
        X = np.asfortranarray(problem.A * root)
        seconds, coef = self.run(X, problem.y, problem.lams / root, penalty, tol, budget)
        return seconds, coef * root


SKGLM = Peer("skglm", run_skglm, np.array([1e-6, 5e-7, 1e-7]))
PYCASSO = Peer("pycasso", run_pycasso, np.logspace(-11, -17, 7))
GLMNET = Peer("glmnet", run_glmnet, np.logspace(-10, -17, 8))
SKLEARN = Peer("scikit-learn", run_sklearn, np.logspace(-4, -11, 8))
CELER = Peer("celer", run_celer, np.logspace(-5, -14, 10))

#: The peers for each of our penalties. None has the horseshoe.
PEERS = {
    "l1": (GLMNET, CELER, SKLEARN, SKGLM),
    "scad": (SKGLM, PYCASSO),
    "mcp": (SKGLM, PYCASSO),
}
