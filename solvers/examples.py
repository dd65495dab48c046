"""Generated data sets, for trying a fit without a table of one's own."""

from typing import NamedTuple

import numpy as np

from sparsephase.solvers.experiments.instances import make_instance
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats

#: The setting of Obuchi and Sakata's experiments, with their package's signal variance 1/ρ.
SLIDES_ENSEMBLE = Ensemble(alpha=0.5, rho=0.2, noise=0.1, signal_var=5.0)
LOGISTIC_ENSEMBLE = Ensemble(alpha=2.0, rho=0.1, signal_var=100.0, loss="logistic")
#: Of the samples that the replica theory describes.
ENSEMBLES = {"slides": SLIDES_ENSEMBLE, "logistic": LOGISTIC_ENSEMBLE}


class Sample(NamedTuple):
    X: Floats
    y: Floats
    #: The coefficients that y was made from.
    truth: Floats


def _sample_of(ensemble: Ensemble, seed: int, n: int) -> Sample:
    instance = make_instance(ensemble, n, seed)
    return Sample(instance.A.astype(np.float64), instance.y, instance.x0)


def slides_sample(seed: int = 0, n: int = 100) -> Sample:
    """Half as many rows as columns, a fifth of which matter."""
    return _sample_of(SLIDES_ENSEMBLE, seed, n)


def logistic_sample(seed: int = 0, n: int = 100) -> Sample:
    """A response of 0 and 1, with twice as many rows as columns, a tenth of which matter."""
    return _sample_of(LOGISTIC_ENSEMBLE, seed, n)


def correlated_sample(seed: int = 0) -> Sample:
    """78 × 276 like a set of spectra: neighbouring columns correlate at 0.8, and three matter."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((78, 276))
    for j in range(1, X.shape[1]):
        X[:, j] = 0.8 * X[:, j - 1] + 0.6 * X[:, j]
    truth = np.zeros(X.shape[1])
    truth[[39, 119, 209]] = 1.5, -1.0, 0.7
    return Sample(X, X @ truth + 0.7 * rng.standard_normal(len(X)), truth)
