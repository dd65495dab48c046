"""Drive the dashboard in Chromium as a user does, and read what it has drawn."""

import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from playwright.sync_api import sync_playwright

_TRACES = """panel => document.querySelector(`[data-panel=${panel}] .js-plotly-plot`)?._fullData
    ?.map(t => ({name: t.name, x: Array.from(t.x ?? []), y: Array.from(t.y ?? []),
        z: t.z?.map(row => Array.from(row)), error: Array.from(t.error_y?.array ?? [])}))"""
_DRAWN = """() => document.getElementById("page")?.dataset.settled === "true"
    && !sparsephase.exchange.next && !sparsephase.plots.due().length"""


@contextmanager
def chromium():
    """The Chromium on PATH if there is one, or else Playwright's own."""
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        if not found and not Path(playwright.chromium.executable_path).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        with playwright.chromium.launch(executable_path=found) as browser:
            yield browser


class Tab:
    """``page`` is Playwright's."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.console, self.foreign_requests = [], []
        page.set_default_timeout(90_000)
        page.on("console", lambda message: self.console.append(message.text))
        page.on("pageerror", lambda error: self.console.append(str(error)))
        page.on("request", self._note)

    def _note(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.foreign_requests.append(request.url)

    def open(self, link):
        self.page.goto(self.url + link)
        return self.settle()

    def settle(self):
        """Wait until the plots show the current state, at full resolution."""
        self.page.wait_for_function(_DRAWN, polling=20)  # not by frames, which it would have drawn
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return self

    def type(self, name, text):
        self.page.fill(f"#box-{name}", str(text))
        self.page.press(f"#box-{name}", "Enter")
        return self.settle()

    def choose(self, name, value=None):
        """Pick an option, or with no value tick a switch."""
        self.page.check(f"input[name={name}]" + f"[value='{value}']" * (value is not None))
        return self.settle()

    def drag(self, name, to):
        """Drag a slider's thumb to a fraction of its track."""
        slider = self.page.locator(f"#slider-{name}")
        slider.scroll_into_view_if_needed()
        box, start = slider.bounding_box(), slider.evaluate("s => s.value / s.max")
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(box["x"] + 7 + start * (box["width"] - 14), y)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + 7 + to * (box["width"] - 14), y, steps=4)
        self.page.mouse.up()
        return self.settle()

    def simulate(self):
        """Press the page's button, and wait for its job to end."""
        self.page.click("#submit")
        self.page.wait_for_function(
            "/^(Done|Failed)/.test(document.getElementById('job-status').textContent)"
            " && !sparsephase.exchange.unsettled",
            polling=100,
            timeout=250_000,  # workers yield to all else on a busy machine
        )
        assert self.text("#job-status").startswith("Done")
        return self.settle()

    def download(self, selector):
        with self.page.expect_download() as pending:
            self.page.click(selector)
        return Path(pending.value.path())

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def transferred(self):
        """The bytes that have come over the network since the page was opened, by address."""
        sizes = Counter()
        for entry in self.page.evaluate("performance.getEntries().map(entry => entry.toJSON())"):
            sizes[entry["name"]] += entry.get("transferSize", 0)
        return +sizes

    def traces(self, panel):
        """What Plotly holds, by name: x, y, z and error. A map's log axes hold logarithms."""
        return {
            trace["name"]: {
                key: np.array(trace[key] or [], float) for key in ("x", "y", "z", "error")
            }
            for trace in self.page.evaluate(_TRACES, panel)
        }
