"""The dashboard's pages. Each wires controls to requests to figures."""

from pathlib import Path

from sparsephase.app.pages import (
    close_up,
    data,
    jobs,
    learn,
    penalties,
    recovery,
    regression,
    shapes,
    transition,
)
from sparsephase.app.ui.page import Page, View

#: In the order of the navigation bar; the first is the home page.
PAGES = (
    recovery.PAGE,
    regression.PAGE,
    transition.PAGE,
    penalties.PAGE,
    close_up.PAGE,
    data.PAGE,
    learn.PAGE,
    jobs.PAGE,
)


def find_page(path: str, lessons: Path | None = None) -> Page | None:
    """The page at the last part of a URL's path. ``lessons`` is a teacher's folder."""
    found = next((page for page in (*PAGES, shapes.PAGE) if path in (page.path, "")), None)
    return learn.find(path, lessons) if found in (None, learn.PAGE) else found


def missing_page(path: str) -> Page:
    sentence = f"There is no page called “{path}”. Choose one from the bar above."
    return Page(path, "No such page", (), (), lambda state, results: View(sentence))
