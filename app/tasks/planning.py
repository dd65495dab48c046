"""Requests for a study's plan: theory's forecast, its simulation, and a pilot table's diagram."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Self, TypeVar

import numpy as np

from sparsephase.app.fields import Choice, Labels, Number, refusing
from sparsephase.app.parameters import LOSS, SEED, SIGNAL, TRIALS, N
from sparsephase.app.requests import (
    Arrays,
    Batch,
    Calculation,
    Experiment,
    Job,
    Reader,
    Request,
    Row,
    decode,
)
from sparsephase.app.tables.design import candidates
from sparsephase.app.tables.messages import say
from sparsephase.app.tables.table import quoted
from sparsephase.app.tasks import fits
from sparsephase.app.tasks.problems import flatten, unflatten
from sparsephase.app.tasks.replicas import REPLICA
from sparsephase.app.tasks.tables import Report, Variables, customary_target, pack
from sparsephase.solvers.experiments.series import Cost, Series, joint_version
from sparsephase.solvers.experiments.studies import Read, Study
from sparsephase.solvers.planning.pilot import pilot_matrix
from sparsephase.solvers.planning.studies import PlanCheck, PowerMap, effect_counts
from sparsephase.solvers.planning.trials import FitTrials, Planted, PowerTrials
from sparsephase.theory import MATRICES, SIGNALS, Matrix, Mcp, Penalty, planning
from sparsephase.theory.planning import Scenario

Q = TypeVar("Q", bound="Question")


class Sizes(Labels):
    """The signals, with "equal" for ±1, and then these further options."""

    def __init__(self, **more: str) -> None:
        super().__init__(SIGNALS)
        self._more = more

    def __getitem__(self, name: str) -> str:
        return ({"equal": "Equal"} | self._more).get(name) or super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        return iter(["equal", *(name for name in SIGNALS if name != "binary"), *self._more])

    def __len__(self) -> int:
        return len(SIGNALS) + len(self._more)


def _count(name: str, label: str, help: str, default: int, *ends: int) -> Number:
    low, high, *slider = ends
    how: Row = {"scale": "log", "integer": True, "slider": tuple(slider)}
    return Number(name=name, label=label, help=help, default=default, low=low, high=high, **how)


CANDIDATES = _count(
    N.name, "Candidates", "The variables that might matter.", 5000, 2, 10**8, 20, 10**6
)
EFFECTS = _count("k", "True effects", "How many of them do.", 40, 1, 10**8 - 1, 1, 1000)
SAMPLES = _count(
    "m",
    "Samples",
    "The rows that you will have.",
    500,
    *(planning.LEAST_SAMPLES, planning.MOST_SAMPLES, 20, 10**5),
)
SNR = Number(
    name="snr",
    label="Signal-to-noise",
    help="Explained variance over unexplained; for a yes or no, the variance of the log-odds.",
    default=5.0,
    low=planning.SNRS[0],
    high=planning.SNRS[1],
    scale="log",
    slider=(0.02, 100),
)
R2 = Number(
    name="r2",
    label="R²",
    help="The share of variance that the effects explain.",
    default=0.8,
    low=1e-5,
    high=0.9999,
    slider=(0.01, 0.99),
)
SIZES = replace(
    SIGNAL,
    label="Effect sizes",
    help="Uneven effects include small ones, which are hard to find.",
    default="equal",
    options=Sizes(),
)
SIZE = Number(
    name="effects",
    label="Relative sizes",
    help="Relative sizes, such as 3, 1, 1, which the effects take in turn.",
    default=None,
    low=-1e12,
    high=1e12,
)
CORRELATION = Number(
    name="correlation",
    label="Correlation",
    help="Of neighbours; its square two apart, and so on.",
    default=0.0,
    low=0,
    high=0.99,
    slider=(0, 0.95),
)
POWER = Number(
    name="power",
    label="Power",
    help="The share of the true effects to find.",
    default=Scenario.power,
    low=0.01,
    high=0.999,
    slider=(0.1, 0.99),
)
FDR = replace(fits.FDR, slider=(0.01, 0.5))
STUDIES = replace(TRIALS, label="Studies", help="Generated studies per simulated point.")
UNKNOWN = Choice(
    name="find",
    label="Find",
    help="",
    default="m",
    options={"m": "Samples", "k": "Most effects", "snr": "Least signal"},
)


@dataclass(frozen=True, kw_only=True)
class Pilot(Variables, Report):
    """A table's usable predictors. It need have no response."""

    kind = "planning.Pilot"

    target: str = ""

    def document(self) -> dict[str, Any]:
        matrix, notices = _pilot(self)
        return {"shape": matrix.shape, "notices": notices}


