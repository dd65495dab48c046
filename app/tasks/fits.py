"""Requests about a table: its preview, its paths, its (λ, a) diagram and literal CV."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import orjson

from sparsephase.app.fields import Choice, Flag, Number
from sparsephase.app.parameters import PENALTY, SEED, A, make_penalty
from sparsephase.app.requests import (
    Arrays,
    Batch,
    Calculation,
    Cost,
    Experiment,
    Job,
    Reader,
    Request,
    Row,
)
from sparsephase.app.tables.design import Design, make_design
from sparsephase.app.tables.fitting import fit_design
from sparsephase.app.tables.sources import example_table, uploaded_table
from sparsephase.app.tables.table import Reading, Table
from sparsephase.solvers.cross_validation import (
    CrossValidation,
    FoldErrors,
    combine,
    fold_count,
    fold_errors,
)
from sparsephase.solvers.fit import Fit
from sparsephase.theory import PENALTIES, Penalty

R = TypeVar("R", bound=Request)

EXAMPLE = Choice(
    name="example",
    label="Generated example",
    help="Data made by the program, with a known answer.",
    default="slides",
    options={"slides": "Gaussian, 50 × 100", "correlated": "Correlated, 78 × 276"},
)
INTERCEPT = Flag(
    name="intercept", label="Intercept", help="Fit a constant term, unpenalised.", default=True
)
STANDARDISE = Flag(
    name="standardise",
    label="Standardise",
    help="Scale columns to unit norm, so that their units do not matter.",
    default=True,
)
FOLDS = Number(
    name="folds",
    label="Folds",
    help="The number of folds in literal cross-validation.",
    default=10,
    low=2,
    high=1_000_000,
    integer=True,
)
RANDOM_STARTS = 10
PREVIEW_COLUMNS = 40


def pack(document: Any) -> Arrays:
    """Text of any length as an array, which is what the store holds."""
    return {"document": np.frombuffer(orjson.dumps(document), np.uint8)}


def unpack(arrays: Arrays) -> Any:
    return orjson.loads(arrays["document"].tobytes())


@dataclass(frozen=True, kw_only=True)
class Source(Request):
    """An upload and how to read it, or else a generated example."""

    upload: str = ""
    example: str = EXAMPLE.field()
    seed: int = SEED.field()
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()

    def to(self, kind: type[R], **more: Any) -> R:
        """Another kind of request, with the settings that the two share."""
        names = {field.name for field in fields(kind)}
        return kind(**{k: v for k, v in self.settings().items() if k in names} | more)

    def table(self) -> Table:
        if not self.upload:
            return example_table(self.example, self.seed)
        stated = {field.name: getattr(self, field.name) for field in fields(Reading)}
        return uploaded_table(self.upload, Reading(**stated))


@dataclass(frozen=True, kw_only=True)
class Preview(Source, Calculation):
    def compute(self) -> Arrays:
        table = self.table()
        return pack(
            {
                "rows": len(table.values),
                "names": [column.name for column in table.columns],
                "kinds": [column.kind for column in table.columns],
                "cells": [row[:PREVIEW_COLUMNS] for row in table.preview],
            }
        )


@dataclass(frozen=True, kw_only=True)
class Problem(Source, Calculation):
    """A choice of columns. Its result is the design's shape and notices."""

    target: str = "y"
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    factors: tuple[str, ...] = ()
    unpenalised: tuple[str, ...] = ()

    def compute(self) -> Arrays:
        design = _design(self)
        return pack({"shape": design.X.shape, "notices": design.notices})


@lru_cache(maxsize=1)
def _design(problem: Problem) -> Design:
    return make_design(
        problem.table(),
        problem.target,
        drop=problem.drop,
        keep=problem.keep,
        factors=problem.factors,
        unpenalised=problem.unpenalised,
    )


@dataclass(frozen=True, kw_only=True)
class Model(Source):
    """A problem and a penalty."""

    target: str = "y"
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    factors: tuple[str, ...] = ()
    unpenalised: tuple[str, ...] = ()
    #: The design's, so that a job can be planned without reading the table.
    shape: tuple[int, int] = (50, 100)
    penalty: str = PENALTY.field()
    a: float = A.field(default=None)
    intercept: bool = INTERCEPT.field()
    standardise: bool = STANDARDISE.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "a", self.make_penalty().a)

    def make_penalty(self) -> Penalty:
        return make_penalty(self.penalty, a=self.a, regression=True)

    def design(self) -> Design:
        return _design(self.to(Problem))

    def path_cost(self) -> Cost:
        rows, columns = self.shape
        support = min(rows, columns, 500)
        seconds = 2e-3 + 5e-8 * rows * columns + 3e-9 * rows * support**2
        memory = 8 * (5 * rows * columns + 500 * (rows + columns))
        return Cost(seconds, memory, 1000 * (10 + min(columns, 2 * support)))

    def describe(self) -> str:
        data = "an uploaded table" if self.upload else f"the {self.example} example"
        return f"{PENALTIES[self.penalty].label} on {data}"


