"""The Learn page: guided lessons, and the gallery of the two sources' figures."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from dash import html
from dash.development.base_component import Component

from sparsephase.app.fields import InputError
from sparsephase.app.lessons.files import Lesson, Step
from sparsephase.app.lessons.library import Library, read_library
from sparsephase.app.lessons.steps import INDEX, step_page, typeset
from sparsephase.app.pages import learn
from sparsephase.app.tables.table import counted
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.layout import page_link
from sparsephase.app.ui.page import Page, Results, State, View


def _lesson_card(number: int, lesson: Lesson) -> Component:
    words = [
        html.Span(number, className="number"),
        html.H3(lesson.title),
        typeset(lesson.summary, className="about"),
        html.Small(counted(len(lesson.steps), "step")),
    ]
    return html.Li(page_link(words, lesson.paths()[0]))


def _figure_card(path: str, step: Step) -> Component:
    # A hidden background is never fetched, so each theme loads only its own pictures.
    pictures = [
        html.Span(
            className=f"picture {theme}",
            style={"backgroundImage": f"url(assets/gallery/{path}-{theme}.webp)"},
        )
        for theme in ("light", "dark")
    ]
    return html.Li(page_link([*pictures, html.H3(step.title)], path))


def _shelf(heading: str, about: str, cards: Sequence[Component], kind: str) -> Component:
    parts = [html.H2(heading), typeset(about, className="about"), html.Ol(cards, className=kind)]
    return html.Section(parts, className="shelf")


def _index(library: Library) -> Page:
    faults = [html.Li(f"A lesson was not loaded. {fault}") for fault in library.faults.values()]
    faults += map(html.Li, library.warnings())
    lessons = [_lesson_card(i + 1, lesson) for i, lesson in enumerate(library.guided.values())]
    about = "Start here. Each step is a few sentences, a live plot, and something to try."
    shelves = [_shelf("Lessons", about, lessons, "lessons")]
    for source in library.gallery.values():
        cards = list(map(_figure_card, source.paths(), source.steps))
        shelves.append(_shelf(f"Figures of {source.title}", source.summary, cards, "gallery"))
    alarm = html.Ul(faults, className="faults", **attributes(aria_label="Faulty lessons"))
    return replace(learn.PAGE, below=[alarm, *shelves] if faults else shelves)


def _faulty(path: str, fault: str) -> Page:
    def view(state: State, results: Results) -> View:
        raise InputError(fault)

    return Page(path, "Faulty lesson", (), ("fault",), view)


def find(path: str, folder: Path | None) -> Page | None:
    """The Learn page, a lesson's step or a gallery figure. ``folder`` is a teacher's."""
    library, name = read_library(folder), path.rpartition("-")[0]
    if path == INDEX:
        return _index(library)
    following = {one.name: other for one, other in pairwise(library.guided.values())}
    # A lesson's bare name is its first step, unless it is also a step of another.
    for lesson_name, wanted in (name, path), (path, f"{path}-1"):
        if (lesson := library.lessons().get(lesson_name)) and wanted in lesson.paths():
            return step_page(lesson, lesson.paths().index(wanted), following.get(lesson_name))
    fault = library.faults.get(path) or library.faults.get(name)
    return _faulty(path, fault) if fault else None
