"""Tiny problems that between them call every kernel, in the order that visitors want them."""

from dataclasses import replace

import numpy as np

from sparsephase import solvers, theory
from sparsephase.solvers.experiments.watch import watch
from sparsephase.theory import Ensemble, Penalty

_CLEAN, _NOISY = Ensemble(0.5, 0.1), Ensemble(0.5, 0.2, 0.1)
_LOGISTIC = Ensemble(2, 0.2, signal_var=10, loss="logistic")
_LAMS = 1.0, 0.5


def _replicas(penalty: Penalty, ensemble: Ensemble) -> None:
    theory.phase_map(penalty, ensemble, np.geomspace(20, 0.001, 4), [5 * penalty.a, penalty.a])
    theory.has_other_solutions(replace(penalty, a=10 * penalty.a), ensemble)
    theory.best_point(penalty, ensemble)
    theory.bayes_error(ensemble)


def _theory(penalty: Penalty) -> None:
    theory.alpha_amp(0.1, penalty)
    penalty.score([1.0])
    _replicas(penalty, _NOISY)
    theory.state_evolution(penalty, _CLEAN, 2)
    theory.alpha_bayes(0.1)


def _fits(penalty: Penalty, ensemble: Ensemble, sparse: bool = False) -> None:
    """Wide and tall problems take different ways."""
    from scipy.sparse import csc_array

    problem = solvers.make_instance(ensemble, 40)
    for rows, columns in (20, 40), (20, 5):
        X, y = np.ascontiguousarray(problem.A[:rows, :columns]), problem.y[:rows]
        solvers.fit_path(csc_array(X) if sparse else X, y, penalty, fdr=0.1)
    solvers.solve_path(problem.A, problem.y, penalty, _LAMS, start=problem.x0, anneal=False)


def _solvers(penalty: Penalty) -> None:
    problem = solvers.make_instance(_CLEAN, 20)
    for solver in "amp", "vamp":
        watch(problem, _CLEAN, penalty, solver=solver, steps=1)
    solvers.amp(np.ascontiguousarray(problem.A), problem.y, penalty)
    theory.vamp_evolution(penalty, _NOISY, 2, regression=True)
    _fits(penalty, _NOISY)


def _rest(penalty: Penalty) -> None:
    _replicas(penalty, _LOGISTIC)
    _fits(penalty, _LOGISTIC)
    for ensemble in _NOISY, _LOGISTIC:
        _fits(penalty, ensemble, sparse=True)


#: The pages' first views need the first two alone.
STAGES = {"theory": _theory, "solvers": _solvers, "rest": _rest}
