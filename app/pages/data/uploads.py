"""The route by which a browser adds, lists, reopens and deletes its own tables."""

import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from dash import Dash
from flask import request

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.pages.data.controls import choices_for
from sparsephase.app.requests import Row, decode
from sparsephase.app.server.visitors import viewer, visitor
from sparsephase.app.store.uploads import TABLE, all_or_nothing
from sparsephase.app.tables.sources import TARGET_STEM, target_file, upload_file
from sparsephase.app.tables.table import MOST_BYTES, check_bytes, printable

#: The file that holds the name which the user gave a table. It is written last.
_NAME = "name"
#: The choices and the model last set for a table, as ``assets/data.js`` wrote them.
_KEPT = "kept.json"
_MOST_KEPT_BYTES = 2**18


def _announced() -> tuple[str, int]:
    """The name and the size of the file in the request's body."""
    if (size := request.content_length) is None:
        raise InputError("An upload must state its length.")
    check_bytes(size)
    request.max_content_length = MOST_BYTES
    return printable(request.args.get("name", "table.csv"))[-200:], size


def _stream_to(path: Path, size: int) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(request.stream, file, 2**20)
        if file.tell() != size:
            raise InputError("The upload was cut short. Try again.")


def _receive(client: Client) -> str:
    name, size = _announced()
    with client.uploads.adding(visitor(), size) as folder:
        _stream_to(upload_file(folder, name), size)
        (folder / _NAME).write_text(name, encoding="utf-8")
    return folder.name


def _receive_target(client: Client, upload: str) -> str:
    """A matrix's response goes into its folder, and so is private and deleted with it."""
    folder, (name, size) = client.uploads.folder(visitor(), upload), _announced()
    client.uploads.check_room(size, visitor())
    with all_or_nothing(file := upload_file(folder, name, TARGET_STEM + secrets.token_hex(8))):
        _stream_to(file, size)
        (folder / f"{_NAME}-{file.stem}").write_text(name, encoding="utf-8")
    return file.name


def own_target_name(client: Client, upload: str, stored: str) -> str:
    """What the visitor called the file of an upload's response."""
    file = target_file(client.uploads.folder(viewer(), upload), stored)
    return file.with_name(f"{_NAME}-{file.stem}").read_text("utf-8")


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
    with all_or_nothing(draft := folder / f"{secrets.token_hex(4)}-{_KEPT}"):
        draft.write_bytes(orjson.dumps(request.get_json(force=True)))
        draft.replace(folder / _KEPT)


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
    if request.method == "POST" and upload:
        return {"target_file": _receive_target(client, upload)}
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
