"""The data page's controls, and the choices made beside a table's preview."""

import csv
import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import orjson
from dash.development.base_component import Component

from sparsephase.app.fields import Choice, Flag, InputError, Parameter
from sparsephase.app.parameters import LAM, PENALTY, RIDGE, SEED, A, least_a, penalty_from
from sparsephase.app.tasks.fits import FDR, FOLDS, INTERCEPT, STANDARDISE
from sparsephase.app.tasks.tables import EXAMPLE, Variables
from sparsephase.app.ui.page import Control, Section, State
from sparsephase.solvers.fitting.outcome import usual_penalty
from sparsephase.theory import PENALTIES
from sparsephase.theory.losses import LOSSES, SQUARED

DIAGRAM_ROWS = 21
LARGEST_A = 20.0
SLIDES_A = 5.0
_AS_STATED = ("separator", "decimal", "encoding", "sheet", "target_file", "loss", "event")


class Widget(Component):
    """A component of ``assets/data.js``, given plain data. React keeps users' text as text."""

    _namespace = "sparsephase"

    def __init__(self, kind: str, **data: Any) -> None:
        self._type, self._prop_names = kind, ["data"]
        self._valid_wildcard_attributes: list[str] = []
        super().__init__(data=data)


@dataclass(frozen=True, kw_only=True)
class Text(Parameter):
    label: str = ""
    help: str = ""
    default: str = ""

    def parse(self, given: Any) -> str:
        return str(given)


class Unstated(float):
    """The a that stands in until the table is read, since the usual one depends on its loss."""


def a_grid(penalty: str, loss: str) -> tuple[float, ...]:
    """The rows of the (λ, a) diagram. The usual a are among them."""
    least = PENALTIES[penalty].least_a() + 0.1
    grid = np.geomspace(least, LARGEST_A, DIAGRAM_ROWS).round(3)
    for usual in (penalty_from({}, penalty).a, SLIDES_A):
        grid[np.abs(grid - usual).argmin()] = usual
    return tuple((grid / LOSSES[loss].most_curvature).tolist())


def a_range(state: State, loss: str = SQUARED.name) -> dict[str, Any]:
    grid, usual = a_grid(state["penalty"], loss), usual_penalty(state["penalty"], loss).a
    return {
        "default": Unstated(usual if state["upload"] else SLIDES_A / LOSSES[loss].most_curvature),
        "low": least_a(state["penalty"]),
        "slider": (grid[0], grid[-1]),
    }


def choices(state: State) -> dict[str, Any]:
    """What was stated beside the preview. ``roles`` maps column names to what they are."""
    texts = (
        "separator",
        "decimal",
        "encoding",
        "header_row",
        "sheet",
        "missing",
        "not_missing",
        "incomplete",
        "group",
        "search",
        "target",
        "target_file",
        "weights",
        "loss",
        "event",
    )
    try:
        given = orjson.loads(state["choices"] or "{}") if state["upload"] else {}
        return {name: str(given.get(name) or "") for name in texts} | {
            "roles": {name: str(role) for name, role in given.get("roles", {}).items()},
            "only_chosen": bool(given.get("only_chosen")),
        }
    except (ValueError, AttributeError):
        raise InputError("The choices for this table are damaged. Select it again.") from None


