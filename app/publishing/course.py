"""A view with sliders, or a whole lesson, as one file for a course page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sparsephase.app import api
from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.lessons.files import Step
from sparsephase.app.lessons.folder import lessons_folder
from sparsephase.app.lessons.library import read_library
from sparsephase.app.publishing.sliding import (
    LARGEST_FILE_BYTES,
    MOST_SLIDERS,
    POSITIONS,
    with_sliders,
)
from sparsephase.app.publishing.words import step_html
from sparsephase.app.requests import Job
from sparsephase.app.ui.checking import check_names
from sparsephase.app.ui.offline import Sheet, sheets_html
from sparsephase.app.ui.page import View
from sparsephase.app.ui.viewing import public_settings
from sparsephase.app.views import Address, read_link, split_link

#: What the sliders' own HTML may take.
_SLIDERS_BYTES = 20_000
_NO_BUTTON = "This copy cannot simulate. It has points only where they were computed beforehand."


@dataclass(frozen=True)
class Part:
    """What becomes a sheet."""

    address: Address
    sliders: Sequence[str]
    step: Step | None = None
    panel: str | None = None

    def _narrowed(self, view: View) -> View:
        figures = {name: f for name, f in view.figures.items() if self.panel in (None, name)}
        notes = [*view.notes, *[_NO_BUTTON] * bool(self.step and self.step.simulate)]
        # The step's title stands over its words already.
        verdict = "" if self.step and not self.step.verdict else view.verdict
        return replace(view, verdict=verdict, figures=figures, notes=notes)

    def still(self, client: Client, run: Callable[[Job], object] | None) -> Sheet:
        words = {"title": self.step.title, "words": step_html(self.step)} if self.step else {}
        shown = self.address.finish(client, run)
        return Sheet(shown.settings, [self._narrowed(shown.view)], (), **words)

    def sliding(self, still: Sheet, client: Client, **options: Any) -> Sheet:
        def view_at(values: dict[str, Any]) -> View:
            address = self.address.moved(values)
            try:
                view = self._narrowed(address.settle(client))
            except InputError as error:
                return View(str(error))
            moved = address.reading.moved.items()
            changes = [f"Here {k} is {'at its default' if v is None else v}." for k, v in moved]
            return replace(view, notes=[*changes, *view.notes])

        reading = self.address.moved({}).reading
        reading.adapt(still.opening.adapted, self.address.query)
        still = replace(still, settings=public_settings(self.address.page, reading))
        parameters = [reading.shown[name] for name in self.sliders]
        return with_sliders(still, parameters, view_at, **options)


def _step_part(address: Address, step: Step, sliders: Sequence[str]) -> Part:
    """Without ``sliders``, a step keeps its first controls but for boxes, such as the trials'."""
    boxes = [] if sliders else [c.parameter.name for c in address.page.controls() if c.compact]
    offered = [name for name in step.controls if name in address.reading.shown.keys() - boxes]
    chosen = [name for name in dict.fromkeys(offered) if name in (sliders or offered)]
    return Part(address, chosen[:MOST_SLIDERS], step)


def is_lesson(link: str, lessons: Path | None) -> bool:
    """Whether the link ends in a lesson's bare name, and not in a step's."""
    path, library = split_link(link, lessons)[0], read_library(lessons)
    return path in library.lessons() and read_link(path, lessons).page.path != path


def _plan(
    link: str, lessons: Path | None, sliders: Sequence[str], panel: str | None
) -> tuple[str, list[Part]]:
    """The file's title and parts. Nothing is computed yet."""
    sliders = list(dict.fromkeys(sliders))
    if len(sliders) > MOST_SLIDERS:
        raise InputError(f"A file has at most {MOST_SLIDERS} sliders, not {len(sliders)}.")
    if not is_lesson(link, lessons):
        address = read_link(link, lessons)
        check_names(sliders, public_settings(address.page, address.reading), "slider of this view")
        check_names([panel] if panel else [], address.page.panels, "panel of this page")
        return address.page.title, [Part(address, sliders, panel=panel)]
    name, query = split_link(link, lessons)
    if query or panel:
        raise InputError(f"Settings and panels belong to one step, such as {name}-1.")
    lesson = read_library(lessons).lessons()[name]
    controls = dict.fromkeys(name for step in lesson.steps for name in step.controls)
    check_names(sliders, controls, "control of this lesson")
    return lesson.title, [
        _step_part(read_link(path, lessons), step, sliders)
        for path, step in zip(lesson.paths(), lesson.steps, strict=True)
    ]


def _html(
    title: str,
    parts: Sequence[Part],
    client: Client,
    run: Callable[[Job], object] | None,
    **options: Any,
) -> str:
    """Each part may use an equal share of the room that those before it have left."""
    sheets = [part.still(client, run) for part in parts]
    spare = LARGEST_FILE_BYTES - len(sheets_html(title, sheets).encode())
    spare -= _SLIDERS_BYTES * len(parts)
    for index, (part, still) in enumerate(zip(parts, list(sheets), strict=True)):
        room = len(still.packed) + spare // (len(parts) - index)
        sheets[index] = part.sliding(still, client, room=room, **options)
        spare -= len(sheets[index].packed) - len(still.packed)
    return sheets_html(title, sheets)


def save_sliding(
    link: str,
    path: Path | str,
    sliders: Sequence[str] = (),
    simulate: bool = False,
    data_dir: api.DataDir = None,
    *,
    panel: str | None = None,
    positions: int | None = None,
    lessons: Path | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> None:
    """Write the view at a link, or all of the lesson that it names, with working sliders.

    ``simulate`` runs the simulations of the opening settings.
    """
    if Path(path).suffix.lower() != ".html":
        raise InputError(f"Sliders need FILE.html, not “{Path(path).name}”.")
    positions = None if positions is None else POSITIONS.parse(positions)
    title, parts = _plan(link, lessons_folder(data_dir, lessons), sliders, panel)
    run = partial(
        api.run, data_dir=data_dir, workers=workers, scheduler=scheduler, progress=progress
    )
    with api.connect(data_dir) as client:
        text = _html(
            title, parts, client, run if simulate else None, positions=positions, progress=progress
        )
    Path(path).write_bytes(text.encode())
