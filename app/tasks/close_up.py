"""One random problem, watched step by step beside state evolution."""

from dataclasses import dataclass, replace

from sparsephase.app.fields import Flag, InputError, Number
from sparsephase.app.parameters import NOISE, TRIALS, N, make_penalty
from sparsephase.app.requests import Arrays, Calculation, Cost, Experiment, Row
from sparsephase.app.tasks.problems import NoisyPoint, Penalised, as_arrays
from sparsephase.solvers.experiments.watch import watch

REGRESSION = Flag(
    name="regression",
    label="Regression",
    help="Solve the penalised regression, in place of noiseless recovery.",
)
ONSAGER = Flag(
    name="onsager",
    label="Onsager term",
    help="The correction that keeps the noise on AMP's input Gaussian.",
    default=True,
)
STEPS = Number(
    name="steps",
    label="Iterations",
    help="How many iterations to watch, at most.",
    default=100,
    low=1,
    high=500,
    integer=True,
)
TRIAL = replace(
    TRIALS, name="trial", label="Trial", help="Which of the seed's problems.", default=0, low=0
)
# This is computed while the user waits, so it stays small.
CLOSE_UP_N = replace(N, default=2000, high=4000)


@dataclass(frozen=True, kw_only=True)
class CloseUp(Penalised, NoisyPoint, Calculation):
    """The fields of ``solvers.experiments.watch.Watch``, as arrays."""

    version = 2

    n: int = CLOSE_UP_N.field()
    noise: float = NOISE.field()
    regression: bool = REGRESSION.field()
    onsager: bool = ONSAGER.field()
    steps: int = STEPS.field()
    trial: int = TRIAL.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        make_penalty(self.penalty, self.lam, self.a, regression=self.regression)
        if self.noise and not self.regression:
            raise InputError("noise must be 0 in recovery; choose regression for noisy problems.")

    def compute(self) -> Arrays:
        seen = watch(
            self.instance(self.trial),
            self.ensemble(),
            self.chosen(),
            self.steps,
            regression=self.regression,
            onsager=self.onsager,
        )
        return as_arrays(seen)


def step_rows(seen: Arrays) -> list[Row]:
    """A close-up as a table, with one row for each iteration."""
    names = ("mse", "mse_theory", "s", "s_theory", "false_positives", "misses")
    return [
        {"iteration": step + 1} | {name: seen[name][step].item() for name in names}
        for step in range(len(seen["mse"]))
    ]


@dataclass(frozen=True, kw_only=True)
class _Compile(Experiment):
    """An experiment, so that the first page's theory does not wait for AMP to compile."""

    def run(self, trial: int) -> Arrays:
        return CloseUp(n=20, steps=1).compute()

    def cost(self) -> Cost:
        return Cost(0.0, 0, 0)


WARM_UP = (_Compile(),)
