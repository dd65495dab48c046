"""Requests: frozen, validated values whose hashes are the keys of their results.

A Calculation is cheap theory and may be evicted. An Experiment is a numbered series of trials,
kept until someone deletes it. A Job is what a user asks for: so many trials of some experiments.
"""

import hashlib
import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
from numpy.typing import NDArray

from sparsephase.app import tasks

if TYPE_CHECKING:  # The store starts without the numerical packages.
    from sparsephase.solvers.experiments.series import Cost

#: Named arrays of numbers, booleans or fixed-width text; never objects.
Arrays = dict[str, NDArray[Any]]
Row = dict[str, Any]

_IN_FORMAT_1_KEYS = frozenset(
    {"penalty", "lam", "a", "alpha", "rho", "noise", "signal_var", "signal", "matrix"}
    | {"n", "seed", "trials", "solver", "starts"}
)


class Kind(NamedTuple):
    version: int
    #: Makes a request from its ``settings``.
    read: Callable[[Row], Any]


KINDS: dict[str, Kind] = {}


class Request:
    """Subclasses live in ``app.tasks``. A frozen dataclass only needs to state its ``kind``."""

    #: The stored name. It stays when the class is renamed or moved.
    kind: str
    #: Joined from those of the methods that it uses, so that old results are not reused.
    version: int = 1
    #: The id of the table that it is made from, which makes it private. Empty if it is public.
    upload: str = ""
    #: Any other setting is left out of a key while it has its default, so that adding one changes
    #: no key.
    spelt_out: frozenset[str] = _IN_FORMAT_1_KEYS

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = Kind(cls.version, cls.read)

    def __post_init__(self: Any) -> None:
        for field in fields(self):
            given = getattr(self, field.name)
            parameter = field.metadata.get("parameter")
            parse = parameter.parse if parameter and given is not None else lambda same: same
            checked = tuple(map(parse, given)) if isinstance(given, tuple | list) else parse(given)
            object.__setattr__(self, field.name, checked)

    def settings(self: Any) -> Row:
        """All that it holds, as numbers, text, None or tuples."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def defaults(self: Any) -> Row:
        return {field.name: field.default for field in fields(self)}

    @classmethod
    def read(cls, settings: Row) -> Any:
        return cls(**settings)

    def keyed(self) -> Row:
        usual = {name: x for name, x in self.defaults().items() if name not in self.spelt_out}
        usual["solver"] = "auto"  # only regression spells its default solver out
        return {k: v for k, v in self.settings().items() if k not in usual or v != usual[k]}

    def _document(self, settings: Row) -> bytes:
        document = {"kind": self.kind, "version": self.version, "settings": settings}
        return orjson.dumps(document, option=orjson.OPT_SORT_KEYS)

    def encode(self) -> bytes:
        return self._document(self.settings())

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self._document(self.keyed())).hexdigest()[:32]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def find_kind(name: str) -> Kind | None:
    """Imports the modules of ``app.tasks``, the likeliest first, until one has declared it."""
    if name not in KINDS:
        modules = [module.name for module in pkgutil.iter_modules(tasks.__path__)]
        for module in sorted(modules, key=lambda module: not name.startswith(module)):
            importlib.import_module(f"{tasks.__name__}.{module}")
            if name in KINDS:
                break
    return KINDS.get(name)


def decode(encoded: bytes) -> Any:
    """The request that ``Request.encode`` wrote."""
    document = orjson.loads(encoded)
    if (kind := find_kind(document["kind"])) is None:
        raise TypeError(f"{document['kind']} is not a request")
    return kind.read(document["settings"])


class Calculation(Request, ABC):
    @abstractmethod
    def compute(self) -> Arrays:
        """The whole result."""


class Experiment(Request, ABC):
    @abstractmethod
    def run(self, trial: int) -> Arrays:
        """One trial. It depends on the settings and ``trial`` alone; its shapes on the settings."""

    @abstractmethod
    def cost(self) -> "Cost":
        """What one trial needs."""


class Batch(NamedTuple):
    """The first ``trials`` trials of an experiment."""

    experiment: Experiment
    trials: int


#: Gives a batch's stored trials, stacked in order along a first axis. ``"trial"`` holds their
#: numbers, and is the only key while nothing is stored.
Reader = Callable[[Batch], Arrays]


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
