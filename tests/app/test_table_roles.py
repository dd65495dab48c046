"""A yes/no response and weights, as people save them."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from sparsephase.app.fields import InputError
from sparsephase.app.tables.fitting import read_design
from sparsephase.solvers.fitting.outcome import Outcome

DOSE = np.random.default_rng(0).normal(0, 5, 40).round(2)
EVENT = np.arange(40) % 3 == 0


@pytest.fixture
def read(tmp_path):
    def read(y, suffix=".csv", w=1, **options):
        path, table = tmp_path / f"t{suffix}", pd.DataFrame({"y": y, "dose": DOSE, "w": w})
        (table.to_csv if suffix == ".csv" else table.to_excel)(path, index=False)
        return read_design(path, "y", **options)

    return read


def spelt(others, events):
    """Each class's spellings in turn. The first is the commonest."""
    cells = np.empty(40, object)
    for rows, spellings in ((~EVENT, others), (EVENT, events)):
        cells[rows] = [
            [spellings[0], *spellings][i % (len(spellings) + 1)] for i in range(sum(rows))
        ]
    return cells


def as_fitted(design):
    return Outcome.of(design.y, design.options["loss"], design.options["event"]).y


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("gaps", [[], ["", "NA"]], ids=["whole", "with gaps"])
@pytest.mark.parametrize(
    ("others", "events"),
    [
        (["No", "no ", " NO"], ["Yes", "yes.", "YES\u00a0"]),
        (["control", "Control"], ["case", "CASE"]),
        ([0], [1]),
        ([1, "1.0"], [2, " 2"]),
        ([-1], [1]),
        ([False], [True]),
        ([False, "false"], [True, "TRUE"]),
    ],
    ids=str,
)
def test_two_values_are_an_event_and_its_absence(read, others, events, gaps, suffix):
    y = spelt(others, events)
    y[40 - len(gaps) :] = gaps
    design = read(y, suffix)
    assert design.loss == "logistic" and design.classes == (others[0], events[0])
    assert isinstance(design.classes[1], bool) == isinstance(events[0], bool)
    assert_array_equal(as_fitted(design), EVENT[: 40 - len(gaps)])


@pytest.mark.parametrize(
    ("other", "event", "named"),
    [("No", "Yes", " no"), (1, 2, "1.0"), (False, True, "FALSE"), (0, 1, 0)],
)
def test_the_other_value_can_be_the_event(read, other, event, named):
    assert_array_equal(as_fitted(read(spelt([other], [event]), event=named)), ~EVENT)


def test_the_squared_loss_takes_numbers_as_they_are_and_words_as_0_and_1(read):
    assert_array_equal(as_fitted(read(1 + EVENT, loss="squared")), 1 + EVENT)
    assert_array_equal(as_fitted(read(spelt(["No"], ["Yes"]), loss="squared")), EVENT)


def test_only_the_rows_that_are_used_count_towards_two(read):
    y = np.r_[["unsure"], spelt(["No"], ["Yes"])[1:]]
    for options in ({"missing": ["unsure"]}, {"weights": "w"}):
        assert_array_equal(as_fitted(read(y, w=np.arange(40), **options)), EVENT[1:])


def test_a_rare_third_number_is_pointed_out(read):
    assert "a third value: “9” in 2 rows" in read([9, 9, *1 * EVENT[2:]]).notices[0]
    assert read([9, 9, *1 * EVENT[2:]], missing="9").loss == "logistic"
    assert not read(np.arange(40) % 3).notices


def test_labels_beside_a_matrix(tmp_path):
    X, y = np.c_[DOSE, DOSE**2], np.where(EVENT, "Yes", "No")
    y[-1] = ""
    np.savez(tmp_path / "text.npz", X=X, y=y)
    np.savez(tmp_path / "bytes.npz", X=X, y=y.astype("S"))
    scipy.io.savemat(tmp_path / "characters.mat", {"X": X, "y": y})
    scipy.io.savemat(tmp_path / "cells.mat", {"X": X, "y": y.astype(object)})
    for design in (read_design(file, "y") for file in tmp_path.iterdir()):
        assert design.classes == ("No", "Yes")
        assert_array_equal(as_fitted(design), EVENT[:-1])


def test_weights_are_no_predictor_and_0_leaves_a_row_out(read):
    design = read(np.r_[np.nan, DOSE[1:]], w=[None, 0, *[1.5, 2] * 19], weights="W")
    assert design.names == ["dose"] and design.weights.tolist() == [1.5, 2] * 19
    assert design.row_numbers[0] == 4 and "1 row of weight 0" in design.notices[-1]


def weights(cell, rest=2):
    return {"y": DOSE, "w": [rest] * 5 + [cell] + [rest] * 34, "weights": "w"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"y": spelt(["No", "Maybe"], ["Yes"])}, "more than two text values: “No”, “Yes”, “Maybe”"),
        ({"y": spelt(["no"], ["No"])}, "“no” in every row"),
        ({"y": ["unsure", *1 * EVENT[1:]]}, r"row 2 has “unsure”.*\(--missing\).$"),
        ({"y": spelt([""], ["Yes"])}, "other value where it is missing, in 26 rows"),
        ({"y": np.arange(40) % 3, "loss": "logistic"}, "3 values, “0”, “1”, “2”.*--loss"),
        ({"y": DOSE, "event": "1"}, "yes/no response has two.*--event"),
        ({"y": 1 * EVENT, "event": "Yes"}, "never “Yes”. Choose from “0”, “1”"),
        ({"y": 1 * EVENT, "event": "0", "loss": "squared"}, "as they are"),
        ({"y": DOSE, "loss": "hinge"}, "no loss"),
        (weights(-1), "“w” is -1 in row 7"),
        (weights(np.inf), "“w” is inf in row 7"),
        (weights(""), "“w” is missing in row 7"),
        (weights("heavy"), "row 7 has “heavy”. Correct the row.$"),
        (weights(1, "heavy"), "“heavy” in row 2, the first of 39"),
        (weights(1, 0), "above 0 in 1"),
        ({"y": DOSE, "weights": "y"}, "is the response"),
        (weights(1) | {"group": "w"}, "is the weight"),
        ({"y": DOSE, "weights": "n"}, "No column is named “n”.*--weights"),
    ],
)
def test_a_refusal_names_its_cause(read, given, cause):
    with pytest.raises(InputError, match=cause):
        read(**given)
