"""What every command's output has in common."""

import subprocess
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from serving import COMMAND, environment

from sparsephase.app.cli import main
from sparsephase.app.cli.output import output_options

TABLE = "y,x\n1,2\n2,5\n3,5\n4,9\n"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARSEPHASE_DATA_DIR", str(tmp_path / "data"))
    table = tmp_path / "t.csv"
    table.write_text(TABLE)
    Path("soft.csv").symlink_to(table)
    Path("hard.csv").hardlink_to(table)
    Path("here").symlink_to(tmp_path)
    Path("sub").mkdir()
    yield table
    assert table.read_text() == TABLE


def assert_refused(line, reason="would replace", command=main, **env):
    run = CliRunner().invoke(command, line, env=env)
    assert run.exit_code == 2 and "--out" in run.stderr and reason in run.stderr, run.output


@pytest.mark.parametrize("other", ["t.csv", "sub/../t.csv", "soft.csv", "hard.csv", "here/t.csv"])
def test_an_output_never_replaces_an_input_however_it_is_spelled(other):
    assert_refused(f"fit t.csv --target y --out {other}")
    assert_refused(f"fit --out t.csv --target y {other}")


def test_any_option_that_takes_a_path_is_guarded():
    @click.command()
    @output_options
    @click.option("--one", type=click.Path(), envvar="ONE")
    @click.option("--many", type=click.Path(), multiple=True)
    def command(**given):
        pass

    assert_refused("--out t.csv --one soft.csv", command=command)
    assert_refused("--out t.csv --many sub --many hard.csv", command=command)
    assert_refused("--out t.csv", command=command, ONE="t.csv")
    assert CliRunner().invoke(command, "--out t.csv --one . --many sub").exit_code == 0


def test_an_output_never_replaces_a_lesson_or_a_part_of_a_store():
    Path("sub/lesson.toml").symlink_to("../t.csv")
    assert_refused("view regression --lessons sub --out t.csv")
    Path("data/store-v1/jobs").mkdir(parents=True)
    Path("jobs").symlink_to("data/store-v1/jobs")
    assert_refused("store list --out jobs/cache.db", "inside a store")
    assert "inside a store" in CliRunner().invoke(main, "store backup jobs/copy").stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
def test_an_output_that_cannot_be_written_gives_the_cause():
    run = CliRunner().invoke(main, "boundary --rho 0.1 --out /dev/full")
    assert run.exit_code == 2 and "No space left" in run.stderr


def test_redirected_output_is_utf_8_whatever_the_code_page():
    env = environment(PYTHONIOENCODING="cp1252")
    done = subprocess.run([*COMMAND, "replica", "--help"], env=env, capture_output=True)
    assert done.returncode == 0 and "λ" in done.stdout.decode()
