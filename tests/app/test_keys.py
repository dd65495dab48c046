"""Stored results are found by key, so a key may change only when its numbers do.

If a pinned result fails, raise the VERSION beside the algorithm that changed, and pin both anew.
"""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from sparsephase.app.fields import InputError
from sparsephase.app.parameters import PENALTY
from sparsephase.app.requests import Request, decode
from sparsephase.app.tasks import boundaries, predictions, replicas
from sparsephase.app.tasks.close_up import CloseUp
from sparsephase.app.tasks.fits import QuickFit
from sparsephase.app.tasks.recovery import FalsePositives, Recovery
from sparsephase.app.tasks.regression import LocalMinima, Regression
from sparsephase.app.tasks.tuned import BestError
from sparsephase.app.ui.colors import color_of
from sparsephase.theory import L1, PENALTIES, SIGNALS, Ensemble, Horseshoe, Mcp, Scad, Signal

NOISY, CLEAN = Ensemble(0.5, 0.2, 0.1, 5), Ensemble(0.5, 0.1)
#: A request, and which of its arrays is summed.
REQUESTS = {
    "recovery": (Recovery(L1(), CLEAN, n=60, max_iterations=10), "mse"),
    "fpr": (FalsePositives(L1(), CLEAN, n=60), "fpr"),
    "descent": (Regression(Scad(a=5), NOISY, n=60), "eps_x"),
    "amp": (Regression(Scad(a=5, ridge=0.5), NOISY, n=60, solver="amp"), "eps_x"),
    "minima": (LocalMinima(Scad(a=5), NOISY, n=60, starts=2), "annealed"),
    "best": (BestError(L1(), NOISY, n=60), "eps_x_theory"),
    "close-up": (CloseUp(Horseshoe(), CLEAN, n=60, steps=3), "mse"),
    "replica": (replicas.solutions(Scad(a=5), NOISY, [0.7]), "eps_x"),
    "boundary": (boundaries.boundary(Horseshoe(), CLEAN, [0.1]), "alpha_c"),
    "reach": (boundaries.reach(Horseshoe.from_tau(0.1), CLEAN, [0.1]), "alpha_amp"),
    "bayes": (boundaries.bayes_errors(NOISY, [0.5]), "eps_x"),
    "evolution": (predictions.evolution(Mcp(), CLEAN, 5, False), "mse"),
    "fit": (QuickFit(), "lams"),
}
PINNED = {
    "recovery": ("009b0de51f56", 0.001761001),
    "fpr": ("d5296758917d", 0.05555556),
    "descent": ("ab64d4525b38", 0.09185784),
    "amp": ("21f2f5218a05", 0.1112082),
    "minima": ("db51d6df8d99", 0.09185784),
    "best": ("85bd577475c7", 0.09401445),
    "close-up": ("274963d6c27a", 0.09529387),
    "replica": ("a7530b92185e", 0.109434),
    "boundary": ("08458fe6ab21", 0.2728118),
    "reach": ("fee06194340d", 0.2176057),
    "bayes": ("e238ed27636a", 0.06143127),
    "evolution": ("ccb9ed76d817", 0.1004669),
    "fit": ("84a2d41ad675", 89.43603),
}


def key_and_sum(name):
    request, column = REQUESTS[name]
    if hasattr(request, "plan"):
        ((request, _),) = request.plan(None)
    result = request.run(0) if hasattr(request, "run") else request.compute()
    return request.key[:12], float(np.sum(result[column]))


@pytest.mark.parametrize("name", REQUESTS)
def test_a_key_stands_for_the_same_numbers(name):
    key, total = PINNED[name]
    assert key_and_sum(name) == (key, pytest.approx(total, rel=1e-4))
    assert decode(REQUESTS[name][0].encode()) == REQUESTS[name][0]


def test_a_new_field_changes_the_key_only_when_it_is_set():
    @dataclass(frozen=True)
    class Before(Request):
        kind = "test.Growing"
        size: int = 1

    @dataclass(frozen=True)
    class After(Before):
        loss: str = "squared"

    assert Before(2).key == After(2).key != After(2, "logistic").key


def test_one_setting_has_one_key_however_it_is_written():
    job = Regression(penalty="mcp", a=4, lam=1, ridge=0.5, signal_var=5)
    assert job == Regression(Mcp(1, 4, 0.5), NOISY) == Regression(Mcp(), NOISY, a=4, ridge=0.5)
    assert job != Regression(Mcp(1, 4), NOISY)
    assert Recovery(L1(a=7)) == Recovery(penalty="l1")


def test_only_what_is_registered_is_stored_and_it_may_be_added_late(monkeypatch):
    class Late(Mcp):
        pass

    signal = Signal.from_values([1, 3], name="two")
    for given in ({"penalty": Late()}, {"ensemble": replace(CLEAN, signal=signal)}):
        with pytest.raises(InputError, match=r"simulate_recovery.*plugin"):
            Recovery(**given)
    monkeypatch.setitem(PENALTIES, "late", Late)
    monkeypatch.setitem(SIGNALS, "two", signal)
    job = Recovery(Late(), signal="two")
    assert decode(job.encode()).penalty == Late() and PENALTY.parse("late")
    assert color_of("late") != color_of("l1")
    encoded = job.encode()
    monkeypatch.setitem(SIGNALS, "two", Signal.from_values([1, 4], name="two"))
    with pytest.raises(InputError, match="as it was then"):
        decode(encoded)


def test_a_condition_number_counts_only_for_its_matrix_even_in_a_list():
    assert Regression(L1(), NOISY, condition=1000) == Regression(L1(), NOISY)
    job = Regression(L1(), NOISY, matrix=("gaussian", "conditioned"), condition=1000)
    for same in job, decode(job.encode()), Regression(**job.stated()):
        plain, conditioned = (batch.experiment for batch in same.plan(None))
        assert plain == Regression(L1(), NOISY).plan(None)[0].experiment
        assert conditioned.series.ensemble.condition == 1000
