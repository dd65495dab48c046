"""Requests: frozen, validated values whose hashes are the keys of their results.

A Calculation is cheap theory and may be evicted. An Experiment is a numbered series of trials,
kept until someone deletes it. A Job is what a user asks for: so many trials of some experiments.
"""

import hashlib
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import orjson
from numpy.typing import NDArray

#: Named arrays of numbers, booleans or fixed-width text; never objects.
Arrays = dict[str, NDArray[Any]]
Row = dict[str, Any]
R = TypeVar("R", bound="Request")


@dataclass(frozen=True, kw_only=True)
class Request:
    """Fields hold numbers, text, None or flat tuples. Subclasses live in ``app.tasks``."""

    #: Raise this when the numerical method changes, so that old results are not reused.
    version: ClassVar[int] = 1

    def __post_init__(self) -> None:
        for field in fields(self):
            given = getattr(self, field.name)
            parameter = field.metadata.get("parameter")
            parse = parameter.parse if parameter and given is not None else lambda same: same
            checked = tuple(map(parse, given)) if isinstance(given, tuple | list) else parse(given)
            object.__setattr__(self, field.name, checked)

    @classmethod
    def kind(cls) -> str:
        """The stored name, such as ``curves.Replica``: renaming one needs a migration."""
        return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"

    def settings(self) -> Row:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def derive(self, kind: "type[R]", **changes: Any) -> "R":
        """A request of another class, with the fields that the two have in common."""
        return kind.of(self.settings(), **changes)

    @classmethod
    def of(cls, values: Mapping[str, Any], **changes: Any) -> Self:
        """A request filled in from those of the values that have its fields' names."""
        common = {field.name: values[field.name] for field in fields(cls) if field.name in values}
        return cls(**common | changes)

    def encode(self) -> bytes:
        document = {"kind": self.kind(), "version": self.version, "settings": self.settings()}
        return orjson.dumps(document, option=orjson.OPT_SORT_KEYS)

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()[:32]


def decode(encoded: bytes) -> Any:
    """The request that ``Request.encode`` wrote."""
    document = orjson.loads(encoded)
    module, name = document["kind"].split(".")
    request_class = getattr(importlib.import_module(f"sparsephase.app.tasks.{module}"), name)
    if not issubclass(request_class, Request):
        raise TypeError(f"{document['kind']} is not a request")
    return request_class(**document["settings"])


@dataclass(frozen=True, kw_only=True)
class Calculation(Request, ABC):
    @abstractmethod
    def compute(self) -> Arrays:
        """The whole result."""


class Cost(NamedTuple):
    """A rough estimate for one trial on one core."""

    seconds: float
    memory_bytes: int
    result_bytes: int


@dataclass(frozen=True, kw_only=True)
class Experiment(Request, ABC):
    @abstractmethod
    def run(self, trial: int) -> Arrays:
        """One trial. It depends on the settings and ``trial`` alone; its shapes on the settings."""

    @abstractmethod
    def cost(self) -> Cost:
        """What one trial needs."""


class Batch(NamedTuple):
    """The first ``trials`` trials of an experiment."""

    experiment: Experiment
    trials: int


#: Gives a batch's stored trials, stacked in order along a first axis. ``"trial"`` holds their
#: numbers, and is the only key while nothing is stored.
Reader = Callable[[Batch], Arrays]


@dataclass(frozen=True, kw_only=True)
class Job(Request, ABC):
    @abstractmethod
    def title(self) -> str:
        """One line for lists of jobs."""

    @abstractmethod
    def plan(self, read: Reader) -> list[Batch]:
        """The batches wanted so far. The job is done when all of them are stored.

        An adaptive job adds a round once the earlier rounds are complete, so the final plan does
        not depend on timing.
        """

    @abstractmethod
    def rows(self, read: Reader) -> list[Row]:
        """The result as a table, from whatever is stored."""

    def expected_trials(self) -> int | None:
        """For an adaptive job, about how many trials its final plan will hold."""
        return None
