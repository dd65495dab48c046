"""Which page, or which step of a lesson, an address shows."""

from pathlib import Path

from sparsephase.app.lessons import index
from sparsephase.app.pages import HOME, PAGES, learn, shapes
from sparsephase.app.pages.plan import pilot
from sparsephase.app.ui.page import Page, View


def find_page(path: str, lessons: Path | None = None) -> Page | None:
    """The page at the last part of a URL's path. ``lessons`` is a teacher's folder."""
    pages = {page.path: page for page in (*PAGES, shapes.PAGE, pilot.PAGE)}
    found = pages.get(path or HOME.path)
    return index.find(path, lessons) if found in (None, learn.PAGE) else found


def missing_page(path: str) -> Page:
    sentence = f"There is no page called “{path}”. Choose one from the bar above."
    return Page(path, "No such page", (), (), lambda state, results: View(sentence))
