"""``sparsephase view`` and ``sparsephase precompute``."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from sparsephase.app import api
from sparsephase.app.cli.options import option
from sparsephase.app.cli.output import emit, format_table, out_option
from sparsephase.app.cli.running import ending_plainly, job_options, lessons_option, run_job
from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.jobs.limits import Estimate
from sparsephase.app.jobs.machine import default_workers
from sparsephase.app.jobs.progress import Progress
from sparsephase.app.lessons.files import Lesson
from sparsephase.app.lessons.folder import lessons_folder
from sparsephase.app.lessons.library import Library, read_library
from sparsephase.app.parameters import TRIALS
from sparsephase.app.publishing.course import is_lesson, save_sliding
from sparsephase.app.publishing.sliding import POSITIONS
from sparsephase.app.requests import Job
from sparsephase.app.store.records import JobStatus
from sparsephase.app.tables.table import counted
from sparsephase.app.ui.checking import check_names, checked_reading
from sparsephase.app.views import Address, file_kind, read_link


@click.command()
@click.argument("link")
@click.option("--simulate", is_flag=True, help="Run the page's simulation, as its button does.")
@click.option(
    "--panel", metavar="NAME", help="Save only this plot.  [default: the first, or all in HTML]"
)
@click.option(
    "--sliders", metavar="NAME[,NAME]", help="Give FILE.html sliders that need no server."
)
@option(POSITIONS)
@out_option("Save FILE.html, which opens offline, or one plot as .pdf, .svg, .png or .csv.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@job_options
@lessons_option
def view(
    link: str,
    simulate: bool,
    panel: str | None,
    sliders: str | None,
    positions: int | None,
    as_json: bool,
    out: Path | None,
    data_dir: Path,
    workers: int | None,
    scheduler: str | None,
    lessons: Path | None,
) -> None:
    """Reproduce the view at a link, such as "regression?lam=0.7" or a URL from the browser.

    Prints its verdict and its simulation's table. With --out FILE.html, a lesson's bare name,
    such as "lesson-bias", saves all of its steps.
    """
    folder = lessons_folder(data_dir, lessons)
    address, kind = read_link(link, folder), out and file_kind(out)
    if (panel or sliders) and not out:
        raise InputError("--panel and --sliders choose what --out saves: give it too.")
    if out and (sliders or (kind == "html" and is_lesson(link, folder))):
        if as_json:
            raise InputError("--json describes one view, and cannot go with sliders or a lesson.")
        names = sliders.replace(",", " ").split() if sliders else []
        how: dict[str, Any] = {"panel": panel, "positions": positions, "lessons": folder}
        how |= {"workers": workers, "scheduler": scheduler, "progress": True}
        with ending_plainly():
            save_sliding(link, out, names, simulate, data_dir, **how)
        click.echo(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB).", err=True)
        return
    if positions:
        raise InputError("--positions needs --sliders, or a lesson to save as FILE.html.")
    check_names([panel] if panel else [], address.page.panels, "--panel of this page")
    run = partial(run_job, data_dir=data_dir, workers=workers, scheduler=scheduler)
    with api.connect(data_dir) as client:
        shown = address.finish(client, run if simulate else None)
    if out:
        shown.save(out, panel)
        click.echo(f"Wrote {out}.", err=True)
    if as_json:
        words = {"verdict": shown.verdict, "notes": shown.notes, "settings": shown.settings}
        emit([], True, None, words | {"panels": list(shown.figures), "rows": shown.rows})
        return
    click.echo("\n".join([shown.verdict, *shown.notes, f"Panels: {', '.join(shown.figures)}"]))
    if shown.rows and not out:
        click.echo(f"\n{format_table(shown.rows)}")


def _chosen(library: Library, names: tuple[str, ...]) -> list[Lesson]:
    groups = {name: [lesson] for name, lesson in library.lessons().items()}
    groups |= {"gallery": [*library.gallery.values()], "lessons": [*library.guided.values()]}
    groups |= {name: [] for name in library.faults if name not in groups}
    check_names(names, groups, "lesson")
    return [lesson for name in names or ("lessons", "gallery") for lesson in groups[name]]


def _addresses(lessons: list[Lesson], folder: Path, most: int | None) -> Iterator[Address]:
    for path in dict.fromkeys(path for lesson in lessons for path in lesson.paths()):
        address = read_link(path, folder)
        if most and address.reading.state.get(TRIALS.name, 0) > most:
            address = Address(address.page, checked_reading(address.page, {TRIALS.name: most}))
        yield address


def _work_left(job: Job, client: Client) -> Estimate:
    progress = Progress(job, JobStatus(key=job.key, title=job.title(), request=""))
    progress.plan(client.store.trials, {})
    progress.report(workers=1)
    return progress.left


@click.command()
@click.argument("names", nargs=-1)
@option(TRIALS, default=None, help="At most so many trials a point. A later run adds the rest.")
@click.option("--estimate", is_flag=True, help="Compute the maps, but only list the simulations.")
@job_options
@lessons_option
def precompute(
    names: tuple[str, ...],
    trials: int | None,
    estimate: bool,
    data_dir: Path,
    workers: int | None,
    scheduler: str | None,
    lessons: Path | None,
) -> None:
    """Compute the maps and simulations of the lessons and the gallery, ahead of a lecture.

    NAMES are "lessons", "gallery", or single ones such as "lesson-bias"; the default is all.
    Ctrl-C keeps finished work, and the same command resumes.
    """
    folder = lessons_folder(data_dir, lessons)
    library = read_library(folder)
    faults, jobs = list(library.faults.values()), dict[Job, str]()
    addresses = list(_addresses(_chosen(library, names), folder, trials))
    with api.connect(data_dir) as client:
        for address in tqdm(addresses, "Maps", unit="view", disable=None):
            try:
                if job := address.settle(client).job:
                    jobs.setdefault(job, address.page.path)
            except InputError as error:
                faults.append(f"{address.page.path}: {error}")
        left = {job: work for job in jobs if (work := _work_left(job, client)).trials}
    order = sorted(left, key=lambda job: left[job].seconds)  # an interrupted run has done most
    share = workers or default_workers()
    if order:
        rows = [
            {"view": jobs[job], "trials": f"{left[job].trials:,}"}
            | {"about": tqdm.format_interval(left[job].seconds / share + 1)}
            for job in order
        ]
        total = tqdm.format_interval(sum(work.seconds for work in left.values()) / share + 1)
        click.echo(format_table(rows))
        click.echo(f"Roughly {total} in all, on {counted(share, 'worker')}.")
    if not (estimate and order):
        for number, job in enumerate(order, start=1):
            click.echo(f"{number}/{len(order)} {jobs[job]}: {job.title()}", err=True)
            run_job(job, data_dir, workers, scheduler)
        click.echo(f"Ready: {counted(len(addresses), 'view')}, {counted(len(jobs), 'simulation')}.")
    for warning in library.warnings():
        click.echo(warning, err=True)
    if faults:
        raise InputError("\n".join(["These were left out.", *faults]))
