"""What a page declares: its controls, its panels, and a function from state to view."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dash import Dash
from dash.development.base_component import Component

from sparsephase.app.fields import Parameter
from sparsephase.app.jobs.client import Client
from sparsephase.app.requests import Arrays, Calculation, Job, Reader, Row
from sparsephase.app.ui.figure import Figure
from sparsephase.theory.jit import NotCompiled

#: Each control's value, by its parameter's name.
State = Mapping[str, Any]

COMPILING = "Compiling the numerical kernels. This happens on the first start only."


@dataclass(frozen=True)
class Control:
    """A parameter on a page. Both functions see the values of the controls before this one."""

    parameter: Parameter
    #: While this is false the control is hidden and holds its default.
    when: Callable[[State], bool] = lambda state: True
    #: The parameter's fields that depend on other controls, such as ``low`` or ``default``.
    adapt: Callable[[State], Mapping[str, Any]] = lambda state: {}
    #: A number with a box only.
    compact: bool = False
    #: Kept in the browser tab, never in the URL, and set by the page's own components.
    private: bool = False
    #: The controls whose change makes this one's value stale, and so returns it to its default.
    reset_by: Collection[str] = ()


@dataclass(frozen=True)
class Section:
    """A group in the rail. Components stand among the controls as they are."""

    title: str
    items: Sequence[Control | Parameter | Component]
    folded: bool = False

    def entries(self) -> list[Control | Component]:
        return [Control(item) if isinstance(item, Parameter) else item for item in self.items]


class Refusal(str):
    """A note that says why a view has no job."""


@dataclass(frozen=True)
class View:
    #: One plain sentence about the current point.
    verdict: str
    #: By panel. A panel with neither a figure nor content is hidden.
    figures: Mapping[str, Figure] = field(default_factory=dict)
    #: New children for a panel, or for one of the page's own components, by id.
    content: Mapping[str, Any] = field(default_factory=dict)
    #: Caveats, shown under the verdict.
    notes: Sequence[str] = ()
    #: Caveats about one panel, by its name. A lesson that leaves the panel out leaves these out.
    panel_notes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: What the page's button starts.
    job: Job | None = None
    #: Parameters' fields that follow from results, such as a slider's ends, by name.
    adapted: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: Related views, as label → relative link.
    links: Mapping[str, str] = field(default_factory=dict)
    #: Commands, without the program's name, and Python that give this view's numbers.
    commands: Sequence[str] = ()
    python: str = ""
    #: What a saved view holds besides its plots and notes: rows, by heading.
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    #: Made from an upload, so that no link reproduces it.
    private: bool = False
    #: What differs at each pin. ``viewing`` fills this in.
    pins: Sequence[str] = ()

    @property
    def refusal(self) -> str | None:
        return next((note for note in self.notes if isinstance(note, Refusal)), None)


@lru_cache(maxsize=512)
def _computed(calculation: Calculation) -> Arrays:
    return calculation.compute()


@dataclass
class Results:
    """A view's way to results. It never blocks; ``pending`` makes the browser ask again."""

    client: Client
    #: A slider has only just moved, so slow work would be wasted.
    moving: bool = False
    #: Many others are moving theirs.
    crowded: bool = False
    #: The panels that keep up with a moving slider, and those that a view has put off.
    foremost: Collection[str] = ()
    put_off: list[str] = field(default_factory=list)
    pending: bool = False
    #: The calculations that are wanted of the worker.
    awaited: list[Calculation] = field(default_factory=list)

    def now(self, calculation: Calculation) -> Arrays:
        """Compute on the spot: for work of a few milliseconds."""
        if calculation.upload:
            self.client.allow(calculation)
        try:
            return _computed(calculation)
        except NotCompiled:  # The worker then compiles what this page needs, ahead of the rest.
            if (result := self.later(calculation)) is None:
                raise
            return result

    def compiling(self) -> View:
        """What stands in for a view that has raised NotCompiled."""
        self.pending = True
        return View(COMPILING)

    def later(self, calculation: Calculation) -> Arrays | None:
        """The stored result, or None while the worker computes it."""
        if self.moving:
            result = self.client.stored(calculation)
        else:
            result = self.client.calculate(calculation, wait=0 if self.pending else 0.03)
        self.awaited += [calculation] * (result is None)
        self.pending |= result is None
        return result

    def has_time_for(self, panel: str, *, costly: bool = True) -> bool:
        """If not, leave this plot out: it stays as it was, dimmed, till the slider rests.

        A cheap one waits only in a crowd, and only if the view must be drawn again anyway.
        """
        may_wait = costly or (self.crowded and bool(self.awaited))
        if may_wait and self.moving and panel not in (*self.foremost, *self.put_off):
            self.put_off.append(panel)
            self.pending = True
        return panel not in self.put_off

    def coarse(self, steps: int) -> int:
        """How many steps a first picture takes along an axis: so many, or fewer in a crowd."""
        return round(0.6 * steps) if self.crowded else steps

    def refined(self, coarse: Calculation, fine: Calculation) -> Arrays:
        """The fine result if it is ready, and the coarse one meanwhile."""
        return self.later(fine) or self.now(coarse)

    def rows(self, job: Job) -> list[Row]:
        """The job's table from the trials stored so far, whoever ran them."""
        if self.moving and self.pending and self.client.status(job.key) is None:
            return []  # nobody has run this job; the poll to come looks for others' trials
        return job.rows(self.client.read)

    def reader(self) -> Reader | None:
        """For a view that draws more of the stored trials than a job's table holds."""
        return self.client.read


@dataclass(frozen=True)
class Page:
    #: The URL's last part, with no slash.
    path: str
    title: str
    sections: Sequence[Section]
    #: Panel names. The first is the large one, unless ``grid`` is "even".
    panels: Sequence[str]
    view: Callable[[State, Results], View]
    grid: str = "main"
    #: The label of the button that starts ``View.job``. Empty on a page that never has one.
    action: str = "Simulate"
    #: Components above and below the panels.
    above: Sequence[Component] = ()
    below: Sequence[Component] = ()
    #: Whether the view reads state that changes without a request, and so is polled.
    live: bool = False
    #: Adds the page's own routes and callbacks.
    register: Callable[[Dash, Client], None] | None = None

    def controls(self) -> list[Control]:
        entries = (entry for section in self.sections for entry in section.entries())
        return [entry for entry in entries if isinstance(entry, Control)]
