"""A fitted path in the data's own units, and the models to choose from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent.path import Path
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.design import Flags, as_matrix, default_names, is_sparse
from sparsephase.solvers.fitting.discoveries import Finding
from sparsephase.solvers.fitting.folds import scheme
from sparsephase.theory.losses import LOSSES, SQUARED
from sparsephase.theory.penalties import Floats
from sparsephase.theory.tabular import Row, Rows

_OF_CLASSES = ("ran_away", "deviance", "misclassification", "auc")


def _odds_ratio(coef: float) -> float:
    """For one more of the column's units."""
    return math.exp(coef) if coef < 709 else math.inf


@dataclass(frozen=True, repr=False, kw_only=True)
class Fit(Path):
    """One entry per λ, largest first, with ``coef`` in the columns' own units.

    ``cv`` and ``cv_se`` are the errors that choose the model, by the method in ``chosen_by``.
    """

    #: The same points in the convention of glmnet, ncvreg and skglm.
    lams_glmnet: Floats
    #: Obuchi and Sakata's formula, and their instability rule.
    approx_loo: Floats
    approx_loo_se: Floats
    stable: Flags
    #: For ℓ1, the formula's cheaper form.
    cheap_loo: Floats | None = None
    #: The folds of literal cross-validation; 0 if approximate LOO chooses.
    folds: int
    #: The index of the best model, if any point converged.
    best: int | None
    #: Whether the least error is at the smallest λ, so that a smaller one may do better.
    at_edge: bool
    rows_used: int
    #: How many rows, or groups of rows, can be left out apart from the others.
    units: int
    names: list[str]
    #: Each column's mean, and its standard deviation (root mean square, without an intercept).
    means: Floats
    spreads: Floats
    notices: list[str]
    #: With ``resamples``: the share of half-samples that select each column, one row a λ.
    frequency: NDArray[np.float32] | None = None
    #: With ``fdr``: that rate, and what can be claimed at any rate up to a half.
    fdr: float | None = None
    findings: Sequence[Finding] = ()
    loss: str = SQUARED.name
    #: With the logistic loss: the other value and the event; and on left-out rows, the share on
    #: the wrong side of probability ½ and the area under the ROC curve within folds.
    classes: Sequence[Any] | None = None
    misclassification: Floats | None = None
    auc: Floats | None = None

    @property
    def deviance(self) -> Floats | None:
        """With the logistic loss, its mean on left-out rows."""
        return None if self.classes is None else 2 * self.cv

    @property
    def chosen_by(self) -> str:
        return scheme(self.folds, self.rows_used) if self.folds else "approximate LOO"

    @property
    def discoveries(self) -> list[str] | None:
        """With ``fdr``: a name for each discovery. ``findings`` has the columns alike."""
        if self.fdr is None:
            return None
        return [self.names[found.column] for found in self.findings if found.fdr <= self.fdr]

    def variables(self) -> Rows:
        """How sure each column is that is in the best model, or in a finding."""
        best, found = self.best or 0, {finding.column: finding for finding in self.findings}
        coef = self.solutions.row(best)
        effects = np.abs(coef * self.spreads)
        in_model = np.argsort(-effects, kind="stable")[: self.sizes[best]].tolist()
        return Rows(
            {
                "name": self.names[j],
                "coef": float(coef[j]),
                **({} if self.classes is None else {"odds_ratio": _odds_ratio(coef[j])}),
                "frequency": None
                if self.frequency is None
                else round(float(self.frequency[best, j]), 6),
                "fdr": found[j].fdr if j in found else None,
                "alike": [self.names[k] for k in found[j].alike] if j in found else [],
            }
            for j in dict.fromkeys([*found, *in_model])
        )

    @property
    def one_se(self) -> int | None:
        """The index of the sparsest such point within one standard error of the best."""
        if (best := self.best) is None:
            return None
        near = self.converged & (self.cv <= self.cv[best] + self.cv_se[best])
        return int(np.argmin(np.where(near, self.sizes, math.inf)))

    def predict(self, X: ArrayLike, model: Literal["best", "one_se"] | int = "best") -> Floats:
        """The response that one model predicts for each row, or the event's probability.

        A missing cell counts as its mean. A data frame's columns, or the cells of one of its rows,
        are matched by name.
        """
        index = getattr(self, model) if model in ("best", "one_se") else model
        if not isinstance(index, int | np.integer):
            raise ValueError(f"model must be a point's index, or a chosen model: “{model}” is not")
        cells = as_matrix("X", self._in_order(X))
        if cells.ndim not in (1, 2) or cells.shape[-1] != len(self.names):
            raise ValueError(f"X must have {len(self.names)} columns, not shape {cells.shape}")
        coef = self.solutions.row(int(index))
        cells = cells[..., used := np.flatnonzero(coef)]
        if isinstance(cells, np.ndarray):
            cells = np.where(np.isnan(cells), self.means[used], cells)
        return LOSSES[self.loss].means(self.intercept[index] + cells @ coef[used])[()]

    def _in_order(self, X: Any) -> Any:
        """By position only if X or the fit was given no names."""
        if is_sparse(X):
            return X
        labels = X.keys() if hasattr(X, "keys") else getattr(X, "columns", ())
        found = {str(label): label for label in labels}
        is_named = self.names != default_names(len(self.names))
        is_named &= any(isinstance(label, str) for label in labels)
        if not is_named and found.keys().isdisjoint(self.names):
            return X
        if absent := [name for name in self.names if name not in found]:
            raise ValueError(f"X has no column “{absent[0]}”")
        return X[[found[name] for name in self.names]]

    def without_unused(self) -> "Fit":
        """The same fit, less the columns that are in no model and no finding."""
        is_used, solutions = np.zeros(len(self.names), bool), self.solutions.used
        is_used[solutions.columns] = True
        is_used[[j for found in self.findings for j in (found.column, *found.alike)]] = True
        used, place = np.flatnonzero(is_used), (is_used.cumsum() - 1).tolist()
        return replace(
            self,
            solutions=Solutions.of(solutions.on(used)),
            names=[self.names[j] for j in used],
            means=self.means[used],
            spreads=self.spreads[used],
            frequency=None if self.frequency is None else self.frequency[:, used],
            findings=[
                Finding(place[j], [place[k] for k in alike], fdr) for j, alike, fdr in self.findings
            ],
        )

    def columns(self) -> dict[str, ArrayLike]:
        """The path without its coefficients."""
        return {
            "lam": self.lams,
            "lam_glmnet": self.lams_glmnet,
            "non_zeros": self.sizes,
            "cv": self.cv,
            "cv_se": self.cv_se,
            "approx_loo": self.approx_loo,
            "approx_loo_se": self.approx_loo_se,
            "stable": self.stable,
            "converged": self.converged,
            **({} if self.classes is None else {key: getattr(self, key) for key in _OF_CLASSES}),
        }

    def points(self) -> list[Row]:
        """Each model, with its non-zero coefficients by name."""
        return [row | self._model(index) for index, row in enumerate(self.rows())]

    def point(self, index: int) -> Row:
        """One of ``points``."""
        return self.rows()[index] | self._model(index)

    def _model(self, index: int) -> Row:
        values = self.solutions.values[index]
        names = (self.names[j] for j in self.solutions.columns[values != 0])
        coef = dict(zip(names, values[values != 0].tolist(), strict=True))
        model = {"intercept": float(self.intercept[index]), "coef": coef}
        if self.classes is not None:
            model["odds_ratio"] = {name: _odds_ratio(value) for name, value in coef.items()}
        return model

    def coef_rows(self) -> list[dict[str, float]]:
        """The intercept and, as ``coef:NAME``, each coefficient that is anywhere non-zero."""
        used = self.without_unused()
        names = ["intercept", *(f"coef:{name}" for name in used.names)]
        table = np.column_stack([self.intercept, used.coef])
        return [dict(zip(names, row, strict=True)) for row in table.tolist()]

    def to_dict(self) -> Row:
        """What ``sparsephase fit --json`` prints."""
        path = self.points()
        return {
            "rows_used": self.rows_used,
            "notices": self.notices,
            "loss": self.loss,
            **(
                {}
                if self.classes is None
                else {"classes": list(self.classes), "event": self.classes[1]}
            ),
            "lam_max": self.lam_max,
            "at_edge": self.at_edge,
            "chosen_by": self.chosen_by,
            "path": path,
            "best": None if self.best is None else path[self.best],
            "one_se": None if self.one_se is None else path[self.one_se],
            **({} if self.fdr is None else {"discoveries": self.discoveries}),
            **({"variables": self.variables()} if self.fdr or self.frequency is not None else {}),
        }

    def __repr__(self) -> str:
        shape = f"{self.rows_used:,} × {len(self.names):,} at {self.lams.size} λ"
        if (best := self.best) is None:
            return f"<Fit of {shape}: no model chosen>"
        return (
            f"<Fit of {shape}: best has {self.sizes[best]} non-zeros at λ = {self.lams[best]:.3g}, "
            f"error {self.cv[best]:.3g} ± {self.cv_se[best]:.2g} by {self.chosen_by}>"
        )
