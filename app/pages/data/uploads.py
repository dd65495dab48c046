"""The route by which a browser adds, lists, reopens and deletes its own tables."""

import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson
from dash import Dash
from flask import request

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.pages.data.controls import choices_for
from sparsephase.app.requests import Row, decode
from sparsephase.app.server.visitors import viewer, visitor
from sparsephase.app.store.faults import cannot_save
from sparsephase.app.store.uploads import TABLE
from sparsephase.app.tables.sources import upload_file
from sparsephase.app.tables.table import MOST_BYTES, check_bytes, printable

#: The file that holds the name which the user gave a table. It is written last.
_NAME = "name"
#: The choices and the model last set for a table, as ``assets/data.js`` wrote them.
_KEPT = "kept.json"
_MOST_KEPT_BYTES = 2**18


def _receive(client: Client) -> str:
    """Stream the request's body to disk. Nothing is left of an upload that fails."""
    name, size = printable(request.args.get("name", "table.csv"))[-200:], request.content_length
    if size is None:
        raise InputError("An upload must state its length.")
    check_bytes(size)
    request.max_content_length = MOST_BYTES
    upload = client.uploads.create(visitor(), size)
    folder = client.uploads.folder(visitor(), upload)
    try:
        with upload_file(folder, name).open("wb") as file:
            shutil.copyfileobj(request.stream, file, 2**20)
            if file.tell() != size:
                raise InputError("The upload was cut short. Try again.")
        (folder / _NAME).write_text(name, encoding="utf-8")
    except Exception as fault:
        client.uploads.remove(upload)
        if isinstance(fault, OSError):
            raise cannot_save(fault, folder) from fault
        raise
    return upload


def own_table_name(client: Client, upload: str) -> str:
    """The name of a finished upload of this visitor's, or an InputError."""
    try:
        return (client.uploads.folder(viewer(), upload) / _NAME).read_text("utf-8")
    except FileNotFoundError:
        raise InputError("This upload is not finished.") from None


def listed(client: Client, kind: str, name_of: Callable[[Client, str], str]) -> list[Row]:
    """The visitor's uploads of one kind, as ``assets/files.js`` shows them."""
    files = []
    for upload in client.uploads.list(visitor(), kind):
        files.append({"id": upload, "name": "(unfinished upload)"})
        with suppress(InputError):
            files[-1]["name"] = name_of(client, upload)
    return files


def _keep(client: Client, upload: str) -> None:
    """Store the request's body with the table, whole or not at all."""
    folder = client.uploads.folder(visitor(), upload)
    request.max_content_length = _MOST_KEPT_BYTES
    draft = folder / f"{secrets.token_hex(4)}-{_KEPT}"
    try:
        draft.write_bytes(orjson.dumps(request.get_json(force=True)))
        draft.replace(folder / _KEPT)
    except OSError as fault:
        draft.unlink(missing_ok=True)
        raise cannot_save(fault, folder) from fault


def _kept(client: Client, upload: str) -> dict[str, Any]:
    folder = client.uploads.folder(visitor(), upload)
    with suppress(OSError, ValueError):
        return orjson.loads((folder / _KEPT).read_bytes())
    return {}


def _table_of_job(client: Client, key: str) -> dict[str, str]:
    job = client.status(key)
    if job is None or not job.upload:
        raise InputError("That job's table was deleted, or was uploaded from another browser.")
    made = decode(job.request.encode()).variables()
    return {"upload": job.upload, "choices": choices_for(made)}


def _answer(client: Client) -> dict[str, Any]:
    upload, reply = request.args.get("id", ""), dict[str, Any]()
    if request.method == "PUT":
        _keep(client, upload)
        return reply
    if request.method == "POST":
        reply["added"] = _receive(client)
    elif request.method == "DELETE":
        client.delete_upload(visitor(), upload)
    elif upload:
        reply["kept"] = _kept(client, upload)
    elif job := request.args.get("job"):
        reply["job"] = _table_of_job(client, job)
    return reply | {"tables": listed(client, TABLE, own_table_name), "limit": MOST_BYTES}


def add_upload_route(
    app: Dash, name: str, methods: list[str], answer: Callable[[], dict[str, Any]]
) -> None:
    """A route that answers in JSON, with a refusal as its ``error``, and is never cached."""

    @app.server.route(f"{app.config.routes_pathname_prefix}{name}", endpoint=name, methods=methods)
    def route() -> tuple[dict[str, Any], int, dict[str, str]]:
        private = {"Cache-Control": "no-store"}
        try:
            return answer(), 200, private
        except InputError as error:
            return {"error": str(error)}, 400, private


def register(app: Dash, client: Client) -> None:
    add_upload_route(app, "upload", ["GET", "POST", "PUT", "DELETE"], lambda: _answer(client))
