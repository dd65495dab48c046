from dataclasses import replace

import numpy as np
import pytest
from plain_descent import kkt_residuals, objective, plain_path, sample
from sklearn.linear_model import lasso_path

from sparsephase.solvers.descent.path import default_lams, lam_max, solve_path
from sparsephase.solvers.status import Status
from sparsephase.theory.penalties import L1, PENALTIES, Mcp, Scad

every_penalty = pytest.mark.parametrize("cls", PENALTIES.values(), ids=PENALTIES)
# Tall problems keep the whole Gram matrix, and wide ones screen.
both_shapes = pytest.mark.parametrize("shape", [(60, 25), (40, 70)], ids=["tall", "wide"])


def assert_optimal(A, y, penalty, path, free=None, tol=1e-6):
    assert path.converged.all()
    assert kkt_residuals(A, y, penalty, path.lams, path.coef, free).max() <= tol * path.lam_max


@every_penalty
@both_shapes
def test_matches_plain_descent(cls, shape):
    A, y = sample(1, *shape)
    lams = default_lams(lam_max(A, y), 30, 0.1)
    path = solve_path(A, y, cls(a=6.0), lams, tol=1e-10)
    np.testing.assert_allclose(path.coef, plain_path(A, y, cls(a=6.0), lams), atol=1e-7)
    assert np.count_nonzero(path.coef[-1]) > 3


@both_shapes
def test_lasso_matches_scikit_learn(shape):
    A, y = sample(2, *shape)
    path = solve_path(A, y, L1())
    theirs = lasso_path(A, y, alphas=path.lams / len(y), tol=1e-13, max_iter=10**6)[1]
    np.testing.assert_allclose(path.coef, theirs.T, atol=1e-5)


DESIGNS = {
    "independent": lambda A, rng: A,
    "correlated": lambda A, rng: 0.1 * A + A[:, :1],
    "smooth": lambda A, rng: np.cumsum(A, axis=1) / np.sqrt(np.arange(1, A.shape[1] + 1)),
    "duplicates": lambda A, rng: A[:, rng.integers(A.shape[1], size=A.shape[1])],
    "low rank": lambda A, rng: A[:, :4] @ rng.normal(0, 0.5, (4, A.shape[1])),
    "uneven norms": lambda A, rng: A * 10 ** rng.uniform(-2, 2, A.shape[1]),
    "indicators": lambda A, rng: 1.0 * (rng.random(A.shape) < 0.04),
}


@every_penalty
@both_shapes
@pytest.mark.parametrize("design", DESIGNS)
def test_each_point_is_optimal_and_no_worse_than_its_start(cls, shape, design):
    A, y = sample(3, *shape)
    A, penalty = DESIGNS[design](A, np.random.default_rng(3)), cls()
    path = solve_path(A, y, penalty, default_lams(lam_max(A, y), 80, 1e-3))
    assert_optimal(A, y, penalty, path)
    for lam, before, after in zip(path.lams[1:], path.coef, path.coef[1:], strict=False):
        assert objective(A, y, penalty, lam, after) <= objective(A, y, penalty, lam, before) + 1e-12


@every_penalty
@both_shapes
def test_past_the_continuity_limit_each_coordinate_is_at_its_global_minimum(cls, shape):
    A, y = sample(4, *shape)
    A *= 0.3
    penalty, squares = cls(a=2.5), (A**2).sum(axis=0)
    path = solve_path(A, y, penalty, default_lams(lam_max(A, y), 12, 0.05), tol=1e-9)
    assert not path.coef[0].any()
    for lam, x in zip(path.lams[1:], path.coef[1:], strict=True):
        inputs = x + (y - A @ x) @ A / squares
        score = replace(penalty, lam=lam).score
        best = [score(r, 1 / square) for r, square in zip(inputs, squares, strict=True)]
        np.testing.assert_allclose(x, best, atol=1e-6)


@every_penalty
def test_deep_in_the_unstable_phase(cls):
    A, y = sample(5, 50, 150, noise=0.3)
    assert_optimal(A, y, cls(), solve_path(A, y, cls(), default_lams(lam_max(A, y), 40, 1e-6)))


