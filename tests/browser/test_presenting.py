"""What every page shares: history, themes, the projector, pins, downloads and accessibility."""

import csv
import struct
from importlib.metadata import version
from xml.etree import ElementTree

import pytest
from axe_playwright_python.sync_playwright import Axe

from sparsephase.app.pages import PAGES

PATHS = [page.path for page in PAGES]


def test_back_and_forward_undo_a_whole_drag_and_a_change_of_page(tab):
    first = tab.open("recovery").text("#verdict")
    dragged = tab.drag("rho", 0.5).text("#verdict")
    tab.page.click("nav >> text=Regression")
    assert "SCAD" in tab.settle().text("#verdict")
    for go, verdict in (
        (tab.page.go_back, dragged),
        (tab.page.go_back, first),
        (tab.page.go_forward, dragged),
    ):
        go()
        assert tab.settle().text("#verdict") == verdict
    assert tab.page.input_value("#box-rho") == tab.query()["rho"]


def test_the_theme_and_the_projector_reach_the_plots_and_the_next_page(tab):
    look = """() => { const plot = document.querySelector(".js-plotly-plot");
        return [plot.layout.paper_bgcolor, plot.layout.font.size]; }"""
    light, size = tab.open("recovery").page.evaluate(look)
    tab.page.click("[data-command=theme]")
    tab.page.click("[data-command=projector]")
    tab.page.click("nav >> text=Regression")
    dark, large = tab.settle().page.evaluate(look)
    assert dark != light and large > 1.3 * size


def test_arrow_keys_choose_and_move_sliders_in_projector_mode(tab):
    tab.open("recovery?projector=1")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight"):
        tab.page.keyboard.press(key)
    assert float(tab.settle().query()["alpha"]) > 0.3 and "rho" not in tab.query()


def test_play_sweeps_a_slider_until_it_is_stopped(tab):
    tab.open("recovery").page.click("[data-play=rho]")
    tab.page.wait_for_function("+document.getElementById('box-rho').value > 0.15")
    tab.page.click("[data-play=rho]")
    assert f"ρ = {tab.settle().query()['rho']} " in tab.text("#verdict")


def test_a_link_can_hide_controls(tab):
    tab.open("recovery?hide=rho,noise")
    assert tab.page.is_hidden("#slider-rho") and tab.page.is_visible("#slider-alpha")
    assert tab.open("recovery?hide=all").page.is_hidden("aside")


def test_a_plot_downloads_as_svg_png_and_csv(tab):
    tab.open("regression?theme=dark&alpha=0.6&seed=3")
    svg = ElementTree.parse(tab.download("[data-panel=plane] [value=svg]")).getroot()
    assert {"Estimation error of SCAD", "AT line", "No solution"} <= set(svg.itertext())
    png = tab.download("[data-panel=roc] [value=png]").read_bytes()
    assert png[1:4] == b"PNG" and struct.unpack(">I", png[16:20])[0] >= 2000
    with tab.download("[data-panel=eps_x] [value=csv]").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["series"] == "ℓ1"]
    assert [float(row["y"]) for row in rows] == list(tab.traces("eps_x")["ℓ1"]["y"])
    assert [rows[0][key] for key in ("alpha", "seed", "version")] == [
        "0.6",
        "3",
        version("sparsephase"),
    ]


def test_a_saved_view_opens_offline(tab, tmp_path):
    verdict = tab.open("regression").text("#verdict")
    saved = tmp_path / "view.html"
    saved.write_bytes(tab.download("#view-tools [value=html]").read_bytes())
    tab.page.context.set_offline(True)
    tab.url = saved.as_uri()
    tab.page.goto(tab.url)
    tab.page.wait_for_function(
        "document.querySelectorAll('.js-plotly-plot .scatterlayer').length === 4"
    )
    assert tab.text(".verdict") == verdict


def test_reproduce_shows_the_current_settings(tab):
    tab.open("regression?alpha=0.7").page.click("[data-command=reproduce]")
    tab.page.wait_for_selector("#recipe[open]")
    assert "--alpha 0.7" in tab.text("#recipe-commands") and "alpha=0.7" in tab.text(
        "#recipe-python"
    )


def test_on_a_phone_the_pages_unfold_by_key(tab):
    tab.page.set_viewport_size({"width": 390, "height": 700})
    links, keyboard = tab.open("").page.locator("header nav a:visible"), tab.page.keyboard
    assert links.count() == 0
    tab.page.press("#menu", "Enter")
    assert links.evaluate_all("all => all.map(a => a.getAttribute('href'))") == PATHS
    keyboard.press("Escape")
    assert links.count() == 0
    for key in ("Enter", "Tab", "Tab", "Tab", "Enter"):
        keyboard.press(key)
    assert "SCAD" in tab.settle().text("#verdict") and links.count() == 0
    assert tab.page.get_attribute("nav [aria-current=page]", "href") == "regression"


def test_a_first_visit_is_small_and_a_second_fetches_no_script(tab):
    def fetched():
        return tab.open("regression").transferred()

    assert 1e6 < sum(fetched().values()) < 2.2e6
    assert [name for name in fetched() if ".js" in name or ".css" in name] == []


def test_an_unknown_page_says_so(tab):
    assert "no page called “nowhere”" in tab.open("way/to/nowhere").text("#verdict")


@pytest.mark.parametrize("path", PATHS)
def test_every_page_is_accessible_and_fits_small_screens(tab, path):
    tab.open(path).page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    for _theme in ("light", "dark"):
        violations = Axe().run(tab.page).response["violations"]
        assert [
            (v["id"], v["nodes"][0]["html"])
            for v in violations
            if v["impact"] in ("serious", "critical")
        ] == []
        tab.page.click("[data-command=theme]")
        tab.settle()
    for width, height in (1024, 768), (390, 844):
        tab.page.set_viewport_size({"width": width, "height": height})
        tab.page.wait_for_function(
            "document.documentElement.scrollWidth <= innerWidth", timeout=10_000
        )
