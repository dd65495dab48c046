"""Every theory page draws at any setting of its controls, the sliders' ends included."""

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

from sparsephase.app import api
from sparsephase.app.fields import Choice, Number
from sparsephase.app.routes import find_page
from sparsephase.app.ui.exchange import answer
from sparsephase.app.ui.state import as_text, read_query


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with api.connect(tmp_path_factory.mktemp("store"), workers=1) as connected:
        yield connected


def random_value(parameter, rng):
    if isinstance(parameter, Choice):
        return rng.choice(list(parameter.options))
    if not isinstance(parameter, Number):
        return rng.random() < 0.5
    low, high = parameter.slider or (parameter.low, parameter.high)
    inside = (
        np.exp(rng.uniform(*np.log([low, high])))
        if parameter.scale == "log"
        else rng.uniform(low, high)
    )
    value = rng.choice([parameter.low, parameter.high, inside], p=[0.2, 0.2, 0.6])
    return round(value) if parameter.integer else float(value)


def random_query(page, rng):
    query = {}
    for control in page.controls():
        parameter = read_query(page.controls(), query).shown.get(control.parameter.name)
        if parameter and not control.compact:
            query[parameter.name] = as_text(random_value(parameter, rng))
    return query


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("path", ["recovery", "regression", "transition", "penalties", "shapes"])
def test_a_page_draws_at_random_settings(client, path):
    page, rng = find_page(path), np.random.default_rng(0)
    for _ in range(60):
        query = random_query(page, rng)
        reply = answer(page, {"query": query, "changed": list(query)}, client)
        assert reply["panels"] and not reply["errors"], query
        assert "nan" not in reply["verdict"].split(), query
        assert to_json_plotly(reply)
