import io
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from sparsephase.app.fields import InputError
from sparsephase.app.tables import table as limits
from sparsephase.app.tables.fitting import read_design

NAMES = ["dose", "body mass", "âge"]
VALUES = np.random.default_rng(0).normal(0, 5, (40, 4)).round(3)
X, Y = VALUES[:, 1:], VALUES[:, 0]
ROWS = [["y", *NAMES], *VALUES.tolist()]


def text(rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def with_column(name, cells, rows=ROWS):
    return [[*row, cell] for row, cell in zip(rows, [name, *cells], strict=True)]


def with_cell(cell, row=5, column=1):
    rows = [list(line) for line in ROWS]
    rows[row - 1][column] = cell
    return rows


def workbook(**sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def npz(**variables):
    np.savez_compressed(content := io.BytesIO(), **variables)
    return content.getvalue()


def mat(**variables):
    scipy.io.savemat(content := io.BytesIO(), variables, do_compression=True)
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, suffix=".csv", target="y", **options):
        path = tmp_path / f"table{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_design(path, target, **options)

    return read


EUROPEAN = text(separator=";").replace(".", ",")
NUMBERED = [[i or "", *row] for i, row in enumerate(ROWS)]

SAME_TABLE = {
    "commas": (text(), {}, None),
    "semicolons": (text(separator=";"), {}, None),
    "tabs and padding": (text(separator=" \t  "), {}, None),
    "spaces after commas": (text(separator=", "), {}, None),
    "aligned by spaces": (text([["y", "dose", '"body mass"', "âge"], *ROWS[1:]], "   "), {}, None),
    "quotes": (text([[f'"{cell}"' for cell in row] for row in ROWS]), {}, None),
    "windows": (text(end="\r\n"), {}, None),
    "old mac": (text(end="\r"), {}, None),
    "byte-order mark": ("\ufeff" + text(), {}, None),
    "trailing separators": (text(end=",\n") + ",,,,\n \n", {}, None),
    "typeset minus": (text().replace("-", "−"), {}, None),
    "decimal commas": (EUROPEAN, {}, "decimal marks"),
    "stated dialect": (EUROPEAN, {"separator": "semicolon", "decimal": ","}, None),
    "stated encoding": (text().encode("utf-16"), {"encoding": "utf-16"}, None),
    "blank rows": (text([[], *ROWS[:9], [], *ROWS[9:]]), {}, "1 empty row"),
    "title": ("Trial 7, spring\n\n" + EUROPEAN, {}, "above the column names in row 3"),
    "stated header": ("a,b,c,d\n" + text(), {"header_row": 2}, None),
    "totals": (text([*ROWS, VALUES.sum(axis=0)]), {}, "total"),
    "response in capitals": (text().replace("y", "Y", 1), {}, None),
    "row numbers": (text(NUMBERED), {}, "no name"),
    "row numbers from R": (text([ROWS[0], *NUMBERED[1:]]), {}, "no name"),
    "names of rows": (text(with_column("car", map("car {}".format, range(40)))), {}, "“car”"),
    "empty column": (text(with_column("note", [""] * 40)), {}, "“note”: no values"),
    "dropped": (text(with_column("odd", ["1"] * 39 + ["x"])), {"drop": ["odd"]}, "“odd”"),
    "xlsx": (workbook(data=ROWS), {"suffix": ".xlsx"}, None),
    "xlsx, offset and after notes": (
        workbook(notes=[["Read me"]], data=[["Title"], [], *([None, *row] for row in ROWS)]),
        {"suffix": ".xlsx"},
        "largest sheet, “data”",
    ),
    "xlsx, stated sheet": (
        workbook(all=ROWS + ROWS[1:], part=ROWS),
        {"suffix": ".XLSX", "sheet": "part"},
        None,
    ),
    "npz": (npz(X=X, y=Y, names=NAMES, weights=Y + 1), {"suffix": ".npz"}, "from “X”"),
    "npz of vectors": (npz(y=Y, **dict(zip(NAMES, X.T, strict=True))), {"suffix": ".npz"}, None),
    "mat": (
        mat(Xtest=X[:9], X=X, y=Y, train=Y > 0, names=np.array(NAMES, object)),
        {"suffix": ".mat"},
        "from “X”",
    ),
    "sparse mat": (
        mat(B=scipy.sparse.csc_array(X), C=X * 2, y=Y, names=NAMES),
        {"suffix": ".mat", "sheet": "B"},
        "from “B”",
    ),
}


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_each_kind_of_file_gives_the_clean_table(read, kind):
    content, options, notice = SAME_TABLE[kind]
    design = read(content, **options)
    assert design.names == NAMES
    assert_allclose(design.X, X, rtol=1e-14)
    assert_allclose(design.y, Y, rtol=1e-14)
    assert any(notice in line for line in design.notices) if notice else not design.notices


REFUSED = {
    "empty": ("", {}, "no table"),
    "header only": (text(ROWS[:1]), {}, "no rows"),
    "header only in xlsx": (workbook(data=ROWS[:1]), {"suffix": ".xlsx"}, "no rows"),
    "two rows": (text(ROWS[:3]), {}, "at least 3"),
    "no header": (text(ROWS[1:]), {}, "--header-row 0"),
    "unknown response": (text(), {"target": "z"}, "no column is named “z”.*“dose”"),
    "two spellings": (text(with_column("DOSE", Y)), {"target": "Dose"}, "“dose”, “DOSE”"),
    "text response": (text(with_column("g", "ab" * 20)), {"target": "g"}, "holds text"),
    "unknown drop": (text(), {"drop": ["z"]}, "--drop"),
    "nothing left": (text(), {"drop": NAMES}, "No column is left"),
    "stray text": (text(with_cell("<0.1")), {}, "“dose”.* row 5 has “<0.1”"),
    "infinity": (text(with_cell("inf")), {}, "“dose” has inf in row 5"),
    "huge whole number": ("y,dose\n1,2\n2,3\n4," + "9" * 400, {}, "“dose” has inf in row 4"),
    "units in cells": (text(with_column("w", [f"{i % 3} kg" for i in range(40)])), {}, "“0 kg”"),
    "row of units": (text([ROWS[0], ["s", "mg", "kg", "yr"], *ROWS[1:]]), {}, "row 2 has “s”"),
    "thousands or decimals": (text(with_cell('"1,234"')), {}, "“1,234”.*--decimal"),
    "mixed marks": (EUROPEAN + "1.234;1;1;1\n", {}, "row 42 has “1.234”"),
    "long row": (text(with_cell("1,5")), {}, "Row 5 has more cells"),
    "late long row": (text(with_cell("1,5", row=39)), {}, "line 39"),
    "open quote": (text(with_cell('"1', row=39)), {}, "not a regular table"),
    "other encoding": (text().encode("cp1252"), {}, "--encoding"),
    "unknown encoding": (text(), {"encoding": "zlib"}, "not known"),
    "NUL": (text(with_cell("1\x002")), {}, "NUL"),
    "pickle": (b"\x80\x04N.", {"suffix": ".pkl"}, "not read"),
    "pickle in npz": (npz(X=X.astype(object), y=Y), {"suffix": ".npz"}, "“X”.*pickle"),
    "two matrices": (npz(P=X, Q=X, y=Y), {"suffix": ".npz"}, "--matrix"),
    "transposed": (npz(X=X.T, y=Y), {"suffix": ".npz"}, "transposing"),
    "complex": (npz(X=X * 1j, y=Y), {"suffix": ".npz"}, "complex"),
    "cut npz": (npz(X=X, y=Y)[:300], {"suffix": ".npz"}, "not a readable"),
    "cut mat": (mat(X=X, y=Y)[:300], {"suffix": ".mat"}, "not a readable"),
    "v7.3": (b"MATLAB 7.3".ljust(124) + b"\0\2IM", {"suffix": ".mat"}, "-v7"),
    "text as xlsx": (text(), {"suffix": ".xlsx"}, "not a readable"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_refusal_names_its_cause(read, kind):
    content, options, cause = REFUSED[kind]
    with pytest.raises(InputError, match=cause):
        read(content, **options)


@pytest.mark.parametrize("spelling", ["", "?", "NA", " n/a ", "-999"])
def test_a_missing_value_drops_its_row_and_leaves_the_column_numeric(read, spelling):
    design = read(text(with_cell(spelling)), missing=["-999"])
    assert_allclose(design.X, np.delete(X, 3, axis=0))
    assert design.notices == ["Dropped 1 row of 40 for missing values in “dose” (1)."]


def test_a_number_can_stand_for_a_missing_value_in_any_file(read):
    assert len(read(workbook(data=with_cell(-999)), ".xlsx", missing=["-999"]).y) == 39
    assert len(read(npz(X=X, y=np.r_[-999, Y[1:]]), ".npz", missing=["-999"]).y) == 39


def test_factors_are_encoded_against_their_first_level(read):
    rows = with_column("site", [3, 1, 2, 1] * 10, with_column("League", ["N", " A"] * 20))
    design = read(text(rows), factors=["site"], unpenalised=["site"])
    assert design.names == [*NAMES, "LeagueN", "site2", "site3"]
    assert_array_equal(design.X[:4, 3:], [[1, 0, 1], [0, 0, 0], [1, 1, 0], [0, 0, 0]])
    assert design.unpenalised == [4, 5] and len(design.notices) == 2


def test_a_stated_decimal_mark_allows_thousands(read):
    assert read(text(with_cell('"1,234"')), decimal=".").X[3, 0] == 1234
    assert read(EUROPEAN + "1.234,5;1;1;1\n", decimal=",").y[-1] == 1234.5


def test_a_file_with_no_header_gets_numbered_names(read):
    design = read(text(ROWS[1:]), target="x1", header_row=0, keep=["x3"])
    assert design.names == ["x3"]
    assert_allclose(design.X[:, 0], X[:, 1])


def test_repeated_names_are_told_apart(read):
    assert read(text(with_column("dose", Y))).names == [*NAMES, "dose (2)"]


PACKED = {
    ".xlsx": workbook(data=ROWS * 20),
    ".npz": npz(X=np.zeros((800, 9)), y=np.zeros(800)),
    ".mat": mat(X=np.zeros((800, 9)), y=np.zeros(800)),
}


@pytest.mark.parametrize("suffix", PACKED)
def test_the_unpacked_size_is_limited(read, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MOST_BYTES", len(PACKED[suffix]) + 1)
    with pytest.raises(InputError, match="Unpacked"):
        read(PACKED[suffix], suffix)


@pytest.mark.parametrize("suffix", [".csv", *PACKED])
def test_the_number_of_cells_is_limited(read, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MOST_CELLS", 150)
    with pytest.raises(InputError, match="limit is 150 cells"):
        read(PACKED.get(suffix, text()), suffix)


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MOST_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read_design(path, "y")


def test_one_far_cell_cannot_make_a_sheet_fill_the_memory(read):
    content = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(data=ROWS))) as old,
        zipfile.ZipFile(content, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'r="D41"', b'r="XFD1048576"'))
    with pytest.raises(InputError, match="1,048,576 rows of 16,384 columns"):
        read(content.getvalue(), ".xlsx")
