"""What a first visit fetches, how long each page takes to open, and a drag on the other pages."""

import time

from benchmarks.drag import dragged, warm_tab
from benchmarks.harness import Row

PAGES = ("regression", "transition", "penalties", "close-up", "image", "data", "plan", "learn")
SLIDERS = (
    ("transition", "rho"),
    ("penalties", "alpha"),
    ("close-up", "alpha"),
    ("image", "alpha"),
    ("data", "a"),
    ("plan", "snr"),
)


def _opened(tab, link):
    began = time.perf_counter()
    tab.open(link)
    return time.perf_counter() - began, f"{tab.transferred().total() / 1e6:.2f} MB"


def run(data):
    with warm_tab() as tab:
        for link in "recovery", *PAGES:
            (first, size), (second, again) = _opened(tab, link), _opened(tab, link)
            yield Row(f"{link}, first visit", first, "the second", second, None, f"{size}, {again}")
        for link, name in SLIDERS:
            yield dragged(tab, link, name, cursor=link == "data")  # whose diagram has every a
