"""Small versions of the experiments of both papers, with statistical tolerances."""

import numpy as np
import orjson
import pytest

from sparsephase import solvers
from sparsephase.app.fields import InputError
from sparsephase.app.requests import decode
from sparsephase.app.tasks.close_up import CloseUp
from sparsephase.app.tasks.plane import NoisyPlane, RecoveryPlane
from sparsephase.app.tasks.problems import penalty_fields
from sparsephase.app.tasks.recovery import FalsePositives, Recovery, half_points, scaling_fit
from sparsephase.app.tasks.regression import LocalMinima, Regression
from sparsephase.app.tasks.tuned import BestError
from sparsephase.solvers.experiments.trials import Solver
from sparsephase.theory import (
    L1,
    PENALTIES,
    Ensemble,
    Horseshoe,
    Scad,
    Signal,
    alpha_c,
    at_crossings,
    fpr,
    kappa,
    solve_replica,
    state_evolution,
)

SLIDES = {"alpha": 0.5, "rho": 0.2, "noise": 0.1, "signal_var": 5.0}


class Memory:
    """A store that runs trials in this process."""

    def __init__(self):
        self.trials = {}

    def __call__(self, batch):
        stored = self.trials.get(batch.experiment, [])[: batch.trials]
        stacked = {key: np.stack([one[key] for one in stored]) for key in stored[:1] and stored[0]}
        return stacked | {"trial": np.arange(len(stored))}

    def add(self, job, most=np.inf):
        """Run planned trials, last batch first, and say how many there were."""
        count = 0
        for experiment, wanted in reversed(job.plan(self)):
            stored = self.trials.setdefault(experiment, [])
            while len(stored) < wanted and count < most:
                stored.append(experiment.run(len(stored)))
                count += 1
        return count

    def rows(self, job, chunk=np.inf):
        while self.add(job, chunk):
            pass
        return job.rows(self)


SMALL_JOBS = [
    Recovery(n=40, trials=2),
    FalsePositives(n=40, alpha=(0.1, 0.9), trials=2),
    RecoveryPlane(n=10, trials=1, max_iterations=50),
    NoisyPlane(n=10, trials=1, penalty="mcp"),
    Regression(n=40, trials=2, solver="amp"),
    LocalMinima(n=40, trials=2),
    BestError(n=40, trials=2, noise=(0, 1), penalty=("l1", "scad")),
]


@pytest.mark.parametrize("job", SMALL_JOBS, ids=lambda job: job.kind)
def test_jobs_give_plain_rows_at_every_stage(job):
    store = Memory()
    assert decode(job.encode()) == job and job.title()
    assert job.rows(store) == []
    store.add(job, most=1)
    assert {row["trials"] for row in job.rows(store)} == {1}
    rows = store.rows(job)
    assert orjson.loads(orjson.dumps(rows)) == rows  # no NaN, and no NumPy numbers
    assert {row["trials"] for row in rows} == {job.options["trials"]}
    for experiment in store.trials:
        assert decode(experiment.encode()) == experiment and min(experiment.cost()) > 0


@pytest.mark.parametrize("penalty", [Horseshoe(), L1()], ids=repr)
def test_finite_size_scaling_finds_the_boundary(penalty):
    boundary = float(alpha_c(0.1, kappa(penalty)))
    alphas = tuple(round(boundary, 2) + shift for shift in (-0.03, -0.01, 0.01, 0.03))
    job = Recovery(**penalty_fields(penalty), alpha=alphas, n=(100, 300, 600), trials=80)
    fit = scaling_fit(Memory().rows(job))
    assert fit.alpha_c.value == pytest.approx(boundary, abs=0.015)
    assert fit.exponent.low < 2.4 and fit.exponent.high > 1.6


def test_median_error_below_the_boundary_follows_state_evolution():
    (row,) = Memory().rows(Recovery(alpha=0.2, n=1000, trials=20))
    assert row["recovered"] == 0 and row["out_of_iterations"] + row["diverged"] == 20
    predicted = state_evolution(Horseshoe(), Ensemble(0.2, 0.1), 1000).mse[-1]
    assert row["mse_q25"] < predicted < row["mse_q75"]


@pytest.mark.parametrize("name", PENALTIES)
def test_false_positive_rate_lies_on_its_curve(name):
    for row in Memory().rows(FalsePositives(penalty=name, alpha=(0.42, 0.55), n=600, trials=20)):
        assert row["recovered"] == 1 and row["converged"] == 20
        predicted = fpr(row["alpha"], 0.1, kappa(PENALTIES[name]()))
        assert row["fpr"] == pytest.approx(predicted, abs=3.5 * row["fpr_se"])
        false = 0.9 * predicted
        assert row["fdr"] == pytest.approx(false / (false + 0.1), abs=3.5 * row["fdr_se"])


