"""What a drag redraws, what it shows before a reply, and what it leaves behind."""

import pytest

_WATCH = """() => { window.redrawn = [];
    for (const [name, {graph}] of Object.entries(sparsephase.plots.all))
        graph.on?.("plotly_afterplot", () => redrawn.push(name)); }"""
_RING = """panel => { const plot = document.querySelector(`[data-panel=${panel}]`);
    const frame = plot.querySelector(".nsewdrag").getBoundingClientRect();
    const ring = plot.querySelector(".cursors [d*=C]").getBoundingClientRect();
    return [(ring.x + ring.width / 2 - frame.x) / frame.width,
            (frame.bottom - ring.y - ring.height / 2) / frame.height]; }"""
_SLIDE = """([name, positions]) => { const slider = document.getElementById(`slider-${name}`);
    for (const position of positions) {
        slider.value = position;
        slider.dispatchEvent(new Event("input", {bubbles: true}));
    }
    slider.dispatchEvent(new Event("change", {bubbles: true})); }"""
_SHOWN = """() => [document.querySelector("main").innerText,
    ...[...document.querySelectorAll("figure:not([hidden]) :is(path, image, .cursors svg)")]
        .filter(part => !part.closest("defs"))
        .map(part => part.getAttribute("d") ?? part.href?.baseVal ?? part.style.transform)
        .sort()]"""


def ring(tab, panel="plane"):
    return pytest.approx(tab.page.evaluate(_RING, panel), abs=0.003)


def test_the_ring_follows_its_slider_with_no_reply_and_no_redrawing(tab):
    tab.open("recovery").page.evaluate(_WATCH)
    assert ring(tab) == [0.1, 0.3]
    verdict, held = tab.text("#verdict"), []
    tab.page.route("**/exchange", lambda route: held.append(route))
    with tab.page.expect_request("**/exchange"):
        tab.page.evaluate(_SLIDE, ["alpha", [50]])
    alpha = float(tab.query()["alpha"])
    assert alpha > 0.4 and ring(tab) == [0.1, alpha] and tab.text("#verdict") == verdict

    tab.page.unroute_all()
    assert f"α = {alpha}" in tab.settle().text("#verdict")
    assert ring(tab) == [0.1, alpha] and tab.page.evaluate("redrawn") == []


def test_the_ring_keeps_its_place_on_a_zoomed_logarithmic_map_of_any_size(tab):
    assert ring(tab.open("regression?lam=1&a=5&zoom=plane:0.5,8,2.5,10")) == [0.25, 0.5]
    tab.page.set_viewport_size({"width": 1000, "height": 700})
    tab.page.wait_for_function("sparsephase.plots.all.plane.size.width < 750")
    assert ring(tab.settle()) == [0.25, 0.5]


@pytest.mark.parametrize(
    ("link", "names"), [("recovery", ("rho", "tau")), ("regression", ("alpha", "lam", "a"))]
)
def test_after_a_drag_the_page_is_what_a_reload_shows(tab, link, names):
    tab.open(link)
    for name in names:
        tab.drag(name, 0.45)
    shown = tab.page.evaluate(_SHOWN)
    tab.page.reload()
    assert tab.settle().page.evaluate(_SHOWN) == shown


def test_a_long_drag_or_a_held_key_is_one_step_and_spares_the_history(tab):
    first = tab.open("recovery").text("#verdict")
    tab.page.evaluate(
        """() => { window.written = 0; const replace = history.replaceState.bind(history);
            history.replaceState = (...given) => (written++, replace(...given)); }"""
    )
    tab.page.evaluate(_SLIDE, ["rho", list(range(40, 290))])
    assert tab.page.evaluate("written") == 1
    assert tab.settle().query()["rho"] == tab.page.input_value("#box-rho")

    tab.page.focus("#slider-alpha")
    for _ in range(8):
        tab.page.keyboard.down("ArrowRight")
    tab.page.keyboard.up("ArrowRight")
    assert tab.settle().query()["alpha"] == tab.page.input_value("#box-alpha")
    for _ in ("the repeats", "the first press", "the drag"):
        tab.page.go_back()
    assert tab.settle().text("#verdict") == first


def test_a_lost_request_is_sent_again(tab):
    tab.open("recovery").page.route("**/exchange", lambda route: route.abort(), times=1)
    assert "ρ = 0.2 " in tab.type("rho", 0.2).text("#verdict")
    assert tab.text("#complaints") == "" and "ERR_FAILED" in tab.console.pop()
    tab.page.route("**/exchange", lambda route: route.abort(), times=1)
    tab.page.click("[data-command=reproduce]")
    tab.page.wait_for_selector("#recipe-commands:has-text('rho=0.2')")
    assert "ERR_FAILED" in tab.console.pop()


def test_a_costly_plot_waits_dimmed_until_the_slider_rests(tab):
    before, held = tab.open("plan").traces("tradeoff")["LASSO"]["y"], []

    def hold_polls(route):
        route.continue_() if route.request.post_data_json["changed"] else held.append(route)

    tab.page.route("**/exchange", hold_polls)
    tab.page.evaluate(_SLIDE, ["snr", [120]])
    tab.page.wait_for_selector("[data-panel=tradeoff].behind .scatterlayer")
    assert tab.page.locator("[data-panel=power].behind").count() == 0
    tab.page.unroute_all()
    assert list(tab.settle().traces("tradeoff")["LASSO"]["y"]) != list(before)
    assert tab.page.locator(".behind").count() == 0
