"""Kinds of parameter. One declaration gives the control, URL field, option and validation."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal


class InputError(ValueError):
    """Bad input from a user. The message names the cause and is shown as it is."""


@contextmanager
def refusing(prefix: str = "") -> Iterator[None]:
    """Inside, the ValueError of theory or solvers is the user's fault."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{prefix}{str(error).removesuffix('.')}.") from None


class Labels(Mapping[str, str]):
    """A registry's labels by name. It follows the registry, to which plugins add."""

    def __init__(self, registry: Mapping[str, Any]) -> None:
        self._registry = registry

    def __getitem__(self, name: str) -> str:
        return self._registry[name].label

    def __iter__(self) -> Iterator[str]:
        return iter(self._registry)

    def __len__(self) -> int:
        return len(self._registry)


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """Something that a user sets."""

    name: str
    label: str
    help: str
    default: Any

    def parse(self, given: Any) -> Any:
        """The value meant by text or a number, or an InputError that names this parameter."""
        raise NotImplementedError

    def field(self, **options: Any) -> Any:
        """A request's field that holds one such value, or a tuple of them."""
        return dataclasses.field(
            metadata={"parameter": self}, **{"default": self.default} | options
        )

    def refuse(self, rule: str, given: Any) -> InputError:
        return InputError(f"{self.name} must be {rule}, not “{str(given)[:40]}”.")


@dataclass(frozen=True, kw_only=True)
class Number(Parameter):
    """A number from ``low`` to ``high``."""

    low: float
    high: float
    symbol: str = ""
    scale: Literal["linear", "log"] = "linear"
    integer: bool = False
    #: A slider's ends, where they are not the legal ends. A log slider from 0 needs them.
    slider: tuple[float, float] | None = None

    def parse(self, given: Any) -> Any:
        try:
            number = float(given)
        except (TypeError, ValueError):
            number = math.nan
        if not self.low <= number <= self.high or (self.integer and not number.is_integer()):
            noun = "a whole number" if self.integer else "a number"
            raise self.refuse(f"{noun} from {self.low:.10g} to {self.high:.10g}", given)
        return int(number) if self.integer else number + 0.0  # −0.0 would get a key of its own


@dataclass(frozen=True, kw_only=True)
class Choice(Parameter):
    """One of a few names; ``options`` maps each to its label."""

    options: Mapping[str, str]

    def parse(self, given: Any) -> str:
        if not isinstance(given, str) or given not in self.options:
            raise self.refuse("one of " + ", ".join(self.options), given)
        return given


@dataclass(frozen=True, kw_only=True)
class Flag(Parameter):
    """On or off; 1 or 0 in a URL."""

    default: bool = False

    def parse(self, given: Any) -> bool:
        if given not in (True, False, "1", "0"):
            raise self.refuse("1 or 0", given)
        return given in (True, "1")
