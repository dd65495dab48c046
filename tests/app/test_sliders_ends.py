"""At every slider's ends, for every penalty, a plot has its curves in view or says why not."""

import re

import numpy as np
import pytest
from dragging import EmptyStore, dragged_to

from sparsephase.app.fields import Number
from sparsephase.app.routes import find_page
from sparsephase.app.ui.figure import is_notice
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.state import read_query
from sparsephase.app.views import read_link
from sparsephase.theory import PENALTIES

LINKS = [
    "recovery",
    "recovery?noise=0.01",
    "transition",
    "penalties",
    "penalties?experiment=minima",
    "penalties?experiment=noise",
    "penalties?loss=logistic",
    "penalties?loss=logistic&experiment=minima",
    "plan",
    "close-up",
    "close-up?regression=1",
    "shapes",
]
GUIDES = {"Exact", "No bias", "α = ρ", "Stems"}


def ends(page, start):
    """Queries with one slider at an end."""
    boxes = [control.parameter.name for control in page.controls() if control.compact]
    chooses = "penalty" in read_query(page.controls(), start).shown
    for query in [start | {"penalty": name} for name in PENALTIES] if chooses else [start]:
        for name, parameter in read_query(page.controls(), query).shown.items():
            if isinstance(parameter, Number) and name not in boxes:
                yield from (query | {name: end} for end in (parameter.low, parameter.high))


def places(figure, trace):
    """Where across the plot its visible points are."""
    if trace["type"] == "heatmap":
        return figure.x.fractions(trace["x"])[np.isfinite(trace["z"]).any(axis=0)]
    return figure.x.fractions(trace["x"])[figure.shows(trace)]


def faults(figure):
    if any(map(is_notice, figure.marks)):
        return []
    awaited = [trace["name"] for trace in figure.traces if trace["name"].startswith("fit --fdr")]
    traces = [trace for trace in figure.traces if trace["name"] not in {*GUIDES, *awaited}]
    curves = [t for t in traces if t.get("mode") == "lines" and t["showlegend"]]
    found = [f"{t['name']} is out of view" for t in curves if not places(figure, t).size]
    seen = np.concatenate([[], *(places(figure, trace) for trace in traces)])
    if seen.size == 0 or seen.min() > 0.95 or seen.max() < 0.05:
        found.append("nothing but at the edge")
    return found


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("link", LINKS)
def test_each_plot_has_data_in_view_or_says_why_not(link):
    address, found = read_link(link), []
    for query in ends(address.page, dict(address.query)):
        view = dragged_to(address.page, query)
        words = [view.verdict, *view.notes]
        for name, figure in view.figures.items():
            found += [(query, name, fault) for fault in faults(figure)]
            words += [figure.title, *(trace["name"] for trace in figure.traces)]
        found += [(query, text) for text in words if re.search(r"\de[-+]\d|\b(nan|inf)\b", text)]
    assert not found, "\n".join(map(str, found))


class Computing(EmptyStore):
    """Has the results of one kind, which the page would otherwise wait for."""

    def __init__(self, kind):
        self.kind = kind

    def stored(self, calculation):
        return calculation.compute() if calculation.kind == self.kind else None


def test_a_run_that_blows_up_says_so_and_keeps_its_start_in_view():
    figures = dragged_to(find_page("close-up"), {"alpha": 0.02}).figures
    assert any(map(is_notice, figures["estimate"].marks))
    assert figures["error"].shows(figures["error"].traces[0])[0]
    usual = dragged_to(find_page("close-up"), {}).figures.values()
    assert not any(is_notice(mark) for figure in usual for mark in figure.marks)


@pytest.mark.parametrize("end", ["signal_var=0.01", "signal_var=1000"])
def test_the_best_scale_is_in_view(end):
    address = read_link(f"recovery?{end}")
    view = address.page.view(address.reading.state, Results(Computing("best tau"), moving=True))
    figure = view.figures["best_tau"]
    assert figure.shows(figure.traces[0]).all()


@pytest.mark.parametrize("query", [{"alpha": 0.05}, {"alpha": 0.02}, {"rho": 0.99, "noise": 10}])
def test_a_comparison_has_trials_to_run_or_says_why_not(query):
    view = dragged_to(find_page("penalties"), query)
    assert view.job.plan(EmptyStore().read) if view.job else view.refusal
    assert view.job or query != {"alpha": 0.05}
