"""The regression page on any plane, without a browser."""

import csv
import io
import shlex

import numpy as np
import pytest
from click.testing import CliRunner

from sparsephase.app.cli import main
from sparsephase.app.pages.regression import PAGE
from sparsephase.app.tasks.maps import NUMBERS
from sparsephase.app.ui.exports import figure_csv
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.state import link, read_query
from sparsephase.app.views import read_link
from sparsephase.theory import MATRICES, PENALTIES, Ensemble, Scad, solve_replica

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


class Here(Results):
    """Works in this process, and only as far as it is asked to."""

    def __init__(self, fine=False, simulate=False):
        self.fine, self.simulate = fine, simulate

    def later(self, calculation):
        return calculation.compute() if self.fine else None

    def rows(self, job):
        def read(batch):
            done = [batch.experiment.run(trial) for trial in range(batch.trials)]
            stacked = {key: np.stack([one[key] for one in done]) for key in done[0]}
            return stacked | {"trial": np.arange(batch.trials)}

        return job.rows(read) if self.simulate else []


def view(address, **how):
    return PAGE.view(read_link(address).reading.state, Here(**how))


def trace(figure, name):
    return next(trace for trace in figure.traces if trace["name"] == name)


def words(figure):
    return [mark["text"] for mark in figure.marks if "text" in mark]


def is_inside(figure, x, y):
    (left, right), (bottom, top) = figure.x.range, figure.y.range
    return (left <= x) & (x <= right) & (bottom <= y) & (y <= top)


def check_is_drawn(address):
    """The penalty's own curve is inside each plot, or the plot says why not; so is each mark."""
    shown = view(address)
    assert "nan" not in shown.verdict.split() and "100% below" not in shown.verdict, address
    for panel, figure in shown.figures.items():
        if panel == "plane":
            drawn = np.isfinite(figure.traces[0]["z"]).any()
        else:
            curves = [t for t in figure.traces if t["mode"] == "lines" and t["name"] != "Bayes AMP"]
            drawn = any(is_inside(figure, t["x"], t["y"]).sum() > 1 for t in curves[-3:])
        assert drawn or "no solution" in " ".join(words(figure)).lower(), (address, panel)
        for ring in (mark for mark in figure.marks if "path" in mark):
            assert is_inside(figure, ring["xanchor"], ring["yanchor"]), (address, panel)


def ends(query):
    """A link for each end of each slider, and for the legal ends beyond them."""
    shown = read_query(PAGE.controls(), query).shown
    for name in NUMBERS.keys() & shown.keys():
        for end in {shown[name].low, shown[name].high, *(shown[name].slider or ())}:
            yield link("regression", **query, **{name: end})


@pytest.mark.parametrize(
    "query",
    [{"penalty": name} for name in PENALTIES]
    + [{"matrix": name} for name in MATRICES if name not in ("gaussian", "binary")]
    + [
        {"x_axis": "noise", "y_axis": "ridge"},
        {"x_axis": "alpha", "y_axis": "lam"},
        {"best_lam": 1},
    ],
    ids=str,
)
def test_each_plot_has_data_at_the_sliders_ends(query):
    for address in ends(query):
        check_is_drawn(address)


@pytest.mark.parametrize(
    "query",
    [
        "penalty=mcp&best_lam=1&a=1.001&signal_var=200",
        "best_lam=1&a=1000&alpha=0.02&rho=0.95&noise=0&signal_var=1000&x_axis=signal_var",
        "penalty=horseshoe&lam=0.001&rho=0.001&alpha=0.17&matrix=dct&x_axis=a&y_axis=noise",
    ],
)
def test_each_plot_has_data_with_several_sliders_at_their_ends(query):
    check_is_drawn(f"regression?{query}")


def test_a_weak_signals_error_is_well_inside_its_axis():
    figures = view("regression?signal_var=0.01").figures
    colours, figure = figures["plane"].traces[0], figures["eps_x"]
    assert colours["zmax"] > 2 * colours["zmin"]
    assert 1.1 * figure.y.range[0] < 0.2 * 0.01 / 2 < figure.y.range[1] / 1.1


