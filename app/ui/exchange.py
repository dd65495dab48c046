"""The server's half of the one exchange that drives every page; see ``assets/exchange.js``."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import orjson
from plotly.io.json import to_json_plotly
from tqdm import tqdm

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.requests import Job
from sparsephase.app.server.visitors import visitor
from sparsephase.app.ui import exports
from sparsephase.app.ui.awaiting import has_news, keys_of
from sparsephase.app.ui.checking import stray_names
from sparsephase.app.ui.controls import describe
from sparsephase.app.ui.crowd import Crowd
from sparsephase.app.ui.framing import MOST_PINS, Framing, read_framing
from sparsephase.app.ui.offline import Sheet, sheets_html
from sparsephase.app.ui.page import COMPILING, Control, Page, Results, State, View
from sparsephase.app.ui.rendering import Look, markup, render_for_page
from sparsephase.app.ui.state import PROJECTOR, THEME, Reading, as_text, read_query
from sparsephase.app.ui.viewing import full_link, pinned_readings, public_settings, view_of
from sparsephase.theory.jit import NotCompiled, without_compiling

Message = dict[str, Any]

_CROWD = Crowd()
#: In a crowd, finer work starts only after so long a pause. Most shorter ones end in a change.
CROWD_PAUSE_MS = 600
#: The most that one view may take by interpreting its kernels, until they are compiled.
INTERPRETED_SECONDS = 2.0


def _changed_parts(view: View, look: Look, held: Mapping[str, str]) -> Message:
    """Panels and content, less the parts whose digests the browser already holds."""
    digests: dict[str, str] = {}

    def is_new(name: str, encoded: bytes) -> bool:
        digests[name] = hashlib.blake2b(encoded, digest_size=8).hexdigest()
        return digests[name] != held.get(name)

    panels = {}
    for name, figure in view.figures.items():
        around, drawn = render_for_page(figure, look)
        new = {part: v for part, v in drawn.items() if is_new(f"{name}.{part}", orjson.dumps(v))}
        panels[name] = around | new
    content = {
        name: children
        for name, children in view.content.items()
        if is_new(name, to_json_plotly(children).encode())
    }
    return {"panels": panels, "content": content, "digests": digests}


def _job_status(client: Client, job: Job | None, watched: str | None) -> Message:
    """The progress of this view's job, or else of the one started before the sliders moved."""
    key, elsewhere = job.key if job else None, ""
    status = client.status(key) if key else None
    if watched and watched != key and not (status and status.active):
        earlier = client.status(watched)
        if earlier and earlier.active:
            key, status, elsewhere = watched, earlier, "Earlier settings: "
    if status is None:
        return {"offered": job is not None, "text": ""}
    text = f"{status.done:,} of {status.total:,} trials"
    if status.error:
        text = f"Failed: {status.error}"
    elif not status.active:
        text = f"{status.state.capitalize()}: {text}"
    elif not client.compiled().solvers:
        text = COMPILING
    elif status.seconds_left is not None:
        text += f", {tqdm.format_interval(status.seconds_left + 1)} left"
    return {
        "offered": job is not None,
        "key": key,
        "active": status.active,
        "busy": status.active and not elsewhere,
        "fraction": status.done / max(status.total, 1),
        "text": elsewhere + text,
    }


def recipe(page: Page, reading: Reading, view: View, framing: Framing | None = None) -> Message:
    """The commands and the Python that reproduce a view."""
    commands, python = list(view.commands), [view.python]
    if not view.private:
        address, simulate = full_link(page, reading, framing), view.job is not None
        commands.append(f'view "{address}"{" --simulate" * simulate} --out view.html')
        python.append(
            "from sparsephase.app.views import open_view\n\n"
            f'view = open_view(\n    "{address}",\n    simulate={simulate},\n)\nprint(view.verdict)'
        )
    return {
        "commands": "\n".join(f"sparsephase {command}" for command in commands),
        "python": "\n\n".join(python).strip(),
    }


def _download(page: Page, reading: Reading, view: View, kind: str, panel: str) -> Message:
    settings = public_settings(page, reading)
    if kind == "html":
        return {
            "name": f"{page.path}.html",
            "text": sheets_html(page.title, [Sheet(settings, [view])]),
        }
    if panel not in view.figures:
        raise InputError("That plot is no longer shown.")
    name, figure = f"{page.path}-{panel}", view.figures[panel]
    if kind == "csv":
        return {"name": f"{name}.csv", "text": exports.figure_csv(figure, settings).decode()}
    return {"name": name, "format": kind, "figure": exports.standalone(figure)}


