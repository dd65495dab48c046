"""What the benchmark's suites share. A suite is a module with ``run(data) -> Iterator[Row]``."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """Our time for some work beside a peer's, in seconds.

    ``target`` is the least speed-up wanted, so "within 2×" is 0.5. None marks a row that only
    informs.
    """

    work: str
    ours: float
    peer: str
    theirs: float
    target: float | None = None
    note: str = ""

    @property
    def speedup(self) -> float:
        return self.theirs / self.ours

    @property
    def verdict(self) -> str:
        if self.target is None:
            return ""
        return f"{self.target:g}× {'met' if self.speedup >= self.target else 'MISSED'}"

    def __str__(self) -> str:
        times = duration(self.ours), self.peer, duration(self.theirs)
        return table_line(self.work, *times, f"{figure(self.speedup)}×", self.verdict, self.note)


def table_line(*cells: str) -> str:
    """One line of a Markdown table that also reads well in a terminal."""
    widths = (38, 9, 16, 9, 8, 12, 0)
    return "| " + " | ".join(map(str.ljust, cells, widths)) + " |"


def figure(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1e3)} ms"


def best_time(
    work: Callable[[], T], budget: float = 1.0, clock: Callable[[], float] = time.process_time
) -> tuple[float, T]:
    """The least time of as many runs as start within the budget, and the last result.

    A run longer than the budget is the only one, so compile beforehand.
    """
    times: list[float] = []
    while True:
        began = clock()
        result = work()
        times.append(clock() - began)
        if sum(times) >= budget:
            return min(times), result
