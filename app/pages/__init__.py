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

#: In the order of the navigation bar; the first is the home page.
PAGES = (
    recovery.PAGE,
    regression.PAGE,
    transition.PAGE,
    penalties.PAGE,
    close_up.PAGE,
    image.PAGE,
    data.PAGE,
    study.PAGE,
    learn.PAGE,
    jobs.PAGE,
)
