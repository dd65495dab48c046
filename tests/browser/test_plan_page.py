"""Planning a study, and planting effects in an upload."""

import numpy as np
from browsing import Tab

from sparsephase.solvers import pilot_diagram, plan_study
from sparsephase.theory import Mcp


def test_a_plan_follows_its_controls_and_is_simulated(tab):
    tab.open("plan?n=150&k=4&snr=3&trials=4")
    (row,) = plan_study(150, 4, 3, penalty=Mcp)
    assert f"MCP\t{row['m']}\t{row['fit_m']}" in tab.text(".answers")
    assert "cannot be met" in tab.choose("find", "snr").type("m", 8).text("#verdict")
    assert "Only a guide" in tab.choose("find", "m").type("correlation", 0.6).text("#verdict")
    assert "By simulation" in tab.simulate().text("#verdict")
    assert tab.traces("power")["MCP, simulated"]["y"].max() >= 0.9
    assert any(name.startswith("False") for name in tab.traces("runs"))
    tab.page.click("text=Explore this point")
    tab.page.wait_for_selector("#page-regression")
    assert tab.settle().text("#complaints") == "" and tab.query()["correlation"] == "0.6"


def test_your_data_leads_to_what_the_table_could_detect(tab, browser, tmp_path):
    table = np.random.default_rng(0).standard_normal((16, 13))
    header = ",".join(["y", *(f"g{j}" for j in range(12))])
    np.savetxt(file := tmp_path / "own.csv", table, delimiter=",", header=header, comments="")
    tab.open("data").page.set_input_files("input[type=file]", file)
    tab.page.wait_for_selector(".table-card summary:has-text('own.csv')")
    tab.settle().page.click("text=What could this table detect?")
    tab.page.wait_for_selector("#page-pilot")
    tab.open("pilot?trials=3").simulate()
    wanted = pilot_diagram(table[:, 1:], Mcp(), trials=3)["power"].reshape(-1, 8).T
    np.testing.assert_allclose(tab.traces("detectable")["Power"]["z"], wanted, atol=1e-6)

    tab.open("jobs").page.click("a:has-text('own.csv · MCP')")
    tab.page.wait_for_selector("#page-pilot .table-card summary:has-text('own.csv')")
    with browser.new_context() as context:
        stranger = Tab(context.new_page(), tab.url).open("jobs")
        assert "could detect" not in stranger.text("main")
