import io
import json

import numpy as np
import pytest
from serving import eventually

from sparsephase.app import api
from sparsephase.app.dashboard import create_app
from sparsephase.app.pages.data import PAGE
from sparsephase.app.pages.data.controls import choices, choices_for, problem
from sparsephase.app.server.visitors import COOKIE
from sparsephase.app.store.uploads import uploads_in
from sparsephase.app.tables import table as limits
from sparsephase.app.tables.sources import uploaded_table
from sparsephase.app.tables.table import Reading
from sparsephase.app.ui.exchange import answer
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.state import read_query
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

    def figures(self, **query):
        self.view(**query)
        with self.server.test_request_context(headers={"Cookie": f"{COOKIE}=secret"}):
            return PAGE.view(read_query(PAGE.controls(), query).state, Results(self.client)).figures


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    with api.connect(tmp_path_factory.mktemp("data"), workers=1) as client:
        yield Visitor(client)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("example", ["slides", "correlated", "logistic"])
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


def assert_drawn(figure):
    """Most of the λ axis has data within the frame, as do the cursor and the chosen models."""

    def inside(x, y):
        return (x >= left) & (x <= right) & (y >= low) & (y <= high)

    (left, right), (low, high) = figure.x.range, figure.y.range
    if any(mark.get("xref") == "paper" and "text" in mark for mark in figure.marks):
        return  # it says why not
    drawn = []
    for trace in (t for t in figure.traces if "fill" not in t):
        x, y = trace["x"], trace["y"]
        if "z" in trace:
            x, y = (grid[np.isfinite(trace["z"])] for grid in np.meshgrid(x, y))
        drawn += x[inside(x, y)].tolist()
        assert trace["name"] not in ("best", "1 s.e.") or inside(x, y).all()
    assert np.log(max(drawn) / min(drawn) * 1.1) > np.log(right / left) / 2, figure.title
    for mark in figure.marks:
        assert mark.get("type") != "path" or inside(mark["xanchor"], mark["yanchor"])
        assert mark.get("yref") != "paper" or left <= mark.get("x0", left) <= right


NOISE = np.random.default_rng(1).standard_normal((60, 4))
TWINS = NOISE[:, :1] + 1e-4 * NOISE[:, 1:]
TABLES = {
    "noise": csv(NOISE[:, 0], NOISE[:, 1:]),
    "far below λ_max": csv(NOISE[:, 0] + NOISE[:, 1] - NOISE[:, 2] + 0.01 * NOISE[::-1, 0], TWINS),
    "constant": csv(y=np.ones(30)),
    "exact": csv(y=X[:, 0]),
}


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("table", [*TABLES, "generated"])
def test_every_plot_has_data_in_its_frame_or_says_why_not(visitor, table, penalty):
    query = {"penalty": penalty}
    query |= {"upload": visitor.upload(TABLES[table])["added"]} if table in TABLES else {}
    sliders = visitor.view(**query)["controls"]
    ends = [{n: sliders[n][e]} for n in sliders.keys() & {"lam", "a"} for e in ("low", "high")]
    for setting in [{}, *ends, {"lam": 1e-30}, {"a": 500}]:
        for figure in visitor.figures(**query | setting).values():
            assert_drawn(figure)
    if table == "far below λ_max":
        assert float(sliders["lam"]["default"]) < sliders["lam"]["high"] / 1000


def test_a_follows_the_loss_unless_it_is_stated(visitor):
    upload = visitor.upload(csv(y=X[:, 0] + X[::-1, 1] > 0))["added"]
    reply = visitor.view(upload=upload)
    assert "a = 14.8" in reply["verdict"] and float(reply["controls"]["a"]["default"]) == 14.8
    assert "a = 3.7" in visitor.view(upload=upload, a="3.7")["verdict"]
    assert "a = 3.7" in visitor.view(upload=upload, choices='{"loss": "squared"}')["verdict"]


def test_points_that_run_away_are_marked(visitor):
    query = {"upload": visitor.upload(csv(y=X[:, 0] > 0))["added"], "lam": 1e-30}
    assert "run away" in visitor.view(**query)["verdict"]
    plots = visitor.figures(**query)
    assert "unstable:\nclasses separate" in [mark.get("text") for mark in plots["diagram"].marks]
    plot = plots["cv"]
    (marked,) = (trace for trace in plot.traces if trace["name"] == "ran away")
    assert plot.shows(marked).any()


def test_a_response_file_stays_in_its_tables_folder(visitor):
    np.save(matrix := io.BytesIO(), X)
    upload, other = (visitor.upload(matrix.getvalue(), "X.npy")["added"] for _ in range(2))
    assert "add the file" in visitor.view(upload=upload)["verdict"]
    query = {"id": upload, "name": "y.csv"}
    added = visitor.http.post("/upload", query_string=query, data=csv(X=X[:, :0])).json
    assert "of 3 predictors" in visitor.view(upload=upload, choices=json.dumps(added))["verdict"]
    for name in (added["target_file"], f"../{upload}/{added['target_file']}"):
        reply = visitor.view(upload=other, choices=json.dumps({"target_file": name}))
        assert "is gone" in reply["content"]["table"].data["error"]
    assert (
        "error" in visitor.server.test_client().post("/upload", query_string=query, data="y").json
    )


def test_only_the_chosen_predictors_are_used(visitor):
    upload = visitor.upload(csv())["added"]
    chosen = {"only_chosen": True, "roles": {"u": "predictor", "w": "unpenalised"}}
    assert "2 of 2" in visitor.view(upload=upload, choices=json.dumps(chosen))["verdict"]
    reply = visitor.view(upload=upload, choices=json.dumps({"only_chosen": True}))
    assert "No column is left" in reply["content"]["table"].data["error"]


@pytest.mark.parametrize("only_chosen", [False, True])
def test_a_jobs_problem_gives_back_the_choices_that_make_it(only_chosen):
    def made(text):
        state = {"upload": "0" * 32, "choices": text}
        return problem(state, choices(state))

    roles = {"a": "predictor", "b": "factor", "c": "out", "d": "unpenalised", "y": "out"}
    chosen = {"target": "y", "group": "g", "roles": roles, "only_chosen": only_chosen}
    chosen |= {"weights": "n", "loss": "logistic", "event": "No", "target_file": "target-0.csv"}
    chosen |= {"separator": "tab", "header_row": "0", "sheet": "Data ", "incomplete": "fill"}
    first = made(json.dumps(chosen | {"missing": '-999, "1,5", not measured', "decimal": ","}))
    assert made(choices_for(first)) == first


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
