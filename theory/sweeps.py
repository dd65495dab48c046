"""Tables of theory at every combination of lists of parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.bayes import alpha_bayes
from sparsephase.theory.boundary import alpha_c, fpr, kappa
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Penalty
from sparsephase.theory.reachable import alpha_amp
from sparsephase.theory.replica import has_other_solutions, solve_replica
from sparsephase.theory.signals import Signal
from sparsephase.theory.tabular import Row, Rows

_OF_ENSEMBLE = {field.name for field in fields(Ensemble)}


def combinations(**lists: Any) -> Iterator[tuple[Row, Row]]:
    """Each combination, the last list varying fastest, and the start of its rows.

    One value stands for a list of one, and gets no column.
    """
    listed = {name: np.ravel(np.array(values, object)).tolist() for name, values in lists.items()}
    if empty := [name for name, values in listed.items() if not values]:
        raise ValueError(f"{empty[0]} is an empty list")
    for values in product(*listed.values()):
        point = dict(zip(listed, values, strict=True))
        varying = (name for name in point if len(listed[name]) > 1)
        yield point, {name: _cell(point[name]) for name in varying}


def _cell(value: Any) -> Any:
    """A penalty, a signal or a matrix stands in a table by its name."""
    return getattr(value, "name", value)


def varied(penalty: Penalty | type[Penalty], values: Row, *, regression: bool) -> Penalty:
    """The penalty with these of its parameters changed. A class starts from its defaults."""
    if isinstance(penalty, type):
        penalty = penalty.of(regression=regression)
    if values.keys() <= vars(penalty).keys():
        return replace(penalty, **values)
    return penalty.of(regression=regression, **{"ridge": penalty.ridge} | values)


def replica_table(
    penalty: Penalty | Sequence[Penalty],
    ensemble: Ensemble,
    *,
    lam: ArrayLike | None = None,
    **lists: Any,
) -> Rows:
    """The replica solution, with a value or a list for any field of the penalty or the ensemble.

    For example ``replica_table(Scad(), ensemble, alpha=[0.4, 0.5], lam=[1, 0.7])``.
    """
    rows = Rows()
    for point, start in combinations(penalty=penalty, **lists):
        model = replace(ensemble, **{name: point.pop(name) for name in _OF_ENSEMBLE & point.keys()})
        chosen = varied(point.pop("penalty"), point, regression=True)
        for row in solve_replica(chosen, model, lam).rows():
            others = has_other_solutions(replace(chosen, lam=row["lam"]), model)
            rows.append(start | row | {"other_solutions": others})
    return rows


def boundary_table(
    penalty: Penalty | Sequence[Penalty],
    rho: ArrayLike,
    *,
    alpha: ArrayLike | None = None,
    signal_var: ArrayLike | None = None,
    signal: Signal | str | Sequence[Signal | str] = "gaussian",
    reachable: bool = False,
    **lists: ArrayLike,
) -> Rows:
    """κ, α_c and the false-positive rate at ``alpha``, with a value or a list for any parameter.

    ``reachable`` adds the least α of AMP and of Bayes-optimal AMP.
    """
    rows, rhos = Rows(), np.ravel(rho)
    every = combinations(
        penalty=penalty, **lists, signal=signal, signal_var=signal_var, alpha=alpha
    )
    for point, start in every:
        chosen = varied(point["penalty"], {name: point[name] for name in lists}, regression=False)
        law = point["signal_var"], point["signal"]
        bias = kappa(chosen, *law)
        columns = {"rho": rhos, "kappa": np.full(rhos.size, bias), "alpha_c": alpha_c(rhos, bias)}
        columns["fpr"] = fpr(point["alpha"] or 0.0, rhos, bias)
        if reachable:
            columns["alpha_amp"] = alpha_amp(rhos, chosen, *law)
            columns["alpha_bayes"] = alpha_bayes(rhos, point["signal"])
        rows += (start | row for row in Rows.of(columns))
    return rows
