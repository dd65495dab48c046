"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from serving import COMMAND, environment

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run(command, folder, **variables):
    env = environment(SPARSEPHASE_DATA_DIR=str(folder / "data"), **variables)
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:python|console)")], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path):
    run([sys.executable, "-c", "\n".join(blocks(page, "python"))], tmp_path)
    session = "".join(blocks(page, "console")).replace("\\\n", " ")
    for line in re.findall(r"^\$ sparsephase (.*)", session, re.M):
        run([*COMMAND, *shlex.split(line, comments=True)], tmp_path)


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


NEW_PENALTY_WORKS = """
import numpy as np
from sparsephase.app.parameters import PENALTY
from sparsephase.solvers import amp, make_instance, solve_path
from sparsephase.theory import PENALTIES, Ensemble, alpha_c, kappa, solve_replica

log = PENALTIES["log"](1.0, 3.0)
assert PENALTY.options["log"] == "Log"

assert alpha_c(0.1, kappa(log)) < 0.29 < 0.32 < alpha_c(0.1)
exact = make_instance(Ensemble(0.32, 0.1), 2000)
assert np.mean((amp(exact.A, exact.y, log).x - exact.x0) ** 2) < 1e-14

ensemble = Ensemble(0.5, 0.2, 0.1, 5)
problems = [make_instance(ensemble, 1000, trial=trial) for trial in range(12)]
errors = [np.mean((solve_path(p.A, p.y, log, [1.0]).coef[0] - p.x0) ** 2) / 2 for p in problems]
assert abs(np.mean(errors) - solve_replica(log, ensemble).eps_x) < 3 * np.std(errors) / 11**0.5
print("works")
"""


def test_adding_a_penalty_as_the_how_to_says(tmp_path):
    package = tmp_path / "sparsephase"
    for folder in ("theory", "solvers", "app"):
        shutil.copytree(ROOT / folder, package / folder)
    (package / "__init__.py").touch()
    (new_class,) = blocks(ROOT / "docs" / "architecture.md", "py")
    file = package / "theory" / "penalties.py"
    source = file.read_text("utf-8").replace("#: Every penalty", f"{new_class}\n\n#: Every penalty")
    file.write_text(source.replace("Mcp, Horseshoe)", "Mcp, Horseshoe, Log)"), "utf-8")
    kernels = str(tmp_path / "kernels")
    assert (
        run([sys.executable, "-c", NEW_PENALTY_WORKS], tmp_path, NUMBA_CACHE_DIR=kernels)
        == "works\n"
    )