@pytest.mark.parametrize(
    ("query", "axes"),
    [
        ("", ("lam", "a")),
        ("penalty=l1", ("lam", "alpha")),
        ("best_lam=1", ("rho", "alpha")),
        ("x_axis=a", ("a", "lam")),
        ("matrix=correlated&x_axis=correlation&y_axis=noise", ("correlation", "noise")),
    ],
)
def test_a_click_sets_the_parameters_on_the_axes(query, axes):
    plane = view(f"regression?{query}").figures["plane"]
    assert (plane.x.sets, plane.y.sets) == axes


def test_moving_the_ring_asks_for_no_new_map():
    class Asked(Here):
        def refined(self, coarse, fine):
            keys.add(fine.key)
            return coarse.compute()

    keys = set()
    for rho in 0.1, 0.3:
        PAGE.view(read_link(f"regression?best_lam=1&rho={rho}").reading.state, Asked())
    assert len(keys) == 2  # the map, and the cut along ρ


def test_the_numbers_at_the_ring_can_be_read_off():
    shown = view("regression", fine=True)
    solved = solve_replica(Scad(0.5, 5), Ensemble(0.5, 0.2, 0.1, 5))
    assert "AT: λ = 0.433" in words(shown.figures["plane"])
    meanwhile = view("regression").panel_notes["plane"][0]
    assert float(meanwhile.split()[-1][:-1]) == pytest.approx(0.433, rel=0.005)
    rates = f"TP = {solved.tp:.3g}\nFP = {solved.fp:.3g}\nFDR = {solved.fdr:.3g}"
    assert rates in words(shown.figures["roc"])
    assert view("regression?noise=0.01&a=3", fine=True).panel_notes["plane"] == [
        "At a = 3 the AT line is at λ = 0.867, 0.35, 0.214."
    ]
    assert "at a = 1,000:" in view("regression?noise=3&rho=0.5", fine=True).panel_notes["plane"][-1]


@pytest.mark.parametrize(
    "query", ["lam=1.2&x_axis=alpha&y_axis=rho", "best_lam=1&a=10&x_axis=noise&y_axis=alpha"]
)
def test_simulation_along_x_lands_on_the_map(query):
    shown = view(f"regression?{query}&n=400&trials=12", simulate=True)
    points, name = trace(shown.figures["eps_x"], "Simulation"), shown.figures["plane"].x.sets
    assert list(trace(shown.figures["plane"], "Simulation")["customdata"]) == list(points["y"])
    gaps = []
    for x, y, error, lam, a in np.broadcast(
        points["x"], points["y"], points["error_y"]["array"], points["settings"]["lam"],
        10 if name == "noise" else 5,
    ):  # fmt: skip
        usual = {"alpha": 0.5, "rho": 0.2, "noise": 0.1, "signal_var": 5}
        theory = solve_replica(Scad(lam, a), Ensemble(**usual | {name: x}))
        gaps += [(y - theory.eps_x) / error] * bool(theory.at < 0.9 and theory.reachable)
    assert len(gaps) >= 3 and np.abs(gaps).max() < 4


def test_reproduce_and_the_csv_give_the_map_on_screen(tmp_path, monkeypatch):
    address = "regression?best_lam=1&x_axis=alpha&y_axis=noise&penalty=l1"
    shown, script = view(address, fine=True), {}
    colours = shown.figures["plane"].traces[0]["z"].ravel()
    exec(shown.python, script)
    assert script["plane"].solutions.eps_x.ravel() == pytest.approx(colours)
    monkeypatch.chdir(tmp_path)
    ran = CliRunner().invoke(main, [*shlex.split(shown.commands[-1]), "--data-dir", "store"])
    assert ran.exit_code == 0, ran.output
    written = list(csv.DictReader(io.StringIO((tmp_path / "map.csv").read_text("utf-8-sig"))))
    assert [float(row["eps_x"]) for row in written] == pytest.approx(colours)
    saved = csv.DictReader(io.StringIO(figure_csv(shown.figures["plane"], {}).decode("utf-8-sig")))
    for row, same in zip(written, saved, strict=False):
        for name in "alpha", "noise", "lam":
            assert float(same[name]) == pytest.approx(float(row[name]))
