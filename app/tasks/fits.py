"""Requests for fits: paths, a data set's (λ, a) diagram, and literal cross-validation."""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from sparsephase.app.fields import Flag, Number
from sparsephase.app.parameters import SEED, A, describe
from sparsephase.app.requests import (
    Arrays,
    Batch,
    Calculation,
    Experiment,
    Job,
    Reader,
    Row,
)
from sparsephase.app.tables.fitting import fit_design
from sparsephase.app.tasks.problems import calculation, flatten, unflatten
from sparsephase.app.tasks.replicas import REPLICA
from sparsephase.app.tasks.tables import Variables, pack, unpack
from sparsephase.solvers import descent, fitting
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.design import Design
from sparsephase.solvers.experiments import instances
from sparsephase.solvers.experiments.series import Cost, joint_version
from sparsephase.solvers.fitting.certainty import USUAL_RESAMPLES
from sparsephase.solvers.fitting.discoveries import LARGEST_FDR, Finding
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.solvers.fitting.fold_errors import CrossValidation, FoldErrors
from sparsephase.solvers.fitting.folds import Split, fold_count, scheme
from sparsephase.solvers.fitting.judge import FOLDS as USUAL_FOLDS
from sparsephase.solvers.fitting.standardise import Dataset
from sparsephase.theory import Ensemble, Penalty, Scad, at_crossings, phase_map, solve_replica
from sparsephase.theory.losses import LOGISTIC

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
    default=USUAL_FOLDS,
    low=2,
    high=1_000_000,
    integer=True,
)
FDR = Number(
    name="fdr",
    label="False-discovery rate",
    help="The share of discoveries that may be false.",
    default=0.1,
    low=0.001,
    high=LARGEST_FDR,
    scale="log",
)
RANDOM_STARTS = 10


@dataclass(frozen=True, kw_only=True)
class Model(Variables):
    """A design and a penalty."""

    version = joint_version(Variables.version, instances.VERSION, descent.VERSION, fitting.VERSION)

    #: The design's. Whoever knows it saves reading the table.
    shape: tuple[int, int] = (0, 0)
    #: Its non-zeros, if it is sparse.
    non_zeros: int = 0
    penalty: Penalty = field(default_factory=Scad)
    intercept: bool = INTERCEPT.field()
    standardise: bool = STANDARDISE.field()
    #: Whether a path comes with its findings and selection frequencies.
    sure: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(self.shape):
            object.__setattr__(self, "shape", self.design().X.shape)
            object.__setattr__(self, "non_zeros", self.design().non_zeros)

    def settings(self) -> Row:
        return flatten(super().settings(), ["lam"])

    def defaults(self) -> Row:
        return super().defaults() | vars(type(self.penalty)())

    @classmethod
    def read(cls, settings: Row) -> Self:
        return cls(**unflatten(settings, [one.name for one in fields(cls)]))

    @property
    def a(self) -> float:
        return self.penalty.a

    def at(self, a: float) -> Self:
        return replace(self, penalty=replace(self.penalty, a=a))

    def path_cost(self) -> Cost:
        rows, columns = self.shape
        support = min(rows, columns, 500)
        cells = 2 * self.non_zeros or rows * columns
        seconds = 2e-3 + 5e-8 * cells + 5e-10 * rows * support**2
        seconds += 5e-6 * rows * (self.loss == LOGISTIC.name)
        memory = 8 * (5 * cells + 500 * (rows + (support if self.non_zeros else columns)))
        return Cost(seconds, memory, 1000 * (10 + min(columns, 2 * rows)))

    def fit_cost(self) -> Cost:
        path = self.path_cost()
        return path._replace(seconds=path.seconds * USUAL_FOLDS * (1.5 if self.sure else 0.5))

    def describe(self) -> str:
        data = "an uploaded table" if self.upload else f"the {self.example} example"
        return f"{describe(self.penalty, ('lam', 'a'), regression=True)} on {data}"


@dataclass(frozen=True, kw_only=True)
class QuickFit(Model, Calculation):
    """One path over the default λ range. Columns that it never uses are not stored."""

    kind = "fits.QuickFit"

    def compute(self) -> Arrays:
        design, how = self.design(), {"intercept": self.intercept, "standardised": self.standardise}
        more = {"fdr": LARGEST_FDR, "resamples": USUAL_RESAMPLES} if self.sure else {}
        fit = fit_design(design, self.penalty, **how | more).without_unused()
        content = vars(fit) | {"findings": [list(finding) for finding in fit.findings]}
        content["coef"] = fit.coef
        del content["solutions"]
        arrays = {name: value for name, value in content.items() if isinstance(value, np.ndarray)}
        return arrays | pack({name: content[name] for name in content.keys() - arrays.keys()})


def as_fit(arrays: Arrays) -> Fit:
    """The fit that a ``QuickFit`` computed."""
    content = {k: v for k, v in arrays.items() if k != "document"} | unpack(arrays)
    content["solutions"] = Solutions.of(content.pop("coef"))
    return Fit(**content | {"findings": list(map(Finding._make, content["findings"]))})


