"""The problems on which paths are timed, and the benchmark's own measure of accuracy."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from plain_descent import kkt_residuals
from scipy.signal import lfilter
from scipy.sparse import linalg, random_array

from sparsephase.theory.losses import LOSSES
from sparsephase.theory.penalties import Floats, Penalty


class Case(NamedTuple):
    """Centred columns of unit norm, column-major as most solvers like them, and 100 λ."""

    name: str
    A: Floats
    y: Floats
    lams: Floats
    loss: str = "squared"


def standardised(A: Floats) -> Floats:
    A = np.asfortranarray(A - A.mean(axis=0))
    A /= np.linalg.norm(A, axis=0)
    return A


def with_lams(name: str, A: Floats, y: Floats, span: float) -> Case:
    y = y - y.mean()
    return Case(name, A, y, np.abs(y @ A).max() * np.geomspace(1, 1 / span, 100))


def generated(rows: int, columns: int, nonzeros: int, span: float, correlation=0.0) -> Case:
    """Signal variance 5 and noise 0.1, down to λ_max/span; ``correlation`` is of neighbours."""
    rng = np.random.default_rng([rows, columns])
    A = standardised(lfilter([1], [1, -correlation], rng.standard_normal((rows, columns))))
    signal = np.zeros(columns)
    signal[rng.choice(columns, nonzeros, replace=False)] = rng.normal(0, 5**0.5, nonzeros)
    return with_lams(f"{rows}×{columns}", A, A @ signal + rng.normal(0, 0.1**0.5, rows), span)


def problems(data: Path | None) -> Iterator[Case]:
    yield generated(100, 200, 40, span=50)
    yield generated(1000, 2000, 400, span=33)
    yield generated(500, 20_000, 20, span=20, correlation=0.6)
    yield generated(10_000, 200, 40, span=100)
    for file in sorted(data.glob("*.csv")) if data else []:
        table = np.loadtxt(file, delimiter=",", skiprows=1)
        yield with_lams(file.stem, standardised(table[:, 1:]), table[:, 0], span=100)


def with_response(A, nonzeros: int, span: float, loss: str) -> Case:
    """Predictors of variance 4; noise of variance 1 with the squared loss."""
    rng, signal = np.random.default_rng(A.shape), np.zeros(A.shape[1])
    signal[rng.choice(signal.size, nonzeros, replace=False)] = rng.normal(size=nonzeros)
    z = 2 * (A @ signal) / np.std(A @ signal)
    y = LOSSES[loss].draw(z, rng.normal(size=z.size), rng)
    lams = np.abs((y - LOSSES[loss].means(0.0)) @ A).max() * np.geomspace(1, 1 / span, 100)
    return Case("{} {}×{}".format(loss, *A.shape), A, y, lams, loss)


def logistic_problems() -> Iterator[Case]:
    for shape, nonzeros, span, correlation in (
        ((100, 200), 5, 50, 0.0),
        ((1000, 1000), 50, 33, 0.0),
        ((500, 20_000), 20, 20, 0.6),
        ((10_000, 200), 40, 100, 0.0),
    ):
        A = generated(*shape, nonzeros, span, correlation).A
        yield with_response(A, nonzeros, span, "logistic")


def sparse_matrix(rows: int, columns: int, density: float):
    rng = np.random.default_rng([rows, columns])
    A = random_array((rows, columns), density=density, format="csc", rng=rng)
    A.data /= linalg.norm(A, axis=0).repeat(np.diff(A.indptr))
    A.data *= rng.choice([-1, 1], A.nnz)
    return A


def sparse_problems() -> Iterator[Case]:
    for shape, span in ((2000, 50_000), 20), ((5000, 5000), 33), ((50_000, 1000), 100):
        for loss in LOSSES:
            case = with_response(sparse_matrix(*shape, 0.01), 50, span, loss)
            yield case._replace(name=f"sparse {case.name}")


def kkt_residual(problem: Case, penalty: Penalty, coef: Floats) -> float:
    """The worst breach of the optimality conditions along a path, over λ_max."""
    _, A, y, lams, loss = problem
    if len(coef) < len(lams) or not np.isfinite(coef).all():
        return np.inf
    return kkt_residuals(A, y, penalty, lams, coef, loss=loss).max() / lams[0]
