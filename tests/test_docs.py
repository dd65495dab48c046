"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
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
