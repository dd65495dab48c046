"""From a slider to the first updated frame in Chromium, against a trivial Dash callback."""

import json
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import numpy as np
from benchmarks.harness import Row
from browsing import Tab, chromium
from serving import Server, eventually

from sparsephase.app.tasks.recovery import Recovery

MOVES = 15
#: A link, and the slider on it that changes the most.
SLIDERS = (
    ("recovery", "tau"),
    ("recovery?noise=0.01", "noise"),
    ("regression", "alpha"),
    ("regression?penalty=horseshoe", "alpha"),
    ("transition", "rho"),
    ("penalties", "alpha"),
    ("close-up", "alpha"),
    ("data", "a"),
)

# Resolves with the ms from an action until the frame after a plot has been redrawn.
_TIMED = """([selector, position]) => new Promise(resolve => {
    const target = document.querySelector(selector), began = performance.now();
    const redrawn = plot => {
        if (position === null && !plot.data.some(t => /Simulation|Fraction/.test(t.name))) return;
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
    };
    for (const plot of document.querySelectorAll(".js-plotly-plot"))
        plot.on("plotly_react", () => redrawn(plot));
    if (position === null) return target.click();
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(target, position);
    target.dispatchEvent(new Event("input", {bubbles: true}));
})"""
_FIGURES = """() => [...document.querySelectorAll("figure.plotted:not([hidden])")].map(box => {
    const {data, layout} = sparsephase.plots.all[box.dataset.panel];
    const {offsetWidth: width, offsetHeight: height} = box.querySelector(".plot");
    return [JSON.stringify({data, layout}, (key, v) => key[0] === "_" ? undefined : v),
            {width, height}];
})"""


def _slide(tab, link, name, positions):
    """The median seconds over moves to new values, and the figures after the last two."""
    tab.open(link)
    times, figures = [], []
    for position in positions:
        times.append(tab.page.evaluate(_TIMED, [f"#slider-{name}", int(position)]) / 1e3)
        figures.append(tab.settle().page.evaluate(_FIGURES))
    return median(times), figures[-2:]


def _listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def _trivial_app(folder, figures):
    given = {
        "figures": [[json.loads(figure) for figure, _ in plots] for plots in figures],
        "sizes": [size for _, size in figures[0]],
    }
    file = Path(folder) / "figures.json"
    file.write_text(json.dumps(given), "utf-8")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, Path(__file__).with_name("trivial_app.py"), str(port), file]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: _listening(port))
            yield f"http://127.0.0.1:{port}/"
        finally:
            process.terminate()


def _floor(page, folder, figures):
    with _trivial_app(folder, figures) as url:
        page.goto(url)
        page.wait_for_function(
            f"document.querySelectorAll('.js-plotly-plot .xy').length >= {len(figures[0])}"
        )
        times = []
        for position in range(1, MOVES + 1):
            page.wait_for_timeout(60)
            times.append(page.evaluate(_TIMED, ["#slider", position]) / 1e3)
        page.goto("about:blank")
    return median(times)


def _first_points(tab, link):
    times = []
    for seed in range(1, 6):
        times.append(tab.open(f"{link}?seed={seed}").page.evaluate(_TIMED, ["#submit", None]) / 1e3)
        tab.page.evaluate("document.getElementById('cancel').click()")
        tab.page.wait_for_selector("#cancel", state="hidden")
    return median(times)


def run(data):
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        server.wait_until_compiled()
        tab = Tab(browser.new_page(viewport={"width": 1440, "height": 900}), server.url)
        floors, positions = {}, {}
        for link, name in SLIDERS:
            # No position comes twice, so nothing is cached. They stay near the page's default.
            start = tab.open(link).page.evaluate(f"+document.getElementById('slider-{name}').value")
            positions[link] = max(start - MOVES, 1) + rng.permutation(2 * MOVES + 1)
            positions[link] = positions[link][positions[link] != start]
            ours, figures = _slide(tab, link, name, positions[link][:MOVES])
            floors[link] = _floor(tab.page, folder, figures)
            yield Row(f"{link}, {name}", ours, "trivial Dash", floors[link], 1 / 2)
        for link in ("recovery", "regression"):
            ours = _first_points(tab, link)
            yield Row(f"{link}, Simulate", ours, "trivial Dash", floors[link], 1 / 10)
        server.client().submit(Recovery(n=2000, trials=20_000), "benchmark")
        for link, name in SLIDERS:
            ours, _ = _slide(tab, link, name, positions[link][MOVES:])
            yield Row(f"{link}, {name}", ours, "trivial Dash", floors[link], 1 / 3, "simulating")
