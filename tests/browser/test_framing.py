"""Pins, zooms, an enlarged panel, hovering and touch."""

import csv
import re
from xml.etree import ElementTree

import pytest
from browsing import Tab

from sparsephase.app.views import read_link


def frame(tab, panel):
    box = tab.page.locator(f"[data-panel={panel}] .nsewdrag").bounding_box()
    return lambda x, y: (box["x"] + x * box["width"], box["y"] + y * box["height"])


def ranges(tab, panel):
    plot = tab.page.locator(f"[data-panel={panel}] .js-plotly-plot")
    return plot.evaluate("({_fullLayout: l}) => [...l.xaxis.range, ...l.yaxis.range]")


def svg_words(tab, panel):
    picture = tab.download(f"[data-panel={panel}] [value=svg]")
    return set(ElementTree.parse(picture).getroot().itertext())


def test_pins_say_what_differs_everywhere_and_go_one_by_one(tab):
    first = tab.open("recovery?reachable=0").traces("plane")["Horseshoe"]["y"]
    for tau in 0.2, 5:
        tab.page.click("[data-command=pin]")
        tab.settle().type("tau", tau)
    assert list(tab.traces("plane")["Horseshoe (pin 1: τ = 1)"]["y"]) == list(first)
    entries = {"Pin 1: τ = 1", "Pin 2: τ = 0.2"}
    assert entries <= set(tab.text("[data-panel=plane] .legend").splitlines())
    assert entries <= svg_words(tab, "plane")
    with tab.download("[data-panel=fpr] [value=csv]").open(encoding="utf-8-sig") as file:
        taus = {row["series"]: row["tau"] for row in csv.DictReader(file)}
    assert taus["Horseshoe (pin 2: τ = 0.2)"] == "0.2" and len(taus) == 4

    tab.page.click("[data-command=reproduce]")
    tab.page.wait_for_selector("#recipe[open]")
    commands = tab.text("#recipe-commands")
    pins = read_link(re.search(r'view "(.*)"', commands)[1]).framing.pins
    assert [pin["tau"] for pin in pins] == ["1", "0.2"] and "--tau 0.2" in commands
    tab.page.keyboard.press("Escape")

    tab.page.click("#pins >> text=Pin 1")
    assert tab.settle().text("#pins") == "Pin 1 τ = 0.2"
    tab.page.click("#pins button")
    assert "pin" not in tab.settle().query()


def test_a_zoom_is_in_the_link_and_the_download_until_a_double_click(tab):
    at, whole = frame(tab.open("regression"), "plane"), ranges(tab, "plane")
    tab.page.mouse.move(*at(0.5, 0.4))
    tab.page.mouse.down()
    tab.page.mouse.move(*at(0.6, 0.6), steps=3)
    tab.page.mouse.up()
    tab.page.wait_for_url("**zoom=plane**")
    zoomed = ranges(tab.settle(), "plane")
    assert zoomed[0] == pytest.approx((whole[0] + whole[1]) / 2, abs=0.01)
    assert ranges(tab.type("seed", 1), "plane") == zoomed
    tab.page.reload()
    assert ranges(tab.settle(), "plane") == zoomed
    assert "0.9" in (words := svg_words(tab, "plane")) and "50" not in words

    tab.page.mouse.dblclick(*at(0.3, 0.3))
    tab.page.wait_for_timeout(500)  # a single click would have acted by now
    assert tab.settle().query() == {"seed": "1"}
    assert ranges(tab, "plane") == pytest.approx(whole)
    tab.page.go_back()
    assert ranges(tab.settle(), "plane") == zoomed
    tab.page.mouse.click(*at(0.5, 0.5))
    tab.page.wait_for_url("**lam=0.9**")


def test_a_zoom_along_one_axis_leaves_the_other_whole(tab):
    at = frame(tab.open("regression"), "eps_x")
    tab.page.mouse.move(*at(0.3, 0.5))
    tab.page.mouse.down()
    tab.page.mouse.move(*at(0.6, 0.5), steps=3)
    tab.page.mouse.up()
    tab.page.wait_for_url("**zoom=eps_x**")
    assert re.fullmatch(r"eps_x:0\.2\d+,1\.\d+,,", tab.query()["zoom"])


def test_an_enlarged_plot_follows_the_sliders_and_hovers_in_plain_numbers(tab):
    small = frame(tab.open("recovery?noise=0.1"), "errors")(1, 1)[1] - frame(tab, "errors")(0, 0)[1]
    tab.page.click("[data-panel=errors] [data-command=enlarge]")
    tab.page.wait_for_function(
        "small => document.querySelector('[data-panel=errors] .nsewdrag')"
        ".getBoundingClientRect().height > 2 * small",
        arg=small,
    )
    assert tab.type("rho", 0.3).page.is_hidden("[data-panel=plane]")
    for _ in range(2):  # the first leaves the box
        tab.page.keyboard.press("Escape")
    assert "enlarge" not in tab.settle().query()
    assert tab.page.is_visible("[data-panel=fpr] >> text=at ρ = 0.3")
    tab.page.mouse.move(*frame(tab, "plane")(0.3, 0.1))
    assert re.fullmatch(r".* = 0\.\d+", tab.page.text_content("[data-panel=plane] .hovertext"))


def test_on_a_phone_a_swipe_scrolls_and_a_tap_sets(browser, url):
    with browser.new_context(viewport={"width": 390, "height": 700}, has_touch=True) as context:
        tab = Tab(context.new_page(), url).open("recovery?reachable=0")
        x, y = frame(tab, "plane")(0.5, 0.75)
        session = context.new_cdp_session(tab.page)
        for kind, up in ("Start", 0), ("Move", 40), ("Move", 80), ("Move", 120), ("End", None):
            fingers = [] if up is None else [{"x": x, "y": y - up}]
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers}
            )
        tab.page.wait_for_function("scrollY > 50")
        assert tab.settle().query() == {"reachable": "0"}

        tab.open("recovery?reachable=0").page.evaluate("scrollTo(0, 0)")
        tab.page.touchscreen.tap(*frame(tab, "plane")(0.5, 0.75))
        tab.page.wait_for_url("**rho=**")
        assert float(tab.query()["alpha"]) == pytest.approx(0.25, abs=0.02)
