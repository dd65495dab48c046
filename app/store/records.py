"""What is known of each job: who asked, how far it got, which experiments it uses, its table."""

import hashlib
import os
import secrets
import time
from dataclasses import dataclass, field, replace
from typing import Literal

import orjson
import psutil

from sparsephase.app.requests import Row, find_kind
from sparsephase.app.store.shelf import Shelf

State = Literal["queued", "running", "done", "cancelled", "failed"]

#: The visitor that commands and Python ask as. No browser has this id.
OPERATOR = "operator"


def new_command() -> str:
    """The operator, as one of several commands that may each wait for a job or withdraw."""
    return f"{OPERATOR} {os.getpid()} {secrets.token_hex(4)}"


def person(visitor: str) -> str:
    """The operator for a command, and any other visitor as it is."""
    return OPERATOR if visitor.startswith(f"{OPERATOR} ") else visitor


def has_ended(visitor: str) -> bool:
    """Whether this is a command whose process is gone."""
    return person(visitor) != visitor and not psutil.pid_exists(int(visitor.split()[1]))


@dataclass(kw_only=True)
class JobStatus:
    key: str
    title: str
    #: The job, as ``Request.encode`` wrote it.
    request: str
    link: str = ""
    upload: str = ""
    state: State = "queued"
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    #: The estimate for one trial.
    memory_bytes: int = 0
    error: str | None = None
    bytes: int = 0
    submitted: float = field(default_factory=time.time)
    #: Everyone who has asked for it, and those of them who have not cancelled.
    askers: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    #: The method version of the job's kind and of its experiments' kinds.
    versions: dict[str, int] = field(default_factory=dict)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def current(self) -> bool:
        """Whether today's numerical methods are the ones that made it."""
        return all(_version(kind) == version for kind, version in self.versions.items())

    @property
    def method(self) -> str:
        """The version as a label, such as ``1`` or ``1.2`` (the job's, then its experiments')."""
        return ".".join(map(str, self.versions.values())) + ("" if self.current else " (earlier)")


def _version(kind: str) -> int | None:
    found = find_kind(kind)
    return found.version if found else None


class Records:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf

    def get(self, key: str) -> JobStatus | None:
        stored = self.shelf.get(key)
        return JobStatus(**orjson.loads(stored)) if stored else None

    def all(self) -> list[JobStatus]:
        names = self.shelf.keys()
        found = (self.get(name) for name in names if "/" not in name)
        return sorted(filter(None, found), key=lambda status: -status.submitted)

    def save(self, status: JobStatus) -> None:
        self.shelf.put(status.key, orjson.dumps(status), status.upload)

    def experiments(self, key: str) -> dict[str, Row]:
        """The settings of the job's experiments, by their keys."""
        return orjson.loads(self.shelf.get(f"{key}/experiments") or b"{}")

    def save_experiments(self, status: JobStatus, experiments: dict[str, Row]) -> None:
        self.shelf.put(f"{status.key}/experiments", orjson.dumps(experiments), status.upload)

    def rows(self, key: str) -> list[Row]:
        return orjson.loads(self.shelf.get(f"{key}/rows") or b"[]")

    def save_rows(self, status: JobStatus, rows: list[Row]) -> None:
        """Keep the job's table, since a later version may not be able to make it."""
        table = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY)
        with self.shelf.transaction():
            if self.get(status.key):
                self.shelf.put(f"{status.key}/rows", table, status.upload)

    def delete(self, key: str) -> None:
        with self.shelf.transaction():
            for name in (key, f"{key}/experiments", f"{key}/rows"):
                self.shelf.delete(name)

    def archive(self, status: JobStatus) -> None:
        """Move an earlier method's record out of the way of the same job's next run."""
        key = hashlib.sha256(orjson.dumps([status.key, status.versions])).hexdigest()[:32]
        moved = replace(status, key=key)
        with self.shelf.transaction():
            self.save(moved)
            self.save_experiments(moved, self.experiments(status.key))
            self.save_rows(moved, self.rows(status.key))
            self.delete(status.key)
