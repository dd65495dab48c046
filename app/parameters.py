"""The parameters of the model and of a simulation, shared by pages, commands and requests."""

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any

from sparsephase.app.fields import Choice, Labels, Number, refusing
from sparsephase.theory import (
    L1,
    MATRICES,
    PENALTIES,
    SIGNALS,
    Ensemble,
    Horseshoe,
    Penalty,
    matrices,
    penalties,
)
from sparsephase.theory.losses import LOGISTIC, LOSSES, SQUARED, Loss, as_loss


def as_number(declared: penalties.Parameter) -> Number:
    """A penalty's parameter as a log slider. One that may be 0 has a stop there."""
    ends = None if declared.low else (declared.high / 1e5, declared.high / 10)
    return Number(**declared._asdict(), scale="log", slider=ends)


LAM, A, RIDGE, TAU = map(as_number, (penalties.LAM, penalties.A, penalties.RIDGE, penalties.TAU))
ALPHA = Number(
    name="alpha",
    symbol="α",
    label="Measurements",
    help="Measurements per unknown, M/N.",
    default=0.5,
    low=0.02,
    high=3,
)
RHO = Number(
    name="rho",
    symbol="ρ",
    label="Non-zeros",
    help="The fraction of the true signal that is not zero.",
    default=0.2,
    low=0.001,
    high=0.99,
)
NOISE = Number(
    name="noise",
    symbol="σ²",
    label="Noise",
    help="The variance of the noise on each measurement.",
    default=0.0,
    low=0,
    high=10,
    scale="log",
    slider=(1e-5, 10),
)
SIGNAL_VAR = Number(
    name="signal_var",
    label="Signal variance",
    help="The mean square of the non-zeros.",
    default=1.0,
    low=0.01,
    high=1000,
    scale="log",
)
SIGNAL = Choice(
    name="signal",
    label="Signal",
    help="The distribution of the non-zeros.",
    default="gaussian",
    options=Labels(SIGNALS),
)
PENALTY = Choice(
    name="penalty",
    label="Penalty",
    help="What favours sparse estimates.",
    default="scad",
    options=Labels(PENALTIES),
)
RECOVERY_PENALTY = replace(PENALTY, default=Horseshoe.name)
MATRIX = Choice(
    name="matrix",
    label="Matrix",
    help="The kind of measurement matrix.",
    default="gaussian",
    options=Labels(MATRICES),
)
LOSS = Choice(
    name="loss",
    label="Loss",
    help="Squared for a measured response; logistic for a yes or no, which has its own noise.",
    default=SQUARED.name,
    options=Labels(LOSSES),
)
CONDITION = as_number(matrices.CONDITION)
CORRELATION = Number(**matrices.CORRELATION._asdict())
OF_MATRIX = (MATRIX, CONDITION, CORRELATION)
N = Number(
    name="n",
    symbol="N",
    label="Size",
    help="The unknowns in each simulated problem.",
    default=500,
    low=10,
    high=50_000,
    scale="log",
    integer=True,
)
TRIALS = Number(
    name="trials",
    label="Trials",
    help="Random problems per simulated point.",
    default=20,
    low=1,
    high=100_000,
    scale="log",
    integer=True,
)
SEED = Number(
    name="seed",
    label="Seed",
    help="Equal seeds give equal problems.",
    default=0,
    low=0,
    high=2**32 - 1,
    integer=True,
)

#: Regression's usual setting, at which the nonconvex penalties have all three phases.
REGRESSION_MODEL = (ALPHA, RHO, replace(NOISE, default=0.1))
OF_ENSEMBLE = [field.name for field in fields(Ensemble)]
#: The name of the curves of ℓ1 with a ridge, since those of the LASSO stand beside them.
ELASTIC_NET = "elastic net"


def penalty_numbers(*, regression: bool) -> list[Number]:
    """The parameters that any of the penalties declares."""
    declared = {p.name for cls in PENALTIES.values() for p in cls.parameters(regression=regression)}
    return [number for number in (TAU, LAM, A, RIDGE) if number.name in declared]


def penalty_from(values: Mapping[str, Any], name: str = "", *, regression: bool = True) -> Penalty:
    """The chosen penalty, or a named one, with those of the values that it declares."""
    family = PENALTIES[name or values["penalty"]]
    own = {p.name: values.get(p.name) for p in family.parameters(regression=regression)}
    with refusing():
        return family.of(regression=regression, **own)


def ensemble_from(values: Mapping[str, Any]) -> Ensemble:
    """From a page's state or a command's options. Where there is no α or ρ, none is needed."""
    given = {name: values[name] for name in OF_ENSEMBLE if name in values}
    with refusing():
        return Ensemble(**{"alpha": ALPHA.default, "rho": RHO.default} | given)


def is_logistic(values: Mapping[str, Any]) -> bool:
    """Of a page's state, or a command's options."""
    return values.get(LOSS.name) == LOGISTIC.name


def least_a(penalty: str, loss: Loss | str = SQUARED) -> float:
    """Where maps begin: just above the a whose continuity limit is the loss's least θ."""
    form, theta = PENALTIES[penalty]().form, 1 / as_loss(loss).most_curvature
    return round(max(form.a_offset + theta / form.a_scale, theta) + A.low, 6)


def curve_name(penalty: Penalty) -> str:
    """What figures know it by."""
    return ELASTIC_NET if type(penalty) is L1 and penalty.ridge else penalty.name


def label_of(name: str) -> str:
    return PENALTIES[name].label if name in PENALTIES else name.capitalize()


def has_a(name: str) -> bool:
    return name in PENALTIES and PENALTIES[name].has_a()


def in_sentence(name: str) -> str:
    """A curve's name in the middle of a sentence."""
    label = label_of(name)
    return f"the {label.lower()}" if label.split()[0].istitle() else label


def describe(penalty: Penalty, without: Collection[str] = (), *, regression: bool) -> str:
    """For a title: its label, and the parameters that matter."""
    symbols = {number.name: number.symbol for number in penalty_numbers(regression=False)}
    settings = penalty.settings(regression=regression) if penalty.has_a() or penalty.ridge else {}
    shown = (f"{symbols[k]} = {v:g}" for k, v in settings.items() if v and k not in without)
    return f"{penalty.label} {', '.join(shown)}".strip()