@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize("solver", ["ccd", "amp"])
def test_regression_agrees_with_the_replica_solution(name, solver):
    job = Regression(penalty=name, a=5, lam=(1, 2, 1.4), n=800, trials=20, solver=solver, **SLIDES)
    rows = Memory().rows(job)
    assert [row["lam"] for row in rows] == [1, 2, 1.4]
    for row in rows:
        theory = solve_replica(PENALTIES[name](row["lam"], 5), Ensemble(**SLIDES))
        assert row["converged"] == 20
        for key in ("eps_x", "eps_y", "tp", "fp", "fdr"):
            assert row[key] == pytest.approx(getattr(theory, key), abs=3.5 * row[f"{key}_se"])


def test_local_minima_open_up_at_the_at_line():
    line = at_crossings(Scad(a=5), Ensemble(**SLIDES))[0]
    job = LocalMinima(a=5, lam=(3 * line, line / 2), n=200, trials=4, **SLIDES)
    stable, unstable = Memory().rows(job)
    assert stable["minima"] == 1 and stable["spread"] < 1e-9
    assert stable["eps_x_random"] == pytest.approx(stable["eps_x"], rel=1e-4)
    assert unstable["minima"] > 8 and unstable["spread"] > 0.05
    assert unstable["eps_x"] < unstable["eps_x_random"] < unstable["eps_x_worst"]


def test_scad_beats_the_lasso_only_at_weak_noise():
    job = BestError(penalty=("l1", "scad"), noise=(0.01, 3), signal_var=5, n=400, trials=12)
    rows = Memory().rows(job)
    for row in rows:
        assert row["eps_x"] == pytest.approx(row["eps_x_theory"], abs=3.5 * row["eps_x_se"])
    weak_l1, strong_l1, weak_scad, strong_scad = (row["eps_x"] for row in rows)
    assert weak_scad < 0.5 * weak_l1
    assert strong_scad == pytest.approx(strong_l1, rel=0.01)


def test_the_plane_spends_its_trials_on_the_boundary_and_finds_it():
    store, job = Memory(), RecoveryPlane(penalty="l1", n=150, trials=8)
    rows = store.rows(job)
    distance = np.array([abs(row["alpha"] - alpha_c(row["rho"])) for row in rows])
    trials = np.array([row["trials"] for row in rows])
    assert trials[distance < 0.1].sum() > 0.8 * trials.sum()
    assert trials.sum() == pytest.approx(job.expected_trials(), rel=0.5)

    line = [point for point in half_points(rows) if point["rho"] < 0.75]
    errors = np.array([point["alpha_half"] - alpha_c(point["rho"]) for point in line])
    margins = np.array([point["alpha_half_high"] - point["alpha_half_low"] for point in line]) / 2
    assert len(line) == 16 and np.abs(errors).max() < 0.05
    assert np.mean(np.abs(errors) < margins) > 0.7

    picture = job.picture(store)
    height = picture["alpha"][:, None] - alpha_c(picture["rho"])
    assert picture["value"][height > 0.15].mean() > 0.98
    assert picture["value"][height < -0.15].mean() < 0.02


def test_the_planes_rounds_do_not_depend_on_chunks_or_on_what_is_stored():
    job = RecoveryPlane(n=30, trials=3, max_iterations=300)
    expected = Memory().rows(job)
    assert Memory().rows(job, chunk=70) == expected
    fuller = Memory()
    fuller.rows(RecoveryPlane(n=30, trials=6, max_iterations=300))
    assert fuller.rows(job) == expected


def test_the_noisy_plane_lies_on_the_theory_map():
    rows = Memory().rows(NoisyPlane(penalty="mcp", noise=0.1, n=150, trials=1))
    ratios = [row["eps_x"] / row["eps_x_theory"] for row in rows if row["lam"] is not None]
    assert len(rows) == 225 and 0 < len(ratios) < 225
    assert np.median(ratios) == pytest.approx(1, abs=0.1)
    assert all(row["eps_x"] is None and not row["diverged"] for row in rows if row["lam"] is None)


def test_penalties_at_one_seed_see_the_same_problems():
    first, second = (Recovery(penalty=name, seed=5).plan(Memory())[0] for name in ("l1", "mcp"))
    assert np.array_equal(
        first.experiment.series.instance(3).y, second.experiment.series.instance(3).y
    )


