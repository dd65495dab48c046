"""Which jobs commands are running on workers of their own, and how to stop them from outside.

A claim is an empty file, KEY.PID.RANDOM. Renaming it, which a full disk allows, asks for a stop.
"""

import os
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

from sparsephase.app.store.faults import StoreError, cannot_save

_STOP = ".stop"
_PATIENCE_SECONDS = 20


def _pid(claim: Path) -> int:
    return int(claim.name.split(".")[1])


def _live(claim: Path) -> bool:
    """False once its process has ended, even if a later one has the same number."""
    try:
        process = psutil.Process(_pid(claim))
        started_before = process.create_time() < claim.stat().st_mtime + 2
        return started_before and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, OSError):
        return False


class Claims:
    def __init__(self, folder: Path) -> None:
        self._folder, self._own = folder, f"{os.getpid()}.{secrets.token_hex(4)}"

    def take(self, key: str) -> None:
        try:
            self._folder.mkdir(exist_ok=True)
            (self._folder / f"{key}.{self._own}").touch()
            for claim in self._folder.glob(f"{key}.*"):
                if not _live(claim):
                    claim.unlink(missing_ok=True)
        except OSError as fault:
            raise cannot_save(fault, self._folder.parent) from fault

    def asked_to_stop(self, key: str) -> bool:
        return (self._folder / f"{key}.{self._own}{_STOP}").exists()

    def release(self, key: str) -> None:
        for ending in ("", _STOP):
            with suppress(OSError):
                (self._folder / f"{key}.{self._own}{ending}").unlink()

    def of_others(self, keys: Collection[str]) -> list[Path]:
        claims = [c for c in self._folder.glob("*.*.*") if self._own not in c.name]
        return [claim for claim in claims if claim.name.split(".")[0] in keys and _live(claim)]

    def stop_others(self, keys: Collection[str]) -> None:
        """Return once no command will store any more of these jobs."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while claims := self.of_others(keys):
            for claim in claims:
                if claim.suffix != _STOP:
                    with suppress(FileNotFoundError):
                        claim.rename(f"{claim}{_STOP}")
            if time.monotonic() > deadline:
                raise StoreError(
                    f"Process {_pid(claims[0])} runs this job and does not answer. "
                    "Resume or end it, and try again."
                )
            time.sleep(0.02)
