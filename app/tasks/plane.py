"""Simulations that fill the (ρ, α) plane, coarse first and then finer."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.fields import InputError
from sparsephase.app.parameters import NOISE, TRIALS, N
from sparsephase.app.requests import Arrays, Batch, Job, Reader, Row
from sparsephase.app.tasks.problems import Penalised, Problems, Trials, summaries
from sparsephase.app.tasks.recovery import ITERATIONS, RecoveryTrials
from sparsephase.app.tasks.tuned import LeastErrorTrials
from sparsephase.solvers.experiments.trials import RECOVERED_MSE
from sparsephase.theory.penalties import Floats

Mask = NDArray[np.bool_]


class Round(NamedTuple):
    """Cells over the unit square. They split in three, so that a cell's centre stays a centre."""

    alphas: int
    rhos: int
    most_trials: float = np.inf


def _centres(count: int) -> Floats:
    return ((np.arange(count) + 0.5) / count).round(6)


def _stretch(cells: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    return cells.repeat(shape[0] // cells.shape[0], 0).repeat(shape[1] // cells.shape[1], 1)


@dataclass(frozen=True, kw_only=True)
class _Plane(Penalised, Problems, Job):
    rounds: ClassVar[tuple[Round, ...]]
    experiment: ClassVar[type[Trials]]

    n: int = N.field()
    trials: int = TRIALS.field()

    @abstractmethod
    def _colour(self, trials: Arrays) -> float:
        """A cell's value in the picture."""

    def _wanted(self, picture: Floats, shape: tuple[int, int]) -> Mask:
        """The cells of the next round, given the picture that the last one left."""
        return np.ones(shape, bool)

    def _cells(self, round_: Round, wanted: Mask) -> Iterator[tuple[tuple[int, int], Batch]]:
        alphas, rhos = _centres(round_.alphas).tolist(), _centres(round_.rhos).tolist()
        for i, j in np.argwhere(wanted).tolist():
            if experiment := _experiment(self, alphas[i], rhos[j]):
                yield (i, j), Batch(experiment, int(min(self.trials, round_.most_trials)))

    def _survey(self, read: Reader) -> tuple[list[Batch], Floats]:
        """The batches up to the first unfinished round, and the picture so far."""
        batches: dict[str, Batch] = {}
        picture = np.full((1, 1), np.nan)
        for round_ in self.rounds:
            shape, finished = (round_.alphas, round_.rhos), True
            wanted = self._wanted(picture, shape) if batches else np.ones(shape, bool)
            picture = _stretch(picture, shape)
            for cell, batch in self._cells(round_, wanted):
                batches[batch.experiment.key] = batch
                stored = read(batch)
                finished &= len(stored["trial"]) == batch.trials
                if len(stored["trial"]):
                    picture[cell] = self._colour(stored)
            if not finished:
                break
        return list(batches.values()), picture

    def plan(self, read: Reader) -> list[Batch]:
        return self._survey(read)[0]

    def rows(self, read: Reader) -> list[Row]:
        rows = summaries(self.plan(read), read)
        return sorted(rows, key=lambda row: (row["rho"], row["alpha"]))

    def picture(self, read: Reader) -> Arrays:
        """A heatmap: centres ``rho`` and ``alpha``, and ``value`` with one row per α."""
        value = self._survey(read)[1]
        return {"rho": _centres(value.shape[1]), "alpha": _centres(len(value)), "value": value}


@lru_cache(4096)  # a page surveys the plane at every frame
def _experiment(plane: _Plane, alpha: float, rho: float) -> Trials | None:
    try:
        return plane.derive(plane.experiment, alpha=alpha, rho=rho)
    except InputError:  # no problem of this size exists so near the edge
        return None


@dataclass(frozen=True, kw_only=True)
class RecoveryPlane(_Plane):
    """AMP's recovered fraction. Each round spends its trials where the last found the boundary."""

    rounds = (Round(7, 7, 2), Round(21, 21, 2), Round(63, 21, 4), Round(63, 21))
    experiment = RecoveryTrials

    max_iterations: int = ITERATIONS.field()

    def title(self) -> str:
        return f"Recovery plane: {self.label()}, N = {self.n}{self.variant()}"

    def _colour(self, trials: Arrays) -> float:
        return float(np.count_nonzero(trials["mse"] < RECOVERED_MSE) / len(trials["mse"]))

    def _wanted(self, picture: Floats, shape: tuple[int, int]) -> Mask:
        """Cells with both outcomes, or across the boundary from a neighbour."""
        # Nothing is recovered below the plane, and everything above it.
        side = np.pad(np.sign(picture - 0.5), ((1, 1), (0, 0)), constant_values=((-1, 1), (0, 0)))
        crossed = np.abs(np.diff(side, axis=0)) > 0
        contested = crossed[:-1] | crossed[1:] | ((picture > 0) & (picture < 1))
        if shape[1] > picture.shape[1]:
            crossed = np.pad(np.abs(np.diff(side[1:-1], axis=1)) > 0, ((0, 0), (1, 1)))
            contested |= crossed[:, :-1] | crossed[:, 1:]
        return _stretch(contested, shape)

    def expected_trials(self) -> int:
        return 130 * min(self.trials, 2) + 65 * min(self.trials, 4) + 65 * self.trials


@dataclass(frozen=True, kw_only=True)
class NoisyPlane(_Plane):
    """ε_x by coordinate descent, at each cell's best reachable λ with aλ fixed."""

    rounds = (Round(5, 5, 1), Round(15, 15, 1), Round(15, 15))
    experiment = LeastErrorTrials

    noise: float = NOISE.field(default=0.01)

    def title(self) -> str:
        return f"Noisy plane: {self.label()}, σ² = {self.noise:g}, N = {self.n}{self.variant()}"

    def _colour(self, trials: Arrays) -> float:
        return float(trials["eps_x"].mean())

    def expected_trials(self) -> int:
        return self.rounds[-1].alphas * self.rounds[-1].rhos * self.trials
