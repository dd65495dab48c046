"""A large table's paths and their check by cross-validation, as one job."""

from dataclasses import dataclass

from sparsephase.app.requests import Batch, Reader, Row
from sparsephase.app.tasks.fits import LiteralCv, PathFit, Paths


@dataclass(frozen=True, kw_only=True)
class CheckedPaths(Paths, LiteralCv):
    """The check takes its λ from the path at ``a``, and so follows it."""

    kind = "checked.CheckedPaths"

    def title(self) -> str:
        return f"{Paths.title(self)} and {self.label()}"

    def plan(self, read: Reader) -> list[Batch]:
        check = self._check(read)
        return Paths.plan(self, read) + (check.plan(read) if check else [])

    def expected_trials(self) -> int:
        plans = (kind.plan(self, lambda batch: {}) for kind in (Paths, LiteralCv))
        return sum(batch.trials for plan in plans for batch in plan)

    def rows(self, read: Reader) -> list[Row]:
        checked = check.rows(read) if (check := self._check(read)) else []
        about = {"a": self.a, "check": self.label()}
        return Paths.rows(self, read) + [about | row for row in checked]

    def _check(self, read: Reader) -> LiteralCv | None:
        fit = self.derive(PathFit).stored(read)
        return self.derive(LiteralCv, lams=tuple(fit.lams)) if fit else None
