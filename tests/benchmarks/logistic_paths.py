"""Logistic paths at 100 λ, at a KKT residual of 1e-6·λ_max."""

from benchmarks.path_problems import logistic_problems
from benchmarks.paths import beside_the_fastest

from sparsephase.theory import L1, Mcp


def run(data):
    for problem in logistic_problems():
        yield beside_the_fastest(problem, L1(), 5)[0]
        # A concave penalty's path ends where the classes come apart.
        yield beside_the_fastest(problem._replace(lams=problem.lams[:30]), Mcp(a=30), 5)[0]
