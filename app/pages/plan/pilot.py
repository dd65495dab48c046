"""What could this table detect? Effects are planted in its own columns."""

from dataclasses import replace
from functools import partial
from typing import Any

from dash import html

from sparsephase.app.figures import planning as figures
from sparsephase.app.pages.common import convergence_notes, offer
from sparsephase.app.pages.data.card import opened, with_card
from sparsephase.app.pages.data.controls import Widget, problem, source_controls
from sparsephase.app.pages.data.fitting import Patience
from sparsephase.app.pages.data.words import notices
from sparsephase.app.pages.plan import common, words
from sparsephase.app.pages.recipes import command_line
from sparsephase.app.parameters import PENALTY, penalty_from
from sparsephase.app.requests import Row
from sparsephase.app.tasks import planning as tasks
from sparsephase.app.tasks.planning import GaussianLine, Pilot, PilotDiagram, Question
from sparsephase.app.tasks.tables import read_report
from sparsephase.app.ui.page import Page, Results, Section, State, View
from sparsephase.app.ui.state import link
from sparsephase.solvers.planning.studies import SNRS
from sparsephase.theory import Mcp
from sparsephase.theory.planning import solve

SNR = replace(tasks.SNR, default=4.0, slider=(SNRS[0], SNRS[-1]), help="The row to report on.")


def _verdict(question: Question, job: PilotDiagram, rows: list[Row], snr: float) -> str:
    ideal = solve(job.penalty, replace(question.scenario, k=None, snr=snr), rough=True)
    where = f"At a signal-to-noise of {snr:g} (R² = {snr / (1 + snr):.2g})"
    goal = f"{words.percent(question.power)} power"
    if len(rows) < len(job.counts()) * len(SNRS):
        allowed = f"up to {ideal:,} effect{'s' * (ideal > 1)}" if ideal else "no effect at all"
        return (
            f"{where}, independent columns of this shape would give {goal} for {allowed}. "
            "Simulate shows what this table does."
        )
    met = [row["k"] for row in rows if row["snr"] == snr and row["power"] >= question.power]
    missed = [k for k in job.counts() if k > max(met, default=0)]
    own = f"does not give {goal} even for one effect"
    if met:
        own = f"gives {goal} for {max(met):,} effect{'s' * (max(met) > 1)}"
        own += f" but not for {missed[0]:,}" if missed else ", the most that were tried"
    return f"{where}, this table {own}; independent columns would allow {ideal or 'none'}."


def _table_view(state: State, results: Results, card: dict[str, Any]) -> View:
    ask = Patience(results).get if state["upload"] else results.now
    if not opened(state, ask, results, card):
        return View("Reading the table…")
    source = problem(state, card["chosen"] | {"target": card["chosen"]["target"] or ""})
    source = source.derive(Pilot)
    if (outline := ask(source)) is None:
        return View("Preparing the columns…")
    report = read_report(outline)
    card |= {"used": report["shape"], "notices": notices(report["notices"], None)[0]}
    rows, count = report["shape"]
    question = Question(k=1, m=rows, **tasks.on_pilot(source, (rows, count)), **common.goal(state))
    penalty, notes = penalty_from({}, state["penalty"]), list[str]()
    job = offer(lambda: PilotDiagram.of(question, penalty, trials=state["trials"] or None), notes)
    if job is None:
        return View("This table is too large to plant effects in.", notes=notes)
    snr = min(SNRS, key=lambda row: max(row / state["snr"], state["snr"] / row))
    cells = results.rows(job)
    line = results.later(question.derive(GaussianLine, penalty=penalty))
    notes += [
        f"Each cell plants effects in columns chosen at random, and takes the best λ at a "
        f"false-discovery rate of {words.percent(question.fdr)}. Only the table’s own {rows:,} "
        "rows are used, and its response plays no part.",
        *convergence_notes(cells),
    ]
    options = common.stated(question, n=None, k=None, m=None, power=None, trials=state["trials"])
    command = command_line("plan --pilot FILE --diagram", options | {"penalty": penalty.name})
    shared = {name: state[name] for name in ("power", "fdr")}
    return View(
        _verdict(question, job, cells, snr),
        {"detectable": figures.pilot_diagram(job.counts(), cells, line, question.power, snr)},
        notes=notes,
        job=job,
        links={"Plan a study": link("plan", n=count, **shared)},
        commands=[command] if state["upload"] else [],
    )


PAGE = Page(
    path="pilot",
    title="What could this table detect?",
    sections=[
        Section("Pilot table", source_controls(Widget("Uploads", borrowed=True), "correlated")),
        Section("Goal", [tasks.POWER, tasks.FDR]),
        Section(
            "Planted effects", [SNR, *common.SIZE_CONTROLS, replace(PENALTY, default=Mcp.name)]
        ),
        Section("Simulation", common.RUN_CONTROLS[:1], folded=True),
    ],
    panels=("detectable",),
    view=partial(with_card, _table_view),
    above=[html.Div(id="table")],
)