def test_a_working_set_that_outgrows_its_room():
    A, y = sample(6, 20, 600)
    A = A[:, :1] + 0.01 * A
    assert_optimal(A, y, L1(), solve_path(A, y, L1(), default_lams(lam_max(A, y), 40, 1e-4)))


def test_more_slots_than_are_solved_in_one_call():
    A, y = sample(7, 1000, 1100)
    assert_optimal(A, y, Mcp(), solve_path(A, y, Mcp(), default_lams(lam_max(A, y), 6, 0.3)))


@every_penalty
def test_a_tighter_tolerance_is_met(cls):
    A, y = sample(8, 40, 70)
    assert_optimal(A, y, cls(), solve_path(A, y, cls(), tol=1e-11), tol=1e-11)


@every_penalty
def test_running_out_of_sweeps_is_reported(cls):
    A, y = sample(9, 40, 70)
    path = solve_path(A, y, cls(), max_sweeps=1)
    assert set(path.status) == {Status.CONVERGED, Status.OUT_OF_ITERATIONS}
    residuals = kkt_residuals(A, y, cls(), path.lams, path.coef)
    assert residuals[path.converged].max() <= 1e-6 * path.lam_max < residuals.max()


@every_penalty
@both_shapes
def test_zero_at_lam_max_and_not_below(cls, shape):
    A, y = sample(10, *shape)
    top = lam_max(A, y)
    assert top == pytest.approx(np.abs(A.T @ y).max())
    path = solve_path(A, y, cls(), [2 * top, top, 0.999 * top])
    assert np.count_nonzero(path.coef, axis=1).tolist() == [0, 0, 1]


def test_lams_keep_their_order_and_a_lone_one_is_annealed_to():
    A, y = sample(11, 40, 70)
    lams = default_lams(lam_max(A, y), 60, 0.05)
    falling, rising = solve_path(A, y, Scad(), lams), solve_path(A, y, Scad(), lams[::-1])
    np.testing.assert_array_equal(rising.lams, lams[::-1])
    np.testing.assert_array_equal(rising.coef, falling.coef[::-1])
    for lone in lams[-1], [lams[-1], lams[-1]]:
        np.testing.assert_allclose(solve_path(A, y, Scad(), lone).coef[-1], falling.coef[-1])


@every_penalty
@both_shapes
def test_unpenalised_columns(cls, shape):
    A, y = sample(12, *shape)
    free = np.arange(shape[1]) % 9 == 0
    lams = default_lams(lam_max(A, y, free), 20, 0.2)
    path = solve_path(A, y, cls(a=6.0), lams, unpenalised=free, tol=1e-10)
    assert not path.coef[0, ~free].any()
    np.testing.assert_allclose(path.coef[0, free], np.linalg.lstsq(A[:, free], y)[0])
    expected = plain_path(A, y, cls(a=6.0), lams, start=path.coef[0], free=free)
    np.testing.assert_allclose(path.coef, expected, atol=1e-7)


def test_unpenalised_columns_may_be_zero_repeated_or_all():
    A, y = sample(13, 30, 8)
    everything = solve_path(A, y, Scad(), unpenalised=np.ones(8, bool))
    np.testing.assert_allclose(everything.coef[-1], np.linalg.lstsq(A, y)[0])
    A[:, 0], A[:, 1], free = 0.0, A[:, 2], np.arange(8) < 3
    assert_optimal(A, y, Scad(), solve_path(A, y, Scad(), unpenalised=free), free)


@both_shapes
def test_a_path_can_be_continued_from_its_last_point(shape):
    A, y = sample(14, *shape)
    whole = solve_path(A, y, Scad(a=6.0), default_lams(lam_max(A, y), 60, 0.05))
    rest = solve_path(A, y, Scad(a=6.0), whole.lams[30:], start=whole.coef[29])
    np.testing.assert_allclose(rest.coef, whole.coef[30:], atol=1e-6)


def test_without_annealing_starts_end_in_plain_descents_local_minima():
    A, y = sample(15, 20, 40, noise=0.3)
    lams, ends = lam_max(A, y) * np.array([0.1, 0.05]), set()
    for start in np.random.default_rng(15).normal(size=(4, 40)):
        path = solve_path(A, y, Mcp(), lams, start=start, anneal=False, tol=1e-10)
        for lam, x in zip(lams, path.coef, strict=True):
            # With more non-zeros than rows a minimum is a flat valley, and not a point.
            plain = plain_path(A, y, Mcp(), [lam], start)[0]
            np.testing.assert_array_equal(np.sign(x), np.sign(plain))
            np.testing.assert_allclose(A @ x, A @ plain, atol=1e-6)
        ends.add(tuple(np.flatnonzero(path.coef[-1])))
    assert len(ends) > 1


