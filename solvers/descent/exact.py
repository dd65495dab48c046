"""A dense design with the squared loss. Weights and free columns are worked into A and y."""

import math

import numpy as np

from sparsephase.solvers.descent.anneal import Course
from sparsephase.solvers.descent.engine import Engine
from sparsephase.solvers.descent.leverages import loo_terms
from sparsephase.solvers.descent.linear import Linear
from sparsephase.solvers.descent.loo import lone_help
from sparsephase.solvers.descent.method import Accuracy, Method, Models, Origin
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.descent.unpenalised import Projection
from sparsephase.solvers.design import Design
from sparsephase.theory.penalties import Floats, Penalty


class Exact(Method):
    def __init__(self, design: Design) -> None:
        A, y, weights = design.X, design.y, design.weights
        self._design, self._means, self._projection = design, None, None
        if design.intercept and not design.centred:
            self._means = np.average(A, 0, weights), np.average(y, 0, weights)
            A, y = A - self._means[0], y - self._means[1]
        if weights is not None:
            A, y = A * np.sqrt(weights)[:, None], y * np.sqrt(weights)
        if np.count_nonzero(design.unpenalised):
            design.check_finite()
            self._projection = Projection(A, y, design.unpenalised)
            self._engine = Engine(self._projection.A, self._projection.y)
            self._engine.stiffness = self._projection.stiffness
        else:
            self._engine = Engine(A, y)
        self.scale = math.sqrt(float(self._engine.stiffness.max()) * float(np.vdot(y, y)))
        self.lam_max = float(np.abs(self._engine.gradient).max())

    def solve(
        self, penalty: Penalty, lams: Floats, accuracy: Accuracy, origin: Origin, empty: int
    ) -> Models:
        free = self._design.unpenalised
        coef, status = np.zeros((lams.size, free.size)), np.zeros(lams.size, np.int8)
        if empty < lams.size:
            results = coef[empty:], status[empty:]
            course = Course(penalty.form, penalty.a, lams[empty:], *accuracy, *results)
            x = np.zeros(free.size) if origin.x is None else np.where(free, 0.0, origin.x)
            if origin.lam is None:
                self._engine.descend(course, x)
            else:
                self._engine.anneal(course, x, origin.lam)
        if self._projection:
            self._projection.restore(coef)
        means = self._means
        intercepts = np.zeros(lams.size) if means is None else means[1] - coef @ means[0]
        return Models(Solutions.of(coef), intercepts, status)

    def linear(self, x: Floats | None = None, intercept: float = 0.0) -> Linear:
        engine, weights = self._engine, self._design.row_weights
        leverage = weights * (self._design.intercept / weights.sum())
        leverage += self._projection.leverage if self._projection else 0
        return Linear(engine.A, engine.y, weights, leverage, engine.gram)

    def loo_terms(self, penalty: Penalty, lams: Floats, models: Models) -> Floats:
        """Obuchi and Sakata's ½(res/(1 − h))²; ∞ where the leverage h is 1."""
        design, engine, used = self._design, self._engine, models.solutions.used
        penalised = used.values * ~design.unpenalised[used.columns]
        chosen = Solutions(used.columns, penalised, used.count)
        base = self.linear().leverage
        terms = loo_terms(engine.columns, engine.y, engine.gram, penalty, lams, chosen, base)
        rows, help_given = lone_help(design, used)
        if rows.size:
            z = used.times(design.X[rows]) + models.intercepts[:, None] - help_given
            unaided = design.row_weights[rows] * (design.y[rows] - z) ** 2 / 2
            terms[:, rows] = np.where(help_given != 0, unaided, terms[:, rows])
        return terms
