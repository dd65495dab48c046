import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from sparsephase.app.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["image", *map(str, arguments)])


def test_the_phantom_comes_back_above_the_boundary(tmp_path):
    result = run("--alpha", "0.3,0.35", "--penalty", "l1", "--json", "--save", tmp_path / "new")
    below, above = json.loads(result.stdout, parse_constant=pytest.fail)
    assert (below["rho"], below["alpha_c"]) == pytest.approx((0.098, 0.325), abs=0.003)
    assert (below["recovered"], above["recovered"]) == (False, True)
    original, found = (Image.open(tmp_path / "new" / f"{n}.png") for n in ("original", "l1-0.35"))
    assert np.abs(np.subtract(found, original, dtype=int)).max() <= 1

    (again,) = json.loads(
        run(
            original.filename, "--basis", "haar", "--alpha", 0.4, "--penalty", "mcp", "--json"
        ).stdout
    )
    assert again["recovered"]
    assert "not empty" in run("--save", tmp_path / "new").stderr


def test_bad_input_is_named(tmp_path):
    (text := tmp_path / "notes.png").write_text("hello")
    for arguments, message in (([text], "notes.png: the file is not"), (["--alpha", 2], "--alpha")):
        result = run(*arguments)
        assert result.exit_code == 2 and message in result.stderr
