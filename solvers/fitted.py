"""A fitted path in the data's own units, and the models to choose from it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.stability import Flags
from sparsephase.solvers.trace import least_error
from sparsephase.theory.penalties import Floats


@dataclass(frozen=True)
class Fit:
    """One entry per λ, largest first. ``cv`` is half the mean squared LOO error."""

    lams: Floats
    #: The same points in the convention of glmnet, ncvreg and skglm.
    lams_glmnet: Floats
    intercept: Floats
    #: Shape (λ, columns), in the columns' own units.
    coef: Floats
    #: Each column's standard deviation (its root mean square if there is no intercept).
    spreads: Floats
    cv: Floats
    cv_se: Floats
    stable: Flags
    converged: Flags
    lam_max: float
    rows_used: int
    names: list[str]
    notices: list[str]
    #: For ℓ1, the cheaper form of ``cv``.
    cheap_cv: Floats | None = None

    @property
    def sizes(self) -> NDArray[np.intp]:
        """The number of non-zero coefficients."""
        return np.count_nonzero(self.coef, axis=1)

    @property
    def best(self) -> int | None:
        """The index of the least CV error among stable, converged points, if there are any."""
        return least_error(self.cv, self.stable & self.converged)

    @property
    def one_se(self) -> int | None:
        """The index of the sparsest such point within one standard error of the best."""
        if (best := self.best) is None:
            return None
        near = self.stable & self.converged & (self.cv <= self.cv[best] + self.cv_se[best])
        return int(np.argmin(np.where(near, self.sizes, math.inf)))

    @property
    def at_edge(self) -> bool:
        """Whether the least error is at the smallest λ, so that a smaller one may do better."""
        return self.lams.size > 1 and self.best == self.lams.size - 1

    def without_unused(self) -> "Fit":
        """The same fit, less the columns whose coefficient is always 0."""
        used = np.flatnonzero(self.coef.any(axis=0))
        names = [self.names[j] for j in used]
        return replace(self, coef=self.coef[:, used], spreads=self.spreads[used], names=names)

    def point(self, index: int) -> dict[str, Any]:
        """One model, with its non-zero coefficients by name."""
        coef = self.coef[index]
        return {
            "lam": float(self.lams[index]),
            "lam_glmnet": float(self.lams_glmnet[index]),
            "cv": float(self.cv[index]),
            "cv_se": float(self.cv_se[index]),
            "stable": bool(self.stable[index]),
            "converged": bool(self.converged[index]),
            "intercept": float(self.intercept[index]),
            "coef": {self.names[j]: float(coef[j]) for j in np.flatnonzero(coef)},
        }

    def rows(self) -> list[dict[str, Any]]:
        """The path as a table, without its coefficients."""
        columns = {
            "lam": self.lams,
            "lam_glmnet": self.lams_glmnet,
            "non_zeros": self.sizes,
            "cv": self.cv,
            "cv_se": self.cv_se,
            "stable": self.stable,
            "converged": self.converged,
        }
        cells = zip(*(values.tolist() for values in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in cells]

    def coef_rows(self) -> list[dict[str, float]]:
        """The intercept and, as ``coef:NAME``, each coefficient that is anywhere non-zero."""
        used = self.without_unused()
        names = ["intercept", *(f"coef:{name}" for name in used.names)]
        table = np.column_stack([self.intercept, used.coef])
        return [dict(zip(names, row, strict=True)) for row in table.tolist()]

    def to_dict(self) -> dict[str, Any]:
        """What ``sparsephase fit --json`` prints."""
        path = [self.point(index) for index in range(self.lams.size)]
        return {
            "rows_used": self.rows_used,
            "notices": self.notices,
            "lam_max": self.lam_max,
            "at_edge": self.at_edge,
            "path": path,
            "best": None if self.best is None else path[self.best],
            "one_se": None if self.one_se is None else path[self.one_se],
        }
