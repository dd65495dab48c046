"""The route by which a browser adds, lists and deletes its own pictures."""

import io
from typing import Any

from dash import Dash
from flask import request

from sparsephase.app.fields import InputError, refusing
from sparsephase.app.jobs.client import Client
from sparsephase.app.pages.data.uploads import add_upload_route, listed
from sparsephase.app.server.visitors import viewer, visitor
from sparsephase.app.tables.table import printable
from sparsephase.app.tasks.image import PAGE_SIZE, UPLOADED
from sparsephase.solvers.imaging.pictures import open_grey

MOST_BYTES = 64 * 2**20
_KIND = "picture"
#: The file that holds the name which the user gave a picture. It is written last.
_NAME = "picture-name"


def _receive(client: Client) -> str:
    """Only a small grey copy is kept, without the file's metadata."""
    if not 0 < (request.content_length or 0) <= MOST_BYTES:
        raise InputError(f"A picture's file must hold from 1 byte to {MOST_BYTES >> 20} MiB.")
    request.max_content_length = MOST_BYTES
    with refusing("Not added: "):
        grey = open_grey(io.BytesIO(request.get_data()), 2 * max(map(int, PAGE_SIZE.options)))
    if not grey.getbbox():
        raise InputError("Not added: the picture is all black.")
    with client.uploads.adding(visitor(), grey.width * grey.height, _KIND) as folder:
        grey.save(folder / UPLOADED)
        (folder / _NAME).write_text(printable(request.args.get("name", UPLOADED))[-200:], "utf-8")
    return folder.name


def own_picture_name(client: Client, upload: str) -> str:
    """The name of a picture of this visitor's, or an InputError."""
    try:
        return (client.uploads.folder(viewer(), upload) / _NAME).read_text("utf-8") or UPLOADED
    except (InputError, FileNotFoundError):
        raise InputError("This picture was deleted, or is another browser's.") from None


def _answer(client: Client) -> dict[str, Any]:
    reply: dict[str, Any] = {}
    if request.method == "POST":
        reply["added"] = _receive(client)
    elif request.method == "DELETE":
        client.delete_upload(visitor(), request.args.get("id", ""))
    return reply | {"files": listed(client, _KIND, own_picture_name), "limit": MOST_BYTES}


def register(app: Dash, client: Client) -> None:
    add_upload_route(app, "picture/upload", ["GET", "POST", "DELETE"], lambda: _answer(client))
