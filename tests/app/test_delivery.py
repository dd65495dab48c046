"""Compression and caching, under a prefix and behind a token."""

import gzip
import re
from types import SimpleNamespace

import pytest
from werkzeug.test import Client

from sparsephase.app.dashboard import create_app
from sparsephase.app.server.options import WebOptions
from sparsephase.app.server.web import guard

GZIP = {"Accept-Encoding": "gzip"}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    store = SimpleNamespace(folder=tmp_path_factory.mktemp("data") / "store")
    client = SimpleNamespace(store=store, ping=None)
    return guard(create_app(client, "/a/").server, client, WebOptions(token="key", prefix="/a/"))


@pytest.fixture
def visitor(gate):
    opened = Client(gate)
    opened.get("/a/?token=key")
    return opened


def test_each_script_is_itself_and_is_kept_by_those_with_the_token_alone(gate, visitor):
    page = visitor.get("/a/recovery")
    assert not page.cache_control.max_age
    scripts = re.findall(r'src="([^"]+)"', page.text)
    assert any("plotly" in address for address in scripts)
    for address in scripts * 2:  # the second time from the server's memory
        plain, packed = visitor.get(address), visitor.get(address, headers=GZIP)
        assert (gzip.decompress if packed.content_encoding else bytes)(packed.data) == plain.data
        assert packed.content_encoding or len(plain.data) < 20_000
        assert packed.cache_control.private and packed.cache_control.max_age > 10**6
        assert "Accept-Encoding" in packed.vary and "Set-Cookie" not in packed.headers
        assert Client(gate).get(address, headers=GZIP).status_code == 401
    assert not visitor.get("/a/assets/plots.js").cache_control.max_age


def test_one_compressed_reply_never_stands_in_for_another(visitor):
    for path in "recovery", "regression":
        body = {
            "output": "page.children",
            "outputs": {"id": "page", "property": "children"},
            "inputs": [{"id": "route", "property": "data", "value": path}],
        }
        reply = visitor.post("/a/_dash-update-component", json=body, headers=GZIP)
        assert f"page-{path}".encode() in gzip.decompress(reply.data)
        assert not reply.cache_control.max_age
