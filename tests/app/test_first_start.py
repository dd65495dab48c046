"""What is compiled, and when."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from serving import COMMAND, environment

from sparsephase.app.cli.compiling import NOTICE
from sparsephase.app.jobs import warm_up

THEORY = """
from sparsephase import theory

def numbers():
    for family in theory.PENALTIES.values():
        for signal in theory.SIGNALS:
            ensemble = theory.Ensemble(0.5, 0.2, 0.1, 5, signal)
            yield float(theory.alpha_amp(0.1, family(), signal=signal))
            yield from theory.solve_replica(family(a=5), ensemble, [1, 0.6, 0.1]).eps_x.tolist()
"""
INTERPRET = """
import json
import sparsephase.app.server.web
from sparsephase.app.jobs.warm_up import import_tasks
from sparsephase.theory.jit import without_compiling

import_tasks()
with without_compiling(600):
    print(json.dumps(list(numbers())))
"""
LATER_KERNELS = """
from dragging import EmptyStore
from sparsephase.app.routes import find_page
from sparsephase.app.tasks.samples import STAGES
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.state import read_query
from sparsephase.theory import Scad, jit_cache

class Here(EmptyStore):
    def calculate(self, calculation, wait):
        return calculation.compute()

for stage in STAGES.values():
    stage(Scad())
load = jit_cache.KernelCache.load_overload
jit_cache.KernelCache.load_overload = lambda *how: print(how[0]._function) or load(*how)
for path in "recovery", "regression", "transition", "penalties", "close-up", "plan":
    page = find_page(path, None)
    for query in {}, {"loss": "logistic"}:
        page.view(read_query(page.controls(), query).state, Results(Here()))
"""


@pytest.fixture
def run(tmp_path):
    env = environment(NUMBA_CACHE_DIR=str(tmp_path), SPARSEPHASE_DATA_DIR=str(tmp_path))
    return lambda *words: subprocess.run(words, env=env, check=True, capture_output=True, text=True)


def test_imports_compile_nothing_and_interpreted_theory_is_the_compiled_one(run, tmp_path):
    interpreted = json.loads(run(sys.executable, "-c", THEORY + INTERPRET).stdout)
    assert not list(tmp_path.rglob("*.nbc"))
    exec(THEORY, scope := {})
    assert_allclose(interpreted, list(scope["numbers"]()), rtol=1e-7)


def test_the_samples_call_every_kernel_that_a_page_opens_with():
    how = {"cwd": Path(__file__).parents[1], "env": environment(), "text": True}
    assert subprocess.check_output([sys.executable, "-c", LATER_KERNELS], **how) == ""


def test_a_command_says_once_that_it_is_compiling_and_only_when_it_is(run):
    command = [*COMMAND, "boundary", "--penalty", "l1", "--json", "--rho"]
    first, second = run(*command, "0.1"), run(*command, "0.2")
    assert [done.stderr.count(NOTICE) for done in (first, second)] == [1, 0]
    assert json.loads(first.stdout)[0]["rho"] == 0.1


def test_compile_runs_every_stage_each_time_and_knows_if_it_could_not_keep_them(
    tmp_path, monkeypatch
):
    class InThread(ThreadPoolExecutor):
        close = ThreadPoolExecutor.shutdown

    ran = []
    monkeypatch.setattr(warm_up, "Worker", lambda niceness: InThread())
    monkeypatch.setattr(warm_up, "warm_up", lambda stage, _: ran.append(stage) or True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert warm_up.compile_all() and all(warm_up.WarmUp().compiled()) and warm_up.compile_all()
    assert sorted(ran) == sorted(["theory", "solvers", "rest"] * 2)
    (file := tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(file))
    assert not warm_up.compile_all()