@lru_cache(maxsize=1)
def _pilot(source: Pilot) -> tuple[Matrix, list[Any]]:
    table = source.table()
    target = source.target or customary_target(table) or ""
    X, changes = candidates(table, replace(source, target=target))
    notices = [say(f"Left out as the response: {quoted(target)}.")] * (target != source.target)
    notices += [say("No response is named, so every column is a candidate.")] * (not target)
    with refusing("The "):
        matrix = pilot_matrix(X)
    return matrix, notices + changes


@lru_cache(maxsize=16)
def _stand_in(encoded: str, rows: int, count: int) -> Matrix:
    """Only a trial reads the table. Whoever plans trials or sums them up needs just its shape."""
    source = decode(encoded.encode())
    return replace(
        MATRICES["gaussian"],
        name="pilot",
        columns=lambda *size: _pilot(source)[0].columns(*size),
        roundable=False,
        shape=(rows, count),
        fingerprint=source.key,
    )


@dataclass(frozen=True, kw_only=True)
class Question(Request):
    """A ``Scenario`` as plain values, on random columns or on a pilot's."""

    version = joint_version(planning.VERSION, REPLICA)

    n: int
    k: int | None = None
    snr: float | None = None
    m: int | None = None
    power: float = Scenario.power
    fdr: float = Scenario.fdr
    signal: str = "binary"
    #: Relative sizes, in place of the signal.
    effects: tuple[float, ...] = ()
    correlation: float = 0.0
    loss: str = LOSS.default
    #: An encoded ``Pilot``, its rows, and its upload.
    pilot: str = ""
    pilot_rows: int = 0
    upload: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "signal", "binary" if self.signal == "equal" else self.signal)
        with refusing():
            self.check()

    def check(self) -> object:
        return self.scenario

    @cached_property
    def scenario(self) -> Scenario:
        given = {one.name: getattr(self, one.name) for one in fields(Scenario)}
        given["signal"] = self.effects or self.signal
        return Scenario(**given)

    @property
    def matrix(self) -> Matrix | None:
        return _stand_in(self.pilot, self.pilot_rows, self.n) if self.pilot else None

    def derive(self, kind: type[Q], **changes: Any) -> Q:
        return kind(**{one.name: getattr(self, one.name) for one in fields(Question)} | changes)

    def variables(self) -> Variables:
        return decode(self.pilot.encode()).variables()

    def settings(self) -> Row:
        return flatten(super().settings())

    @classmethod
    def read(cls, settings: Row) -> Self:
        return cls(**unflatten(settings, [one.name for one in fields(cls)]))


def on_pilot(source: Pilot, shape: tuple[int, int]) -> Row:
    """A question's fields that put it to this table."""
    table = {"pilot": source.encode().decode(), "upload": source.upload}
    return table | {"pilot_rows": shape[0], "n": shape[1]}


@dataclass(frozen=True, kw_only=True)
class ByPenalty(Question):
    penalty: Penalty = field(default_factory=Mcp)


@dataclass(frozen=True, kw_only=True)
class Forecast(ByPenalty, Calculation):
    """Theory's row for a penalty at its best a, and its power along the unknown."""

    kind = "planning.Forecast"

    rough: bool = False

    def compute(self) -> Arrays:
        scenario, rough = self.scenario, self.rough
        row = planning.predict(type(self.penalty), scenario, rough)
        penalty = planning.as_planned(self.penalty, row)
        x, span = planning.around(scenario, row[scenario.unknown or "m"], 13 if rough else 61)
        powers = [planning.best_power(penalty, scenario.at(value), rough) for value in x]
        return pack(row) | {"x": x, "span": span, "power": np.array(powers)}


@dataclass(frozen=True, kw_only=True)
class RoughAnswer(ByPenalty, Calculation):
    """The unknown alone, at the penalty's best a; 0 if the goal cannot be met."""

    kind = "planning.RoughAnswer"

    def compute(self) -> Arrays:
        return {"value": np.array(planning.tuned(type(self.penalty), self.scenario, True)[1] or 0)}


@dataclass(frozen=True, kw_only=True)
class FitCurve(ByPenalty, Calculation):
    """The power of ``fit --fdr`` around a value of the unknown."""

    kind = "planning.FitCurve"

    value: float | None = None

    def compute(self) -> Arrays:
        x = planning.around(self.scenario, self.value, 27)[0]
        powers = [planning.fit_power(self.penalty, self.scenario.at(value)) for value in x]
        return {"x": x, "power": np.array(powers)}


@dataclass(frozen=True, kw_only=True)
class Tradeoff(ByPenalty, Calculation):
    """The most power at each false-discovery rate."""

    kind = "planning.Tradeoff"

    def compute(self) -> Arrays:
        path, rates = planning.tradeoff(self.penalty, self.scenario), np.geomspace(0.002, 0.5, 120)
        rates = np.union1d(rates, [self.fdr])
        return {"fdr": rates, "power": np.array([path.best(rate).power for rate in rates])}


