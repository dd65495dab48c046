"""The Jobs page: what is running, stopped and finished, and how much disk it takes."""

import shutil
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson
from dash import Dash, html
from dash.development.base_component import Component
from flask import Response, abort
from tqdm import tqdm

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.pages.data.uploads import own_table_name
from sparsephase.app.requests import decode
from sparsephase.app.server.visitors import visitor
from sparsephase.app.sheets import to_csv
from sparsephase.app.store.location import size_text
from sparsephase.app.store.records import JobStatus
from sparsephase.app.tables.table import quoted
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.layout import page_link
from sparsephase.app.ui.page import Page, Results, State, View
from sparsephase.app.ui.rendering import markup

#: The most stopped jobs, and finished ones, to list: the visitor's own first, then the newest.
LISTED = 100


def _ago(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    for unit, length in (("d", 24 * 60), ("h", 60), ("min", 1)):
        if minutes >= length:
            return f"{minutes // length} {unit} ago"
    return "just now"


def _for_owner(job: JobStatus, client: Client) -> JobStatus:
    """An upload's job, named by its file and response, with a link that opens that table."""
    if job.upload:
        with suppress(InputError):
            target = orjson.loads(job.request)["settings"].get("target")
            response = f"{quoted(target)} in " if target else ""
            title = f"{response}{own_table_name(client, job.upload)} · {job.title}"
            return replace(job, title=title, link=job.link and f"{job.link}#{job.key}")
    return job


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


def _ended_row(job: JobStatus, me: str, client: Client) -> list[Any]:
    # Some tables need every trial, as a cross-validation needs every fold.
    has_rows = job.state == "done" or (job.done and client.store.records.rows(job.key))
    table = html.A("CSV", href=f"jobs/{job.key}.csv", download="") if has_rows else "None yet"
    actions = {
        "resume": job.state != "done" and job.current and me in job.askers,
        "delete": job.askers == [me],
    }
    return [
        html.Td(f"{job.done:,} of {job.total:,}"),
        html.Td(size_text(job.bytes)),
        html.Td(table),
        html.Td([_button(action, job) for action, offered in actions.items() if offered]),
    ]


def _table(
    heading: str, columns: Sequence[str], jobs: list[JobStatus], client: Client
) -> list[Component]:
    me = visitor()
    rows = [
        html.Tr(
            [
                _title(job, me),
                html.Td(job.state.capitalize(), className=job.state),
                *(_active_row(job, me) if job.active else _ended_row(job, me, client)),
            ],
            key=job.key,
        )
        for job in (_for_owner(job, client) for job in jobs)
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
    me, client = visitor(), results.client
    jobs = client.jobs()
    active = [job for job in jobs if job.active]
    ended = sorted((job for job in jobs if not job.active), key=lambda job: me not in job.askers)
    stopped = [job for job in ended if job.state != "done"]
    finished = [job for job in ended if job.state == "done"]
    counts = Counter("finished" if job.state == "done" else job.state for job in jobs)
    states = ("running", "queued", "cancelled", "failed", "finished")
    verdict = ", ".join(f"{counts[name]:,} {name}" for name in states if counts[name])
    more = f"Only {LISTED} of a kind are shown. “sparsephase store list” has them all."
    return View(
        f"{verdict}." if jobs else "No jobs yet. “Simulate” on any diagram starts one.",
        content={
            "jobs-active": _table("Running and queued", ("Time left", "Memory"), active, client),
            "jobs-stopped": _table("Stopped", ("Disk", "Table"), stopped[:LISTED], client),
            "jobs-finished": _table("Finished", ("Disk", "Table"), finished[:LISTED], client),
            "jobs-disk": _disk_and_limits(client),
        },
        notes=[more] if max(len(stopped), len(finished)) > LISTED else [],
    )


def register(app: Dash, client: Client) -> None:
    prefix = app.config.routes_pathname_prefix

    def find(key: str) -> JobStatus:
        return next((job for job in client.jobs() if job.key == key), None) or abort(404)

    @app.server.post(f"{prefix}jobs/<key>/<any(cancel, resume, delete):action>")
    def act_on_job(key: str, action: str) -> dict[str, str | None]:
        try:
            if action == "delete":
                client.delete([find(key).key], visitor())
            elif action == "resume":
                if not (job := find(key)).current:
                    raise InputError("An earlier method made this job, so it cannot go on.")
                client.submit(decode(job.request.encode()), visitor(), job.link)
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
        for name in ("active", "stopped", "finished", "disk")
    ],
    live=True,
    register=register,
)
