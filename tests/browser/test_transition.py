import re

import numpy as np
from numpy.testing import assert_allclose

# Nagano and Hukushima's boundaries at ρ = 0.1.
HORSESHOE, LASSO = 0.27281, 0.32879


def test_theory_is_drawn_before_any_simulation(tab):
    tab.open("transition?n=500&trials=1000")
    assert "0.2728, against 0.3288" in tab.text("#verdict")
    assert tab.page.input_value("#box-alpha_c") == "0.2728"
    error = tab.traces("mse")["State evolution"]
    assert (np.diff(error["y"]) <= 0).all()
    assert_allclose(error["x"][np.argmax(error["y"] == 0)], HORSESHOE, atol=1e-4)
    assert_allclose(tab.traces("fpr")["ℓ1"]["x"][0], LASSO, atol=1e-4)
    assert tab.page.is_disabled("text=Move to the fit")

    tab.page.click("[data-command=reproduce]")
    tab.page.wait_for_selector("#recipe[open]")
    assert "--n 500,1000,2000 --trials 1000" in tab.text("#recipe-commands")


def test_simulation_lands_on_theory_and_the_sliders_move_to_its_fit(tab):
    tab.open("transition?n=125&trials=50").simulate()
    assert re.search(r"Of 1,950 AMP runs, \d+ diverged", tab.text("#notes"))

    errors = tab.traces("mse")
    theory, largest = errors["State evolution"], errors["N = 500"]
    below, above = largest["x"] < HORSESHOE - 0.04, largest["x"] > HORSESHOE + 0.04
    assert below.sum() >= 3
    expected = np.interp(largest["x"][below], theory["x"], theory["y"])
    # 50 non-zeros vary by 20% in power, and a median of 50 problems by a sixth of that.
    assert_allclose(largest["y"][below], expected, rtol=0.15, atol=0.002)
    assert (largest["y"][above] < 1e-14).all()

    rates = tab.traces("fpr")
    for name in ("ℓ1", "Horseshoe"):
        seen, theory = rates[f"{name}, N = 500"], rates[name]
        expected = np.interp(seen["x"], theory["x"], theory["y"])
        # Five problems give a poor standard error, so it gets the binomial one as a floor.
        error = np.maximum(seen["error"], np.sqrt(expected / (5 * 450)))
        assert (abs(seen["y"] - expected) < 4 * error).all()

    numbers = re.findall(r"\d+\.\d+", tab.text("#verdict"))
    alpha_c, low, high, exponent = map(float, numbers[:4])
    assert low < HORSESHOE < high < low + 0.05
    assert 1.3 < exponent < 3.2

    tab.page.click("text=Move to the fit")
    query = tab.settle().query()
    assert (float(query["alpha_c"]), float(query["exponent"])) == (alpha_c, exponent)
    collapsed = tab.traces("collapse")["N = 500"]["x"]
    assert_allclose(collapsed, 2 ** (1 / exponent) * (largest["x"] - alpha_c))

    tab.page.click("text=Back to theory")
    assert "alpha_c" not in tab.settle().query()


def test_caveats_and_bad_values_are_named(tab):
    tab.open("transition?tau=0.1&matrix=correlated&exponent=0")
    assert "AMP finds it only above" in tab.text("#verdict")
    assert "an approximation" in tab.text("#notes")
    assert "exponent must be" in tab.text("#complaints")

    tab.open("transition?rho=0.001&n=20")
    assert "no non-zero" in tab.text("#notes")
    assert tab.traces("recovered")["Theory, N → ∞"]["y"].tolist() == [0, 0, 1, 1]


def test_a_fitted_centre_goes_with_its_problem_and_a_low_limit_is_named(tab):
    tab.open("transition?alpha_c=0.275&n=20&trials=2&max_iterations=10").simulate()
    assert "The limit of 10 iterations stopped" in tab.text("#notes")
    assert tab.type("exponent", 3).query()["alpha_c"] == "0.275"
    assert "alpha_c" not in tab.type("rho", 0.2).query()
    assert tab.page.input_value("#box-alpha_c") == "0.4447"
