"""A step as a page: another page with the step's defaults, few controls, and its words."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from sparsephase.app.fields import InputError
from sparsephase.app.lessons.files import Lesson, Step
from sparsephase.app.pages import learn
from sparsephase.app.requests import Job, Row
from sparsephase.app.ui.checking import public_names
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.figure import Figure
from sparsephase.app.ui.layout import page_link
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.app.ui.state import link, read_query

INDEX = learn.PAGE.path


@dataclass(frozen=True)
class StepPage(Page):
    #: Those that the rail leaves out still stand in links and exports, and a link can set them.
    every_control: Sequence[Control] = ()

    def controls(self) -> list[Control]:
        return list(self.every_control)


def _control(control: Control, step: Step) -> Control:
    if control.private:  # a lesson never shows the reader's upload
        return Control(control.parameter, when=lambda state: False)
    name = control.parameter.name

    def adapt(state: State) -> dict[str, Any]:
        fields = dict(control.adapt(state))
        if name in step.sliders:
            fields["slider"] = tuple(step.sliders[name])
        if name in step.settings:
            with suppress(InputError):  # another control has made the step's value illegal
                fields["default"] = replace(control.parameter, **fields).parse(step.settings[name])
        return fields

    return replace(control, adapt=adapt)


def _clickable(figure: Figure, controls: Sequence[str]) -> Figure:
    """A click must not move a setting that the reader cannot see."""
    x, y = (
        axis if axis.sets in controls else replace(axis, sets=None) for axis in (figure.x, figure.y)
    )
    return replace(figure, x=x, y=y)


def _full_link(page: Page, state: State) -> str:
    """The whole page in this state, with its own defaults left out."""
    shown = read_query(page.controls(), state).shown
    names = [name for name in public_names(page) if name in shown]
    return link(page.path, **{n: state[n] for n in names if state[n] != shown[n].default})


class _TheoryOnly(Results):
    """Trials that someone else has run must not turn up in a step that never mentions them."""

    def rows(self, job: Job) -> list[Row]:
        return []

    def reader(self) -> None:
        return None


def _view(step: Step, panels: Sequence[str], state: State, results: Results) -> View:
    own = results if step.simulate else _TheoryOnly(**vars(results))
    whole = step.page.view(state, own)
    results.pending |= own.pending
    figures = {
        name: _clickable(whole.figures[name], step.controls)
        for name in panels
        if name in whole.figures
    }
    content = {name: whole.content[name] for name in panels if name in whole.content}
    notes = [note for note in whole.notes if step.simulate or note != whole.refusal]
    if step.simulate and step.page.action and not (whole.job or whole.refusal or results.pending):
        notes.append("There is nothing to simulate at these settings.")
    if not (figures or content or results.pending):
        notes.append(f"At these settings the page has no {' or '.join(panels)} panel.")
    stated = {"default": step.settings, "slider": step.sliders}
    return replace(
        whole,
        verdict=whole.verdict if step.verdict else step.title,
        figures=figures,
        content=content,
        notes=notes,
        job=whole.job if step.simulate else None,
        adapted={
            name: {key: value for key, value in fields.items() if name not in stated.get(key, ())}
            for name, fields in whole.adapted.items()
        },
        links={"Full page": _full_link(step.page, state)},
    )


def typeset(text: str, **options: Any) -> Component:
    """Markdown with maths. HTML in it stays text."""
    # Dash sets a formula apart only if its $$ stand on lines of their own.
    text = re.sub(r"(?m)^\$\$(.+)\$\$ *$", r"$$\n\1\n$$", text)
    return dcc.Markdown(text, mathjax=True, dangerously_allow_html=False, **options)


def _words(step: Step) -> Component:
    parts = [html.H2(step.title), typeset(step.text)]
    if step.task:
        parts.append(html.Div([html.H3("Try it"), typeset(step.task)], className="task"))
    if step.note:
        parts.append(typeset(step.note, className="note"))
    if warnings := step.warnings():
        parts.append(html.Ul(list(map(html.Li, warnings)), className="faults"))
    return html.Article(parts, className="step")


def _turning(lesson: Lesson, index: int, following: Lesson | None) -> Component:
    """The way back to the list, to each step, and to the neighbours."""
    paths = lesson.paths()
    numbers = [
        page_link(
            str(i + 1),
            path,
            title=step.title,
            **attributes(aria_current="step" if i == index else "false"),
        )
        for i, (path, step) in enumerate(zip(paths, lesson.steps, strict=True))
    ]
    onward, text = (paths[index + 1], "Next") if paths[index + 1 :] else (INDEX, "Finish")
    if onward == INDEX and following:
        onward, text = following.paths()[0], "Next lesson"
    turns = [
        page_link("← Previous", paths[index - 1] if index else INDEX, rel="prev"),
        page_link(f"{text} →", onward, rel="next"),
    ]
    return html.Div(
        [html.Div(numbers, className="numbers"), html.Div(turns, className="tools")],
        className="turning",
        role="navigation",
        **attributes(aria_label="Steps"),
    )


def step_page(lesson: Lesson, index: int, following: Lesson | None = None) -> Page:
    """``following`` is the lesson that the last step leads to."""
    step = lesson.steps[index]
    controls = {c.parameter.name: _control(c, step) for c in step.page.controls()}
    panels = list(dict.fromkeys(step.panels or step.page.panels))
    return StepPage(
        path=lesson.paths()[index],
        title=step.title,
        sections=[
            Section(lesson.title, [_words(step)]),
            Section("Controls", [controls[name] for name in dict.fromkeys(step.controls)]),
        ],
        every_control=list(controls.values()),
        panels=panels,
        view=lambda state, results: _view(step, panels, state, results),
        grid="even" if len(panels) == 2 else "main" if step.panels else step.page.grid,
        action=step.page.action,
        above=[_turning(lesson, index, following)],
    )