@dataclass(frozen=True, kw_only=True)
class GaussianLine(ByPenalty, Calculation):
    """The least snr that independent columns need, for each number of effects; NaN if none."""

    kind = "planning.GaussianLine"

    def compute(self) -> Arrays:
        most = min(1.5 * effect_counts(self.scenario.m, self.n)[-1], self.n - 1)
        counts = np.unique(np.geomspace(1, most, 40).astype(int))
        snrs = [planning.solve(self.penalty, replace(self.scenario, k=k, snr=None)) for k in counts]
        return {"k": counts, "snr": np.array(snrs, float)}


@dataclass(frozen=True, kw_only=True)
class Studies(ByPenalty, Experiment):
    """Generated studies at one setting."""

    kind = "planning.Studies"
    version = joint_version(Question.version, FitTrials.version, Pilot.version)

    seed: int = 0
    #: Whether ``fit --fdr`` judges them, or else the best λ.
    fitted: bool = False

    @cached_property
    def series(self) -> Planted:
        kind = FitTrials if self.fitted else PowerTrials
        return kind.of(self.penalty, self.scenario, self.seed, self.matrix)

    def run(self, trial: int) -> Arrays:
        return self.series.run(trial)

    def cost(self) -> Cost:
        return self.series.cost()


@lru_cache(maxsize=4096)
def _studies(job: "PlanningJob", series: Planted) -> Studies:
    """The wanted power is no part of a study, so every goal shares its trials."""
    where = {"k": series.k, "m": series.m, "snr": series.snr, "power": Scenario.power}
    how = {"penalty": series.penalty, "seed": series.seed, "fitted": isinstance(series, FitTrials)}
    return job.derive(Studies, **where, **how)


@dataclass(frozen=True, kw_only=True)
class PlanningJob(Question, Job):
    version = Studies.version

    trials: int | None = STUDIES.field(default=None)
    seed: int = SEED.field()

    def check(self) -> object:
        return self.study

    @cached_property
    @abstractmethod
    def study(self) -> Study: ...

    def reading(self, read: Reader) -> Read:
        return lambda series, count: read(self._batch(series, count))

    def _batch(self, series: Series, count: int) -> Batch:
        return Batch(_studies(self, series), count)

    def plan(self, read: Reader) -> list[Batch]:
        return [self._batch(*wanted) for wanted in self.study.plan(self.reading(read)).items()]

    def rows(self, read: Reader) -> list[Row]:
        return self.study.rows(self.reading(read))

    def expected_trials(self) -> int | None:
        return self.study.expected_trials()

    def columns(self) -> str:
        if self.pilot:
            return "an uploaded table" if self.upload else "an example table"
        return f"{self.n:,} candidates" + f" correlated {self.correlation:g}" * (
            self.correlation > 0
        )


@dataclass(frozen=True, kw_only=True)
class PlanSimulation(PlanningJob):
    """The search for the unknown by simulation, from theory's answers."""

    kind = "planning.PlanSimulation"

    #: Each penalty's name in keys, its a, and theory's value of the unknown.
    starts: tuple[tuple[str, float, float], ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "starts", tuple(map(tuple, self.starts)))
        super().__post_init__()

    @classmethod
    def of(cls, question: Question, starts: list[tuple[Penalty, float]], **run: Any) -> Self:
        named = [(flatten({"penalty": one})["penalty"], one.a, value) for one, value in starts]
        return question.derive(cls, starts=named, **run)

    @cached_property
    def study(self) -> PlanCheck:
        starts = [
            (unflatten({"penalty": name, "a": a}, ["penalty"])["penalty"], value)
            for name, a, value in self.starts
        ]
        return PlanCheck(self.scenario, starts, self.trials, self.seed, self.matrix)

    def title(self) -> str:
        known = {"k": "{:,} effects", "snr": "snr {:g}", "m": "{:,} samples"}
        stated = (text.format(x) for name, text in known.items() if (x := getattr(self, name)))
        kind = "Logistic plan" if self.scenario.is_logistic else "Plan"
        return f"{kind} for {self.columns()}: {', '.join(stated)}"


@dataclass(frozen=True, kw_only=True)
class PilotDiagram(PlanningJob):
    """Power over the number of effects and their strength, in the pilot's own rows."""

    kind = "planning.PilotDiagram"

    penalty: Penalty = field(default_factory=Mcp)

    @classmethod
    def of(cls, question: Question, penalty: Penalty, **run: Any) -> Self:
        ranged_over = {"k": 1, "snr": 1.0, "m": question.pilot_rows, "power": Scenario.power}
        return question.derive(cls, penalty=penalty, **ranged_over, **run)

    @cached_property
    def study(self) -> PowerMap:
        return PowerMap(self.scenario, self.penalty, self.trials, self.seed, self.matrix)

    def counts(self) -> list[int]:
        return effect_counts(self.pilot_rows, self.n)

    def title(self) -> str:
        return f"{self.penalty.label} on {self.columns()}: what it could detect"
