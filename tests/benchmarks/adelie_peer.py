"""As glmnet.R, for adelie. It needs NumPy 1, so ADELIE_PYTHON names a Python of its own."""

import sys
from functools import partial
from pathlib import Path

import adelie
import numpy as np
from harness import best_time
from scipy.sparse import csc_matrix

for line in sys.stdin:
    folder = Path(line.strip())
    y, X, alphas = (np.fromfile(folder / name) for name in ("y", "X", "alphas"))
    tol, budget, is_logistic = np.fromfile(folder / "settings")
    if (folder / "rows").exists():
        rows, starts = (np.fromfile(folder / name).astype(np.int32) for name in ("rows", "starts"))
        X = adelie.matrix.sparse(csc_matrix((X, rows, starts), shape=(y.size, starts.size - 1)))
    else:
        X = X.reshape(-1, y.size).T
    solve = partial(
        adelie.grpnet,
        X,
        adelie.glm.binomial(y) if is_logistic else adelie.glm.gaussian(y),
        lmda_path=alphas,
        tol=tol,
        irls_tol=tol,
        max_iters=10**7,
        adev_tol=1.0,
        early_exit=False,
        intercept=False,
        progress_bar=False,
    )
    seconds, state = best_time(solve, budget)
    state.betas.toarray().tofile(folder / "beta")
    print(seconds, flush=True)
