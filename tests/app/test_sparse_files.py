"""Sparse matrices in files, and a response in a file of its own."""

import tracemalloc

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sparsephase.app.fields import InputError
from sparsephase.app.tables import table as limits
from sparsephase.app.tables.fitting import read_design, read_predictors

RNG = np.random.default_rng(0)
X = RNG.integers(1, 9, (30, 8)) * (RNG.random((30, 8)) < 0.3)
Y = RNG.standard_normal(30).round(3)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sparse.save_npz("X.npz", sparse.csr_matrix(X))


def parts(matrix, prefix=""):
    names = ("row", "col") if matrix.format == "coo" else ("indices", "indptr")
    return {prefix + name: getattr(matrix, name) for name in ("data", "shape", *names)}


def write(name, *lines):
    with open(name, "w") as file:  # noqa: PTH123
        print(*lines, sep="\n", file=file)


def assert_is_the_table(design):
    assert sparse.issparse(design.X) and design.names == [f"x{j}" for j in range(1, 9)]
    assert_array_equal(design.X.toarray(), X)
    assert_array_equal(design.y, Y)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_every_format_that_scipy_saves(form):
    sparse.save_npz("X.npz", sparse.coo_array(X).asformat(form))
    np.save("y.npy", Y)
    assert_is_the_table(read_design("X.npz", "y", target_file="y.npy"))


@pytest.mark.parametrize("prefix", ["", "X_"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_parts_beside_the_response(form, prefix):
    np.savez("all.npz", y=Y, **parts(sparse.coo_array(X).asformat(form), prefix))
    assert_is_the_table(read_design("all.npz", "y"))


@pytest.mark.parametrize("y", [Y, sparse.csc_array(Y[:, None])], ids=["dense", "sparse"])
def test_matlab(y):
    scipy.io.savemat("all.mat", {"B": sparse.csc_array(X * 1.0), "C": 2 * X, "y": y})
    assert_is_the_table(read_design("all.mat", "y", sheet="B"))


def test_the_response_may_be_a_column_of_the_matrix():
    design = read_design("X.npz", "x1", drop=["x3"])
    assert_array_equal(design.y, X[:, 0])
    assert_array_equal(design.X.toarray(), np.delete(X, [0, 2], axis=1))


def test_a_list_of_numbers_is_the_response_once_it_is_said_to_have_no_name():
    np.savetxt("y.txt", Y)
    with pytest.raises(InputError, match=r"response's file.*--header-row"):
        read_design("X.npz", "y", target_file="y.txt")
    assert_is_the_table(read_design("X.npz", "y", target_file="y.txt", header_row=0))


def test_roles_and_gaps_give_the_design_of_the_dense_matrix():
    holed = X * 1.0
    holed[4, 2], holed[6, 3] = np.nan, -999
    sparse.save_npz("X.npz", sparse.csc_array(holed))
    np.save("X.npy", holed)
    lines = (f"{'NY'[i % 2] * (i > 0)};{i % 9};{'abc'[i % 3]};{i // 2};{i}" for i in range(30))
    write("about.csv", "sick;n;site;subject;age", *lines, ";;;;")
    roles = {"weights": "n", "group": "subject", "factors": ["site", "x5"], "unpenalised": ["age"]}
    for policy, rows in (("drop", 24), ("fill", 26)):
        thin, dense = (
            read_design(
                f, "sick", target_file="about.csv", missing="-999", incomplete=policy, **roles
            )
            for f in ("X.npz", "X.npy")
        )
        assert (thin.names, thin.notices) == (dense.names, dense.notices) and len(thin.y) == rows
        assert thin.names[-3:] == ["siteb", "sitec", "age"]
        means = np.ma.average(np.ma.masked_invalid(dense.X), 0, dense.weights)
        assert_allclose(thin.X.toarray(), np.where(np.isnan(dense.X), means, dense.X))
        np.testing.assert_equal(thin.options, dense.options)


@pytest.mark.parametrize("rows", [1, 5])
def test_new_rows_stay_sparse(rows):
    cells = X[:rows] * 1.0
    cells[0, 2] = np.nan
    sparse.save_npz("new.npz", sparse.csr_array(cells))
    np.save("y.npy", Y)
    new = read_predictors("new.npz", read_design("X.npz", "y", target_file="y.npy"))
    assert_allclose(new.X.toarray(), np.nan_to_num(cells, nan=X[:, 2].mean()))


GOOD = parts(sparse.csr_array(X)) | {"y": Y}


@pytest.mark.parametrize(
    ("variables", "options", "cause"),
    [
        (GOOD | {"indices": GOOD["indices"] + 1}, {}, "damaged"),
        (GOOD | {"indptr": GOOD["indptr"][::-1]}, {}, "damaged"),
        (GOOD | {"indices": GOOD["indices"] / 2}, {}, "whole numbers"),
        (GOOD | {"shape": 30}, {}, "needs a “shape”"),
        (GOOD | {"shape": (30, 30)}, {}, "do not show its format"),
        (GOOD | {"format": "lil"}, {}, "do not show its format"),
        (GOOD | {"shape": (30, 10**12)}, {}, "columns; the limit is 1,000,000"),
        (GOOD | {"data": GOOD["data"] * 1j}, {}, "complex"),
        (
            parts(sparse.coo_array(([np.inf], ([4], [2])), (30, 8))) | {"y": Y},
            {},
            "“x3” has inf in row 5",
        ),
        (GOOD, {"missing": "0"}, "0 cannot stand"),
        (parts(sparse.csr_array(X)), {}, "second file \\(--target-file"),
        ({"X": sparse.csr_array(X), "y": Y}, {}, "save_npz"),
        (GOOD, {"target_file": "short.csv"}, "has 2 rows, and the matrix 30"),
        (GOOD, {"target_file": "X.npz"}, "as a vector"),
        (GOOD, {"target_file": "w.csv", "weights": "w"}, "-1 in row 31"),
    ],
)
def test_a_refusal_names_its_cause(variables, options, cause):
    np.savez("bad.npz", **variables)
    write("short.csv", "z", 1, 2)
    write("w.csv", "w", *range(28, -2, -1))
    with pytest.raises(InputError, match=cause):
        read_design("bad.npz", "y", **options)


def test_the_limit_is_on_non_zeros(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", np.count_nonzero(X))
    assert read_design("X.npz", "x1").X.shape == (30, 7)
    monkeypatch.setattr(limits, "MOST_CELLS", np.count_nonzero(X) - 1)
    with pytest.raises(InputError, match="non-zeros; the limit"):
        read_design("X.npz", "x1")


def test_reading_takes_a_few_times_the_matrixs_memory():
    wide = sparse.random_array((20_000, 10_000), density=0.001, format="csr", random_state=RNG)
    np.savez("wide.npz", y=RNG.random(20_000), **parts(wide))
    read_design("X.npz", "x1")
    tracemalloc.start()
    design = read_design("wide.npz", "y")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert design.non_zeros == wide.nnz and peak < 6 * 12 * wide.nnz
