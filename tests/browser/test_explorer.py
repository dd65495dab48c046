"""The recovery and regression pages, end to end."""

import numpy as np
import pytest
from serving import serving

from sparsephase.theory import Ensemble, Horseshoe, Scad, alpha_c, kappa, solve_replica


def drawn(tab):
    """Everything that is plotted, marks included."""
    return tab.page.evaluate(
        """[...document.querySelectorAll("figure:not([hidden]) .js-plotly-plot")]
            .map(p => p.querySelector("svg").innerHTML + p.querySelector(".cursors").innerHTML)"""
    )


@pytest.mark.parametrize(
    ("link", "sliders"),
    [
        ("recovery?penalty=scad", ("rho", "alpha", "tau", "lam", "a", "noise")),
        ("regression", ("lam", "a", "alpha", "rho", "noise", "signal_var")),
    ],
)
def test_dragging_each_slider_redraws_and_enters_the_url(tab, link, sliders):
    tab.open(link)
    for name in sliders:
        before = drawn(tab)
        tab.drag(name, 0.62 if name == "lam" else 0.32)
        assert drawn(tab)[0] != before[0], name
        assert tab.query()[name] == tab.page.input_value(f"#box-{name}")
    verdict = tab.text("#verdict")
    tab.page.reload()
    assert tab.settle().text("#verdict") == verdict


def test_a_first_start_draws_theory_at_once_and_says_that_it_is_compiling(tab, tmp_path):
    no_kernels = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    with serving(tmp_path, "--workers", "1", compiled=False, env=no_kernels) as tab.url:
        tab.page.goto(tab.url)
        tab.page.wait_for_selector("#page:has-text('recovers the signal'):has-text('Compiling')")
        assert tab.page.input_value("#box-rho") == "0.1"
        tab.page.goto("about:blank")


def test_the_home_page_draws_both_boundaries(tab):
    traces = tab.open("").traces("plane")
    for name, bias in ("Donoho–Tanner (ℓ1)", 1), ("Horseshoe", kappa(Horseshoe())):
        assert traces[name]["y"] == pytest.approx(alpha_c(traces[name]["x"], bias))
    assert "SCAD" not in traces and tab.page.is_hidden("#slider-lam")
    assert "the horseshoe recovers the signal and ℓ1 does not" in tab.text("#verdict")
    assert {"SCAD", "MCP"} <= set(tab.choose("all").traces("plane"))


def test_the_verdict_follows_the_reachable_line(tab):
    assert "AMP finds it only above" in tab.open("recovery?tau=0.1&alpha=0.19").text("#verdict")
    assert {"AMP reaches", "Hard region"} <= set(tab.traces("plane"))


def test_simulated_recovery_lands_on_the_boundary(tab):
    half = tab.open("recovery?n=200&trials=6").simulate().traces("plane")["Half recovered"]
    gaps = half["y"] - alpha_c(half["x"], kappa(Horseshoe()))
    assert np.isfinite(gaps).sum() >= 15 and abs(np.nanmedian(gaps)) < 0.02


def test_noisy_simulation_lands_on_the_least_error(tab):
    traces = tab.open("recovery?noise=0.01&rho=0.3&n=300&trials=2").simulate().traces("errors")
    simulated, theory = traces["CCD at ρ = 0.3"], traces["Horseshoe"]
    ratios = simulated["y"] / np.interp(simulated["x"], theory["x"], theory["y"])
    assert np.nanmedian(ratios) == pytest.approx(1, abs=0.2)


def test_simulated_regression_lands_on_theory_and_comes_back_from_disk(tab):
    points = tab.open("regression?n=1000&trials=12").simulate().traces("eps_x")["Simulation"]
    theory = solve_replica(Scad(a=5), Ensemble(0.5, 0.2, 0.1, 5), points["x"])
    well_inside = theory.at < 0.6
    assert well_inside.sum() >= 8
    assert np.all((abs(points["y"] - theory.eps_x) < 4 * points["error"])[well_inside])
    assert "Simulation" not in tab.type("alpha", 0.6).traces("eps_x")
    assert list(tab.open("regression?n=1000&trials=12").traces("eps_x")["Simulation"]["y"]) == list(
        points["y"]
    )


def test_a_long_simulation_streams_leaves_sliders_live_and_can_be_cancelled(tab):
    tab.open("regression?n=500&trials=20000&seed=5")
    tab.page.click("#submit")
    tab.page.wait_for_function("/left$/.test(document.getElementById('job-status').textContent)")
    tab.page.wait_for_selector("[data-panel=eps_x] .legend >> text=Simulation")
    assert "no replica-symmetric solution" in tab.type("lam", 0.1).text("#verdict")
    tab.type("rho", 0.3)
    assert tab.text("#job-status").startswith("Earlier settings")
    tab.page.click("#cancel")
    tab.page.wait_for_selector("#cancel", state="hidden")
    tab.type("rho", 0.2)
    assert tab.text("#job-status").startswith("Cancelled") and "Simulation" in tab.traces("eps_x")


def test_a_click_on_the_map_moves_the_sliders(tab):
    tab.open("regression")
    box = tab.page.locator("[data-panel=plane] .nsewdrag").bounding_box()
    tab.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
    tab.page.wait_for_url("**lam=**")
    middle = np.sqrt(0.05 * 10), np.sqrt(2 * 50)
    assert [float(tab.query()[name]) for name in ("lam", "a")] == pytest.approx(middle, rel=0.03)


def test_bad_values_are_named_and_stay_text(tab):
    tab.open("regression?rho=7&penalty=<img src=x>")
    assert "rho must be a number from 0.001 to 0.99, not “7”" in tab.text("#complaints")
    assert "<img src=x>" in tab.text("#complaints") and tab.page.is_disabled("#submit")
    assert "alpha must be a number" in tab.open("regression").type("alpha", "much").text(
        "#complaints"
    )
    assert tab.type("alpha", 0.4).text("#complaints") == ""
    assert "a must be a number from 2.001" in tab.type("a", 1.5).text("#complaints")


def test_changing_the_penalty_brings_a_into_its_range(tab):
    tab.open("regression?penalty=mcp&a=1.5").choose("penalty", "scad")
    assert tab.query()["a"] == "2.001" and tab.text("#complaints") == ""


def test_clicks_and_the_axes_follow_the_chosen_plane(tab):
    tab.open("regression").choose("best_lam").choose("y_axis", "noise")
    assert tab.page.is_hidden("#slider-lam") and tab.text("#verdict").startswith("At its best λ")
    box = tab.page.locator("[data-panel=plane] .nsewdrag").bounding_box()
    tab.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
    tab.page.wait_for_url("**rho=**")
    clicked = [float(tab.query()[name]) for name in ("rho", "noise")]
    assert clicked == pytest.approx([0.5, 0.01], rel=0.05)
    assert tab.settle().choose("x_axis", "noise").query()["y_axis"] == "alpha"
    assert tab.text("#complaints") == ""


def test_regressions_plots_all_fit_a_low_screen(tab):
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    frames = tab.open("regression").page.locator(".nsewdrag").all()
    boxes = [frame.bounding_box() for frame in frames]
    assert max(box["y"] + box["height"] for box in boxes) < 680 and boxes[-1]["height"] > 250


def test_no_two_elements_share_an_id(tab):
    ids = tab.open("recovery?noise=0.01").page.evaluate(
        "[...document.querySelectorAll('[id]:not(svg *)')].map(element => element.id)"
    )
    assert "errors" in ids and len(ids) == len(set(ids))
