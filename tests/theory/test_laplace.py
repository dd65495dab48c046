import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from sparsephase.theory import PENALTIES, Ensemble
from sparsephase.theory.channel import averages

B = math.sqrt(1.5)
LAPLACE = Ensemble(0.5, 0.2, 0, 2 * B * B, "laplace").non_zeros()


def by_quadrature(penalty, theta, s):
    """The averages for each single value of x0, integrated over the Laplace law."""
    lam, a = penalty.lam, penalty.a
    kinks = np.add.outer([0, theta * lam, (1 + theta) * lam, a * lam], s * np.array([-6, 0, 6]))
    ends = np.unique([0, *kinks.ravel().clip(0, 40 * B), *np.geomspace(1e-11, 40 * B, 30)])

    def integrand(x0):
        single = np.array([[1.0, x0, 0.0]])
        return (
            np.array(averages(penalty.form, lam, a, theta, s, 1.0, single)) * math.exp(-x0 / B) / B
        )

    nodes, weights = np.polynomial.legendre.leggauss(40)
    halves = np.diff(ends)[:, None] / 2
    values = [integrand(x0) for x0 in (ends[:-1, None] + halves * (1 + nodes)).ravel()]
    return (halves * weights).ravel() @ values


@pytest.mark.parametrize("family", PENALTIES.values())
def test_averages_are_those_of_the_true_law_at_any_scale(family):
    rng = np.random.default_rng(0)
    for s in np.geomspace(1e-8, 1e3, 23):
        theta, threshold, room = np.exp(rng.uniform([0, -4, -3], [2, 2, 6]))
        penalty = family(threshold * s / theta, 1 + theta + room)
        ours = averages(penalty.form, penalty.lam, penalty.a, theta, s, 1.0, LAPLACE)
        assert_allclose(
            ours, by_quadrature(penalty, theta, s), rtol=2e-7, atol=1e-11 * min(s * s, 1)
        )


@pytest.mark.parametrize("family", PENALTIES.values())
@pytest.mark.parametrize("s", [0.01, 0.5, 5])
def test_the_mean_gain_is_that_under_scipys_law_of_r(family, s):
    penalty, theta = family(0.5, 4), 1.8
    law = stats.exponnorm(B / s, scale=s)

    def gain(r):
        w = penalty.shrink(r, theta, 0.5, 4)
        return (law.pdf(r) + law.pdf(-r)) / (1 + theta * penalty.curvature(w, 0.5, 4))

    expected = integrate.quad(gain, theta * 0.5, 80, points=[1.4, 2])[0]
    assert averages(penalty.form, 0.5, 4.0, theta, s, 1.0, LAPLACE)[1] == pytest.approx(
        expected, rel=1e-8
    )
