"""From the command to the first plot in Chromium, and the first ``fit``, by the wall clock.

A first start has an empty kernel cache and an empty store.
"""

import compileall
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from benchmarks.harness import Row
from browsing import chromium
from serving import COMMAND, Server, environment

from sparsephase import app, solvers, theory
from sparsephase.app.pages import PAGES

#: A large plot with something on it. A placeholder has only the unseen trace of its corners.
_PLOTTED = """() => {
    const plot = document.querySelector("figure.plotted:not([hidden]) .js-plotly-plot");
    return plot?._fullLayout?.images?.length
        || plot?._fullData?.some(trace => trace.opacity && trace.x?.length > 1);
}"""


def _visit(page, link):
    page.goto(link, wait_until="commit")
    page.wait_for_function(_PLOTTED, timeout=300_000)


def _first_plot(browser, folder, path, then=lambda server, page: None):
    """The seconds from the command, in a browser that has nothing cached, and ``then``'s result."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        began = time.perf_counter()
        with Server(folder, env={"NUMBA_CACHE_DIR": f"{folder}/kernels"}) as server:
            _visit(page, server.url + path)
            return time.perf_counter() - began, then(server, page)


def _timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _settle_and_reload(server, page):
    compiling = _timed(server.wait_until_compiled)
    time.sleep(5)  # for the other workers to load the kernels
    return compiling, median(_timed(lambda: _visit(page, server.url)) for _ in range(5))


def _fits(folder):
    """The seconds of the first fit and of the second, on tables that differ."""
    for seed in range(2):
        X = np.random.default_rng(seed).standard_normal((200, 21))
        X[:, 0] += X[:, 1:4].sum(axis=1)
        header = ",".join(["y", *(f"x{j}" for j in range(20))])
        np.savetxt(file := Path(folder) / "t.csv", X, delimiter=",", header=header, comments="")
        command = [*COMMAND, "fit", file, "--target", "y", "--penalty", "scad"]
        env = environment(NUMBA_CACHE_DIR=f"{folder}/kernels", SPARSEPHASE_DATA_DIR=folder)
        began = time.perf_counter()
        subprocess.run(command, env=env, check=True, capture_output=True)
        yield time.perf_counter() - began


def _as_installed():
    for package in app, solvers, theory:  # pip does this
        compileall.compile_dir(package.__path__[0], quiet=1)


def run(data):
    _as_installed()
    home, *others = (page.path for page in PAGES if page.panels)
    with chromium() as browser:
        with tempfile.TemporaryDirectory() as folder:
            first, (compiling, reload) = _first_plot(browser, folder, home, _settle_and_reload)
            note = f"all is compiled after {first + compiling:.0f} s"
            yield Row(f"First start, {home}", first, "a reload", reload, 1 / 4, note)
            later = median(_first_plot(browser, folder, home)[0] for _ in range(3))
            yield Row(f"Later start, {home}", later, "a reload", reload, 1 / 3)
        for path in others:
            with tempfile.TemporaryDirectory() as folder:
                first, _ = _first_plot(browser, folder, path)
            yield Row(f"First start, {path}", first, "a reload", reload)
    with tempfile.TemporaryDirectory() as folder:
        first, second = _fits(folder)
    yield Row("First fit, 200 × 20", first, "a later fit", second)
