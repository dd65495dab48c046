"""The whole fit of a 20,000 × 200,000 table at 0.1%: its time, and its memory over the table's."""

import tracemalloc
from functools import partial

from benchmarks.harness import Row, best_time
from benchmarks.path_problems import sparse_matrix, with_response

from sparsephase.solvers import fit_path
from sparsephase.theory.losses import LOSSES


def run(data):
    A = sparse_matrix(20_000, 200_000, 0.001)
    size = A.data.nbytes + A.indices.nbytes + A.indptr.nbytes
    for loss in LOSSES:
        y = with_response(A, 200, 100, loss).y
        for penalty in "l1", "scad":
            fit_path(A[:300, :3000], y[:300], penalty)
            tracemalloc.start()
            seconds, fit = best_time(partial(fit_path, A, y, penalty), budget=0)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            note = f"{peak / size:.1f} times the table's memory; {fit.sizes[fit.best]} non-zeros"
            yield Row(f"{penalty} fit, {loss}", seconds, "none", seconds, note=note)
