"""Studies that fill the (ρ, α) plane, coarse first and then finer."""

from abc import abstractmethod
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.experiments.series import Arrays, Series, check_count
from sparsephase.solvers.experiments.studies import Read, Study, make_series
from sparsephase.solvers.experiments.trials import RECOVERED_MSE
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.tabular import Rows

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


@lru_cache(4096)  # a page surveys the plane at every frame
def _cell(middle: Series, alpha: float, rho: float) -> Series | None:
    try:
        return replace(middle, ensemble=replace(middle.ensemble, alpha=alpha, rho=rho))
    except ValueError:  # no problem of this size exists so near the edge
        return None


class Survey(Study):
    """It adds a round once the earlier ones are complete, so its plan does not depend on timing."""

    rounds: ClassVar[tuple[Round, ...]]

    def __init__(
        self, kind: type[Series], penalty: Penalty, ensemble: Ensemble, trials: int, **values: Any
    ) -> None:
        check_count("trials", trials, 1)
        for name, value in dict(values, penalty=penalty).items():
            if name in ("alpha", "rho") or np.ndim(np.array(value, object)):
                raise ValueError(f"a plane spans alpha and rho, and takes no values of {name}")
        self._middle = make_series(kind, penalty, ensemble, alpha=0.5, rho=0.5, **values)
        self.trials = trials

    @abstractmethod
    def _colour(self, trials: Arrays) -> float:
        """A cell's value in the picture."""

    def _wanted(self, picture: Floats, shape: tuple[int, int]) -> Mask:
        """The cells of the next round, given the picture that the last one left."""
        return np.ones(shape, bool)

    def _survey(self, read: Read) -> tuple[dict[Series, int], Floats]:
        """The plan up to the first unfinished round, and the picture so far."""
        plan: dict[Series, int] = {}
        picture = np.full((1, 1), np.nan)
        for round_ in self.rounds:
            shape, finished = (round_.alphas, round_.rhos), True
            wanted = self._wanted(picture, shape) if plan else np.ones(shape, bool)
            picture, count = _stretch(picture, shape), int(min(self.trials, round_.most_trials))
            alphas, rhos = _centres(round_.alphas).tolist(), _centres(round_.rhos).tolist()
            for i, j in np.argwhere(wanted).tolist():
                if series := _cell(self._middle, alphas[i], rhos[j]):
                    plan[series], done = count, read(series, count)
                    finished &= len(done["trial"]) == count
                    if len(done["trial"]):
                        picture[i, j] = self._colour(done)
            if not finished:
                break
        return plan, picture

    def plan(self, read: Read) -> dict[Series, int]:
        return self._survey(read)[0]

    def rows(self, read: Read) -> Rows:
        done = ((series, read(series, count)) for series, count in self.plan(read).items())
        rows = (row for s, trials in done if len(trials["trial"]) for row in s.rows(trials))
        return Rows(sorted(rows, key=lambda row: (row["rho"], row["alpha"])))

    def picture(self, read: Read) -> Arrays:
        """A heatmap: centres ``rho`` and ``alpha``, and ``value`` with one row per α."""
        value = self._survey(read)[1]
        return {"rho": _centres(value.shape[1]), "alpha": _centres(len(value)), "value": value}


class RecoverySurvey(Survey):
    """AMP's recovered fraction. Each round spends its trials where the last found the boundary."""

    rounds = (Round(7, 7, 2), Round(21, 21, 2), Round(63, 21, 4), Round(63, 21))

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


class NoisySurvey(Survey):
    """ε_x in every cell."""

    rounds = (Round(5, 5, 1), Round(15, 15, 1), Round(15, 15))

    def _colour(self, trials: Arrays) -> float:
        return float(trials["eps_x"].mean())

    def expected_trials(self) -> int:
        return self.rounds[-1].alphas * self.rounds[-1].rhos * self.trials
