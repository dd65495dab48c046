import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import fft, stats

from sparsephase.solvers.experiments.instances import make_instance
from sparsephase.solvers.experiments.trials import recovery_trial
from sparsephase.solvers.message_passing.columns import Columns
from sparsephase.theory import L1, MATRICES, SIGNALS, Ensemble


@pytest.mark.parametrize("matrix", MATRICES)
def test_columns_have_unit_norm_and_y_is_exact(matrix):
    instance = make_instance(Ensemble(0.37, 0.123, matrix=matrix), 700)
    assert instance.A.shape == (259, 700)
    assert np.count_nonzero(instance.x0) == 86
    assert np.mean(np.sum(instance.A**2, axis=0)) == pytest.approx(1, abs=0.02)
    assert instance.y == pytest.approx(instance.A @ instance.x0, abs=1e-14)


def test_each_matrix_is_what_its_name_says():
    A = {name: make_instance(Ensemble(0.5, 0.1, matrix=name), 400).A for name in MATRICES}
    assert stats.kstest(A["gaussian"].ravel() * 200**0.5, "norm").pvalue > 0.01
    assert np.abs(A["binary"]) == pytest.approx(200**-0.5)
    overlaps = A["dct"] @ fft.dct(np.eye(400), norm="ortho", axis=0).T / 2**0.5
    assert overlaps.max(axis=1) == pytest.approx(1, abs=1e-4)
    assert len(set(overlaps.argmax(axis=1))) == 200
    gram = A["correlated"].T @ A["correlated"]
    for distance in (1, 2):
        assert np.diagonal(gram, distance).mean() == pytest.approx(0.6**distance, abs=0.02)


@pytest.mark.parametrize("signal", SIGNALS)
def test_signal_and_noise_have_their_variances(signal):
    instance = make_instance(Ensemble(0.5, 0.9, 0.25, 4.0, signal), 3000)
    assert np.mean(instance.x0**2) / 0.9 == pytest.approx(4, rel=0.12)
    assert np.var(instance.y - instance.columns.times(instance.x0)) == pytest.approx(0.25, rel=0.12)


def test_seed_and_trial_fix_the_problem():
    def y(seed, trial):
        return tuple(make_instance(Ensemble(0.5, 0.1), 50, seed, trial).y)

    assert y(1, 2) == y(1, 2)
    assert len({y(1, 2), y(2, 1), y(1, 3), y(0, 0), y(2**32 - 1, 0)}) == 5


@pytest.mark.parametrize(
    "ensemble, matrix, cause",
    [
        (Ensemble(0.02, 0.5), "gaussian", "no measurement"),
        (Ensemble(0.5, 0.01), "gaussian", "no non-zero"),
        (Ensemble(0.5, 0.5), "sparse", "matrix must be"),
    ],
)
def test_impossible_problems_are_refused(ensemble, matrix, cause):
    with pytest.raises(ValueError, match=cause):
        make_instance(replace(ensemble, matrix=matrix), 20)


@pytest.mark.parametrize("order", "CF")
def test_packing_rounds_by_less_than_one_quantum(order):
    A = np.array(np.random.default_rng(0).normal(0, 1e30, (37, 53)), order=order)
    columns = Columns.of(A)
    assert np.abs(columns._replace(exact=None).dense() - A).max() <= columns.quantum


@pytest.mark.parametrize("matrix", [name for name, family in MATRICES.items() if family.roundable])
def test_a_trial_needs_little_more_memory_than_its_packed_matrix(matrix):
    def trial(n):
        recovery_trial(make_instance(Ensemble(0.5, 0.1, matrix=matrix), n), L1(), limit=20)

    trial(20)
    tracemalloc.start()
    trial(2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * (2 * 1000 * 2000)
