"""The dashboard's pages. Each wires controls to requests to figures."""

from sparsephase.app.pages import data, recovery, regression
from sparsephase.app.ui.page import Page, View

#: In the order of the navigation bar; the first is the home page.
PAGES = (
    recovery.PAGE,
    regression.PAGE,
    data.PAGE,
)


def find_page(path: str) -> Page | None:
    """The page at the last part of a URL's path."""
    return next((page for page in PAGES if path in (page.path, "")), None)


def missing_page(path: str) -> Page:
    sentence = f"There is no page called “{path}”. Choose one from the bar above."
    return Page(path, "No such page", (), (), lambda state, results: View(sentence))
