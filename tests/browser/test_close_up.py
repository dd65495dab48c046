import numpy as np
import pytest
from numpy.testing import assert_allclose


def against_theory(tab):
    """AMP's errors so far, as multiples of the prediction."""
    traces = tab.traces("error")
    seen = traces["AMP"]["y"]
    return seen / traces["State evolution"]["y"][: seen.size]


def test_amp_follows_state_evolution_only_with_the_onsager_term(tab):
    tab.open("close-up?step=5&n=4000").page.click("summary:has-text('More')")
    # One problem drifts from the prediction as a whole, so the check is on the mean of several.
    logs = np.log([against_theory(tab.type("trial", trial)) for trial in range(6)])
    assert logs.shape == (6, 5)
    assert (abs(logs.mean(axis=0)) < 3 * logs.std(axis=0, ddof=1) / np.sqrt(6)).all()
    assert logs.std(axis=0).max() < 0.5
    assert "recovers the signal" in tab.text("#notes")
    histogram = tab.traces("histogram")
    bars, theory = histogram["Measured"], histogram["State evolution"]
    centres, heights = bars["x"][1:-1].reshape(-1, 2).mean(axis=1), bars["y"][1:-1:2]
    assert_allclose(heights, np.interp(centres, theory["x"], theory["y"]), atol=0.08)

    tab.page.uncheck("input[name=onsager]")
    assert against_theory(tab.settle())[-1] > 3
    assert tab.text("#verdict").startswith("Without the Onsager term")


def test_false_positives_and_misses_are_marked_and_counted(tab):
    traces = tab.open("close-up?regression=1&penalty=scad&lam=0.7&step=100").traces("estimate")
    false, found, missed = (traces[name] for name in ("False positive", "Found", "Missed"))
    assert (false["x"] == 0).all()
    assert (false["y"] != 0).all()
    assert (missed["y"] == 0).all()
    assert found["x"].size + missed["x"].size == 400
    counts = f"{false['x'].size} false positives and {missed['x'].size} of 400 non-zeros missed"
    assert counts in tab.text("#verdict")
    # The replica solution has ε_x = 0.1094 here, and one problem scatters by a tenth.
    squares = sum(np.sum((part["y"] - part["x"]) ** 2) for part in (false, found, missed))
    assert_allclose(squares / 2000 / 2, 0.1094, rtol=0.3)


def test_step_and_play(tab):
    tab.open("close-up?n=500")
    for button, step in (("Next", 11), ("Next", 12), ("Previous", 11)):
        tab.page.click(f"button:has-text('{button}')")
        assert tab.settle().traces("error")["AMP"]["x"][-1] == step
    tab.page.click("[data-play=step]")
    tab.page.wait_for_function("+new URLSearchParams(location.search).get('step') > 15")
    tab.page.click("button:has-text('Next')")
    assert f"iteration {tab.settle().query()['step']} " in tab.text("#verdict")


@pytest.mark.parametrize(
    ("start", "carried"),
    [
        ("recovery?tau=0.5&alpha=0.45", {"tau": "0.5", "alpha": "0.45"}),
        ("regression?penalty=mcp&lam=0.9&a=4", {"lam": "0.9", "a": "4", "noise": "0.1"}),
    ],
)
def test_both_diagrams_lead_here(tab, start, carried):
    tab.open(start).page.click("#links >> text=Up close")
    tab.page.wait_for_selector("#page-close-up")
    tab.settle()
    assert {name: tab.page.input_value(f"#box-{name}") for name in carried} == carried
    assert tab.text("#complaints") == ""
    assert_allclose(against_theory(tab)[:3], 1, rtol=0.3)


def test_an_impossible_problem_is_refused_by_name(tab):
    assert "no non-zero" in tab.open("close-up?rho=0.001&n=20").text("#complaints")


def test_an_ill_conditioned_matrix_breaks_amp_and_not_vamp(tab):
    tab.open("close-up?matrix=conditioned&condition=1&n=400&alpha=0.5")
    errors = tab.traces("error")["AMP"]["y"]
    assert "VAMP recovers" in tab.text("#notes") and errors[-1] < 1e-3 * errors[0]
    traces = tab.type("condition", 100).traces("error")
    assert "VAMP recovers" in tab.text("#notes") and "AMP diverges" in tab.text("#notes")
    assert_allclose(traces["VAMP"]["y"][:3], traces["VAMP's theory"]["y"][:3], rtol=0.7)
