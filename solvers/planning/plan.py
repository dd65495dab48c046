"""A study's plan, and a pilot table's phase diagram, each as one call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from sparsephase.solvers.planning.pilot import pilot_matrix
from sparsephase.solvers.planning.studies import PlanCheck, PowerMap
from sparsephase.theory.losses import SQUARED, Loss
from sparsephase.theory.matrices import Matrix
from sparsephase.theory.penalties import PENALTIES, Penalty
from sparsephase.theory.planning import Scenario, as_planned, predict
from sparsephase.theory.signals import Signal
from sparsephase.theory.tabular import Row, Rows

Family = Penalty | type[Penalty]


def scenario_for(pilot: Matrix | None, n: int | None = None, **given: Any) -> Scenario:
    """A pilot gives the candidates, and the samples too if k or snr is what is sought."""
    if pilot and pilot.shape:
        rows, count = pilot.shape
        if n not in (None, count):
            raise ValueError(f"n must be left out, or be the pilot's {count:,} usable columns")
        if given.get("correlation"):
            raise ValueError("correlation must be left out: a pilot brings its own")
        n = count
        if given.get("m") is None and None in (given.get("k"), given.get("snr")):
            given["m"] = rows
    if n is None:
        raise ValueError("n is needed, or else a pilot")
    return Scenario(n, **given)


def starts(
    scenario: Scenario, families: Sequence[Family], predicted: Sequence[Row]
) -> list[tuple[Penalty, float]]:
    """Where each simulation begins. A goal that theory cannot meet is not simulated."""
    values = (row[scenario.unknown or "m"] for row in predicted)
    each = zip(families, predicted, values, strict=True)
    return [(as_planned(family, row), value) for family, row, value in each if value]


def settle(
    scenario: Scenario, predicted: Sequence[Row], simulated: Sequence[Row], has_pilot: bool = False
) -> Rows:
    """On independent columns theory answers, with simulation beside it. Elsewhere, the reverse."""
    unknown, table = scenario.unknown, Rows()
    sought, remaining = unknown or "power", iter(simulated)
    for row in predicted:
        found = next(remaining) if row[unknown or "m"] else {}
        if has_pilot or scenario.correlation:
            kept = {name: value for name, value in row.items() if name != f"fit_{unknown}"}
            row = kept | found | {f"theory_{sought}": row[sought]}
            table.append(row | {"source": "simulation"} if found else row)
        else:
            beside = {f"simulated_{k}": found.get(k) for k in (sought, "fit_power", "fit_fdr")}
            table.append(row | beside | {"unconverged": found.get("unconverged")})
    names = dict.fromkeys(name for row in sorted(table, key=len, reverse=True) for name in row)
    return Rows(names | row for row in table)


def plan_study(
    n: int | None = None,
    k: int | None = None,
    snr: float | None = None,
    *,
    m: int | None = None,
    power: float = Scenario.power,
    fdr: float = Scenario.fdr,
    signal: Signal | str | ArrayLike = "equal",
    correlation: float = 0.0,
    loss: Loss | str = SQUARED,
    penalty: Family | Sequence[Family] | None = None,
    pilot: ArrayLike | None = None,
    simulate: bool | None = None,
    trials: int | None = None,
    seed: int = 0,
) -> Rows:
    """What it takes to find a share ``power`` of k effects among n candidates, at rate ``fdr``.

    Leave out one of m, k and snr to get the least m, the most k or the least snr, which is None
    if the goal cannot be met. Give all three to get the power.

    Args:
        snr: Var(Ax0)/σ², which is R²/(1 − R²). With the logistic loss, the log-odds' variance.
        signal: The effects' sizes: "equal", "gaussian", "laplace", a list or a ``Signal``.
        correlation: Columns i and j correlate at this to the power |i − j|.
        loss: "logistic" for a yes or no, of which half are yes.
        penalty: By default all. A class gets its best a, and an instance keeps its own.
        pilot: A table of predictors in whose columns the effects are planted.
        simulate: By default only with a correlation or a pilot, where it then gives the answer.
        trials: Studies at each step of the simulation; by default, enough for 1000 effects.
    """
    matrix = None if pilot is None else pilot_matrix(pilot)
    goal = {"power": power, "fdr": fdr, "signal": signal, "correlation": correlation}
    scenario = scenario_for(matrix, n, k=k, snr=snr, m=m, loss=loss, **goal)
    given = list(PENALTIES.values()) if penalty is None else penalty
    families = given if isinstance(given, Sequence) else [given]
    predicted = Rows(predict(family, scenario) for family in families)
    if not (bool(matrix or correlation) if simulate is None else simulate):
        return predicted
    check = PlanCheck(scenario, starts(scenario, families, predicted), trials, seed, matrix)
    return settle(scenario, predicted, check.run(), bool(matrix))


def pilot_diagram(
    pilot: ArrayLike,
    penalty: Penalty,
    *,
    fdr: float = Scenario.fdr,
    signal: Signal | str | ArrayLike = "equal",
    loss: Loss | str = SQUARED,
    trials: int | None = None,
    seed: int = 0,
) -> Rows:
    """The power in the pilot's own rows and columns, over the number of effects and their snr."""
    matrix = pilot_matrix(pilot)
    penalty.check_regression()
    scenario = replace(scenario_for(matrix, k=1, fdr=fdr, signal=signal, loss=loss), snr=1.0)
    return PowerMap(scenario, penalty, trials, seed, matrix).run()
