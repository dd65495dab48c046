"""The parameters of the model and of a simulation, shared by pages, commands and requests."""

from sparsephase.app.fields import Choice, InputError, Number
from sparsephase.theory import PENALTIES, SIGNALS, Penalty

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
    options={name: signal.label for name, signal in SIGNALS.items()},
)
PENALTY = Choice(
    name="penalty",
    label="Penalty",
    help="What favours sparse estimates.",
    default="scad",
    options={name: penalty.label for name, penalty in PENALTIES.items()},
)
LAM = Number(
    name="lam",
    symbol="λ",
    label="Strength",
    help="Larger λ gives a sparser estimate.",
    default=1.0,
    low=0.001,
    high=20,
    scale="log",
)
A = Number(
    name="a",
    symbol="a",
    label="Convexity",
    help="Small a means less bias; large a is ℓ1.",
    default=3.0,
    low=0.001,
    high=1000,
    scale="log",
)
TAU = Number(
    name="tau",
    symbol="τ",
    label="Horseshoe scale",
    help="The global scale; large τ approaches ℓ1.",
    default=1.0,
    low=0.01,
    high=100,
    scale="log",
)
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


def default_a(penalty: str) -> float:
    """The a used when none is given: the penalty's customary one, and at least 3."""
    return max(PENALTIES[penalty]().a, A.default)


def make_penalty(
    name: str, lam: float = 1.0, a: float | None = None, *, regression: bool
) -> Penalty:
    """The named penalty, or an InputError if a is not legal for it.

    A convex penalty ignores a, so it gets the default and equal requests share a key.
    """
    family = PENALTIES[name]
    try:
        penalty = family(lam, default_a(name) if a is None or not family.has_a() else a)
        if regression:
            penalty.check_regression()
    except ValueError as error:
        raise InputError(f"{error}.") from None
    return penalty


def least_a(penalty: str, *, regression: bool = True) -> float:
    """Where sliders and maps begin: just above the penalty's least legal a."""
    family = PENALTIES[penalty]
    bound = max(family.least_a(), 1.0) if regression else family.least_a(regression=False)
    return round(bound + A.low, 6)


def in_sentence(name: str) -> str:
    """A penalty's name in the middle of a sentence."""
    label = PENALTIES[name].label
    return f"the {label.lower()}" if label.istitle() else label
