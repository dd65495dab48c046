"""Laws of the non-zeros. Theory sees each as a Gaussian mixture; simulations draw from it."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.penalties import Floats

#: Theory's time grows with the components, so more distinct values than this are put in bins.
MOST_COMPONENTS = 32


@dataclass(frozen=True, repr=False)
class Signal:
    """The law of the non-zeros. Make one with ``from_mixture`` or ``from_values``."""

    name: str
    label: str
    #: Rows of (weight, |mean|, variance), at a mean square of 1. Theory is blind to signs.
    mixture: Floats = field(compare=False)
    #: So many non-zeros, at a mean square of 1.
    draw: Callable[[np.random.Generator, int], Floats] = field(compare=False)
    #: As it was given: the default of ``signal_var``.
    mean_square: float = 1.0
    #: Tells apart two laws of one name.
    fingerprint: str = ""

    @classmethod
    def from_mixture(
        cls,
        weights: ArrayLike,
        means: ArrayLike,
        variances: ArrayLike = 0.0,
        *,
        name: str = "mixture",
        label: str = "",
    ) -> Self:
        """A mixture of Gaussians. One of variance 0 is a single value."""
        try:
            table = np.column_stack(np.broadcast_arrays(weights, means, variances)).astype(float)
        except (TypeError, ValueError):
            table = np.empty((0, 0))
        if table.shape[1:] != (3,) or not np.isfinite(table).all():
            raise ValueError("weights, means and variances must be finite lists of one length")
        if (table[:, ::2] < 0).any() or not table[:, 0].any():
            raise ValueError("weights and variances must not be negative, nor the weights all 0")
        table = table[table[:, 0] > 0]
        if not table[:, 1:].any(axis=1).all():
            raise ValueError("a component is exactly 0: this is the law of the non-zeros alone")
        weight, mean, variance = table.T
        weight = weight / weight.sum()
        _check_size(np.hypot(mean, np.sqrt(variance)))
        power = float(weight @ (mean**2 + variance))

        def draw(rng: np.random.Generator, count: int) -> Floats:
            k = rng.choice(weight.size, count, p=weight)
            return rng.normal(mean[k], np.sqrt(variance[k])) / math.sqrt(power)

        mixture = np.column_stack([weight, abs(mean) / math.sqrt(power), variance / power])
        return cls(name, label or name, mixture, draw, power, _fingerprint(table))

    @classmethod
    def from_values(cls, values: ArrayLike, *, name: str = "values", label: str = "") -> Self:
        """The law of an array's non-zero entries."""
        if np.iscomplexobj(values):
            raise ValueError("values must be real, not complex")
        given = np.ma.compressed(np.ma.asarray(values, dtype=np.float64))
        given = np.sort(given[given != 0])
        if not (given.size and np.isfinite(given).all()):
            raise ValueError("values must be finite, and not all 0")
        _check_size(abs(given))
        power = float(np.mean(given**2))
        unit = given / math.sqrt(power)

        def draw(rng: np.random.Generator, count: int) -> Floats:
            return rng.choice(unit, count)

        return cls(
            name, label or name, _binned(np.sort(abs(unit))), draw, power, _fingerprint(given)
        )

    @property
    def continuous(self) -> bool:
        """Whether the non-zeros are real numbers, each of which costs any method a measurement."""
        return bool(self.mixture[:, 2].all())

    def __repr__(self) -> str:
        parts = f"{len(self.mixture)} components, mean square {self.mean_square:.4g}"
        return f"<Signal {self.name}: {parts}>"


def _check_size(sizes: Floats) -> None:
    if not 1e-100 < sizes.max() < 1e100:
        raise ValueError(f"a signal of size {sizes.max():g} cannot be squared safely: rescale it")


def _fingerprint(numbers: Floats) -> str:
    return hashlib.sha256(numbers.tobytes()).hexdigest()[:16]


def _binned(sizes: Floats) -> Floats:
    """A Gaussian for each bin of these rising sizes, with the bin's own mean and variance.

    No bin holds many of the values, nor much of their square, and small values are told apart
    by their ratios: a threshold may lie anywhere among them.
    """
    distinct, counts = np.unique(sizes, return_counts=True)
    if distinct.size <= MOST_COMPONENTS:
        return np.column_stack([counts / sizes.size, distinct, np.zeros(distinct.size)])
    logs = np.log(distinct.clip(sizes[sizes.size // 1000], None))
    measures = np.cumsum(counts), np.cumsum(counts * distinct**2), logs - logs[0] + 1e-9
    progress = sum(measure / measure[-1] for measure in measures) / len(measures)
    bins = np.unique(np.ceil(progress * MOST_COMPONENTS * (1 - 1e-9)), return_inverse=True)[1]
    weight = np.bincount(bins, counts)
    mean = np.bincount(bins, counts * distinct) / weight
    variance = np.bincount(bins, counts * (distinct - mean[bins]) ** 2) / weight
    return np.column_stack([weight / sizes.size, mean, variance * (variance > 1e-24 * mean**2)])


def _laplace_mixture() -> Floats:
    """Laplace is a Gaussian with an exponential variance; this is a double-exponential rule."""
    u = np.arange(-2.8, 3.21, 0.25)
    variance = np.exp(u - np.exp(-u))
    weight = np.exp(-variance) * variance * (1 + np.exp(-u))
    return np.column_stack([weight / weight.sum(), np.zeros_like(u), variance])


#: At a mean square of 1. ``channel`` knows it at any scale, and takes the law's exact form.
LAPLACE = _laplace_mixture()


def _gaussian(rng: np.random.Generator, count: int) -> Floats:
    return rng.standard_normal(count)


def _binary(rng: np.random.Generator, count: int) -> Floats:
    return rng.choice([-1.0, 1.0], count)


def _laplace(rng: np.random.Generator, count: int) -> Floats:
    return rng.laplace(0, math.sqrt(0.5), count)


#: The laws that pages and commands offer, by name. Plugins add to it.
SIGNALS = {
    signal.name: signal
    for signal in (
        Signal("gaussian", "Gaussian", np.array([[1.0, 0.0, 1.0]]), _gaussian),
        Signal("binary", "±1", np.array([[1.0, 1.0, 0.0]]), _binary),
        Signal("laplace", "Laplace", LAPLACE, _laplace),
    )
}


def as_signal(signal: Signal | str) -> Signal:
    if isinstance(signal, Signal):
        return signal
    if not isinstance(signal, str) or signal not in SIGNALS:
        raise ValueError(f"signal must be a Signal or one of {', '.join(SIGNALS)}, not {signal}")
    return SIGNALS[signal]


def mean_square(signal: Signal | str, signal_var: float | None) -> float:
    """``signal_var``, which by default is the law's own."""
    if signal_var is not None and not 0 < signal_var < math.inf:
        raise ValueError(f"signal_var must be above 0, not {signal_var}")
    return as_signal(signal).mean_square if signal_var is None else float(signal_var)


def non_zeros(signal: Signal | str, signal_var: float | None) -> Floats:
    """The law's Gaussian mixture, scaled to this mean square."""
    power = mean_square(signal, signal_var)
    return as_signal(signal).mixture * [1, math.sqrt(power), power]
