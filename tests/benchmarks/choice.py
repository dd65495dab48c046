"""How honest the chosen model is: python tests/benchmarks/choice.py [FOLDER of CSV tables]

Without a folder, on generated tables whose error on fresh rows is known exactly. With one, on
repeated splits of its tables (response first), beside cv.glmnet and skglm with 10-fold CV.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from generated_tables import known_table

from sparsephase.solvers import fit_path
from sparsephase.theory import L1, Horseshoe, Mcp, Scad

PENALTIES = L1(), Scad(), Mcp(), Horseshoe(a=3)
# No constant was chosen on these shapes or seeds.
SEEDS = range(1000, 1100)
NOISE = (45, 700), (80, 1500), (150, 250), (50, 15), (400, 12)
SIGNALS = (80, 1500, 4, 1), (80, 1500, 6, 8), (150, 250, 15, 5), (50, 15, 4, 1), (400, 12, 4, 0.2)
SPLITS = 30

GLMNET = """
suppressMessages(library(glmnet)); given <- commandArgs(TRUE)
table <- as.matrix(read.csv(given[1])); X <- table[, -1]; y <- table[, 1]; set.seed(1)
for (line in readLines(given[2])) {
  held <- as.integer(strsplit(line, " ")[[1]]) + 1
  fit <- cv.glmnet(X[-held, ], y[-held])
  cat(mean((predict(fit, X[held, ], s = "lambda.min") - y[held])^2), "\n")
}
"""


def on_noise(table, penalty):
    fit = fit_path(table.X, table.y, penalty)
    return fit.sizes[fit.one_se] == 0, table.fresh_error(fit, fit.best) / table.fresh_error(fit, 0)


def on_signal(table, penalty):
    fit = fit_path(table.X, table.y, penalty)
    return fit.cv[fit.best] / table.fresh_error(fit, fit.best)


def generated():
    print("Noise: the one-s.e. model is empty, and the best model's error over the empty one's")
    for shape in NOISE:
        for correlation in 0, 0.8:
            tables = [known_table(seed, *shape, correlation) for seed in SEEDS]
            means = (np.mean([on_noise(t, p) for t in tables], axis=0) for p in PENALTIES)
            print(shape, correlation, *(f"{e:5.0%} {r:.3f}" for e, r in means), flush=True)
    print("Signal: the reported error over that on fresh rows")
    for *shape, effects, snr in SIGNALS:
        for correlation in 0, 0.8:
            tables = [known_table(seed, *shape, correlation, effects, snr) for seed in SEEDS[:50]]
            means = (np.mean([on_signal(t, p) for t in tables]) for p in PENALTIES)
            print(shape, effects, snr, correlation, *(f"{r:.2f}" for r in means), flush=True)


def glmnet_errors(file, splits):
    with tempfile.NamedTemporaryFile("w") as listed:
        np.savetxt(listed.name, splits, fmt="%d")
        printed = subprocess.check_output(["Rscript", "-e", GLMNET, file, listed.name], text=True)
    return np.array(printed.split(), float)


def skglm_errors(X, y, held, penalty, seed):
    """Its path as ncvreg lays one out, with λ chosen by 10-fold CV."""
    from skglm.datafits import Quadratic
    from skglm.penalties import SCAD, MCPenalty
    from skglm.solvers import AndersonCD

    def errors(train, test, alphas):
        means, spreads = X[train].mean(axis=0), X[train].std(axis=0)
        A, centred = np.asfortranarray((X[train] - means) / spreads), y[train] - y[train].mean()
        if alphas is None:
            top = np.abs(centred @ A).max() / len(A)
            alphas = top * np.geomspace(1, 1e-3 if len(A) > A.shape[1] else 0.05, 100)
        theirs = (SCAD if penalty.name == "scad" else MCPenalty)(alphas[0], penalty.a)
        solver = AndersonCD(fit_intercept=False, tol=1e-4 * alphas[0])
        coef = solver.path(A, centred, Quadratic(), theirs, alphas=alphas)[1]
        predicted = y[train].mean() + (X[test] - means) / spreads @ coef
        return ((predicted - y[test, None]) ** 2).sum(axis=0), alphas

    train = np.setdiff1d(np.arange(len(y)), held)
    tested, alphas = errors(train, held, None)
    folds = np.array_split(np.random.default_rng(seed).permutation(train), 10)
    cv = sum(errors(np.setdiff1d(train, fold), fold, alphas)[0] for fold in folds)
    return tested[cv.argmin()] / len(held)


def public(folder):
    print("Held-out error over the peer's, with its standard error: ℓ1, SCAD, MCP")
    for file in sorted(Path(folder).glob("*.csv")):
        table = np.loadtxt(file, delimiter=",", skiprows=1)
        X, y, rng, cells = table[:, 1:], table[:, 0], np.random.default_rng(0), []
        splits = [rng.permutation(len(y))[: len(y) // 5] for _ in range(SPLITS)]
        for penalty in PENALTIES[:3]:
            fits = (fit_path(np.delete(X, h, 0), np.delete(y, h), penalty) for h in splits)
            ours = np.array(
                [np.mean((f.predict(X[h]) - y[h]) ** 2) for f, h in zip(fits, splits, strict=True)]
            )
            if penalty.name == "l1":
                theirs = glmnet_errors(file, splits)
            else:
                theirs = np.array([skglm_errors(X, y, h, penalty, k) for k, h in enumerate(splits)])
            error = (ours - theirs).std(ddof=1) / np.sqrt(SPLITS) / theirs.mean()
            cells.append(f"{ours.mean() / theirs.mean():.3f} ± {error:.3f}")
        print(file.stem, *cells, sep="   ", flush=True)


if __name__ == "__main__":
    public(sys.argv[1]) if sys.argv[1:] else generated()
