"""Any page's finished view, from its link and without a browser."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

import plotly.graph_objects as go

from sparsephase.app import api
from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.lessons.folder import lessons_folder
from sparsephase.app.pages import PAGES
from sparsephase.app.plots import Plot
from sparsephase.app.publishing import images
from sparsephase.app.requests import Job
from sparsephase.app.routes import find_page
from sparsephase.app.ui import exports
from sparsephase.app.ui.checking import check_names, checked_reading, is_dressing
from sparsephase.app.ui.framing import FRAMING, Framing, read_framing
from sparsephase.app.ui.offline import Sheet, sheets_html
from sparsephase.app.ui.page import Page, Results, View
from sparsephase.app.ui.state import Reading, read_query
from sparsephase.app.ui.viewing import public_settings, view_of
from sparsephase.theory.tabular import Rows

_ENDINGS = ("html", "csv", *images.FORMATS)
_POLL_SECONDS = 0.05


@dataclass(frozen=True, repr=False)
class FinishedView:
    """What a page shows once it has nothing left to wait for."""

    title: str
    #: Every parameter that applies, defaults included.
    settings: Mapping[str, Any]
    view: View
    #: The table of the page's simulation, from the trials that are stored.
    rows: Rows

    @property
    def verdict(self) -> str:
        return self.view.verdict

    @property
    def notes(self) -> list[str]:
        return list(self.view.notes)

    @property
    def figures(self) -> Mapping[str, Plot]:
        """By panel."""
        return {name: Plot(**vars(figure)) for name, figure in self.view.figures.items()}

    def _chosen(self, panel: str | None) -> Mapping[str, Plot]:
        check_names([panel] if panel else [], self.figures, "panel of this view")
        if not self.figures:
            raise InputError("This view has no plot.")
        return {panel: self.figures[panel]} if panel else self.figures

    def to_plotly(self, panel: str | None = None) -> go.Figure:
        """One plot, by default the first."""
        return next(iter(self._chosen(panel).values())).to_plotly()

    def __repr__(self) -> str:
        return f"<{self.title} ({', '.join(self.figures)}): {self.verdict}>"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        print(self.verdict, *self.notes, sep="\n")
        display(*self.figures.values())

    def save(self, path: Path | str, panel: str | None = None) -> None:
        """Write FILE.html, with every plot or only ``panel``, or one plot as PDF, SVG, PNG or CSV.

        These take the page's first plot unless ``panel`` names another.
        """
        kind, figures = file_kind(Path(path)), self._chosen(panel)
        first = next(iter(figures.values()))
        if kind == "html":
            sheet = Sheet(self.settings, [replace(self.view, figures=figures)])
            content = sheets_html(self.title, [sheet]).encode()
        elif kind == "csv":
            content = exports.figure_csv(first, self.settings)
        else:
            content = images.image(first, kind)
        Path(path).write_bytes(content)


def file_kind(path: Path) -> str:
    if (kind := path.suffix.lower()[1:]) not in _ENDINGS:
        raise InputError(f"A view saves as .{', .'.join(_ENDINGS)}, not as “{path.name}”.")
    return kind


@dataclass(frozen=True)
class Address:
    """A page and a valid state of it."""

    page: Page
    reading: Reading
    framing: Framing = field(default_factory=Framing)
    #: The settings that the link states.
    query: Mapping[str, Any] = field(default_factory=dict)

    def moved(self, values: Mapping[str, Any]) -> "Address":
        """The address after these controls are moved."""
        query = {**self.query, **values}
        return replace(
            self, reading=read_query(self.page.controls(), query, list(values)), query=query
        )

    def settle(self, client: Client) -> View:
        """The view once its slow maps are computed. No simulation is started."""
        while True:
            results = Results(client)
            view = view_of(self.page, self.reading.state, self.framing, results)
            if not results.pending:
                return view
            time.sleep(_POLL_SECONDS)

    def finish(self, client: Client, run: Callable[[Job], object] | None) -> FinishedView:
        """``run`` takes each job that the page offers: a fit may lead on to its check."""
        view, done = self.settle(client), set()
        if run and view.refusal:
            raise InputError(view.refusal)
        while run and view.job and view.job not in done:
            run(view.job)
            done.add(view.job)
            view = self.settle(client)
        rows = Rows(view.job.rows(client.read) if view.job else [])
        return FinishedView(self.page.title, public_settings(self.page, self.reading), view, rows)


def split_link(link: str, lessons: Path | None) -> tuple[str, dict[str, str]]:
    """The last part of the path, and the query without what changes no number."""
    try:
        parts = urlsplit(link.strip())
    except ValueError as error:
        raise InputError(f"“{link[:80]}” is not a link: {error}.") from None
    path = quote(parts.path.rstrip("/").rpartition("/")[2], safe="%")  # as a browser would send it
    # A server's home page ends in its prefix and a slash.
    if parts.path.endswith("/") and parts.path.startswith("/") and find_page(path, lessons) is None:
        path = ""
    return path, _numerical(dict(parse_qsl(parts.query, keep_blank_values=True)))


def read_link(link: str, lessons: Path | None = None) -> Address:
    """Only the last part of the path and the query count. A link's host is never contacted."""
    path, query = split_link(link, lessons)
    page = find_page(path, lessons)
    if page is None or not page.panels:
        plotted = ", ".join(page.path for page in PAGES if page.panels)
        raise InputError(
            f"There are no plots at “{path[:80]}”. Link to one of {plotted}, or to a lesson."
        )
    framing = read_framing(page, {name: query.pop(name) for name in FRAMING if name in query})
    if framing.errors:
        raise InputError(framing.errors[0])
    for pin in framing.pins:
        checked_reading(page, _numerical(pin))
    return Address(page, checked_reading(page, query), framing, query)


def _numerical(query: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in query.items() if not is_dressing(name)}


def open_view(
    link: str,
    simulate: bool = False,
    data_dir: api.DataDir = None,
    *,
    lessons: Path | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> FinishedView:
    """The view at a link, such as ``regression?lam=0.7`` or a URL copied from the browser.

    Stored trials are always drawn, and ``simulate`` runs the missing ones, as the page's button
    does. A bad name or value raises InputError.
    """

    def run(job: Job) -> None:
        api.run(job, data_dir, workers, scheduler, progress)

    address = read_link(link, lessons_folder(data_dir, lessons))
    with api.connect(data_dir) as client:
        return address.finish(client, run if simulate else None)
