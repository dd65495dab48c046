"""The Jobs page: what is running, queued and finished, and how much disk it takes."""

import shutil
import time
from collections.abc import Sequence
from typing import Any

from dash import Dash, html
from dash.development.base_component import Component
from flask import Response, abort
from tqdm import tqdm

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.server.visitors import visitor
from sparsephase.app.sheets import to_csv
from sparsephase.app.store.location import size_text
from sparsephase.app.store.records import JobStatus
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.layout import page_link
from sparsephase.app.ui.page import Page, Results, State, View
from sparsephase.app.ui.rendering import markup

#: The most finished jobs that are listed: the visitor's own first, and then the newest.
LISTED = 100


def _ago(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    for unit, length in (("d", 24 * 60), ("h", 60), ("min", 1)):
        if minutes >= length:
            return f"{minutes // length} {unit} ago"
    return "just now"


def _title(job: JobStatus, me: str) -> Component:
    notes = [_ago(job.submitted)]
    if me in job.askers:
        notes.append("yours" if len(job.askers) == 1 else "yours, and shared with others")
    if job.upload:
        notes.append("private to this browser")
    notes.append(f"method version {job.method}")
    # Today's pages would not show an earlier method's results.
    title = page_link(job.title, job.link) if job.link and job.current else job.title
    error = html.Div(job.error, className="error", hidden=not job.error)
    return html.Td([title, html.Div(html.Small(" · ".join(notes))), error])


def _button(action: str, job: JobStatus) -> Component:
    label = action.capitalize()
    return html.Button(
        label,
        value=f"jobs/{job.key}/{action}",
        **attributes(data_job=action, aria_label=f"{label} {job.title}"),
    )


def _active_row(job: JobStatus, me: str) -> list[Any]:
    bar = html.Progress(value=str(job.done), max=job.total, **attributes(aria_label="Progress"))
    return [
        html.Td([bar, f"{job.done:,} of {job.total:,}"]),
        html.Td(tqdm.format_interval((job.seconds_left or 0) + 1)),
        html.Td(size_text(job.memory_bytes)),
        html.Td(_button("cancel", job) if me in job.waiting else None),
    ]


def _finished_row(job: JobStatus, me: str) -> list[Any]:
    table = html.A("CSV", href=f"jobs/{job.key}.csv", download="") if job.done else None
    return [
        html.Td(f"{job.done:,} of {job.total:,}"),
        html.Td(size_text(job.bytes)),
        html.Td(table),
        html.Td(_button("delete", job) if job.askers == [me] else None),
    ]


def _table(heading: str, columns: Sequence[str], jobs: list[JobStatus], me: str) -> list[Component]:
    rows = [
        html.Tr(
            [
                _title(job, me),
                html.Td(job.state.capitalize(), className=job.state),
                *(_active_row if job.active else _finished_row)(job, me),
            ],
            key=job.key,
        )
        for job in jobs
    ]
    header = html.Tr([html.Th(name) for name in ("Job", "State", "Trials", *columns, "Action")])
    table = html.Table([html.Thead(header), html.Tbody(rows)])
    return [html.H2(heading), table] if jobs else []


def _disk_and_limits(client: Client) -> list[Component]:
    used, limits = client.store.usage(), client.limits()
    free = shutil.disk_usage(client.store.folder.parent).free
    disk = (
        f"Simulations and fits take {size_text(used['trials'])}, and uploads "
        f"{size_text(used['uploads'])}, of the {limits.disk_gb:g} GB allowed. They stay until "
        f"someone deletes them. Cached theory takes {size_text(used['curves'])}, and is dropped "
        f"as needed. The disk has {size_text(free)} free."
    )
    allowed = (
        f"A job may take {limits.hours:g} processor hours and {limits.trials:,} new trials, with "
        f"N up to {limits.n:,}. The queue holds {limits.queue} jobs, and "
        f"{limits.queue_each} from each visitor. Visitors take turns on the workers."
    )
    return [html.H2("Disk use and limits"), html.P(disk), html.P(allowed)]


def view(state: State, results: Results) -> View:
    me, jobs = visitor(), results.client.jobs()
    active = [job for job in jobs if job.active]
    finished = sorted((job for job in jobs if not job.active), key=lambda job: me not in job.askers)
    running = sum(job.state == "running" for job in active)
    verdict = f"{running} running, {len(active) - running} queued and {len(finished)} finished."
    more = f"Only {LISTED} finished jobs are shown. “sparsephase store list” has them all."
    return View(
        verdict if jobs else "No jobs yet. “Simulate” on any diagram starts one.",
        content={
            "jobs-active": _table("Running and queued", ("Time left", "Memory"), active, me),
            "jobs-finished": _table("Finished", ("Disk", "Table"), finished[:LISTED], me),
            "jobs-disk": _disk_and_limits(results.client),
        },
        notes=[more] if len(finished) > LISTED else [],
    )


def register(app: Dash, client: Client) -> None:
    prefix = app.config.routes_pathname_prefix

    def find(key: str) -> JobStatus:
        return next((job for job in client.jobs() if job.key == key), None) or abort(404)

    @app.server.post(f"{prefix}jobs/<key>/<any(cancel, delete):action>")
    def act_on_job(key: str, action: str) -> dict[str, str | None]:
        try:
            if action == "delete":
                client.delete([find(key).key], visitor())
            elif not client.cancel(find(key).key, visitor()):
                raise InputError("The job goes on, because someone else has asked for it too.")
        except InputError as error:
            return {"refusal": markup(str(error))}
        return {"refusal": None}

    @app.server.get(f"{prefix}jobs/<key>.csv")
    def job_table(key: str) -> Response:
        job = find(key)
        rows = [row | {"method_version": job.method} for row in client.store.records.rows(key)]
        return Response(to_csv(rows), mimetype="text/csv", headers={"Cache-Control": "no-store"})


PAGE = Page(
    path="jobs",
    title="Jobs",
    sections=(),
    panels=(),
    view=view,
    below=[
        html.Section(id=f"jobs-{name}", className="jobs", tabIndex=0)
        for name in ("active", "finished", "disk")
    ],
    live=True,
    register=register,
)
