"""Paths on sparse matrices at 100 λ, at a KKT residual of 1e-6·λ_max."""

from benchmarks.path_problems import sparse_problems
from benchmarks.paths import beside_the_fastest

from sparsephase.theory import L1


def run(data):
    for problem in sparse_problems():
        yield beside_the_fastest(problem, L1(), 2)[0]