@dataclass(frozen=True, kw_only=True)
class PathFit(Model, Experiment):
    """One path over the default λ range, as a single trial. Unused columns are not stored."""

    def run(self, trial: int) -> Arrays:
        design, how = self.design(), {"intercept": self.intercept, "standardised": self.standardise}
        fit = fit_design(design, self.make_penalty(), **how)
        used = np.flatnonzero(fit.coef.any(axis=0))
        content = vars(replace(fit, coef=fit.coef[:, used], names=[fit.names[j] for j in used]))
        arrays = {name: value for name, value in content.items() if isinstance(value, np.ndarray)}
        return arrays | pack({name: content[name] for name in content.keys() - arrays.keys()})

    def cost(self) -> Cost:
        return self.path_cost()

    def stored(self, read: Reader) -> Fit | None:
        arrays = read(Batch(self, 1))
        if not arrays["trial"].size:
            return None
        first = {name: arrays[name][0] for name in arrays.keys() - {"trial", "document"}}
        return Fit(**first, **unpack(arrays))


@dataclass(frozen=True, kw_only=True)
class Paths(Model, Job):
    """The paths at several a: one is a fit, and many are the data set's (λ, a) diagram."""

    a_values: tuple[float, ...] = A.field(default=(3.7,))

    def title(self) -> str:
        return f"{'(λ, a) diagram' if self.a_values[1:] else 'Path'} of {self.describe()}"

    def plan(self, read: Reader) -> list[Batch]:
        return [Batch(self.to(PathFit, a=a), 1) for a in self.a_values]

    def fits(self, read: Reader) -> dict[float, Fit]:
        """The paths that are stored so far, by a."""
        fits = {a: self.to(PathFit, a=a).stored(read) for a in self.a_values}
        return {a: fit for a, fit in fits.items() if fit is not None}

    def rows(self, read: Reader) -> list[Row]:
        return [{"a": a} | row for a, fit in self.fits(read).items() for row in fit.rows()]


@dataclass(frozen=True, kw_only=True)
class Split(Model):
    lams: tuple[float, ...] = (1.0,)
    #: None is leave-one-out.
    folds: int | None = FOLDS.field(default=None)
    fold_seed: int = SEED.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "lams", tuple(sorted(map(float, self.lams), reverse=True)))
        object.__setattr__(self, "folds", fold_count(self.shape[0], self.folds))


@dataclass(frozen=True, kw_only=True)
class Fold(Split, Experiment):
    """Literal CV, a fold a trial. ``start`` 0 anneals; any other is a random start."""

    start: int = 0

    def run(self, trial: int) -> Arrays:
        design = self.design()
        errors = fold_errors(
            design.X,
            design.y,
            self.make_penalty(),
            self.lams,
            trial,
            self.folds,
            seed=self.fold_seed,
            start=self.start,
            intercept=self.intercept,
            standardised=self.standardise,
            unpenalised=design.unpenalised,
        )
        return {name: np.asarray(value) for name, value in errors._asdict().items()}

    def cost(self) -> Cost:
        seconds, memory, _ = self.path_cost()
        return Cost(seconds * (20 if self.start else 1), memory, 1000 + 17 * len(self.lams))


@dataclass(frozen=True, kw_only=True)
class LiteralCv(Split, Job):
    """Literal LOO or k-fold CV: annealed, or from ten random starts without annealing."""

    random_starts: bool = False

    def title(self) -> str:
        scheme = "Literal LOO" if self.folds == self.shape[0] else f"{self.folds}-fold CV"
        return f"{scheme} of {self.describe()}{' from random starts' * self.random_starts}"

    def plan(self, read: Reader) -> list[Batch]:
        starts = range(1, RANDOM_STARTS + 1) if self.random_starts else [0]
        count = fold_count(self.shape[0], self.folds)
        return [Batch(self.to(Fold, start=start), count) for start in starts]

    def curves(self, read: Reader) -> dict[int, CrossValidation]:
        """By start, the errors of those whose every fold is stored."""
        curves = {}
        for start, batch in enumerate(self.plan(read), start=self.random_starts):
            stored = read(batch)
            if stored["trial"].size == batch.trials:
                curves[start] = combine(map(FoldErrors, *(stored[k] for k in FoldErrors._fields)))
        return curves

    def rows(self, read: Reader) -> list[Row]:
        return [
            {
                "start": start,
                "folds": curve.folds,
                "lam": lam,
                "cv": cv,
                "cv_se": se,
                "unconverged": n,
            }
            for start, curve in self.curves(read).items()
            for lam, cv, se, n in zip(
                self.lams, *(part.tolist() for part in curve[:3]), strict=True
            )
        ]


WARM_UP = (PathFit(), Fold(start=1))
