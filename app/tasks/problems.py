"""What all simulations share: the fields that describe a random problem and its penalty."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sized
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from sparsephase.app.fields import Choice, InputError
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    NOISE,
    PENALTY,
    RHO,
    SEED,
    SIGNAL,
    SIGNAL_VAR,
    A,
    N,
    make_penalty,
)
from sparsephase.app.requests import Arrays, Batch, Cost, Experiment, Reader, Request, Row
from sparsephase.solvers.experiments.instances import MATRICES, Instance, make_instance, sizes
from sparsephase.theory import PENALTIES, Ensemble, Horseshoe, Penalty

MATRIX = Choice(
    name="matrix",
    label="Matrix",
    help="The kind of measurement matrix. Theory is for Gaussian ones.",
    default="gaussian",
    options={name: matrix.label for name, matrix in MATRICES.items()},
)

MOST_POINTS = 10_000


@dataclass(frozen=True, kw_only=True)
class Problems(Request):
    """A source of random problems."""

    signal_var: float = SIGNAL_VAR.field()
    signal: str = SIGNAL.field()
    matrix: str = MATRIX.field()
    seed: int = SEED.field()

    def variant(self) -> str:
        """For a title: the choices that are not the usual ones."""
        signal = f", {SIGNAL.options[self.signal]} signal" * (self.signal != SIGNAL.default)
        return signal + f", {MATRIX.options[self.matrix]}" * (self.matrix != MATRIX.default)


@dataclass(frozen=True, kw_only=True)
class Point(Problems):
    """Problems at one point of the model and of one size."""

    alpha: float = ALPHA.field()
    rho: float = RHO.field()
    n: int = N.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            sizes(self.ensemble(), self.n, self.matrix)
        except ValueError as error:
            raise InputError(f"{error}.") from None

    def ensemble(self) -> Ensemble:
        return Ensemble(self.alpha, self.rho, 0.0, self.signal_var, self.signal)

    def place(self) -> Row:
        return {"rho": self.rho, "alpha": self.alpha, "n": self.n}

    def instance(self, trial: int) -> Instance:
        return make_instance(self.ensemble(), self.n, self.seed, trial, self.matrix)

    def estimate(self, passes: float, bytes_per_entry: int, results: int) -> Cost:
        """The cost of so many passes over the matrix, and of so many numbers as a result."""
        entries = math.ceil(self.alpha * self.n) * self.n
        seconds = 5e-4 + 1e-8 * entries + passes * (1e-6 + 4e-11 * entries)
        return Cost(seconds, bytes_per_entry * entries + 8 * results * self.n, 8 * results)


@dataclass(frozen=True, kw_only=True)
class NoisyPoint(Point):
    noise: float = NOISE.field(default=0.1)

    def ensemble(self) -> Ensemble:
        return Ensemble(self.alpha, self.rho, self.noise, self.signal_var, self.signal)

    def where(self) -> str:
        """For a title."""
        return f"α = {self.alpha:g}, ρ = {self.rho:g}, σ² = {self.noise:g}, N = {self.n}"


@dataclass(frozen=True, kw_only=True)
class Penalised(Request):
    """One penalty. Without λ and a it has its defaults, which for the horseshoe are τ = 1."""

    penalty: str = PENALTY.field(default=Horseshoe.name)
    lam: float = LAM.field(default=None)
    a: float = A.field(default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lam is None and self.a is None:
            chosen = PENALTIES[self.penalty]()
        else:
            chosen = make_penalty(self.penalty, self.lam or LAM.default, self.a, regression=False)
        object.__setattr__(self, "lam", chosen.lam)
        object.__setattr__(self, "a", chosen.a)

    def chosen(self) -> Penalty:
        return PENALTIES[self.penalty](self.lam, self.a)

    def label(self) -> str:
        """For a title."""
        chosen = self.chosen()
        if not chosen.has_a():
            return chosen.label
        if isinstance(chosen, Horseshoe):
            return f"{chosen.label} τ = {self.a * self.lam / math.sqrt(8):.3g}"
        return f"{chosen.label} λ = {self.lam:g}, a = {self.a:g}"


@dataclass(frozen=True, kw_only=True)
class Listing(Request):
    """A request with fields that hold several values. One value stands for a list of one."""

    #: The most combinations of those values.
    most: ClassVar[int] = MOST_POINTS

    def __post_init__(self) -> None:
        lists: dict[str, Sized] = {}
        for field in fields(self):
            if isinstance(field.default, tuple):
                lists[field.name] = values = tuple(np.ravel(getattr(self, field.name)).tolist())
                object.__setattr__(self, field.name, values)
        count = math.prod(map(len, lists.values()))
        if not 0 < count <= self.most:
            raise InputError(
                f"{' × '.join(lists)} must make from 1 to {self.most:,} points, not {count:,}."
            )
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class Trials(Experiment):
    """An experiment that makes one row of a table."""

    @abstractmethod
    def summary(self, trials: Arrays) -> Row:
        """The row, from one or more trials."""


def summaries(batches: Iterable[Batch], read: Reader) -> list[Row]:
    """A row for each batch of ``Trials`` that has begun."""
    stored = ((cast(Trials, batch.experiment), read(batch)) for batch in batches)
    return [experiment.summary(trials) for experiment, trials in stored if len(trials["trial"])]


def penalty_fields(penalty: Penalty) -> Row:
    """A penalty as a request's fields: ``Recovery(**penalty_fields(Horseshoe.from_tau(0.3)))``."""
    return {"penalty": penalty.name, "lam": penalty.lam, "a": penalty.a}


def as_arrays(outcome: NamedTuple) -> Arrays:
    return {name: np.asarray(value) for name, value in outcome._asdict().items()}


def means(trials: Arrays, names: Iterable[str], keep: Any = slice(None)) -> Row:
    """Each named mean over the kept trials, with its standard error; None where there is none."""
    row: Row = {}
    for name in names:
        values = trials[name][keep]
        count = len(values)
        row[name] = float(values.mean()) if count else None
        row[f"{name}_se"] = float(values.std(ddof=1) / math.sqrt(count)) if count > 1 else None
    return row
