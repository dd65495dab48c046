"""The web process: the dashboard behind its gate, on gunicorn or waitress."""

import importlib
import mimetypes
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from flask import Flask, Response, request

from sparsephase.app import plugins
from sparsephase.app.dashboard import create_app
from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.jobs.machine import web_workers
from sparsephase.app.jobs.settings import Settings
from sparsephase.app.jobs.warm_up import warm_up
from sparsephase.app.jobs.wire import Address
from sparsephase.app.server.access import Gate
from sparsephase.app.server.delivery import deliver_quickly
from sparsephase.app.server.options import WebOptions
from sparsephase.app.server.visitors import recognise_visitors, viewer

#: Most of them wait for the coordinator at any time.
THREADS = 16
BODY_BYTES, UPLOAD_BYTES = 16 * 2**20, 2**30
#: Windows' registry may say otherwise, and browsers run no script or style of another type.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".webp": "image/webp"}
_SHARED_MEMORY = Path("/dev/shm")


def guard(server: Flask, client: Client, options: WebOptions) -> Gate:
    recognise_visitors(server, options.prefix, framed=bool(options.framers))
    deliver_quickly(server)
    for ending, kind in _TYPES.items():
        mimetypes.add_type(kind, ending)

    @server.before_request
    def limit_body() -> None:
        request.max_content_length = (
            UPLOAD_BYTES if request.path.endswith("/upload") else BODY_BYTES
        )

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if options.framers:
            sites = " ".join(options.framers)
            response.headers["Content-Security-Policy"] = f"frame-ancestors 'self' {sites}"
        else:
            response.headers["X-Frame-Options"] = "SAMEORIGIN"
        return response

    @server.post(f"{unquote(options.prefix)}sharing")
    def sharing() -> dict[str, str | None]:
        """What Copy link adds. The gate lets only those here who have shown the token."""
        return {"token": options.token, "machine": options.machine}

    return Gate(server, options, client.ping)


def serve(
    listener: socket.socket, address: Address, settings: Settings, options: WebOptions
) -> None:
    client = Client(settings.data_dir, address, viewer)
    app = guard(create_app(client, options.prefix, options.lessons).server, client, options)
    if options.server == "waitress":
        import waitress

        _load_theory_soon(client)
        waitress.serve(
            app,
            sockets=[listener],
            threads=2 * THREADS,
            connection_limit=1000,
            clear_untrusted_proxy_headers=False,
        )
    else:
        _gunicorn(app, listener, web_workers(settings.workers), client)


def _gunicorn(app: Gate, listener: socket.socket, workers: int, client: Client) -> None:
    from gunicorn.app.base import BaseApplication

    # Ctrl-C is for the supervisor: gunicorn would kill workers that are just ending. A session of
    # its own would do too, but Linux may then give the simulations half, however nice they are.
    os.setpgrp()
    settings = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": "gthread",
        "threads": THREADS,
        "keepalive": 30,
        "graceful_timeout": 1,
        "timeout": 120,
        # As many cookies as a browser holds for one host, so that the gate can end old ones.
        "limit_request_field_size": 2**15,
        "loglevel": "warning",
        "control_socket_disable": True,
        # A worker touches a file there to show that it lives, even when the disk is full.
        "worker_tmp_dir": str(_SHARED_MEMORY) if _SHARED_MEMORY.is_dir() else None,
        "post_worker_init": lambda worker: _load_theory_soon(client),
    }

    class Application(BaseApplication):
        def load_config(self) -> None:
            for name, value in settings.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            return app

    Application().run()


def _load_theory_soon(client: Client) -> None:
    """Pages answer quick theory on the spot, so load its kernels once they are compiled."""

    def load() -> None:
        while True:
            time.sleep(3)  # The first page goes first.
            with suppress(InputError):
                if client.compiled().theory:
                    break
        warm_up("theory", plugins.active())
        importlib.import_module("scipy.ndimage")  # Figures import it late, for a quick start.

    threading.Thread(target=load, daemon=True).start()
