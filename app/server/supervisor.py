"""Starts the coordinator and the web process, starts them again if they die, and stops them.

gunicorn would reap a coordinator of its own without restarting it. The supervisor holds both
listening sockets, so callers wait through a restart and are not refused.
"""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

import psutil

from sparsephase.app import plugins
from sparsephase.app.fields import InputError
from sparsephase.app.jobs.machine import ONE_THREAD, exit_with
from sparsephase.app.jobs.settings import Settings
from sparsephase.app.jobs.wire import Address
from sparsephase.app.server.options import WebOptions

log = logging.getLogger(__name__)

#: A child that ends by itself this soon after the server's start cannot start at all.
_STARTING_SECONDS = 60
_STOP_SECONDS = 5


def _log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")


def _coordinate(listener: socket.socket, address: Address, settings: Settings) -> None:
    from sparsephase.app.jobs.coordinator import coordinating

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with coordinating(settings, listener, address.secret, serving=True):
        while True:
            time.sleep(3600)


def _serve_web(*arguments: Any) -> None:
    gc.disable()  # Imports make much to search and little to free: this saves a fifth of them.
    from sparsephase.app.server import web

    gc.freeze()  # Later collections skip the libraries too, so forks keep sharing their memory.
    gc.enable()
    web.serve(*arguments)


def _child_main(
    parent: int, loaded: tuple[plugins.Plugin, ...], target: Callable[..., None], *arguments: Any
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor handles Ctrl-C.
    exit_with(parent)
    _log_to_stderr()
    try:
        plugins.use(loaded)
        target(*arguments)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


class _Child:
    def __init__(self, name: str, *call: Any) -> None:
        self.name, self._call = name, (os.getpid(), plugins.active(), *call)
        self.start()

    def start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.process = spawn.Process(target=_child_main, args=self._call, name=self.name)
        self.process.start()


def supervise(
    web_listener: socket.socket,
    listener: socket.socket,
    address: Address,
    settings: Settings,
    options: WebOptions,
) -> int:
    """Serve until SIGINT or SIGTERM, and give the exit code."""
    _log_to_stderr()
    os.environ.update(ONE_THREAD)
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.default_int_handler)
    started = time.monotonic()
    children = []
    try:
        children.append(_Child("web server", _serve_web, web_listener, address, settings, options))
        children.append(_Child("coordinator", _coordinate, listener, address, settings))
        while True:
            # gunicorn's workers inherit its sentinel, so look at the processes too.
            wait([child.process.sentinel for child in children], timeout=1)
            for child in children:
                if (code := child.process.exitcode) is None:
                    continue
                if code > 0 and time.monotonic() < started + _STARTING_SECONDS:
                    return code
                if code > 0:
                    time.sleep(1)
                log.warning("The %s ended with code %s. Starting it again.", child.name, code)
                child.start()
    except KeyboardInterrupt:
        return 0
    finally:
        _stop(children)


def _stop(children: list[_Child]) -> None:
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.SIG_IGN)
    family: list[psutil.Process] = []
    for child in children:
        with suppress(psutil.NoSuchProcess):
            family += psutil.Process(child.process.pid).children(recursive=True)
        child.process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    for child in children:
        child.process.join(max(deadline - time.monotonic(), 0))
        child.process.kill()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
