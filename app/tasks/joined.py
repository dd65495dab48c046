"""Jobs made of other jobs, for pages that show several at once. They share their parts' trials."""

from abc import abstractmethod
from dataclasses import dataclass

from sparsephase.app.parameters import ALPHA, LAM, TRIALS, A
from sparsephase.app.requests import Batch, Job, Reader, Row
from sparsephase.app.tasks.problems import NoisyPoint, penalty_fields
from sparsephase.app.tasks.recovery import FalsePositives, Recovery
from sparsephase.app.tasks.regression import SOLVER, Regression
from sparsephase.theory import L1, PENALTIES


@dataclass(frozen=True, kw_only=True)
class _Joined(Job):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.parts()  # refuse now what a part would refuse

    @abstractmethod
    def parts(self) -> dict[str, Job]:
        """The jobs, by the name that their rows carry under "part"."""

    def plan(self, read: Reader) -> list[Batch]:
        return [batch for job in self.parts().values() for batch in job.plan(read)]

    def rows(self, read: Reader) -> list[Row]:
        return [{"part": name} | row for name, j in self.parts().items() for row in j.rows(read)]


def rows_of(part: str, rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["part"] == part]


@dataclass(frozen=True, kw_only=True)
class Transition(_Joined, Recovery):
    """Recovery near the transition, and the false positives of its penalty and ℓ1 beyond it."""

    fpr_alpha: tuple[float, ...] = ALPHA.field(default=(0.4, 0.6, 0.8))
    fpr_trials: int = TRIALS.field()

    def title(self) -> str:
        return self._title("Transition")

    def parts(self) -> dict[str, Job]:
        own = self.derive(
            FalsePositives, alpha=self.fpr_alpha, n=max(self.n), trials=self.fpr_trials
        )
        lasso = own.derive(FalsePositives, **penalty_fields(L1()))
        return {"recovery": self.derive(Recovery), L1.name: lasso, self.penalty: own}


@dataclass(frozen=True, kw_only=True)
class Comparison(_Joined, NoisyPoint):
    """Regression by several penalties on the same problems, at pairs of a penalty and a λ."""

    penalty: tuple[str, ...] = tuple(PENALTIES)
    lam: tuple[float, ...] = LAM.field(default=(LAM.default,) * len(PENALTIES))
    a: float = A.field(default=5.0)
    solver: str = SOLVER.field()
    trials: int = TRIALS.field()

    def title(self) -> str:
        return f"Penalties by {self.solver.upper()}: a = {self.a:g}, {self.where()}{self.variant()}"

    def parts(self) -> dict[str, Job]:
        lams: dict[str, list[float]] = {}
        for name, lam in zip(self.penalty, self.lam, strict=True):
            lams.setdefault(name, []).append(lam)
        return {name: self.derive(Regression, penalty=name, lam=lams[name]) for name in lams}