def _act(
    page: Page, reading: Reading, view: View, framing: Framing, client: Client, action: Message
) -> Message:
    """Carry out a button's command."""
    match action.get("command"):
        case "submit" if view.job and not reading.errors:
            client.submit(view.job, visitor(), full_link(page, reading))
            return {"submitted": True}
        case "cancel" if not client.cancel(action["key"], visitor()):
            raise InputError("The job goes on, because someone else has asked for it too.")
        case "download":
            return {
                "download": _download(page, reading, view, action["kind"], action.get("panel", ""))
            }
        case "reproduce":
            return {"recipe": recipe(page, reading, view, framing)}
    return {}


def _view(page: Page, state: State, framing: Framing, results: Results) -> View:
    """On a first start the workers compile, and no page waits for a compiler of its own."""
    if all(compiled := results.client.compiled()):
        return view_of(page, state, framing, results)
    try:
        with without_compiling(INTERPRETED_SECONDS):
            view = view_of(page, state, framing, results)
    except NotCompiled:
        return results.compiling()
    held_up = results.pending and not (compiled.theory and compiled.solvers)
    return replace(view, notes=[*view.notes, COMPILING]) if held_up and view.figures else view


def answer(page: Page, request: Message, client: Client) -> Message:
    """Everything that the browser needs to show a page in the requested state."""
    awaited = request.get("awaited")
    if awaited and not has_news(awaited, client, every=bool(request.get("every"))):
        return {"unchanged": True}
    query, action = request["query"], request.get("action") or {}
    reading = read_query(page.controls(), query, request.get("changed", ()))
    display = read_query([Control(THEME), Control(PROJECTOR)], query)
    look = Look(display.state["theme"] == "dark", display.state["projector"])
    framing = read_framing(page, query)
    errors = [*reading.errors.values(), *display.errors.values(), *framing.errors]
    for number, pinned in enumerate(pinned_readings(page, reading.state, framing), start=1):
        errors += [f"Pin {number}: {error}" for error in pinned.errors.values()]
    errors += stray_names(page, query, framing)
    # A download holds every plot.
    moving = bool(request.get("changed")) and not action
    crowded = _CROWD.is_large(str(request.get("tab"))[:32] if moving else None)
    large = page.panels[:1] if page.grid == "main" else page.panels
    results = Results(client, moving, crowded, [framing.enlarged] if framing.enlarged else large)
    reply: Message = {}
    try:
        view = _view(page, reading.state, framing, results)
    except InputError as error:
        view, errors = View(""), [*errors, str(error)]
    reading.adapt(view.adapted, query)
    if action and results.pending and (action["command"] == "download" or not view.figures):
        reply["again"] = action  # never save the coarse map, or lose a click while compiling
    else:
        try:
            reply |= _act(page, reading, view, framing, client, action)
        except InputError as error:
            reply["refusal"] = markup(str(error))
    job = _job_status(client, view.job, request.get("watched"))
    if view.figures.keys().isdisjoint(results.foremost):
        results.foremost = view.figures.keys()  # with no main plot, none should wait
    drawn = {k: one for k, one in view.figures.items() if results.has_time_for(k, costly=False)}
    view = replace(view, figures=drawn)
    return (
        reply
        | _changed_parts(view, look, request.get("digests", {}))
        | {
            "controls": {name: describe(parameter) for name, parameter in reading.shown.items()},
            "moved": {k: None if v is None else as_text(v) for k, v in reading.moved.items()},
            "invalid": list(reading.errors),
            "errors": [markup(error) for error in errors],
            "verdict": markup(view.verdict),
            "notes": [markup(note) for note in view.notes],
            "pins": [markup(about) for about in view.pins],
            "pinnable": len(framing.pins) < MOST_PINS,
            "links": dict(view.links),
            "job": job,
            "behind": results.put_off,
            "pending": results.pending,
            "pause": CROWD_PAUSE_MS if crowded and results.put_off else 0,
            "awaited": [] if job.get("active") or page.live else keys_of(results.awaited),
            "live": page.live,
        }
    )
