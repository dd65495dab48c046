import json
import shlex
from pathlib import Path

import own_penalties
import pytest
from browsing import Tab
from click.testing import CliRunner
from serving import serving

from sparsephase.app import api
from sparsephase.app.cli import main
from sparsephase.app.fields import InputError
from sparsephase.app.plugins import load_plugins
from sparsephase.app.tasks.recovery import Recovery
from sparsephase.solvers import simulate_regression
from sparsephase.theory import PENALTIES, Ensemble, replica_table

MODEL = "--alpha 0.5 --rho 0.2 --noise 0.1 --signal-var 5 --lam 1,2"


@pytest.fixture
def plugin(tmp_path):
    """With only the cheapest of the penalties, since each process compiles every one."""
    source = Path(own_penalties.__file__).read_text("utf-8")
    (file := tmp_path / "mine.py").write_text(source + "del WideMcp, BareScad, Arctan\n", "utf-8")
    yield file
    load_plugins()


def run(tmp_path, line, fails=False):
    result = CliRunner().invoke(main, [*shlex.split(line), "--data-dir", str(tmp_path / "data")])
    assert result.exit_code == 2 * fails, result.output
    return result.stderr if fails else json.loads(result.stdout)


def test_commands_and_their_workers_give_what_python_does(tmp_path, plugin):
    own = f"--plugin {plugin} --penalty log --signal two-sizes --matrix mask {MODEL} --json"
    ensemble = Ensemble(0.5, 0.2, 0.1, 5, own_penalties.TWO_SIZES, own_penalties.MASK)
    log = own_penalties.Log()
    assert run(tmp_path, f"replica {own}") == replica_table(log, ensemble, lam=[1, 2])
    simulated = run(tmp_path, f"simulate regression {own} --n 60 --trials 2 --workers 1")
    expected = simulate_regression(log, ensemble, lam=[1, 2], n=60, trials=2)
    assert [row["eps_x"] for row in simulated] == pytest.approx(expected["eps_x"])

    assert "penalty must be one of" in run(tmp_path, "replica --penalty log", fails=True)
    (job,) = run(tmp_path, "store list --json")
    assert run(tmp_path, f"store show {job['key']} --json") == simulated


def test_an_edit_of_the_file_or_of_what_it_reads_gives_new_results(tmp_path, plugin):
    line = f"--plugin {plugin} boundary --penalty log --signal read --rho 0.1 --json"
    plugin.write_text(
        plugin.read_text("utf-8")
        + "READ = Signal.from_values(np.loadtxt(__file__ + '.txt'), name='read')",
        "utf-8",
    )
    seen = []
    for sizes, old, new in ("1 2", "", ""), ("1 9", "", ""), ("1 9", "(a * ", "(2 * a * "):
        Path(f"{plugin}.txt").write_text(sizes)
        edited = plugin.read_text("utf-8").replace(old, new)
        plugin.write_text(
            edited.replace("return a * lam", "return 2 * a * lam") if old else edited, "utf-8"
        )
        load_plugins()  # as a new process would begin
        seen.append(run(tmp_path, line)[0]["kappa"])
    assert len(set(seen)) == 3


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1", "defines no Penalty"),
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("def f(:", "line 1"),
        (
            "from sparsephase.theory import L1\nclass Scad(L1): pass",
            "already a penalty named “scad”",
        ),
        ("from sparsephase.theory import L1\nclass My(L1): name = '<b>'", "small letters"),
        (
            "from sparsephase.theory import Mcp\nclass My(Mcp): slope = lambda w, lam, a: lam",
            "derivative",
        ),
    ],
)
def test_a_bad_plugin_is_refused_with_its_cause(tmp_path, source, cause):
    (file := tmp_path / "bad.py").write_text(source)
    message = run(tmp_path, f"replica --plugin {file}", fails=True)
    assert "bad.py is not loaded" in message and cause in message
    assert list(PENALTIES) == ["l1", "scad", "mcp", "horseshoe"]


def test_a_scripts_own_class_cannot_go_to_workers(tmp_path):
    with pytest.raises(InputError, match="put it in a plugin"):
        api.run(Recovery(own_penalties.Log()), tmp_path)


def test_every_page_offers_it_and_an_edit_does_not_reach_a_running_server(
    tmp_path, plugin, browser
):
    plugin.write_text(plugin.read_text("utf-8") + "Log.label = 'Log <i>'", "utf-8")
    with (
        serving(tmp_path, "--workers", "1", "--plugin", str(plugin)) as url,
        browser.new_context() as context,
    ):
        plugin.write_text("raise SystemExit")
        tab = Tab(context.new_page(), url)
        for page in "recovery", "transition", "close-up", "data", "regression":
            tab.open(f"{page}?penalty=log")
            assert tab.page.is_checked("input[name=penalty][value=log]")
            assert "Log <i>" in tab.text("body") and tab.text("#complaints") == ""
        tab.open("regression?penalty=log&signal=two-sizes&n=100&trials=2").simulate()
        tab.page.click("[data-command=reproduce]")
        tab.page.wait_for_selector("#recipe[open]")
        assert "--plugin mine.py" in tab.text("#recipe-commands")
        assert "Log &lt;i&gt;" in tab.open("penalties").traces("roc")
        assert tab.console == []