@pytest.mark.parametrize(
    "settings",
    [{"alpha": 0.45, "rho": 0.1}, {"regression": True, "penalty": "scad", "a": 5, **SLIDES}],
    ids=["recovery", "regression"],
)
def test_state_evolution_predicts_one_run_only_with_the_onsager_term(settings):
    seen, broken = (
        CloseUp(n=4000, steps=8, onsager=on, **settings).compute() for on in (True, False)
    )
    assert seen["mse"] == pytest.approx(seen["mse_theory"], rel=0.4)
    assert seen["s"] == pytest.approx(seen["s_theory"], rel=0.2)
    width = np.diff(seen["centres"])[:, :1]
    assert np.sum(seen["density"] * width, axis=1) == pytest.approx(1, abs=0.002)
    assert np.sum(np.abs(seen["density"] - seen["gaussian"]) * width, axis=1).max() < 0.25
    assert np.abs(np.log(broken["mse"] / broken["mse_theory"][: len(broken["mse"])])).max() > 0.7


def test_a_recovered_close_up_has_no_false_positive_or_miss():
    seen = CloseUp(alpha=0.5, rho=0.1, n=500).compute()
    assert seen["false_positives"][0] > 0 and seen["misses"][0] > 0
    assert seen["false_positives"][-1] == seen["misses"][-1] == 0
    assert seen["estimate"][-1] == pytest.approx(seen["x0"], abs=1e-6)


@pytest.mark.parametrize(
    "kind, settings, cause",
    [
        (Recovery, {"rho": 0.001, "n": (100, 5000)}, "too small for rho"),
        (Recovery, {"matrix": "conditioned", "condition": 0.5}, "condition must"),
        (Recovery, {"alpha": ()}, "from 1 to 10,000 points"),
        (Recovery, {"alpha": [0.5] * 200, "rho": [0.1] * 200}, "not 40,000"),
        (Recovery, {"alpha": (0.5, "x")}, "alpha must be a number"),
        (Recovery, {"penalty": "scad", "a": 1}, "a must be"),
        (Regression, {"penalty": "scad", "a": 2}, "above 2"),
        (Regression, {"solver": "lars"}, "solver must be"),
        (CloseUp, {"noise": 0.1}, "noise must be 0"),
        (CloseUp, {"n": 5000}, "n must be"),
        (CloseUp, {"alpha": (0.3, 0.4)}, "no list"),
        (Recovery, {"noise": 0.1}, "noise must be 0"),
        (Recovery, {"starts": 3}, "takes no starts"),
        (Recovery, {"penalty": "scad", "tau": 2}, "tau is not a parameter"),
        (RecoveryPlane, {"rho": 0.1}, "takes no rho"),
        (RecoveryPlane, {"n": (100, 200)}, "no values of n"),
        (BestError, {"a": 4}, "takes no a"),
    ],
)
def test_bad_requests_are_refused_by_name(kind, settings, cause):
    with pytest.raises(InputError, match=cause):
        kind(**settings)


@pytest.mark.parametrize(
    "kind, simulate, given",
    [
        (Recovery, solvers.simulate_recovery, {"alpha": [0.3, 0.6], "lam": [1, 2]}),
        (FalsePositives, solvers.simulate_false_positives, {"ridge": [0, 0.1]}),
        (Regression, solvers.simulate_regression, {"lam": [0.5, 1], "noise": [0.1, 1]}),
        (LocalMinima, solvers.simulate_minima, {"noise": 0.1, "starts": 2}),
        (BestError, solvers.simulate_best_error, {"noise": 0.1, "ridge": 0.2}),
        (RecoveryPlane, solvers.simulate_recovery_plane, {"max_iterations": 20}),
    ],
)
def test_one_call_gives_the_rows_of_its_stored_job(kind, simulate, given):
    model, given = (Scad(), Ensemble(0.6, 0.1)), given | {"n": 30, "trials": 2}
    assert simulate(*model, **given) == Memory().rows(kind(*model, **given)) != []


def test_one_call_takes_a_signal_of_ones_own_beyond_the_sliders():
    ensemble = Ensemble(4, 0.2, 0.1, signal=Signal.from_values([1, -3]))
    (row,) = solvers.simulate_regression(L1(0.5, ridge=1), ensemble, n=200, trials=10)
    predicted = solve_replica(L1(0.5, ridge=1), ensemble).eps_x
    assert row["eps_x"] == pytest.approx(predicted, abs=3.5 * row["eps_x_se"])
    with pytest.raises(ValueError, match="size is not a parameter"):
        solvers.simulate_regression(L1(), ensemble, size=200)


def test_a_third_solver_runs_its_own_function(monkeypatch):
    oracle = Solver("Oracle", lambda instance, penalty, lams: (instance.x0[None], [0]))
    monkeypatch.setitem(solvers.SOLVERS, "oracle", oracle)
    (row,) = Memory().rows(Regression(lam=1, n=40, trials=2, solver="oracle"))
    assert row["eps_x"] == 0 and row["tp"] == 1
