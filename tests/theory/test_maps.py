"""Maps over any two parameters, against the solution at single points."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from sparsephase.theory import (
    Ensemble,
    Horseshoe,
    Phase,
    Scad,
    best_lam,
    parameter_map,
    solve_replica,
)

PENALTY, ENSEMBLE = Scad(0.5, 5), Ensemble(0.5, 0.2, 0.1, 5)
VALUES = {
    "lam": [2, 0.6, 0.2],
    "a": [2.5, 4, 20],
    "ridge": [0, 0.02, 1],
    "alpha": [0.2, 0.6, 1.4],
    "rho": [0.05, 0.2, 0.6],
    "noise": [0, 0.05, 2],
    "signal_var": [0.1, 3, 100],
    "condition": [1, 10, 300],
}


def model(penalty, ensemble, row, names):
    own = {name: row[name] for name in names if name in ("lam", "a", "ridge")}
    rest = {name: row[name] for name in names if name not in own}
    return replace(penalty, **own), replace(ensemble, **rest)


@pytest.mark.parametrize("penalty", [PENALTY, Horseshoe(0.5, 3)])
def test_every_plane_holds_the_solutions_of_its_points(penalty):
    for number, pair in enumerate(combinations(VALUES, 2)):
        names = pair[:: -1 if number % 2 else 1]
        ensemble = replace(ENSEMBLE, matrix="conditioned") if "condition" in names else ENSEMBLE
        frame = parameter_map(penalty, ensemble, **{k: VALUES[k] for k in names}).to_frame()
        assert list(frame[names[0]]) == VALUES[names[0]] * 3
        for row in frame.to_dict("records"):
            (alone,) = solve_replica(*model(penalty, ensemble, row, names)).rows()
            assert all(row[key] == alone.pop(key) for key in ("phase", "reachable")), row
            assert {k: row[k] for k in alone} == pytest.approx(alone, rel=1e-4, nan_ok=True), row


def test_the_best_lambda_beats_every_other_that_annealing_reaches():
    found = parameter_map(PENALTY, ENSEMBLE, best_lam=True, noise=[1e-3, 0.1], alpha=[0.35, 0.8])
    for row in found.rows():
        point = model(PENALTY, ENSEMBLE, row, ("noise", "alpha"))
        along = solve_replica(*point, np.geomspace(1e-3, 20, 1000))
        assert row["reachable"]
        assert 0.95 <= row["eps_x"] / along.eps_x[along.reachable].min() <= 1 + 1e-6
        assert solve_replica(*point, row["lam"]).eps_x == pytest.approx(row["eps_x"], rel=1e-4)


@pytest.mark.parametrize(
    "axes",
    [
        {"rho": np.linspace(0.05, 0.6, 12), "alpha": np.linspace(0.2, 1.2, 12)},
        {"noise": np.geomspace(0.01, 1, 12), "a": np.geomspace(3, 30, 12)},
        {"alpha": np.linspace(0.4, 0.7, 40), "lam": np.geomspace(0.1, 3, 60)},
    ],
)
def test_the_at_line_is_where_the_at_number_is_one(axes):
    line = parameter_map(PENALTY, ENSEMBLE, **axes).not_stable.line
    points = [dict(zip(axes, point, strict=True)) for point in line.T if np.isfinite(point).all()]
    numbers = np.array([solve_replica(*model(PENALTY, ENSEMBLE, p, axes)).at for p in points])
    assert len(numbers) > 10 and np.mean(abs(numbers - 1) < 0.03) > 0.9


def test_a_plane_without_lambda_has_the_phase_out_of_reach():
    axes = {"rho": np.linspace(0.05, 0.4, 15), "alpha": np.linspace(0.1, 0.7, 15)}
    found = parameter_map(Scad(0.1, 5), Ensemble(0.5, 0.2, 1e-4, 5), **axes)
    hard = (found.solutions.phase == Phase.STABLE) & ~found.solutions.reachable
    rows, columns = np.nonzero(hard)
    rho, alpha = found.hard.outline
    assert (
        np.nanmin(rho) <= axes["rho"][columns].min() < axes["rho"][columns].max() <= np.nanmax(rho)
    )
    assert np.nanmax(alpha) == pytest.approx(axes["alpha"][rows].max(), abs=0.043)


def test_the_best_lambda_leaves_the_at_line_as_a_grows():
    found = parameter_map(PENALTY, ENSEMBLE, best_lam=True, a=[3, 4, 6, 9], noise=[0.1, 0.11])
    a = found.marginal.line[0, np.argmin(found.marginal.line[1])]
    assert best_lam(Scad(a=0.98 * a), ENSEMBLE).at > 0.99 > best_lam(Scad(a=1.02 * a), ENSEMBLE).at
    assert found.not_stable.outline.size == found.no_solution.outline.size == 0


@pytest.mark.parametrize(
    ("axes", "named"),
    [
        ({"rho": [0.1, 0.2]}, "two of lam, a, ridge, alpha"),
        ({"rho": [0.1, 0.2], "condition": [1, 2]}, "not rho, condition"),
        ({"rho": [0.1, 0.2], "lam": [1, 2], "best_lam": True}, "both an axis"),
        ({"rho": [0.1, 2], "alpha": [1, 2]}, "rho must be"),
        ({"rho": [0.1, 0.2], "a": [1.5, 3]}, "a must be above 2"),
        ({"rho": [0.1, 0.2], "noise": [1, np.nan]}, "noise must be"),
    ],
)
def test_bad_axes_are_named(axes, named):
    with pytest.raises(ValueError, match=named):
        parameter_map(PENALTY, ENSEMBLE, **axes)
