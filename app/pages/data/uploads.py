"""The route by which a browser adds, lists and deletes its own tables."""

import shutil
from contextlib import suppress
from typing import Any

from dash import Dash
from flask import request

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.server.visitors import viewer, visitor
from sparsephase.app.store.faults import cannot_save
from sparsephase.app.tables.sources import upload_file
from sparsephase.app.tables.table import MOST_BYTES, check_bytes, printable

#: The file that holds the name which the user gave a table. It is written last.
_NAME = "name"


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


def _tables(client: Client) -> list[dict[str, str]]:
    tables = []
    for upload in client.uploads.list(visitor()):
        tables.append({"id": upload, "name": "(unfinished upload)"})
        with suppress(InputError):
            tables[-1]["name"] = own_table_name(client, upload)
    return tables


def register(app: Dash, client: Client) -> None:
    @app.server.route(
        f"{app.config.routes_pathname_prefix}upload", methods=["GET", "POST", "DELETE"]
    )
    def upload() -> tuple[dict[str, Any], int, dict[str, str]]:
        private = {"Cache-Control": "no-store"}
        try:
            added = _receive(client) if request.method == "POST" else None
            if request.method == "DELETE":
                client.delete_upload(visitor(), request.args.get("id", ""))
            return {"added": added, "tables": _tables(client), "limit": MOST_BYTES}, 200, private
        except InputError as error:
            return {"error": str(error)}, 400, private
