import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

LABELS = ("ℓ1", "SCAD", "MCP", "Horseshoe")
# SCAD at a = 5, at the page's default setting.
AT_LINE = 0.433


def on_curve(curve, x):
    """A curve's height at x, in logarithms of x."""
    order = np.argsort(curve["x"])
    return np.interp(np.log(x), np.log(curve["x"][order]), curve["y"][order])


@pytest.mark.parametrize("solver", ["ccd", "amp"])
def test_every_penalty_lands_on_its_theory(tab, solver):
    tab.open(f"penalties?n=500&trials=20&solver={solver}")
    assert_allclose(on_curve(tab.traces("eps_x")["SCAD"], 0.7), 0.1094, rtol=0.005)
    tab.simulate()
    for panel in ("eps_x", "eps_y", "tp", "fp", "fdr"):
        traces = tab.traces(panel)
        for name in LABELS:
            seen = traces[f"{name}, simulated"]
            away = (seen["x"] > 1.7 * AT_LINE) & (seen["x"] < 2.1)
            assert away.sum() == 5
            miss = abs(seen["y"] - on_curve(traces[name], seen["x"]))
            assert (miss < 3.5 * seen["error"])[away].all(), (panel, name)
    roc = tab.traces("roc")["SCAD, simulated"]
    assert_allclose(roc["x"], tab.traces("fp")["SCAD, simulated"]["y"])
    assert_allclose(roc["y"], tab.traces("tp")["SCAD, simulated"]["y"])


def test_the_spread_opens_at_the_at_line(tab):
    tab.open("penalties?n=200&trials=6").choose("experiment", "minima")
    assert f"λ = {AT_LINE}" in tab.text("#verdict")
    tab.simulate()
    spread, minima = (tab.traces(panel)["Simulation"] for panel in ("spread", "minima"))
    stable, broken = spread["x"] > 2 * AT_LINE, spread["x"] < AT_LINE / 2
    assert spread["y"][stable].max() < 1e-6
    assert spread["y"][broken].min() > 0.1
    assert (minima["y"][stable] == 1).all()
    assert minima["y"][broken].min() > 8
    errors = tab.traces("starts")
    assert (errors["Annealed"]["y"] < errors["Random starts"]["y"] / 2)[broken].all()


def test_scad_beats_the_lasso_at_low_noise_only(tab):
    tab.open("penalties?experiment=noise&n=400&trials=8")
    enough = float(re.search(r"below a noise of about ([\d.]+),", tab.text("#verdict"))[1])
    share = tab.traces("gain")["SCAD"]
    assert ((share["y"] < 0.95) == (share["x"] < enough)).all()
    assert share["y"][0] < 0.02
    assert_allclose(share["y"][-1], 1, atol=0.001)
    assert tab.traces("best_a")["SCAD"]["y"][-1] > 100

    traces = tab.simulate().traces("best")
    for name in LABELS:
        seen = traces[f"{name}, simulated"]
        miss = abs(seen["y"] - on_curve(traces[name], seen["x"]))
        assert (miss < 3.5 * seen["error"])[seen["x"] >= 0.1].all(), name


def test_caveats_and_bad_values_are_named(tab):
    tab.open("penalties?a=1.5&matrix=correlated")
    assert "a must be a number from 2.001" in tab.text("#complaints")
    assert "an approximation" in tab.text("#notes")
    assert set(LABELS) <= set(tab.traces("roc"))