def test_a_start_may_stay_denser_than_the_rows():
    A, y = sample(16, 10, 40)
    start = np.random.default_rng(16).normal(0, 10, 40)
    path = solve_path(A, y, Mcp(), [1e-2, 1e-3], start=start)
    assert np.count_nonzero(path.coef[-1]) > 10
    assert_optimal(A, y, Mcp(), path)


@both_shapes
def test_zero_and_repeated_columns_change_no_prediction(shape):
    A, y = sample(17, *shape)
    path = solve_path(A, y, L1())
    padded = np.column_stack([np.zeros(len(y)), A, A[:, path.coef[50] != 0]])
    other = solve_path(padded, y, L1())
    assert not other.coef[:, 0].any()
    np.testing.assert_allclose(other.coef @ padded.T, path.coef @ A.T, atol=1e-5)


@pytest.mark.parametrize("A", [np.zeros((3, 5)), np.eye(3), [[2.0]]])
def test_nothing_to_fit(A):
    path = solve_path(A, np.zeros(len(A)), Scad(), loo=True)
    assert path.lam_max == 0 and path.converged.all()
    assert not path.coef.any() and not path.cv.any()


@every_penalty
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_y_scales_the_path(cls, unit):
    A, y = sample(18, 40, 70)
    lams = default_lams(lam_max(A, y), 30, 0.1)
    scaled = solve_path(A, unit * y, cls(), unit * lams).coef
    np.testing.assert_allclose(scaled / unit, solve_path(A, y, cls(), lams).coef, atol=1e-5)


def locked(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@both_shapes
@pytest.mark.parametrize(
    "convert",
    [
        lambda array: array.astype(int),
        lambda array: array.astype(np.float32),
        lambda array: np.repeat(array, 2, axis=0)[::2],
        np.asfortranarray,
        np.ndarray.tolist,
        locked,
    ],
)
def test_any_kind_of_array_gives_the_float64_result_and_is_untouched(shape, convert):
    A, y = (np.rint(20 * array) for array in sample(19, *shape))
    given = convert(A), convert(y)
    path, expected = solve_path(*given, Scad(), loo=True), solve_path(A, y, Scad(), loo=True)
    np.testing.assert_allclose(path.coef, expected.coef, atol=1e-10)
    np.testing.assert_allclose(path.cv, expected.cv)
    assert np.array_equal(given[0], A) and np.array_equal(given[1], y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": [[1, 2], [np.nan, 1]]}, r"A\[1, 0\] is NaN"),
        ({"A": [[1, 2, np.inf], [0, 1, 0]]}, r"A\[0, 2\] is inf"),
        ({"A": [[1e200, 0], [0, 1]]}, "too large"),
        ({"y": [1e-200, 0]}, "too small"),
        ({"A": [1, 2]}, "A must be a matrix"),
        ({"A": [["a", "b"], ["c", "d"]]}, "A must hold numbers"),
        ({"A": np.eye(2) * 1j}, "A must be real"),
        ({"y": [1, np.nan]}, r"y\[1\] is NaN"),
        ({"y": [1, 2, 3]}, "A's 2 rows"),
        ({"lams": []}, "lams is empty"),
        ({"lams": [1, 0]}, "above 0, not 0"),
        ({"lams": [1, np.nan]}, "not nan"),
        ({"unpenalised": [0, 2]}, "from 0 to 1"),
        ({"A": np.ma.masked_equal([[1, 2], [-9, 1]], -9)}, r"A\[1, 0\] is NaN or masked"),
        ({"start": [1]}, "A's 2 columns"),
        ({"start": [1, np.nan]}, r"start\[1\] is NaN"),
        ({"tol": 0}, "tol"),
        ({"max_sweeps": 0}, "max_sweeps"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        solve_path(**{"A": np.eye(2), "y": [1, 2], "penalty": Scad()} | change)