def problem(state: State, chosen: dict[str, Any]) -> Variables:
    if not state["upload"]:
        return Variables(example=state["example"], seed=state["seed"])
    row = chosen["header_row"]
    header_row = (int(row) if row.isdecimal() and len(row) < 6 else -1) if row else None
    group, weights = (
        chosen[k] if chosen[k] != chosen["target"] else "" for k in ("group", "weights")
    )

    def spellings(name: str) -> tuple[str, ...]:
        cells = next(csv.reader([" ".join(chosen[name][:10_000].split())], skipinitialspace=True))
        return tuple(cell.strip() for cell in cells if cell.strip())

    def having(*roles: str) -> tuple[str, ...]:
        names = (name for name, role in chosen["roles"].items() if role in roles)
        return tuple(
            sorted(name for name in names if name not in (chosen["target"], group, weights))
        )

    stated: dict[str, Any] = {name: chosen[name] or None for name in _AS_STATED}
    return Variables(
        **stated,
        upload=state["upload"],
        header_row=header_row,
        missing=spellings("missing"),
        not_missing=spellings("not_missing"),
        incomplete=chosen["incomplete"] or "auto",
        group=group or None,
        weights=weights or None,
        target=chosen["target"],
        drop=having("out"),
        # The response stands in for an empty list, which would mean every column.
        keep=(*having("predictor", "factor"), chosen["target"]) if chosen["only_chosen"] else (),
        factors=having("factor"),
        unpenalised=having("unpenalised"),
    )


def choices_for(made: Variables) -> str:
    """The choices from which ``problem`` makes this one."""

    def spellings(name: str) -> str:
        csv.writer(line := io.StringIO(), lineterminator="").writerow(getattr(made, name))
        return line.getvalue()

    roles = {"keep": "predictor", "drop": "out", "factors": "factor", "unpenalised": "unpenalised"}
    names = (*_AS_STATED, "group", "weights", "target")
    chosen = {name: getattr(made, name) for name in names} | {
        "header_row": "" if made.header_row is None else str(made.header_row),
        "missing": spellings("missing"),
        "not_missing": spellings("not_missing"),
        "incomplete": made.incomplete.removeprefix("auto"),
        "only_chosen": bool(made.keep),
        "roles": {name: role for field, role in roles.items() for name in getattr(made, field)},
    }
    return orjson.dumps(chosen).decode()


def check_settings(state: State, units: int) -> dict[str, Any]:
    """Those of a ``LiteralCv`` over so many rows or groups; none if no check is asked for."""
    if state["check"] == "none":
        return {}
    folds = state["folds"] if state["check"] == "folds" else None
    return {"units": units, "folds": folds, "random_starts": state["random_starts"]}


# On data λ has the response's units, so the fit gives the slider its ends. 0 is the best model.
DATA_LAM = replace(LAM, default=0.0, low=0, high=1e100, slider=(0.01, 10))
CHECK = Choice(
    name="check",
    label="Another cross-validation",
    help="For comparison: it chooses no model.",
    default="loo",
    options={"none": "None", "loo": "Leave one out", "folds": "k-fold"},
)
RANDOM_STARTS = Flag(
    name="random_starts",
    label="From 10 random starts",
    help="Unannealed, to show the local minima.",
)

ALONG = Choice(
    name="along",
    label="Plot",
    help="Frequency is the share of half-samples that select a column. Predictions are by row.",
    default="coef",
    options={"coef": "Coefficients", "frequency": "Frequency", "predictions": "Predictions"},
)


def source_controls(uploads: Widget, example: str = EXAMPLE.default) -> list[Control | Component]:
    return [
        Control(Text(name="upload"), private=True),
        Control(Text(name="choices"), private=True),
        uploads,
        Control(replace(EXAMPLE, default=example), when=lambda state: not state["upload"]),
        Control(replace(SEED, default=6, slider=(0, 30)), when=lambda state: not state["upload"]),
    ]


SECTIONS = [
    Section("Data", source_controls(Widget("Uploads"))),
    Section(
        "Model",
        [
            PENALTY,
            DATA_LAM,
            Control(A, when=lambda state: PENALTIES[state["penalty"]].has_a(), adapt=a_range),
            RIDGE,
        ],
    ),
    Section("How sure", [replace(FDR, slider=(0.01, FDR.high)), ALONG]),
    Section(
        "Check",
        [
            Control(CHECK, adapt=lambda state: {"default": "none"} if state["upload"] else {}),
            Control(FOLDS, when=lambda state: state["check"] == "folds", compact=True),
            Control(RANDOM_STARTS, when=lambda state: state["check"] != "none"),
        ],
    ),
    Section("Scaling", [INTERCEPT, STANDARDISE], folded=True),
]
