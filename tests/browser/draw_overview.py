"""Redraw the README's picture from a running server.

python tests/browser/draw_overview.py http://127.0.0.1:8050/
"""

import sys
from base64 import b64encode
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from browsing import Tab, chromium

PICTURE = Path(__file__).parents[2] / "docs" / "overview.png"
#: Each caption's link, and whether to press its button.
SCENES = {
    "Research: theory, with simulation on top": ("regression?", True),
    "Analysis: a table's path, error and discoveries": ("data?example=logistic&", False),
    "Teaching: lessons for a projector": ("lesson-donoho-tanner-2?projector=1&", True),
    "A lab: one server, with shared jobs and results": ("jobs?", False),
}
#: Run first, so that the list of jobs has something to show.
JOBS = ("penalties", "transition?n=250&trials=20", "regression?loss=logistic", "plan")
STYLE = """
body {margin: 0; padding: 20px; display: grid; grid-template-columns: 1fr 1fr; gap: 20px;
    background: #eef0f4; font: 600 26px sans-serif; color: #1c2330}
img {display: block; width: 100%; margin-top: 10px; border-radius: 8px; outline: 1px solid #c9ced8}
"""

if __name__ == "__main__":
    with chromium() as browser:
        tab = Tab(browser.new_page(viewport={"width": 1280, "height": 800}), sys.argv[1])
        for link in JOBS:
            tab.open(link).simulate()
        figures = []
        for caption, (link, simulate) in SCENES.items():
            tab.open(f"{link}theme=light")
            if simulate and tab.page.is_enabled("#submit"):
                tab.simulate()
            tab.page.evaluate("document.querySelectorAll('*').forEach(one => one.scrollTo(0, 0))")
            shot = b64encode(tab.page.screenshot()).decode()
            figures.append(f"<div>{caption}<img src='data:image/png;base64,{shot}'></div>")
        sheet = browser.new_page(viewport={"width": 1800, "height": 100})
        sheet.set_content(f"<style>{STYLE}</style>{''.join(figures)}")
        sheet.screenshot(path=PICTURE, full_page=True)
