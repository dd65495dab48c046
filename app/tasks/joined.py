"""A job made of other jobs, for pages that show several at once. It shares their trials."""

from collections.abc import Mapping

from sparsephase.app.requests import Batch, Job, Reader, Row, decode
from sparsephase.app.tasks.problems import Simulation


class Joined(Job):
    kind = "joined.Joined"

    def __init__(self, label: str, parts: Mapping[str, Simulation]) -> None:
        """Each part's rows carry its name under "part"."""
        self.label, self.parts = label, parts

    def settings(self) -> Row:
        parts = [(name, job.encode().decode()) for name, job in self.parts.items()]
        return {"label": self.label, "parts": parts}

    def keyed(self) -> Row:
        return {name: job.key for name, job in self.parts.items()}

    @classmethod
    def read(cls, settings: Row) -> "Joined":
        return cls(settings["label"], {k: decode(job.encode()) for k, job in settings["parts"]})

    def title(self) -> str:
        return self.label

    def plan(self, read: Reader) -> list[Batch]:
        return [batch for job in self.parts.values() for batch in job.plan(read)]

    def rows(self, read: Reader) -> list[Row]:
        return [{"part": name} | row for name, job in self.parts.items() for row in job.rows(read)]


def rows_of(part: str, rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["part"] == part]
