"""The dashboard's pages. Each wires controls to requests to figures."""

from sparsephase.app.pages import (
    close_up,
    data,
    image,
    jobs,
    learn,
    penalties,
    recovery,
    regression,
    transition,
)
from sparsephase.app.pages.plan import study
from sparsephase.app.ui.page import Page

#: The header's groups, and what each page is for.
MENU: dict[str, list[tuple[Page, str]]] = {
    "Start here": [(learn.PAGE, "Short lessons, and the papers' figures")],
    "Phase diagrams": [
        (recovery.PAGE, "How many measurements recover a signal"),
        (regression.PAGE, "Which λ and a work with noise"),
    ],
    "Experiments": [
        (transition.PAGE, "How sharp the boundary is at finite size"),
        (penalties.PAGE, "Every penalty on the same problems"),
        (close_up.PAGE, "One problem, iteration by iteration"),
        (image.PAGE, "A picture from few measurements"),
    ],
    "Your study": [
        (data.PAGE, "Fit a table of your own"),
        (study.PAGE, "How many samples you need"),
    ],
    "Server": [(jobs.PAGE, "Running and finished simulations")],
}
PAGES = tuple(page for group in MENU.values() for page, _ in group)
HOME = recovery.PAGE
