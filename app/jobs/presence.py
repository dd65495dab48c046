"""How a command finds the server that runs on its data folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import orjson
from filelock import FileLock, Timeout

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.wire import Address

_LOCK, _NOTE = "server.lock", "server.json"


@contextmanager
def announce(folder: Path, address: Address, url: str) -> Iterator[None]:
    """Be this store's one server. The system frees the lock however the process ends."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / _LOCK, timeout=1))
            stack.callback(_remove, folder / _NOTE)
            (folder / _NOTE).write_bytes(orjson.dumps({"address": list(address), "url": url}))
        except Timeout:
            raise InputError(
                f"The server at {_note(folder).get('url')} already uses {folder.parent}. "
                "Open that one, stop it, or choose another --data-dir."
            ) from None
        except OSError:
            pass  # On a full disk the server still shows theory; commands just do not find it.
        yield


def find_server(folder: Path) -> Address | None:
    try:
        with FileLock(folder / _LOCK, timeout=0):
            pass
    except Timeout:
        if address := _note(folder).get("address"):
            return Address(*address)
    except OSError:
        pass
    return None


def _note(folder: Path) -> dict:
    try:
        return orjson.loads((folder / _NOTE).read_bytes())
    except (OSError, ValueError):
        return {}


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
