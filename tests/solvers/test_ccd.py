"""The parts behind solve_path. Inner kernels run here as plain Python."""

import numpy as np
import pytest

from sparsephase.solvers.descent.inverse import add_solution, drop, empty_inverse, revise
from sparsephase.solvers.descent.screen import find_suspects, surveyed
from sparsephase.theory.penalties import PENALTIES


def test_the_inverse_follows_entries_exits_and_curvatures():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(40, 14))
    gram, inverse, curvatures = A.T @ A, empty_inverse(14), {}
    for slot in rng.integers(14, size=80):
        leaving = slot in curvatures and rng.random() < 0.3
        curvatures[slot] = np.inf if leaving else rng.uniform(-2, 2)
        revise(inverse, gram, slot, curvatures[slot])
        if leaving:
            drop(inverse, slot)
            del curvatures[slot]
        slots = inverse.slot[: inverse.size[0]]
        assert set(slots) == set(curvatures)
        hessian = gram[np.ix_(slots, slots)] + np.diag([curvatures[s] for s in slots])
        vector, solution = rng.normal(size=slots.size), np.zeros(slots.size)
        add_solution(solution, inverse, vector)
        np.testing.assert_allclose(hessian @ solution, vector, atol=1e-11)


def test_screening_finds_exactly_the_columns_above_the_level():
    rng = np.random.default_rng(1)
    columns, y = rng.normal(size=(50, 20)) * 10 ** rng.uniform(-1, 1, (50, 1)), rng.normal(size=20)
    screen, x = surveyed(columns, y), np.zeros(50)
    screen.bar[:] = 1 / screen.norms
    # Compiled code widens 16-bit products by itself.
    screen = screen._replace(sketches=screen.sketches.astype(np.int64))
    for rank in range(1, 20):
        x[rank] = rng.normal(0, 0.02)
        gradient = columns @ (y - x @ columns)
        # Nearer to a column's gradient than its sketch can tell.
        level = np.sort(np.abs(gradient))[-rank] * (1 - 1e-9)
        count = find_suspects(screen, y - x @ columns, level)
        found = screen.suspects[:count]
        assert found.tolist() == np.flatnonzero(np.abs(gradient) > level).tolist()
        np.testing.assert_allclose(screen.gradients[:count], gradient[found])


@pytest.mark.parametrize("cls", PENALTIES.values(), ids=PENALTIES)
def test_penalties_have_the_properties_that_the_kernels_rely_on(cls):
    """J scales as λ² along rays, and J″ is monotone between knots."""
    sizes = np.geomspace(1e-3, 1e3, 200)
    scaled = [cls.value(7 * w, 7.0, 3.0) / 49 for w in sizes]
    np.testing.assert_allclose(scaled, [cls.value(w, 1.0, 3.0) for w in sizes])
    pieces = np.array([cls.next_knot(w, 1.0, 3.0) for w in sizes])
    rises = np.diff([cls.curvature(w, 1.0, 3.0) for w in sizes])
    assert (rises[pieces[1:] == pieces[:-1]] >= 0).all()
