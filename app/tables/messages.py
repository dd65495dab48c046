"""Notices and refusals about a table. Each interface words their remedies in its own terms."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sparsephase.app.fields import InputError


def flag(setting: str) -> str:
    """The command's option for one of ``read_design``'s settings."""
    return "--factor" if setting == "factors" else f"--{setting.replace('_', '-')}"


@dataclass(frozen=True)
class Message:
    cause: str
    #: What a user can do, by the setting that does it; "file" is a change to the file.
    remedies: dict[str, str] = field(default_factory=dict)

    def worded(self, control: Callable[[str], str] = flag) -> str:
        """``control`` gives the interface's name for a setting."""
        ways = [
            action if setting == "file" else f"{action} ({control(setting)})"
            for setting, action in self.remedies.items()
        ]
        if not ways:
            return self.cause
        advice = ", or ".join(filter(None, [", ".join(ways[:-1]), ways[-1]]))
        return f"{self.cause} {advice[0].upper()}{advice[1:]}."


def say(cause: str, /, **remedies: str) -> Message:
    return Message(cause, remedies)


class TableError(InputError):
    def __init__(self, cause: str, /, **remedies: str) -> None:
        self.message = Message(cause, remedies)
        super().__init__(self.message.worded())
