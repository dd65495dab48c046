"""Stands in for the dashboard, with plain routes to the client."""

import os
from types import SimpleNamespace

from flask import Flask, request

from sparsephase.app.fields import InputError
from sparsephase.app.server.visitors import visitor
from sparsephase.app.tasks.toys import Rolls, Square


def create_app(client, prefix="/", lessons=None):
    server = Flask(__name__)
    server.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))

    def upload(table):
        upload = client.uploads.create(visitor(), len(table))
        (client.uploads.folder(visitor(), upload) / "table").write_text(table)
        return upload

    actions = {
        "pid": os.getpid,
        "visitor": visitor,
        "upload": upload,
        "delete-upload": lambda upload: client.delete_upload(visitor(), upload),
        "square": lambda **given: client.calculate(Square(**given), 100)["square"].item(),
        "submit": lambda **given: client.submit(Rolls(**given), visitor(), "here").key,
        "rows": lambda **given: Rolls(**given).rows(client.read),
        "status": client.status,
        "jobs": client.jobs,
    }
    server.add_url_rule(prefix, "page", lambda: "<p>A page</p>")
    server.add_url_rule(
        f"{prefix}<name>",
        "act",
        lambda name: {"result": actions[name](**request.get_json())},
        methods=["POST"],
    )
    return SimpleNamespace(server=server)
