"""What the two planning pages share: effect sizes, the goal, and the simulation's courses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sparsephase.app.fields import Number
from sparsephase.app.pages.recipes import command_line
from sparsephase.app.parameters import SEED
from sparsephase.app.requests import Row
from sparsephase.app.tasks.planning import SIZE, SIZES, STUDIES, PlanSimulation, Question, Sizes
from sparsephase.app.ui.page import Control, Results, State
from sparsephase.app.ui.state import as_text
from sparsephase.solvers.planning.studies import Course

MOST_LISTED = 200


@dataclass(frozen=True, kw_only=True)
class Listed(Number):
    """Several numbers in one box."""

    def parse(self, given: Any) -> str:
        cells = str(given).replace(",", " ").split()
        sizes = [Number.parse(self, cell) for cell in cells[:MOST_LISTED]]
        if not any(sizes) or len(cells) > MOST_LISTED:
            raise self.refuse(f"up to {MOST_LISTED} numbers, not all 0", given)
        return ",".join(map(as_text, sizes))


SIZE_CONTROLS = (
    Control(replace(SIZES, options=Sizes(list="A list"))),
    Control(
        replace(Listed(**vars(SIZE)), default="3,1,1"),
        when=lambda state: state["signal"] == "list",
        compact=True,
    ),
)
RUN_CONTROLS = (
    Control(
        replace(STUDIES, default=0, low=0, help="Per simulated point. 0 chooses by the effects."),
        compact=True,
    ),
    Control(SEED, compact=True),
)


def goal(state: State) -> Row:
    """A question's fields for the effect sizes, the power and the rate."""
    wanted = {"power": state["power"], "fdr": state["fdr"]}
    if state["signal"] == "list":
        return wanted | {"effects": tuple(map(float, state["effects"].split(",")))}
    return wanted | {"signal": state["signal"]}


def run_options(state: State) -> Row:
    return {"trials": state["trials"] or None, "seed": state["seed"]}


def courses(job: PlanSimulation | None, results: Results) -> list[Course]:
    read = job and results.reader()
    return job.study.courses(job.reading(read)) if job and read else []


def unconverged_notes(rows: Sequence[Row]) -> list[str]:
    count = sum(row["unconverged"] for row in rows)
    return [f"In {count:,} simulated studies a fit did not converge; they count."] * (count > 0)


def stated(question: Question, **more: Any) -> Row:
    """The options of the command, and but for "effects" the keywords of the function."""
    names = ("n", "k", "snr", "m", "power", "fdr", "signal", "effects", "correlation")
    values = {name: getattr(question, name) for name in names} | more
    values["signal"] = "" if question.signal == "binary" else question.signal
    values["loss"] = question.loss if question.scenario.is_logistic else ""
    return {name: value for name, value in values.items() if value}


def recipes(options: Row) -> Row:
    """A view's ``commands`` and ``python``."""
    keywords = {"signal" if name == "effects" else name: x for name, x in options.items()}
    call = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
    return {
        "commands": [command_line("plan", options)],
        "python": f"from sparsephase.solvers import plan_study\n\nprint(plan_study({call}))",
    }
