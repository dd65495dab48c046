"""``plot`` draws a result's own numbers."""

import numpy as np
import pytest

from sparsephase.app import plot
from sparsephase.solvers import fit_path
from sparsephase.theory import Ensemble, Mcp, Scad, least_error_map, parameter_map, phase_map

ENSEMBLE = Ensemble(alpha=0.5, rho=0.2, noise=0.1, signal_var=5)


def trace(figure, name):
    assert len(repr(figure)) < 80 and figure.to_plotly().data
    return next(trace for trace in figure.traces if trace["name"].startswith(name))


def test_a_fit_shows_its_error_or_its_paths():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 6))
    fit = fit_path(X, 3 * X[:, 1] + rng.normal(size=40), Scad())
    assert list(trace(plot(fit), fit.chosen_by)["y"]) == list(fit.cv)
    assert list(trace(plot(fit, "paths"), "x2")["y"]) == list(fit.coef[:, 1] * fit.spreads[1])
    with pytest.raises(ValueError, match="cv, paths"):
        plot(fit, "roc")
    with pytest.raises(TypeError, match="a fit or a map"):
        plot(X)


def test_a_map_may_have_a_penalty_that_no_page_knows():
    class Mine(Mcp):
        name, label = "mine", "MINE"

    found = phase_map(Mine(), ENSEMBLE, np.geomspace(0.1, 5, 12), np.geomspace(1.5, 20, 6))
    assert plot(found).title == "Estimation error: MINE"
    np.testing.assert_equal(trace(plot(found), "AT line")["x"], found.not_stable.line[0])
    np.testing.assert_equal(trace(plot(found, "tp"), "TP")["z"][:, ::-1], found.solutions.tp)


def test_a_map_of_any_two_parameters_has_axes_like_their_values():
    axes = {"rho": [0.1, 0.2, 0.3], "noise": [0.01, 0.1, 1]}
    found = parameter_map(Scad(a=8), ENSEMBLE, best_lam=True, **axes)
    figure = plot(found, "lam")
    assert (figure.x.log, figure.y.log) == (False, True)
    np.testing.assert_equal(trace(figure, "λ")["z"], found.solutions.lam)


def test_a_map_of_least_errors_is_drawn_in_rising_order():
    found = least_error_map(Scad(), ENSEMBLE, [0.2, 0.1], [0.6, 0.8], rough=True)
    colours = trace(plot(found), "Least")
    assert list(colours["x"]) == [0.1, 0.2]
    np.testing.assert_equal(colours["z"], found.eps_x[:, ::-1])
