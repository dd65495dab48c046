"""The card above a page that shows a table: its preview, its choices and any refusal."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sparsephase.app.fields import InputError
from sparsephase.app.pages.data import words
from sparsephase.app.pages.data.controls import Widget, choices, problem
from sparsephase.app.pages.data.uploads import own_table_name, own_target_name
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.tables.messages import TableError
from sparsephase.app.tasks.tables import Preview, Sheets, read_report
from sparsephase.app.ui.page import Results, State, View
from sparsephase.theory.jit import NotCompiled

_GENERATED = {
    "slides": "Generated data: α = 0.5, ρ = 0.2, noise 0.1, signal variance 5, N = 100",
    "correlated": "Generated data: neighbouring columns correlate at 0.8, and three of them matter",
    "logistic": "Generated yes/no data: α = 2, ρ = 0.1, signal variance 100, N = 100",
}


Card = dict[str, Any]


def with_card(view: Callable[[State, Results, Card], View], state: State, results: Results) -> View:
    chosen = choices(state)
    # Filled in step by step, so that the preview and its controls outlive a refusal.
    name = "Your table" if state["upload"] else _GENERATED[state["example"]]
    card = {"chosen": chosen, "upload": state["upload"], "name": name}
    try:
        shown = view(state, results, card)
    except NotCompiled:
        shown = results.compiling()
    except InputError as error:
        card["error"] = (
            words.for_page(error.message) if isinstance(error, TableError) else str(error)
        )
        shown = View("This table cannot be fitted as it stands.")
    content = {**shown.content, "table": Widget("TableCard", **card)}
    return replace(shown, content=content, private=bool(state["upload"]))


def opened(
    state: State, ask: Callable[[Calculation], Arrays | None], results: Results, card: Card
) -> bool:
    """Whether the table has been read. The card then has its name, sheets and preview."""
    chosen = card["chosen"]
    if state["upload"]:
        card["name"] = own_table_name(results.client, state["upload"])
        if stored := chosen["target_file"]:
            card["target_name"] = own_target_name(results.client, state["upload"], stored)
        # Asked apart from the preview, so that a sheet that is refused can be left for another.
        if (sheets := ask(Sheets(upload=state["upload"]))) is None:
            return False
        card |= read_report(sheets)
    preview = ask(problem(state, chosen).derive(Preview, search=chosen["search"]))
    if preview is None:
        return False
    card["preview"] = read_report(preview)
    chosen["target"] = chosen["target"] or card["preview"]["target"]
    return True
