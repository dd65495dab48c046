"""Generated studies, and the true and false discoveries made in them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparsephase.solvers import descent, fitting
from sparsephase.solvers.descent.path import Descent
from sparsephase.solvers.design import Design
from sparsephase.solvers.experiments import instances
from sparsephase.solvers.experiments.series import Arrays, Cost, Series, joint_version, means
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.solvers.status import Status
from sparsephase.theory import planning
from sparsephase.theory.matrices import Matrix
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.planning import Scenario, Tradeoff, lam_ladder, residual, share_above
from sparsephase.theory.tabular import Row

#: A path is solved so many λ at a time, and left once most of what it selects is false.
_STRETCH = 4


def study_cost(m: int, n: int, paths: float) -> Cost:
    """Of one generated study, on which so many paths are solved."""
    return Cost(2e-3 + 1.2e-8 * m * n * paths, 11 * m * n * min(int(paths), 4), 4000, n)


@dataclass(frozen=True, kw_only=True)
class Planted(Series):
    """Effects planted in random columns or a pilot's, judged at a false-discovery rate."""

    fdr: float = 0.1

    @classmethod
    def of(cls, penalty: Penalty, scenario: Scenario, seed: int, pilot: Matrix | None) -> Any:
        ensemble = replace(scenario.ensemble(), matrix=pilot) if pilot else scenario.ensemble()
        return cls(penalty=penalty, ensemble=ensemble, n=scenario.n, seed=seed, fdr=scenario.fdr)

    @property
    def m(self) -> int:
        return round(self.ensemble.alpha * self.n)

    @property
    def snr(self) -> float:
        return float(f"{self.ensemble.signal_var * self.k / self.m:.12g}")

    @property
    def k(self) -> int:
        return round(self.ensemble.rho * self.n)


@dataclass(frozen=True, kw_only=True)
class PowerTrials(Planted):
    """One path in each study, and the one λ that does best over all of them."""

    version = joint_version(planning.VERSION, instances.VERSION, descent.VERSION)

    def lams(self) -> Floats:
        clear = planning.CLEAR_OF_NOISE * self.ensemble.rms_y()
        top = max(clear, 3 * math.sqrt(self.ensemble.signal_var))
        return lam_ladder(top, 32, residual(self.ensemble))

    def run(self, trial: int) -> Arrays:
        instance, lams = self.instance(trial), self.lams()
        A, true = instance.A, np.flatnonzero(instance.x0)
        design = Design.of(A, instance.y, loss=self.ensemble.loss)
        solver, path, converged = Descent(design, 1e-5), None, True
        found, selected = np.empty((2, lams.size), np.int32)
        for first in range(0, lams.size, _STRETCH):
            path = solver.solve(self.penalty, lams[first : first + _STRETCH], after=path)
            # Once the classes are separated there is no fit, and so nothing is found.
            fits = (path.status != Status.DIVERGED) | (not self.ensemble.is_logistic)
            converged &= bool(path.converged[fits].all())
            rest = np.arange(lams.size - first).clip(None, path.lams.size - 1)
            found[first:] = (fits * np.count_nonzero(path.coef[:, true], axis=1))[rest]
            selected[first:] = (fits * path.sizes)[rest]
            if not fits[-1] or selected[-1] > min(4 * self.k + 30, 0.9 * self.m):
                break
        B, sizes = A[:, true], instance.x0[true]
        if self.ensemble.is_logistic:  # its noise has no known law, so only the sizes' luck counts
            drawn = np.column_stack(np.broadcast_arrays(1 / sizes.size, sizes, 0))
            plain = share_above(drawn, *self._cut())
        else:
            noise = (instance.y - B @ sizes) @ B / np.linalg.norm(B, axis=0).clip(1e-300)
            plain = np.mean(abs(sizes + noise) > self._cut()[0])
        return {
            "true": found,
            "false": selected - found,
            "plain": np.array(plain),
            "converged": np.array(converged),
        }

    def _cut(self) -> tuple[float, float]:
        """About the least size that can be told from noise at this rate, and that noise."""
        from scipy.special import ndtri

        error = 1 / residual(self.ensemble)
        return float(-ndtri(self.fdr * self.ensemble.rho / 2)) * error, error

    def powers(self, trials: Arrays) -> Floats:
        """Each study's power at each λ, less its luck in the sizes of its effects.

        The share of effects that stand clear of the noise has a known mean, so it serves as a
        control variate. With uneven effects that saves most of the trials.
        """
        powers, plain = trials["true"] / self.k, trials["plain"]
        spread = plain - plain.mean()
        slopes = (spread @ powers / max(spread @ spread, 1e-12)).clip(0, 1)
        luck = plain - share_above(self.ensemble.non_zeros(), *self._cut())
        return powers - np.outer(luck, slopes)

    def tradeoff(self, trials: Arrays) -> Tradeoff:
        power = self.powers(trials).mean(0).clip(0, 1)
        return Tradeoff(self.lams(), power, _false_shares(trials).mean(0))

    def rows(self, trials: Arrays) -> list[Row]:
        choice = self.tradeoff(trials).best(self.fdr)
        there = self.powers(trials)[:, np.argmin(abs(np.log(self.lams() / choice.lam)))]
        error = means({"power": there}, ["power"])["power_se"]
        return [choice._asdict() | {"power_se": error} | _counts(trials)]

    def cost(self) -> Cost:
        return study_cost(self.m, self.n, 1)


@dataclass(frozen=True, kw_only=True)
class FitTrials(Planted):
    """What ``fit --fdr`` discovers. A claim about alike columns is true if one of them is."""

    version = joint_version(PowerTrials.version, fitting.VERSION)

    def run(self, trial: int) -> Arrays:
        instance = self.instance(trial)
        fit = fit_path(instance.A, instance.y, self.penalty, loss=self.ensemble.loss, fdr=self.fdr)
        claims = [[one.column, *one.alike] for one in fit.findings if one.fdr <= self.fdr]
        true = sum(bool(instance.x0[columns].any()) for columns in claims)
        settled = fit.converged | fit.ran_away  # which is where a logistic path ends
        outcome = {"true": true, "false": len(claims) - true, "converged": settled.all()}
        return {name: np.array(value) for name, value in outcome.items()}

    def rows(self, trials: Arrays) -> list[Row]:
        shares = {"power": trials["true"] / self.k, "fdr": _false_shares(trials)}
        return [means(shares, shares) | _counts(trials)]

    def cost(self) -> Cost:
        return study_cost(self.m, self.n, 30)


def _false_shares(trials: Arrays) -> Floats:
    return trials["false"] / np.maximum(trials["true"] + trials["false"], 1)


def _counts(trials: Arrays) -> Row:
    return {"trials": len(trials["trial"]), "converged": int(trials["converged"].sum())}
