"""Planning a study: the power at a false-discovery rate, and what a goal for it takes.

The noise has variance 1, and columns have norm 1, so λ is in units of the noise's deviation.
With the logistic loss there is no other noise than the outcome's, and λ is as in a fit.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.losses import LOGISTIC, SQUARED, Loss, as_loss
from sparsephase.theory.model import Ensemble
from sparsephase.theory.outcomes import chance_table, mean_curvature
from sparsephase.theory.penalties import Floats, Penalty, as_penalty
from sparsephase.theory.replica import LogisticReplica, Replica, anneal, problem
from sparsephase.theory.signals import Signal, as_signal
from sparsephase.theory.tabular import Row

VERSION = 2

LEAST_SAMPLES, MOST_SAMPLES = 5, 10**6
SNRS = (1e-6, 1e4)
#: No column of noise, among any number of candidates, passes so many deviations.
CLEAR_OF_NOISE = 8.0
#: A study with k effects behaves as if it had a few samples more or fewer, by a share that falls
#: as 1/√k. This is that share's deviation at k = 1, set by simulation.
LUCK = 0.5
#: Gauss and Hermite's rule for that luck: deviations and weights.
_LUCKS = ((0.0, 2 / 3), (-math.sqrt(3), 1 / 6), (math.sqrt(3), 1 / 6))
#: For an average over a jump, which three points would turn into stairs.
_FINER_LUCKS = [((i - 4) / math.sqrt(2), math.comb(8, i) / 2**8) for i in range(9)]
#: The a that are tried, above the least legal one. An earlier one is kept unless clearly beaten.
_A_ABOVE_LEAST, _CLEARLY = (2.0, 1.0, 0.5, 5.0, 20.0), 1.02
#: With the logistic loss θ is about 7 at an snr of 5, and grows as its root.
_LOGISTIC_A_ABOVE_LEAST = (19.0, 13.0, 9.0, 7.0, 49.0, 299.0)


def effect_sizes(given: Signal | str | ArrayLike) -> Signal:
    """A law, its name, "equal", or a list of relative sizes that the effects take in turn."""
    if isinstance(given, Signal | str):
        return as_signal("binary" if given == "equal" else given)
    law = Signal.from_values(given, name="list", label="Listed")
    sizes = np.abs(np.ma.compressed(np.ma.asarray(given, float))) / math.sqrt(law.mean_square)

    def draw(rng: np.random.Generator, count: int) -> Floats:
        return np.resize(rng.permutation(sizes[sizes > 0]), count) * rng.choice([-1, 1], count)

    return replace(law, draw=draw)


@dataclass(frozen=True)
class Scenario:
    """k true effects among n candidates, m samples, and a goal. One of k, snr and m may be None."""

    n: int
    k: Any = None
    #: Var(Ax0)/σ², which is R²/(1 − R²). With the logistic loss, the variance of the log-odds.
    snr: Any = None
    m: Any = None
    power: float = 0.9
    fdr: float = 0.1
    signal: Any = "equal"
    #: Columns i and j correlate at this to the power |i − j|.
    correlation: float = 0.0
    loss: Loss | str = SQUARED.name

    def __post_init__(self) -> None:
        if [self.k, self.snr, self.m].count(None) > 1:
            raise ValueError("k, snr and m: give at least two of them")
        for name, low, high, whole in (
            ("n", 2, 10**8, True),
            ("k", 1, self.n - 1 if self.n else 1, True),
            ("m", LEAST_SAMPLES, MOST_SAMPLES, True),
            ("snr", *SNRS, False),
            ("power", 0.01, 0.999, False),
            ("fdr", 0.001, 0.5, False),
            ("correlation", 0, 0.99, False),
        ):
            if (value := getattr(self, name)) is None and name in ("k", "snr", "m"):
                continue
            if value is None or not low <= value <= high or (whole and value % 1):
                noun = "a whole number" if whole else "a number"
                raise ValueError(f"{name} must be {noun} from {low:g} to {high:.10g}, not {value}")
            object.__setattr__(self, name, int(value) if whole else float(value))
        object.__setattr__(self, "signal", effect_sizes(self.signal))
        object.__setattr__(self, "loss", as_loss(self.loss).name)

    @property
    def is_logistic(self) -> bool:
        return self.loss == LOGISTIC.name

    @property
    def unknown(self) -> str | None:
        return next((name for name in ("m", "k", "snr") if getattr(self, name) is None), None)

    def limits(self) -> tuple[float, float]:
        """The unknown's hardest and easiest values."""
        ends = {"m": (LEAST_SAMPLES, MOST_SAMPLES), "k": (max(self.n // 2, 1), 1), "snr": SNRS}
        return ends[self.unknown or ""]

    def nearest(self, value: float) -> float:
        """The nearest value that the unknown can take."""
        low, high = sorted(self.limits())
        within = min(max(value, low), high)
        return float(f"{within:.4g}") if self.unknown == "snr" else round(within)

    def step(self, value: float, factor: float) -> float:
        """The unknown made easier by a factor; a whole number moves by 1 or more."""
        moved = value / factor if self.unknown == "k" else value * factor
        if self.unknown != "snr":
            moved = math.ceil(moved) if moved > value else math.floor(moved)
        return self.nearest(moved)

    def at(self, value: float) -> Self:
        """With a value for the unknown."""
        return replace(self, **{self.unknown: value}) if self.unknown else self  # type: ignore[arg-type]

    def ensemble(self) -> Ensemble:
        return Ensemble(
            self.m / self.n,
            self.k / self.n,
            1.0,
            self.snr * self.m / self.k,
            self.signal,
            "correlated" if self.correlation else "gaussian",
            correlation=self.correlation,
            loss=self.loss,
        )


def residual(ensemble: Ensemble) -> float:
    """The deviation of y around its true mean. One over it is a lone coefficient's error."""
    if not ensemble.is_logistic:
        return 1.0
    variance = ensemble.rho * ensemble.signal_var / ensemble.alpha
    return math.sqrt(mean_curvature(chance_table(), variance))


class Choice(NamedTuple):
    """A λ and what it gives. λ is NaN if every discovery would break the rate."""

    lam: float
    power: float
    fdr: float


class Tradeoff(NamedTuple):
    """Power and the false-discovery rate down a path; NaN where it is not to be relied on."""

    lam: Floats
    power: Floats
    fdr: Floats

    def best(self, fdr: float) -> Choice:
        """The most power at this rate or less, between the steps too."""
        points = np.array([np.log(self.lam), self.power, np.log(self.fdr.clip(1e-3 * fdr))])
        excess = points[2] - math.log(fdr)
        steps = np.flatnonzero(excess[:-1] * excess[1:] < 0)
        between = points[:, steps] - np.diff(points)[:, steps] * (
            excess[steps] / np.diff(excess)[steps]
        )
        lam, power, rate = np.hstack([points[:, excess <= 0], between])
        if not power.any():
            return Choice(math.nan, 0.0, 0.0)
        # Where power has levelled off, a smaller λ only adds false discoveries.
        best = np.argmax(power - 1e-3 * np.exp(rate) / fdr)
        return Choice(math.exp(lam[best]), float(power[best]), min(math.exp(rate[best]), fdr))


def lam_ladder(top: float, per_decade: int, noise: float) -> Floats:
    """Falling steps from above ``top`` to where most of what enters is noise of this deviation."""
    first, last = per_decade * math.log10(top), per_decade * (math.log10(noise) - 0.7)
    return 10 ** (np.arange(math.ceil(first), last, -1) / per_decade)


def _outcomes(
    penalty: Penalty,
    scenario: Scenario,
    lucks: Sequence[tuple[float, float]],
    rough: bool,
    steps: tuple[float, ...] = (),
) -> list[tuple[Replica, float]]:
    """The replica solutions of luckier and unluckier studies, with their weights.

    The goal has no part in them, so a slider on it finds most of the rough ones solved.
    """
    study = replace(scenario, power=Scenario.power, fdr=Scenario.fdr)
    return (_solved if rough else _solved.__wrapped__)(penalty, study, tuple(lucks), rough, steps)


@lru_cache(maxsize=512)
def _solved(
    penalty: Penalty,
    scenario: Scenario,
    lucks: Sequence[tuple[float, float]],
    rough: bool,
    steps: tuple[float, ...],
) -> list[tuple[Replica, float]]:
    if not (ensemble := scenario.ensemble()).has_theory:  # the most that could be hoped for
        ensemble = replace(ensemble, matrix="gaussian")
    p = problem(penalty, ensemble, 0.25)
    usual = lam_ladder(CLEAR_OF_NOISE * p.scale, 10 if rough else 24, residual(ensemble))
    lams = np.array(steps) if steps else usual
    alphas = (p.alpha * math.exp(z * LUCK / math.sqrt(scenario.k)) for z, _ in lucks)
    tables = (anneal(lams, penalty.a, p._replace(alpha=alpha)) for alpha in alphas)
    return [(Replica.of(t, p.rho), weight) for t, (_, weight) in zip(tables, lucks, strict=True)]


def tradeoff(penalty: Penalty, scenario: Scenario, rough: bool = False) -> Tradeoff:
    """At the penalty's a, over the λ that are stable and reachable even in an unlucky study."""

    def along(*steps: float) -> Tradeoff:
        outcomes = _outcomes(penalty, scenario, _LUCKS, rough, steps)
        safe = np.all([one.reachable for one, _ in outcomes], axis=0)
        means = np.sum([weight * np.array([one.tp, one.fdr]) for one, weight in outcomes], axis=0)
        return Tradeoff(outcomes[0][0].lam, *np.where(safe, means, np.nan))

    path = along()
    end = int(np.argmax(np.isnan(path.power)))
    # A logistic solution often ends while the power still climbs, so that step is made finer.
    if scenario.is_logistic and not rough and end and path.fdr[end - 1] < scenario.fdr:
        finer = np.geomspace(path.lam[end - 1], path.lam[end], 17)
        return along(*path.lam[: end - 1], *finer)
    return path


def best_power(penalty: Penalty, scenario: Scenario, rough: bool = False) -> float:
    """The power of the best λ, which only someone who knew the truth could choose."""
    return tradeoff(penalty, scenario, rough).best(scenario.fdr).power


def share_above(mixture: Floats, cut: float, s: float) -> float:
    """The share of the effects with |x0 + s·z| above the cut."""
    from scipy.special import ndtr

    weight, mean, variance = mixture.T
    spread = np.sqrt(variance + s * s)
    return float(weight @ (ndtr((mean - cut) / spread) + ndtr((-mean - cut) / spread)))


def fit_power(penalty: Penalty, scenario: Scenario, rough: bool = False) -> float:
    """The power of ``fit --fdr`` on independent columns.

    It tests r = x0 + s·z by Benjamini and Hochberg's rule, in the model of least CV error.
    """
    from scipy.special import stdtrit

    ensemble, rate, total = scenario.ensemble(), scenario.fdr, 0.0
    level = rate * ensemble.rho / (1 - rate * (1 - ensemble.rho))  # the p-value cut, at full power
    for outcome, weight in _outcomes(penalty, scenario, _LUCKS if rough else _FINER_LUCKS, rough):
        if not outcome.reachable.any():
            continue
        best = np.argmin(np.where(outcome.reachable, outcome.eps_loo, math.inf))
        s, power, last = outcome.s[best], outcome.tp[best], math.inf
        selected = scenario.k * power + (scenario.n - scenario.k) * outcome.fp[best]
        freedom = max(scenario.m - selected, 1)  # the residuals', from which s is estimated
        if isinstance(outcome, LogisticReplica):
            s, freedom = s / outcome.b[best], math.inf
        while min(last - power, power) > 1e-5:  # from above, down to the rule's fixed point
            cut = s * abs(stdtrit(freedom, level * power / 2))
            last, power = power, min(power, share_above(ensemble.non_zeros(), cut, s))
        total += weight * power
    return float(total)


Power = Callable[[Penalty, Scenario, bool], float]


def search(
    scenario: Scenario,
    is_met: Callable[[float], bool | None],
    value: float,
    factor: float,
    tolerance: float,
) -> float | None:
    """The hardest value of the unknown that meets the goal, by growing steps and then halving.

    None if no value does, or as soon as ``is_met`` has no answer.
    """
    met: float | None = None
    missed: float | None = None
    while value not in (met, missed):
        if (verdict := is_met(value)) is None:
            return None
        met, missed = (value, missed) if verdict else (met, value)
        if met is None or missed is None:
            value = scenario.step(value, factor if met is None else 1 / factor)
            factor = min(factor**2, 3)
        elif abs(math.log(met / missed)) > tolerance:
            value = scenario.nearest(math.sqrt(met * missed))
    return met


def solve(
    penalty: Penalty,
    scenario: Scenario,
    power: Power = best_power,
    near: float | None = None,
    rough: bool = False,
) -> float | None:
    """The unknown's value by theory, at the penalty's a."""

    def is_met(value: float) -> bool:
        return power(penalty, scenario.at(value), rough) >= scenario.power

    start, factor = (near, 1.1) if near else (_first_guess(scenario), 1.5)
    return search(scenario, is_met, start, factor, 0.02 if rough else 0.002)


def _first_guess(s: Scenario) -> float:
    if s.unknown == "m":
        return s.nearest(2 * s.k * math.log(s.n / s.k + 1) * (1 + 2 / s.snr))
    return s.nearest(s.m / (2 * math.log(s.n) * (1 + 2 / s.snr)) if s.unknown == "k" else 2.0)


def candidates(penalty: Penalty | type[Penalty], is_logistic: bool) -> list[Penalty]:
    """A class at each a that is tried. An instance keeps its own."""
    if isinstance(penalty, Penalty):
        penalty.check_regression()
        return [penalty]
    if not penalty.has_a():
        return [penalty()]
    steps = _LOGISTIC_A_ABOVE_LEAST if is_logistic else _A_ABOVE_LEAST
    return [penalty(a=round(max(penalty.least_a(), 1) + more, 3)) for more in steps]


def tuned(
    family: Penalty | type[Penalty], scenario: Scenario, rough: bool = False
) -> tuple[Penalty, float | None]:
    """The penalty at its best a, and the unknown's value with it."""
    best, *others = each = candidates(family, scenario.is_logistic)
    if scenario.unknown is None:
        powers = np.array([best_power(one, scenario, rough) for one in each])
        return each[np.argmax(powers >= powers.max() - 0.005)], None
    value = solve(best, scenario, rough=rough)
    for other in others:
        harder = scenario.step(value, 1 / _CLEARLY) if value else scenario.limits()[1]
        if harder != value and best_power(other, scenario.at(harder), rough) >= scenario.power:
            best, value = other, solve(other, scenario, near=harder, rough=rough)
    return best, value


def answer(penalty: Penalty, scenario: Scenario, choice: Choice | None) -> Row:
    """The first columns of a plan's row. With no choice, the goal cannot be met."""
    lam, power, fdr = choice or (math.nan, None, None)
    return {
        "penalty": penalty.name,
        "m": scenario.m,
        "lam": None if math.isnan(lam) else lam,
        "a": penalty.a if penalty.has_a() and choice else None,
        "power": power,
        "fdr": fdr,
        "k": scenario.k,
        "snr": scenario.snr,
    }


def predict(family: Penalty | type[Penalty], scenario: Scenario, rough: bool = False) -> Row:
    """Theory's plan with one penalty. With correlated columns it is only a guide."""
    penalty, value = tuned(family, scenario, rough)
    unknown, is_met = scenario.unknown, bool(value or not scenario.unknown)
    there = scenario.at(value) if value else scenario
    choice = tradeoff(penalty, there, rough).best(there.fdr) if is_met else None
    # Correlated columns are judged by another method, which only simulation can follow.
    is_tested = is_met and not scenario.correlation
    row = answer(penalty, there, choice) | {"source": "theory"}
    row["fit_power"] = fit_power(penalty, there, rough) if is_tested else None
    if unknown:
        needed = solve(penalty, scenario, fit_power, value, rough) if is_tested else None
        row[f"fit_{unknown}"] = needed
    return row


def as_planned(family: Penalty | type[Penalty], row: Row) -> Penalty:
    """The penalty at a row's a."""
    return replace(as_penalty(family), a=row["a"]) if row["a"] else as_penalty(family)


def around(scenario: Scenario, value: float | None, count: int) -> tuple[Floats, Floats]:
    """Values of the unknown to draw, closest near its own, and the ends of the part worth showing.

    They run on past those ends, so that the curves of several penalties can share an axis.
    """
    reach = (4 if scenario.unknown == "snr" else 2) ** (1 if value else 3)
    middle = value or scenario.step(scenario.limits()[1], 1 / reach)
    powers = np.sinh(np.linspace(-2.4, 2.4, count)) / 2
    values = np.unique([scenario.nearest(middle * reach**power) for power in powers])
    return values, np.array([scenario.nearest(middle * factor) for factor in (1 / reach, reach)])
