"""A wheel holds everything, works outside the checkout, and its imports run one way."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import requests
from serving import Server

ROOT = Path(__file__).parents[1]
FOLDERS = ("theory", "solvers", "app")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as archive:
        yield archive


def test_the_wheel_holds_every_file_under_one_name(wheel):
    files = [
        path for folder in FOLDERS for path in (ROOT / folder).rglob("*.*") if path.suffix != ".pyc"
    ]
    wanted = {f"sparsephase/{path.relative_to(ROOT).as_posix()}" for path in files}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted


def test_the_wheel_serves_its_own_assets(wheel, tmp_path):
    site = tmp_path / "site"
    wheel.extractall(site)
    (site / "sparsephase" / "app" / "assets" / "marker.css").write_text("p {}")
    (site / "sparsephase" / "__init__.py").touch()  # or an editable install would win
    env = {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    with Server(tmp_path, "--workers", "1", env=env) as server:
        assets = re.findall(r'"/(assets/[^"?]+)', requests.get(server.url, timeout=60).text)
        assert {"assets/marker.css", "assets/exchange.js"} <= set(assets)
        assert all(requests.get(server.url + asset, timeout=60).ok for asset in assets)


@pytest.mark.parametrize(("folder", "above"), [("theory", "solvers|app"), ("solvers", "app")])
def test_imports_run_one_way(folder, above):
    upward = re.compile(rf"^\s*(from|import) (sparsephase\.({above})|dash|diskcache)\b", re.M)
    assert [
        p.name for p in (ROOT / folder).rglob("*.py") if upward.search(p.read_text("utf-8"))
    ] == []
