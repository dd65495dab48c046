"""Reading a large table beside pandas, and fitting it."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
from benchmarks.harness import Row, best_time

from sparsephase.app.tables.fitting import fit_design, read_design
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.theory import Scad


def generated(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return X, X[:, :10] @ np.linspace(1, 3, 10) + rng.standard_normal(rows)


def write_csv(path, X, y):
    with path.open("wb") as file:
        file.write(",".join(["y", *(f"x{j}" for j in range(X.shape[1]))]).encode() + b"\n")
        for block in np.array_split(np.column_stack([y, X]).round(4), 20):
            nested = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)
            file.write(nested[2:-2].replace(b"],[", b"\n") + b"\n")


def run(data):
    fit_path(*generated(20, 30), Scad())
    with tempfile.TemporaryDirectory() as folder:
        for shape in (1_000_000, 30), (3000, 10_000), (200, 100_000):
            write_csv(path := Path(folder) / "table.csv", *generated(*shape))
            ours, design = best_time(partial(read_design, path, "y"))
            theirs, _ = best_time(partial(pd.read_csv, path))
            fitting, _ = best_time(partial(fit_design, design, Scad()))
            note = f"{path.stat().st_size / 1e6:.0f} MB; its SCAD fit takes {fitting:.1f} s"
            yield Row(
                "CSV to design, {} × {}".format(*shape), ours, "pandas.read_csv", theirs, note=note
            )
