"""Redraws a second while a slider is dragged in Chromium, as a share of the browser's frames."""

import tempfile
from contextlib import contextmanager

from benchmarks.harness import Row
from benchmarks.server import settle
from browsing import Tab, chromium
from serving import Server

SECONDS, DELAY_MS = 3, 100
CURSORS = (("recovery", "alpha"), ("recovery", "rho"), ("regression", "lam"), ("regression", "a"))
CURVES = (
    ("recovery", "tau"),
    ("recovery?noise=0.01", "noise"),
    ("regression", "alpha"),
    ("regression", "noise"),
    ("regression?penalty=horseshoe", "alpha"),
)

# Moves the slider by a step in each frame, and counts the frames in which something else moved.
_DRAG = """([name, ms]) => new Promise(resolve => {
    const slider = document.getElementById(`slider-${name}`), began = performance.now();
    const plots = Object.values(sparsephase.plots.all).filter(sparsephase.plots.isShown);
    const look = () => [
        [...plots[0].graph.querySelectorAll(".cursors svg")].map(s => s.style.transform).join(),
        ...plots.map(({graph}) => graph.layout.images?.[0].source ?? graph.data)];
    let before = look(), counts = before.map(() => 0), step = slider.value > 150 ? -1 : 1;
    (function frame() {
        const now = look();
        now.forEach((part, i) => (counts[i] += part !== before[i]));
        before = now;
        const over = performance.now() > began + ms;
        if (+slider.value + step < 5 || +slider.value + step > 295) step = -step;
        if (!over) slider.value = +slider.value + step;
        slider.dispatchEvent(new Event(over ? "change" : "input", {bubbles: true}));
        over ? resolve(counts) : requestAnimationFrame(frame);
    })();
})"""
_FRAME = """async () => {
    const began = await new Promise(requestAnimationFrame);
    for (let i = 1; i < 30; i++) await new Promise(requestAnimationFrame);
    return (await new Promise(requestAnimationFrame) - began) / 30e3;
}"""


@contextmanager
def warm_tab():
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        server.wait_until_compiled()
        settle(server)
        yield Tab(browser.new_page(viewport={"width": 1440, "height": 900}), server.url)


def dragged(tab, link, name, *, cursor=False, delay=0, target=None):
    """The time between two moves of the main plot's cursor, or two of its drawings."""
    frame = tab.open(link).page.evaluate(_FRAME)
    session = tab.page.context.new_cdp_session(tab.page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    session.send("Network.enable")
    unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", unlimited | {"latency": delay})
    moves, main, *small = tab.page.evaluate(_DRAG, [name, 1e3 * SECONDS])
    metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    count = moves if cursor else main
    note = (
        f"{count / SECONDS:.0f} a second, small plots {max(small, default=0) / SECONDS:.0f}; "
        f"page's thread {metrics['TaskDuration'] / SECONDS:.0%} busy"
    )
    work = f"{link}, {name}" + f", {delay} ms away" * bool(delay)
    return Row(work, SECONDS / max(count, 1), "a frame", frame, target, note)


def run(data):
    with warm_tab() as tab:
        for delay in 0, DELAY_MS:
            for link, name in CURSORS:
                yield dragged(tab, link, name, cursor=True, delay=delay, target=0.5)
        for link, name in CURVES:
            yield dragged(tab, link, name, target=0.27)
