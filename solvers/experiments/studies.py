"""Which series a simulation runs, and how their summaries make one table.

A study only plans and reads, so that it is the same whether its trials run here or on workers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from sparsephase.solvers.experiments.regression import Sweep
from sparsephase.solvers.experiments.series import Arrays, Series, check_count
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Penalty
from sparsephase.theory.sweeps import combinations, varied
from sparsephase.theory.tabular import Row, Rows

#: Gives those of a series' first so many trials that are done, stacked in order. ``"trial"``
#: holds their numbers, and is the only key while there is none.
Read = Callable[[Series, int], Arrays]


def _taken(values: Row, kind: type[Any]) -> Row:
    return {field.name: values.pop(field.name) for field in fields(kind) if field.name in values}


def make_series(kind: type[Series], penalty: Penalty, ensemble: Ensemble, **values: Any) -> Series:
    """Each value is a field of the series or of the ensemble, or else a penalty's parameter."""
    own, model = _taken(values, kind), _taken(values, Ensemble)
    chosen = varied(penalty, values, regression=kind.regression)
    return kind(penalty=chosen, ensemble=replace(ensemble, **model), **own)


class Study(ABC):
    @abstractmethod
    def plan(self, read: Read) -> dict[Series, int]:
        """The trials wanted so far. The study is done when it has them all, and wants no more."""

    @abstractmethod
    def rows(self, read: Read) -> Rows:
        """The table, from the trials that are done."""

    def expected_trials(self) -> int | None:
        """For a study in rounds, about how many trials its final plan will hold."""
        return None

    def run(self) -> Rows:
        """Run every trial in this process."""
        done: dict[Series, list[Arrays]] = {}

        def read(series: Series, count: int) -> Arrays:
            trials = done.get(series, [])[:count]
            stacked = {k: np.stack([one[k] for one in trials]) for k in (trials or [{}])[0]}
            return stacked | {"trial": np.arange(len(trials))}

        while left := [(s, n) for s, n in self.plan(read).items() if len(done.get(s, [])) < n]:
            for series, count in left:
                trials = done.setdefault(series, [])
                trials += map(series.run, range(len(trials), count))
        return self.rows(read)


class Grid(Study):
    """Every combination of the lists. A sweep takes its list of λ whole."""

    def __init__(
        self,
        kind: type[Series],
        penalty: Penalty | Sequence[Penalty],
        ensemble: Ensemble,
        trials: int,
        **lists: Any,
    ) -> None:
        check_count("trials", trials, 1)
        sweep = issubclass(kind, Sweep)
        asked = lists.pop("lam", None) if sweep else None
        lams = [] if asked is None else [point["lam"] for point, _ in combinations(lam=asked)]
        self._trials, self._lams = trials, list(map(float, lams))
        self._starts: dict[Series, Row] = {}
        for point, start in combinations(penalty=penalty, **lists):
            if sweep:
                point["lam"] = tuple(self._lams) or (point["penalty"].lam,)
            self._starts[make_series(kind, ensemble=ensemble, **point)] = start

    def plan(self, read: Read) -> dict[Series, int]:
        return dict.fromkeys(self._starts, self._trials)

    def rows(self, read: Read) -> Rows:
        table = Rows()
        for series, start in self._starts.items():
            if len((trials := read(series, self._trials))["trial"]):
                rows = series.rows(trials)
                if self._lams:  # in the order asked
                    rows = list(map({row["lam"]: row for row in rows}.__getitem__, self._lams))
                table += ({k: v for k, v in start.items() if k not in row} | row for row in rows)
        return table
