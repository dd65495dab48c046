import json

import numpy as np
import pytest
from serving import eventually

from sparsephase.app import api
from sparsephase.app.dashboard import create_app
from sparsephase.app.pages.data import PAGE
from sparsephase.app.server.visitors import COOKIE
from sparsephase.app.store.uploads import uploads_in
from sparsephase.app.tables import table as limits
from sparsephase.app.tables.sources import uploaded_table
from sparsephase.app.tables.table import Reading
from sparsephase.app.ui.exchange import answer
from sparsephase.theory import PENALTIES

RNG = np.random.default_rng(0)
X = RNG.standard_normal((30, 3))
Y = 2 * X[:, 0] + 0.1 * RNG.standard_normal(30)


def csv(y=Y, X=X):
    header = ",".join(["y", *"uvw"[: X.shape[1]]])
    return "\n".join([header, *(",".join(map(str, row)) for row in np.c_[y, X])])


class Visitor:
    def __init__(self, client):
        self.client, self.server = client, create_app(client).server
        self.http = self.server.test_client()
        self.http.set_cookie(COOKIE, "secret")

    def upload(self, text, name="table.csv"):
        return self.http.post("/upload", query_string={"name": name}, data=text).json

    def view(self, **query):
        def settled():
            with self.server.test_request_context(headers={"Cookie": f"{COOKIE}=secret"}):
                reply = answer(PAGE, {"query": query}, self.client)
            return not reply["pending"] and reply

        return eventually(settled, 550)


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    with api.connect(tmp_path_factory.mktemp("data"), workers=1) as client:
        yield Visitor(client)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("example", ["slides", "correlated"])
def test_every_penalty_is_drawn_on_every_example(visitor, penalty, example):
    reply = visitor.view(penalty=penalty, example=example)
    assert " by " in reply["verdict"] and not reply["errors"]
    assert ("diagram" in reply["panels"]) != PENALTIES[penalty].is_convex()
    slider = reply["controls"]["lam"]
    assert slider["low"] < float(slider["default"]) < slider["high"]


@pytest.mark.parametrize(
    ("table", "kept"),
    [
        (csv(y=np.ones(30)), "0 of 3"),
        (csv(X=np.ones((30, 2))), "0 of 2"),
        (csv(X=X[:, :1]), "1 of 1"),
        (csv(y=X[:, 0]), "1 of 3"),
        (csv(y=Y * 1e-9), "of 3"),
        (csv(Y[:3], X[:3]), "of 3"),
    ],
    ids=["constant response", "constants", "one predictor", "no noise", "tiny units", "three rows"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_tables_are_drawn(visitor, table, kept):
    reply = visitor.view(upload=visitor.upload(table)["added"])
    assert kept in reply["verdict"] and {"cv", "paths"} <= reply["panels"].keys()


def test_only_the_chosen_predictors_are_used(visitor):
    upload = visitor.upload(csv())["added"]
    chosen = {"only_chosen": True, "roles": {"u": "predictor", "w": "unpenalised"}}
    assert "2 of 2" in visitor.view(upload=upload, choices=json.dumps(chosen))["verdict"]
    reply = visitor.view(upload=upload, choices=json.dumps({"only_chosen": True}))
    assert "No column is left" in reply["content"]["table"].data["error"]


def test_the_page_words_remedies_by_its_own_controls(visitor):
    upload = visitor.upload(csv().replace("u", "--drop") + "\n1,not measured,2,3")["added"]
    error = visitor.view(upload=upload)["content"]["table"].data["error"]
    assert error.startswith("Column “--drop”") and "(the role “Left out”)" in error
    chosen = {"missing": "-999, not measured", "incomplete": "fill", "group": "w"}
    reply = visitor.view(upload=upload, choices=json.dumps(chosen))
    assert "of 2 predictors" in reply["verdict"]
    assert "(“Incomplete rows”)" in str(reply["content"]["table"].data["notices"])


@pytest.fixture
def upload(visitor):
    with uploads_in(visitor.client.uploads.root):
        yield visitor.upload(csv())["added"]


def test_a_parsed_table_is_reused_only_for_the_same_reading_and_if_whole(visitor, upload):
    first = uploaded_table(upload, Reading())
    again = uploaded_table(upload, Reading())
    assert again.columns == first.columns and again.preview == first.preview
    assert (again.values == first.values).all()
    assert len(uploaded_table(upload, Reading(header_row=3)).values) == 28
    parsed = visitor.client.uploads.root / upload / "parsed.npz"
    parsed.write_bytes(parsed.read_bytes()[:-200])
    assert len(uploaded_table(upload, Reading(header_row=3)).values) == 28


def test_a_files_name_never_reaches_the_disk(visitor):
    reply = visitor.upload(csv(), name="../../up.c/sv.CSV")
    assert reply["tables"][0]["name"] == "../../up.c/sv.CSV"
    folder = visitor.client.uploads.root / reply["added"]
    assert (folder / "table.csv").read_text() == csv()


def test_an_upload_past_the_limit_leaves_nothing(visitor, monkeypatch):
    before = visitor.client.uploads.list()
    monkeypatch.setattr(limits, "MOST_BYTES", 100)
    assert "larger than the limit" in visitor.upload(csv())["error"]
    assert visitor.client.uploads.list() == before