@dataclass(frozen=True, kw_only=True)
class PathFit(Model, Experiment):
    """The same path as a single trial, which is kept until someone deletes it."""

    kind = "fits.PathFit"

    def run(self, trial: int) -> Arrays:
        return self.derive(QuickFit).compute()

    def cost(self) -> Cost:
        return self.fit_cost()

    def stored(self, read: Reader) -> Fit | None:
        trials = dict(read(Batch(self, 1)))
        return as_fit({k: v[0] for k, v in trials.items()}) if trials.pop("trial").size else None


@dataclass(frozen=True, kw_only=True)
class Paths(Model, Job):
    """The paths at several a: one is a fit, and many are the data set's (λ, a) diagram."""

    kind = "fits.Paths"

    a_values: tuple[float, ...] = A.field(default=(3.7,))

    def title(self) -> str:
        return f"{self.describe()}: {'(λ, a) diagram' if len(set(self.a_values)) > 1 else 'path'}"

    def plan(self, read: Reader) -> list[Batch]:
        return [Batch(self._path(a), 1) for a in dict.fromkeys(self.a_values)]

    def _path(self, a: float) -> PathFit:
        return self.at(a).derive(PathFit, sure=self.sure and a == self.a)

    def fits(self, read: Reader) -> dict[float, Fit]:
        """The paths that are stored so far, by a."""
        fits = {a: self._path(a).stored(read) for a in self.a_values}
        return {a: fit for a, fit in fits.items() if fit is not None}

    def rows(self, read: Reader) -> list[Row]:
        return [{"a": a} | row for a, fit in self.fits(read).items() for row in fit.rows()]


@dataclass(frozen=True, kw_only=True)
class Splitting(Model):
    lams: tuple[float, ...] = (1.0,)
    #: None is leave-one-out.
    folds: int | None = FOLDS.field(default=None)
    fold_seed: int = SEED.field()
    #: The fit's rows, or groups of rows. Whoever knows it saves reading the table.
    units: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "lams", tuple(sorted(map(float, self.lams), reverse=True)))
        object.__setattr__(self, "units", self.units or self.prepared().units)
        object.__setattr__(self, "folds", fold_count(self.units, self.folds))

    def prepared(self) -> Dataset:
        found = self.design()
        design = Design.of(found.X, found.outcome.y, loss=found.outcome.loss, **found.roles)
        return Dataset(design, self.intercept, self.standardise, fill=True)


@dataclass(frozen=True, kw_only=True)
class Fold(Splitting, Experiment):
    """Literal CV, a fold a trial. ``random_start`` 0 anneals; any other numbers a random start."""

    kind = "fits.Fold"

    random_start: int = 0

    def run(self, trial: int) -> Arrays:
        split, lams = Split(self.prepared(), self.folds, self.fold_seed), np.array(self.lams)
        return split.errors(trial, self.penalty, lams, self.random_start).arrays()

    def cost(self) -> Cost:
        seconds, memory, *_ = self.path_cost()
        return Cost(seconds * (20 if self.random_start else 1), memory, 1000 + 75 * len(self.lams))


@dataclass(frozen=True, kw_only=True)
class LiteralCv(Splitting, Job):
    """Literal LOO or k-fold CV: annealed, or from ten random starts without annealing."""

    kind = "fits.LiteralCv"

    random_starts: bool = False

    def scheme(self) -> str:
        return scheme(fold_count(self.units, self.folds), self.shape[0])

    def label(self) -> str:
        return self.scheme() + " from random starts" * self.random_starts

    def title(self) -> str:
        return f"{self.describe()}: {self.label()}"

    def plan(self, read: Reader) -> list[Batch]:
        starts = range(1, RANDOM_STARTS + 1) if self.random_starts else [0]
        count = fold_count(self.units, self.folds)
        return [Batch(self.derive(Fold, random_start=start, sure=False), count) for start in starts]

    def curves(self, read: Reader) -> dict[int, CrossValidation]:
        """By start, the errors of those whose every fold is stored."""
        curves = {}
        for start, batch in enumerate(self.plan(read), start=self.random_starts):
            stored = read(batch)
            if stored["trial"].size == batch.trials:
                trials = ({k: v[i] for k, v in stored.items()} for i in range(batch.trials))
                folds = [FoldErrors.of(trial) for trial in trials]
                curves[start] = CrossValidation.of(np.array(self.lams), folds)
        return curves

    def rows(self, read: Reader) -> list[Row]:
        curves = self.curves(read).items()
        return [{"start": start} | row for start, curve in curves for row in curve.rows()]


@calculation("example at line", REPLICA, ignores=("lam", "a"))
def example_at_line(penalty: Penalty, ensemble: Ensemble, a_values: tuple[float, ...]) -> Arrays:
    """The AT line of the ensemble that an example is drawn from."""
    plane = phase_map(penalty, ensemble, np.geomspace(0.01, 20, 80), a_values)
    return {"line": plane.not_stable.line}


@calculation("example loo", REPLICA, ignores=("lam",))
def example_loo(penalty: Penalty, ensemble: Ensemble, lams: tuple[float, ...]) -> Arrays:
    """That ensemble's ε_LOO along a path, and where the path crosses the AT line."""
    return {
        "eps_loo": solve_replica(penalty, ensemble, lams).eps_loo,
        "at_lams": at_crossings(penalty, ensemble),
    }
