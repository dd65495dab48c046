"""One random problem, watched step by step beside state evolution."""

from dataclasses import replace

from sparsephase.app.fields import Flag, Number
from sparsephase.app.parameters import (
    ALPHA,
    NOISE,
    OF_MATRIX,
    RECOVERY_PENALTY,
    RHO,
    SEED,
    SIGNAL,
    SIGNAL_VAR,
    TRIALS,
    N,
)
from sparsephase.app.requests import Arrays, Calculation, Row
from sparsephase.app.tasks.predictions import EVOLUTION
from sparsephase.app.tasks.problems import Setting
from sparsephase.app.tasks.recovery import PASSER
from sparsephase.solvers import message_passing
from sparsephase.solvers.experiments import instances
from sparsephase.solvers.experiments.recovery import check_noiseless
from sparsephase.solvers.experiments.series import as_arrays, joint_version
from sparsephase.solvers.experiments.trials import passer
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


class CloseUp(Setting, Calculation):
    """The fields of ``solvers.experiments.watch.Watch``, as arrays."""

    kind = "close_up.CloseUp"
    version = joint_version(instances.VERSION, message_passing.VERSION, EVOLUTION)
    takes = (
        *(RECOVERY_PENALTY, ALPHA, RHO, NOISE, CLOSE_UP_N, SEED, SIGNAL_VAR, SIGNAL, *OF_MATRIX),
        *(PASSER, REGRESSION, ONSAGER, STEPS, TRIAL),
    )

    def check(self) -> None:
        if any(isinstance(value, tuple) for value in (self.penalty, *self.options.values())):
            raise ValueError("a close-up is of one problem, and takes no list")
        self.ensemble.check_squared("AMP and VAMP")
        instances.sizes(self.ensemble, self.options["n"])
        solver = passer(self.options["solver"], self.ensemble)
        if solver == "vamp" and not self.options["onsager"]:
            raise ValueError("only AMP can drop the Onsager term: choose solver amp")
        if self.options["regression"]:
            self.penalty.check_regression()
        else:
            check_noiseless(self.ensemble)

    def compute(self) -> Arrays:
        how = dict(self.options)
        which = {name: how.pop(name) for name in ("n", "seed", "trial")}
        instance = instances.make_instance(self.ensemble, **which)
        return as_arrays(watch(instance, self.ensemble, self.penalty, **how))


def step_rows(seen: Arrays) -> list[Row]:
    """A close-up as a table, with one row for each iteration."""
    names = ("mse", "mse_theory", "s", "s_theory", "false_positives", "misses")
    return [
        {"iteration": step + 1} | {name: seen[name][step].item() for name in names}
        for step in range(len(seen["mse"]))
    ]
