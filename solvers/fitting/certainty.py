"""How sure a fit's columns are. Each function adds to ``notices`` what needs saying."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.design import Design
from sparsephase.solvers.fitting.cross_validation import Split
from sparsephase.solvers.fitting.discoveries import Finding, find
from sparsephase.solvers.fitting.judge import Judge
from sparsephase.solvers.fitting.standardise import LEAST_ROWS, Dataset
from sparsephase.theory.penalties import Floats, Penalty

USUAL_RESAMPLES = 50


def frequencies(
    table: Dataset, penalty: Penalty, lams: Floats, resamples: int, seed: int, notices: list[str]
) -> NDArray[np.float32]:
    """The share of half-samples that select each column at each λ. They come in disjoint pairs."""
    counts, failures = np.zeros((lams.size, table.design.X.shape[1]), np.float32), 0
    for number in range(resamples):
        path = Split(table, 2, seed + number // 2).path_without(number % 2, penalty, lams)
        counts += path.coef != 0
        failures += int(np.sum(~path.converged))
    if failures:
        total = resamples * lams.size
        notices.append(
            f"{failures} of {total:,} resampled fits did not converge, and count as they ended."
        )
    return counts / np.float32(resamples)


def findings(
    table: Dataset, judge: Judge, penalty: Penalty, seed: int, notices: list[str]
) -> list[Finding]:
    """From the best model of the default path, whichever λ were asked for."""
    if table.groups is not None:
        notices.append(
            f"Discoveries rest on the means of the {table.units:,} groups, which are independent."
        )
        if table.units < LEAST_ROWS + table.design.unpenalised.sum():
            return []
        table = _group_means(table)
        judge = Judge(table, penalty, False, seed)
    path, best = judge.to_the_minimum.path, judge.best_model(judge.to_the_minimum)
    if best is None:
        return []
    return find(
        table.whole, judge.descent, replace(penalty, lam=path.lams[best]), path.coef[best], seed
    )


def _group_means(table: Dataset) -> Dataset:
    assert table.groups is not None
    design, order, sizes = table.design, table.groups.argsort(), np.bincount(table.groups)
    cells = np.column_stack([np.where(np.isnan(design.X), table.whole.means, design.X), design.y])
    means = np.add.reduceat(cells[order], sizes.cumsum() - sizes) / sizes[:, None]
    collapsed = Design.of(means[:, :-1], means[:, -1], unpenalised=design.unpenalised)
    return Dataset(collapsed, table.intercept, table.unit_norm, fill=False)
