"""From a URL's query to a page's state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

from sparsephase.app.fields import Choice, Flag, InputError, Number, Parameter
from sparsephase.app.ui.page import Control

THEME = Choice(
    name="theme",
    label="Theme",
    help="Light or dark colours.",
    default="light",
    options={"light": "Light", "dark": "Dark"},
)
PROJECTOR = Flag(
    name="projector",
    label="Projector",
    help="Large type and thick lines. Up and down choose a slider; left and right move it.",
)


@dataclass
class Reading:
    """What a query means on a page."""

    state: dict[str, Any] = field(default_factory=dict)
    #: The parameters that apply, with the ranges and defaults that they have in this state.
    shown: dict[str, Parameter] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    #: Values that a change to another control has pushed back into range, or reset (None).
    moved: dict[str, Any] = field(default_factory=dict)

    def adapt(self, adapted: Mapping[str, Mapping[str, Any]], query: Mapping[str, Any]) -> None:
        """Take on the ranges and defaults that a view has drawn from its results."""
        for name in self.shown.keys() & adapted.keys():
            self.shown[name] = replace(self.shown[name], **adapted[name])
            if self.moved.get(name, query.get(name)) is None or name in self.errors:
                self.state[name] = self.shown[name].default


def as_text(value: Any) -> str:
    """A value as it stands in a URL, a box or a command."""
    if isinstance(value, bool):
        return str(int(value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def of_the_run(settings: Mapping[str, Any]) -> list[str]:
    """The settings that only simulated points have. Theory in terms of ρ has no size either."""
    if "trials" not in settings:
        return []
    return ["n", "trials"] if "rho" in settings else ["trials"]


def query_text(values: Mapping[str, Any]) -> str:
    return urlencode({name: as_text(value) for name, value in values.items()})


def link(path: str, **values: Any) -> str:
    """A relative link to a view."""
    return f"{path}?{query_text(values)}".rstrip("?")


def _nearest_legal(control: Control, parameter: Parameter, given: Any) -> Any:
    """What takes the place of a value that is legal elsewhere on the page, but not here."""
    value = control.parameter.parse(given)
    if isinstance(parameter, Number):
        return parameter.parse(min(max(value, parameter.low), parameter.high))
    return parameter.default


def read_query(
    controls: Sequence[Control], query: Mapping[str, Any], changed: Sequence[str] = ()
) -> Reading:
    """Validate a query. A bad value gets a message, and the default stands in for it."""
    reading = Reading()
    for control in controls:
        name = control.parameter.name
        reading.state[name] = control.parameter.default
        if not control.when(reading.state):
            continue
        parameter = reading.shown[name] = replace(control.parameter, **control.adapt(reading.state))
        reading.state[name] = parameter.default
        if name not in query:
            continue
        if name not in changed and any(other in changed for other in control.reset_by):
            reading.moved[name] = None
            continue
        try:
            if changed and name not in changed and parameter != control.parameter:
                try:
                    parameter.parse(query[name])
                except InputError:
                    reading.moved[name] = _nearest_legal(control, parameter, query[name])
            reading.state[name] = parameter.parse(reading.moved.get(name, query[name]))
        except InputError as error:
            reading.errors[name] = f"{error} Showing {as_text(parameter.default)} instead."
    return reading
