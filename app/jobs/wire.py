"""Calls from clients to the coordinator, over loopback, with a secret and without pickle.

They do not pass through the store, so they are quick, need no polling, and work on a full disk.
"""

import os
import secrets
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from sparsephase.app.fields import InputError

_LENGTH = struct.Struct("!Q")
_JSON, _BYTES, _ERROR = b"j", b"b", b"e"
#: Longer than a call should ever take, beyond the time that it asks to wait.
_TIMEOUT_SECONDS = 120


class Address(NamedTuple):
    port: int
    secret: str


class Unreachable(InputError):
    """The coordinator did not answer."""


def listen() -> tuple[socket.socket, Address]:
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    return listener, Address(listener.getsockname()[1], secrets.token_hex(16))


class _Link:
    def __init__(self, connected: socket.socket) -> None:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.socket, self._incoming = connected, connected.makefile("rb")
        self.pid = os.getpid()

    def send(self, message: bytes) -> None:
        self.socket.sendall(_LENGTH.pack(len(message)) + message)

    def receive(self) -> bytes:
        return self.read(*_LENGTH.unpack(self.read(_LENGTH.size)))

    def read(self, size: int) -> bytes:
        received = self._incoming.read(size)
        if len(received) < size:
            raise ConnectionResetError("closed by the other side")
        return received

    def __del__(self) -> None:
        self._incoming.close()
        self.socket.close()


class Caller:
    """Calls a coordinator's methods, on one connection for each thread."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._local = threading.local()

    def __call__(self, method: str, *arguments: Any, wait: float = 0.0) -> Any:
        message = orjson.dumps([method, *arguments])
        try:
            try:
                reply = self._exchange(message, wait)
            except ConnectionError:  # A restarted coordinator; every method can be repeated.
                reply = self._exchange(message, wait)
        except OSError as error:
            raise Unreachable(f"The background worker does not answer ({error}).") from None
        kind, body = reply[:1], reply[1:]
        if kind == _ERROR:
            raise InputError(body.decode())
        return body if kind == _BYTES else orjson.loads(body)

    def _exchange(self, message: bytes, wait: float) -> bytes:
        # Taken out while in use, so that a link is dropped if its reply is never read.
        link = vars(self._local).pop("link", None)
        if link is None or link.pid != os.getpid():
            link = _Link(socket.create_connection(("127.0.0.1", self._address.port)))
            link.socket.sendall(self._address.secret.encode())
        link.socket.settimeout(wait + _TIMEOUT_SECONDS)
        link.send(message)
        reply = link.receive()
        self._local.link = link
        return reply


def answer(listener: socket.socket, secret: str, call: Callable[..., Any]) -> None:
    """Answer every caller that knows the secret with ``call``, until the listener is shut."""

    def converse(link: _Link) -> None:
        with suppress(OSError):
            link.socket.settimeout(_TIMEOUT_SECONDS)
            if not secrets.compare_digest(link.read(len(secret)), secret.encode()):
                return
            link.socket.settimeout(None)
            while True:
                link.send(_reply(call, orjson.loads(link.receive())))

    while listener.fileno() >= 0:
        with suppress(OSError):
            link = _Link(listener.accept()[0])
            threading.Thread(target=converse, args=(link,), daemon=True).start()
            del link


def _reply(call: Callable[..., Any], arguments: list[Any]) -> bytes:
    try:
        result = call(*arguments)
    except InputError as error:
        return _ERROR + str(error).encode()
    return _BYTES + result if isinstance(result, bytes) else _JSON + orjson.dumps(result)
