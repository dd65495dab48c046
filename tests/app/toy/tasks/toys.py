"""Requests that need no kernels, and that can be held up, watched and made to fail."""

import os
import signal
import time
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from sparsephase.app.requests import Batch, Calculation, Experiment, Job, Request
from sparsephase.app.store.uploads import upload_folder
from sparsephase.solvers.experiments.series import Cost


@dataclass(frozen=True, kw_only=True)
class Toy(Request):
    #: Each computation appends a line here: what it is, and its process.
    diary: str = ""
    #: Work waits until this file exists.
    gate: str = ""
    upload: str = ""

    def note(self, what, held=True):
        if self.diary:
            with Path(self.diary).open("a") as diary:
                diary.write(f"{what} {os.getpid()}\n")
        while held and self.gate and not Path(self.gate).exists():
            time.sleep(0.01)

    def offset(self):
        return float((upload_folder(self.upload) / "table").read_text()) if self.upload else 0.0


@dataclass(frozen=True, kw_only=True)
class Square(Toy, Calculation):
    kind = "toys.Square"
    x: float

    def compute(self):
        self.note(self.x)
        return {"square": np.array(self.x**2 + self.offset()), "inverse": np.array(1 / self.x)}


@dataclass(frozen=True, kw_only=True)
class Dice(Toy):
    seed: int = 0
    n: int = 4
    seconds: float = 0.0
    memory: int = 0
    #: The first trial that waits at the gate, one that raises, and one that kills its process.
    held_from: int = 0
    raises: int = -1
    kills: int = -1


@dataclass(frozen=True, kw_only=True)
class Roll(Dice, Experiment):
    kind = "toys.Roll"
    version = int(os.environ.get("TOY_VERSION", 1))
    point: int = 0

    def run(self, trial):
        self.note(f"{self.point}/{trial}", held=trial >= self.held_from)
        time.sleep(self.seconds)
        if trial == self.raises:
            raise ArithmeticError("the die fell off the table")
        if trial == self.kills:
            os.kill(os.getpid(), signal.SIGKILL)
        draws = np.random.default_rng([self.seed, self.point, trial]).random(self.n)
        return {"draws": draws + self.offset()}

    def cost(self):
        return Cost(self.seconds, self.memory, 8 * self.n, self.n)


@dataclass(frozen=True, kw_only=True)
class Rolls(Dice, Job):
    kind = "toys.Rolls"
    version = int(os.environ.get("TOY_JOB", 1))
    points: int = 1
    trials: int = 10
    #: Once the first round is complete, doubles the trials of the point with the highest mean.
    adaptive: bool = False

    def title(self):
        return f"Rolls <b>{self.seed}</b>"

    def plan(self, read):
        shared = {field.name: getattr(self, field.name) for field in fields(Dice)}
        batches = [Batch(Roll(**shared, point=p), self.trials) for p in range(self.points)]
        stored = [read(batch) for batch in batches] if self.adaptive else []
        if stored and all(len(arrays["trial"]) == self.trials for arrays in stored):
            best = np.argmax([arrays["draws"].mean() for arrays in stored])
            batches[best] = Batch(batches[best].experiment, 2 * self.trials)
        return batches

    def rows(self, read):
        stored = [read(batch) for batch in self.plan(read)]
        return [
            {"trials": len(arrays["trial"]), "sum": float(np.sum(arrays.get("draws", 0)))}
            for arrays in stored
        ]

    def expected_trials(self):
        return (self.points + 1) * self.trials if self.adaptive else None
