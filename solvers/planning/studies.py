"""Which studies to generate: to check a plan, and to map what a table could detect."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from sparsephase.solvers.experiments.series import Arrays, Series, check_count
from sparsephase.solvers.experiments.studies import Read, Study
from sparsephase.solvers.planning.trials import FitTrials, Planted, PowerTrials
from sparsephase.theory.matrices import Matrix
from sparsephase.theory.penalties import Penalty
from sparsephase.theory.planning import Choice, Scenario, Tradeoff, answer, search
from sparsephase.theory.tabular import Row, Rows

#: No generated study has more cells than this, which take 1.2 GB.
MOST_CELLS = 150_000_000
#: Nor is m followed further than this factor from theory's answer, but in small studies.
FARTHEST, SMALL_CELLS = 12, 2_000_000
SNRS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)

_planted = lru_cache(4096)(lambda kind, *where: kind.of(*where))


def usual_trials(k: int, effects: int) -> int:
    """So many studies that about so many effects are planted in all."""
    return min(max(effects // k, 6), 100)


def _check_size(scenario: Scenario) -> None:
    if scenario.m * scenario.n > MOST_CELLS:
        raise ValueError(
            f"a generated study may have {MOST_CELLS:,} cells, not {scenario.m:,} × {scenario.n:,}"
        )


def _row(series: PowerTrials, scenario: Scenario, trials: Arrays) -> Row:
    outcome = series.rows(trials)[0]
    return answer(series.penalty, scenario, Choice(*map(outcome.pop, Choice._fields))) | outcome


@dataclass
class Course:
    """One penalty's search, as far as the trials that are done take it."""

    penalty: Penalty
    wanted: dict[Series, int] = field(default_factory=dict)
    #: Each value of the unknown that has been tried, with its outcome.
    points: dict[float, Row] = field(default_factory=dict)
    #: None until the search has ended.
    answer: Row | None = None
    #: By value, the power and the rate down the path.
    tradeoffs: dict[float, Tradeoff] = field(default_factory=dict)
    #: The planned study, and the true and false discoveries of ``fit --fdr`` in each run of it.
    planned: Scenario | None = None
    runs: Arrays | None = None


class PlanCheck(Study):
    """From theory's value of the unknown, to the hardest that meets the goal in simulation.

    ``starts`` gives each penalty, at its a, with that value.
    """

    def __init__(
        self,
        scenario: Scenario,
        starts: Sequence[tuple[Penalty, float]],
        trials: int | None = None,
        seed: int = 0,
        pilot: Matrix | None = None,
    ) -> None:
        check_count("trials", 1 if trials is None else trials, 1)
        check_count("seed", seed, 0)
        for _, value in starts:
            _check_size(scenario.at(value))
        self.scenario, self._starts, self._trials = scenario, starts, trials
        self._seed, self._pilot = seed, pilot

    def _count(self, kind: type[Planted], k: int) -> int:
        count = self._trials or usual_trials(k, 1000)
        return count if kind is PowerTrials else min(max(count // 3, 3), count, 20)

    def _course(self, penalty: Penalty, start: float, read: Read) -> Course:
        course, scenario = Course(penalty), self.scenario

        def measure(kind: type[Planted], value: float) -> tuple[Any, Arrays | None]:
            series = _planted(kind, penalty, scenario.at(value), self._seed, self._pilot)
            count = course.wanted[series] = self._count(kind, series.k)
            trials = read(series, count)
            return series, trials if len(trials["trial"]) == count else None

        def is_met(value: float) -> bool | None:
            there = scenario.at(value)
            is_far = scenario.unknown == "m" and value > FARTHEST * start
            if there.m * there.n > (SMALL_CELLS if is_far else MOST_CELLS):
                return None
            series, trials = measure(PowerTrials, value)
            if trials is None:
                return None
            course.tradeoffs[value] = series.tradeoff(trials)
            course.points[value] = _row(series, there, trials)
            return bool(course.points[value]["power"] >= scenario.power)

        value = search(scenario, is_met, start, 1.08, 0.045) if scenario.unknown else None
        if not scenario.unknown and is_met(start) is not None:
            value = start
        if len(course.wanted) > len(course.points):
            return course
        fitted: Row = {}
        if planned := value if self._pilot or scenario.correlation else start:
            series, course.runs = measure(FitTrials, planned)
            if course.runs is None:
                return course
            course.planned, fitted = scenario.at(planned), series.rows(course.runs)[0]
        row = course.points[value] if value else answer(penalty, scenario, None)
        counted = filter(None, [*course.points.values(), fitted])
        course.answer = {name: x for name, x in row.items() if name != "converged"} | {
            "power_se": row.get("power_se"),
            "trials": row.get("trials"),
            "fit_power": fitted.get("power"),
            "fit_fdr": fitted.get("fdr"),
            "last_tried": None if value else next(reversed(course.points), None),
            "unconverged": sum(one["trials"] - one["converged"] for one in counted),
        }
        return course

    def courses(self, read: Read) -> list[Course]:
        return [self._course(penalty, start, read) for penalty, start in self._starts]

    def plan(self, read: Read) -> dict[Series, int]:
        return {k: count for course in self.courses(read) for k, count in course.wanted.items()}

    def rows(self, read: Read) -> Rows:
        return Rows(course.answer for course in self.courses(read) if course.answer)

    def expected_trials(self) -> int:
        counts = [self.scenario.at(value).k for _, value in self._starts]
        rounds = 4 if self.scenario.unknown else 1
        return sum(rounds * self._count(PowerTrials, k) + self._count(FitTrials, k) for k in counts)


def effect_counts(m: int, n: int) -> list[int]:
    """From one effect to more than a table of this shape could bear."""
    most = max(min(m // 4, n // 2), 1)
    if most <= 48:
        return [k for k in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48) if k <= most]
    factor = math.ceil(most ** (1 / 8))
    return [factor**i for i in range(9) if factor**i <= most]


class PowerMap(Study):
    """The best λ's power over the number of effects and their strength, at the scenario's m."""

    def __init__(
        self,
        scenario: Scenario,
        penalty: Penalty,
        trials: int | None = None,
        seed: int = 0,
        pilot: Matrix | None = None,
    ) -> None:
        check_count("trials", 1 if trials is None else trials, 1)
        _check_size(scenario)
        counts = effect_counts(scenario.m, scenario.n)
        cells = (replace(scenario, k=k, snr=snr) for k in counts for snr in SNRS)
        self._trials = trials
        self._cells = {cell: _planted(PowerTrials, penalty, cell, seed, pilot) for cell in cells}

    def plan(self, read: Read) -> dict[Series, int]:
        return {
            one: self._trials or min(usual_trials(one.k, 200), 40) for one in self._cells.values()
        }

    def rows(self, read: Read) -> Rows:
        table, wanted = Rows(), self.plan(read)
        for cell, series in self._cells.items():
            if len((trials := read(series, wanted[series]))["trial"]) == wanted[series]:
                table.append(_row(series, cell, trials))
        return table
