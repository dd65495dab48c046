"""How sure a fit's columns are. Each function adds to ``notices`` what needs saying."""

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.descent.path import Path
from sparsephase.solvers.design import Design
from sparsephase.solvers.fitting.discoveries import Finding, find
from sparsephase.solvers.fitting.folds import Split
from sparsephase.solvers.fitting.judge import Judge
from sparsephase.solvers.fitting.standardise import LEAST_ROWS, Dataset
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import Floats, Penalty

USUAL_RESAMPLES = 50


def frequencies(
    table: Dataset, penalty: Penalty, lams: Floats, resamples: int, seed: int, notices: list[str]
) -> NDArray[np.float32]:
    """The share of half-samples that select each column at each λ. They come in disjoint pairs."""

    def halves(split: Split) -> list[Path]:
        return split.each(lambda number: split.fold(number).path(penalty, lams))

    counts, failures, runaways = np.zeros((lams.size, table.design.X.shape[1]), np.float32), 0, 0
    for first in range(0, resamples, 2):
        for path in halves(Split(table, 2, seed + first // 2))[: resamples - first]:
            counts[:, path.solutions.columns] += path.solutions.values != 0
            failures += int(np.sum(~path.converged & ~path.ran_away))
            runaways += int(path.ran_away.sum())
    total = resamples * lams.size
    if failures:
        notices.append(
            f"{failures} of {total:,} resampled fits did not converge, and count as they ended."
        )
    if runaways:
        notices.append(
            f"Half the rows separate sooner than all do: at small λ, {runaways / total:.0%} of the "
            "resampled fits keep the columns that they had by then."
        )
    counts /= np.float32(resamples)
    return counts


def findings(
    table: Dataset, judge: Judge, penalty: Penalty, seed: int, notices: list[str]
) -> list[Finding]:
    """From the best model of the default path, whichever λ were asked for."""
    if table.groups is not None:
        notices.append(
            f"Discoveries rest on the means of the {table.units:,} groups, which are independent. "
            "They cannot show an effect within a group, as in matched pairs."
        )
        if table.units < LEAST_ROWS + table.design.unpenalised.sum():
            return []
        if table.design.loss != SQUARED and penalty.has_a():
            penalty = penalty.of(regression=True, ridge=penalty.ridge)
        table = _group_means(table)
        judge = Judge(table, penalty, False, seed)
    path, best = judge.to_the_minimum.path, judge.best_model(judge.to_the_minimum)
    return [] if best is None else find(table, path, best, penalty, seed)


def _group_means(table: Dataset) -> Dataset:
    """For the squared loss: a yes/no response becomes each group's share of events."""
    from scipy.sparse import csr_array

    assert table.groups is not None
    design, groups, weights = table.design, table.groups, table.design.row_weights
    totals = np.bincount(groups, weights)
    average = csr_array((weights / totals[groups], (groups, np.arange(groups.size))))
    X = np.where(np.isnan(design.X), table.whole.means, design.X) if table.has_gaps else design.X
    collapsed = Design.of(
        average @ X,
        average @ design.y,
        unpenalised=design.unpenalised,
        weights=None if design.weights is None else totals / np.bincount(groups),
    )
    return Dataset(collapsed, table.intercept, table.unit_norm, fill=False)
