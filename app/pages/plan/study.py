"""The Plan page: how many samples a study needs, or what so many samples can find."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dash import html
from dash.development.base_component import Component

from sparsephase.app.fields import Choice, InputError
from sparsephase.app.figures import planning as figures
from sparsephase.app.pages.common import REGRESSION_SIGNAL_VAR, offer
from sparsephase.app.pages.plan import common, words
from sparsephase.app.parameters import ALPHA, LAM, LOSS, RHO, is_logistic
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks import planning as tasks
from sparsephase.app.tasks.planning import (
    FitCurve,
    Forecast,
    PlanSimulation,
    Question,
    RoughAnswer,
    Tradeoff,
)
from sparsephase.app.tasks.tables import unpack
from sparsephase.app.ui.colors import color_of
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.app.ui.state import link
from sparsephase.solvers.planning.plan import settle, starts
from sparsephase.solvers.planning.studies import Course
from sparsephase.theory import PENALTIES, Penalty
from sparsephase.theory.planning import as_planned

SCALE = Choice(
    name="scale",
    label="State the signal as",
    help="",
    default="snr",
    options={"snr": "Signal-to-noise", "r2": "R²"},
)
_NOUNS = {"m": "Samples", "k": "Effects", "snr": "Signal"}
_SIZES = {"binary": "Equal effects", "gaussian": "Gaussian sizes", "laplace": "Laplace sizes"}
#: The correlation that stands beside a plan for independent columns.
_STRONG = 0.8


def _question(state: State) -> Question:
    snr = state["snr"] if state["scale"] == "snr" else state["r2"] / (1 - state["r2"])
    known = {"k": state["k"], "m": state["m"], "snr": snr, state["find"]: None}
    study = {name: state[name] for name in ("n", "correlation", "loss")}
    return Question(**study, **known, **common.goal(state))


def _forecast(question: Question, penalty: Penalty, results: Results) -> Arrays:
    fine = question.derive(Forecast, penalty=penalty)
    return results.refined(replace(fine, rough=True), fine)


def _assumptions(question: Question, best: Row, results: Results) -> list[figures.Assumption]:
    """The answer under other effect sizes, and another correlation, with the same penalty."""
    key = question.scenario.unknown or "m"
    others: dict[str, Row] = {"Your list": {}} if question.effects else {}
    others |= {label: {"signal": name, "effects": ()} for name, label in _SIZES.items()}
    others.setdefault("Your sizes" if question.signal not in _SIZES else "Equal effects", {})
    if question.correlation:
        others["No correlation"] = {"correlation": 0.0}
    elif not question.scenario.is_logistic:
        others[f"Correlation {_STRONG}"] = {"correlation": _STRONG}
    found = []
    for label, changes in others.items():
        other = question.derive(RoughAnswer, penalty=PENALTIES[best["penalty"]](), **changes)
        is_own = other.scenario == question.scenario
        value = best[key] if is_own else results.now(other)["value"].item()
        is_bound = other.correlation > 0 and not (is_own and best["source"] == "simulation")
        found.append(figures.Assumption(label, value, is_own, is_bound))
    return found


def _table(key: str, rows: Sequence[Row], lam: str) -> list[Row]:
    def shown(value: float | None, form: str = ",.4g") -> str:
        return "–" if value is None else format(value, "," if isinstance(value, int) else form)

    table = []
    for row in rows:
        cells = {
            "Penalty": figures.penalty_label(row["penalty"]),
            _NOUNS[key]: shown(row[key]) if row[key] else "not met",
        }
        for name, heading in (f"theory_{key}", "Theory"), (f"simulated_{key}", "Simulated"):
            cells |= {heading: shown(row[name])} if name in row else {}
        if row["source"] == "simulation" or f"theory_{key}" in row:
            cells["Power of fit --fdr"] = shown(row["fit_power"], ".0%")
        else:
            cells[f"{_NOUNS[key]} for fit --fdr"] = shown(row[f"fit_{key}"])
        table.append(cells | {"a": shown(row["a"]), lam: shown(row["lam"], ".3g")})
    return table


def _drawn(table: Sequence[Row], rows: Sequence[Row], best: Row | None) -> Component:
    body = [
        html.Tr(
            [
                html.Th(name, scope="row", style={"--swatch": color_of(row["penalty"])}),
                *map(html.Td, values),
            ],
            className="best" if row is best else "",
        )
        for row, (name, *values) in zip(rows, (cells.values() for cells in table), strict=True)
    ]
    head = html.Thead(html.Tr([html.Th(name, scope="col") for name in table[0]]))
    return html.Table([head, html.Tbody(body)], className="answers")


def _explorer(question: Question, row: Row | None) -> dict[str, str]:
    """The same point on the Regression page, in units that its sliders can hold."""
    if not (row and row["lam"]) or question.effects:
        return {}
    ensemble = question.scenario.at(row[question.scenario.unknown or "m"]).ensemble()
    noise = min(1.0, 100 / ensemble.signal_var, (LAM.high / 2 / row["lam"]) ** 2)
    noise = 1.0 if ensemble.is_logistic else noise
    numbers = {
        ALPHA: ensemble.alpha,
        RHO: ensemble.rho,
        REGRESSION_SIGNAL_VAR: ensemble.signal_var * noise,
        LAM: row["lam"] * noise**0.5,
    }
    with suppress(InputError):
        point = {number.name: number.parse(f"{x:.4g}") for number, x in numbers.items()}
        point |= (
            {"loss": question.loss} if ensemble.is_logistic else {"noise": float(f"{noise:.4g}")}
        )
        point |= {"signal": question.signal}
        point |= {"a": row["a"]} if row["a"] else {}
        if question.correlation:
            point |= {"matrix": "correlated", "correlation": question.correlation}
        return {"Explore this point": link("regression", penalty=row["penalty"], **point)}
    return {}


def _notes(question: Question, best: Row | None, done: Sequence[Course]) -> list[str]:
    notes = [
        "The answer is for the best λ, which only hindsight knows. What you will run is fit --fdr, "
        "which tests each effect and often does better."
    ]
    doubt = "Theory is too hopeful about correlated columns: press Simulate."
    if question.scenario.is_logistic:
        notes.append(words.about_logistic(question.scenario, best))
        doubt = "With the logistic loss, theory takes the columns as independent: press Simulate."
    if question.correlation and not (best and best["source"] == "simulation"):
        notes.insert(0, doubt)
    if question.correlation:
        notes.append("Choosing a true effect’s neighbour counts as a false discovery.")
    return notes + common.unconverged_notes([one.answer for one in done if one.answer])


def view(state: State, results: Results) -> View:
    question, families = _question(state), list(PENALTIES.values())
    scenario, key = question.scenario, state["find"]
    curves = {one.name: _forecast(question, one(), results) for one in families}
    rows = predicted = [unpack(curve) for curve in curves.values()]
    refusals: list[str] = []
    job, begun = None, starts(scenario, families, predicted)
    if begun and not results.pending:  # a rough forecast would start another job
        run = common.run_options(state)
        job = offer(lambda: PlanSimulation.of(question, begun, **run), refusals)
    courses = common.courses(job, results)
    if courses and all(course.answer for course in courses):
        rows = settle(scenario, predicted, [course.answer or {} for course in courses])
    best = words.best_row(scenario, rows)

    lead = best or predicted[0]
    own = next((one for one in courses if one.penalty.name == lead["penalty"]), None)
    planned = {one.name: as_planned(one, row) for one, row in zip(families, rows, strict=True)}
    fitted = question.derive(FitCurve, penalty=planned[lead["penalty"]], value=lead[key])
    fit_curve = None if question.correlation else results.later(fitted)
    plots = {
        "power": figures.power(scenario, curves, lead, fit_curve, courses),
        "runs": figures.runs(lead, own, job is not None or results.pending),
    }
    if best and results.has_time_for("tradeoff"):
        there = question.derive(Question, **{key: best[key]})
        paths = {k: results.now(there.derive(Tradeoff, penalty=p)) for k, p in planned.items()}
        plots["tradeoff"] = figures.tradeoff(there.scenario, key, paths, courses)
    if results.has_time_for("assumptions"):
        plots["assumptions"] = figures.assumptions(key, lead, _assumptions(question, lead, results))
    table = _table(key, rows, "λ" if scenario.is_logistic else "λ ÷ σ")
    options = common.stated(question, **common.run_options(state))
    return View(
        words.verdict(scenario, rows, bool(question.correlation)),
        plots,
        content={"power": _drawn(table, rows, best)},
        notes=[*refusals, *_notes(question, best, courses)],
        job=job,
        links=_explorer(question, best) | {"Use a pilot table": "pilot"},
        tables={"Plan": table},
        **common.recipes(options | ({"simulate": True} if rows is not predicted else {})),
    )


PAGE = Page(
    path="plan",
    title="Plan",
    sections=[
        Section("Goal", [tasks.UNKNOWN, tasks.POWER, tasks.FDR]),
        Section(
            "Study",
            [
                LOSS,
                tasks.CANDIDATES,
                Control(tasks.SAMPLES, when=lambda state: state["find"] != "m"),
                Control(
                    tasks.EFFECTS,
                    when=lambda state: state["find"] != "k",
                    adapt=lambda state: {
                        "high": state["n"] - 1,
                        "default": min(tasks.EFFECTS.default, max(state["n"] // 4, 1)),
                        "slider": (1, max(min(1000, state["n"] // 2), 2)),
                    },
                ),
                Control(SCALE, when=lambda s: s["find"] != "snr" and not is_logistic(s)),
                Control(tasks.SNR, when=lambda s: s["find"] != "snr" and s["scale"] == "snr"),
                Control(tasks.R2, when=lambda state: state["scale"] == "r2"),
                *common.SIZE_CONTROLS,
                tasks.CORRELATION,
            ],
        ),
        Section("Simulation", common.RUN_CONTROLS, folded=True),
    ],
    panels=("power", "assumptions", "tradeoff", "runs"),
    view=view,
)
