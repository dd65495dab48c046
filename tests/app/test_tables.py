import io
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

from sparsephase.app.fields import InputError
from sparsephase.app.tables import table as limits
from sparsephase.app.tables.fitting import read_design, read_predictors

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


def workbook(change=lambda book: None, **sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(content)
    return content.getvalue()


def format_far_cells(book):
    book["data"].row_dimensions[1_048_576].height = 20
    book["data"]["XFD900000"].number_format = "0.0"


def saved_by_numpy(header, separator):
    np.savetxt(content := io.StringIO(), VALUES, delimiter=separator, header=header)
    return content.getvalue()


COUNTS = [1476, *range(593, 632)]


def counts(separator, values=COUNTS, thousands=".", other=lambda i: i % 7):
    rows = [[f"{value:,}".replace(",", thousands), other(i)] for i, value in enumerate(values)]
    return text([["y", "a"], *rows], separator)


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
    "totals and means": (text([*ROWS, VALUES.sum(axis=0), VALUES.mean(axis=0)]), {}, "1 row below"),
    "totals first": (text([ROWS[0], VALUES.sum(axis=0), *ROWS[1:]]), {}, "row 2, which is the"),
    "totals and a footnote": (
        text(with_column("", [*"ab" * 20, "Sum", "Note"], [*ROWS, VALUES.sum(axis=0), [""] * 4])),
        {},
        "total",
    ),
    "row numbers from R, and a last column of NA": (
        text(with_column("note", ["NA"] * 40, [ROWS[0], *NUMBERED[1:]])),
        {},
        "“note”: no values",
    ),
    "response in capitals": (text().replace("y", "Y", 1), {}, None),
    "row numbers": (text(NUMBERED), {}, "no name"),
    "row numbers from R": (text([ROWS[0], *NUMBERED[1:]]), {}, "no name"),
    "names of rows": (text(with_column("car", map("car {}".format, range(40)))), {}, "“car”"),
    "dates": (text(with_column("day", map("{:02}.01.2024".format, range(40)))), {}, "“day”: text"),
    "empty column": (text(with_column("note", [""] * 40)), {}, "“note”: no values"),
    "dropped": (text(with_column("odd", ["1"] * 39 + ["x"])), {"drop": ["odd"]}, "“odd”"),
    "savetxt": (saved_by_numpy('y dose "body mass" âge', " "), {}, None),
    "savetxt with commas": (saved_by_numpy(",".join(ROWS[0]), ","), {}, None),
    "savetxt with remarks": (
        saved_by_numpy("Made on day 3 by a script, with care\n" + "\t".join(ROWS[0]), "\t"),
        {},
        "above",
    ),
    "remarks above the names": ("# one, two, three, four\n" + text(), {}, "above"),
    "a column named #": (text(NUMBERED).replace(",", "#,", 1), {"drop": "#"}, "“#”"),
    **{
        f"ditto marks in rows {rows}": (
            text(with_column("n", ['"' if i + 2 in rows else "ok" for i in range(40)]), separator),
            {"drop": "n"},
            f"quotation marks, as in row {rows[0]},",
        )
        for rows, separator in [((9, 30), "\t"), ((35, 36), ","), ((3,), ";"), ((41,), "\t")]
    },
    "ditto marks side by side": (
        text(with_column("m", 'a"' * 20, with_column("n", 'a"' * 20)), "\t"),
        {"drop": ["m", "n"]},
        "row 3",
    ),
    "line breaks in quotes": (
        text(with_column("n", ['"Flat 1, Main St,\nTown, Shire, 12345"', "x"] * 20)),
        {"drop": "n"},
        "“n”",
    ),
    "units": (
        text([ROWS[0], *([f"${y}", f"{a}%", f"{b} kg", f"{c}€"] for y, a, b, c in ROWS[1:])]),
        {},
        "“y in $”, “dose in %”, “body mass in kg”",
    ),
    "xlsx, larger hidden sheet": (
        workbook(
            lambda book: setattr(book["old"], "sheet_state", "hidden"), data=ROWS, old=ROWS * 2
        ),
        {"suffix": ".xlsx"},
        None,
    ),
    "xlsx, formatted far away": (workbook(format_far_cells, data=ROWS), {"suffix": ".xlsx"}, None),
    "mat of a struct": (
        mat(data={"y": Y, "in": {"X": X, "names": NAMES}}),
        {"suffix": ".mat"},
        "“X”",
    ),
    "mat of vectors among scalars": (
        mat(y=Y, **dict(zip(NAMES, X.T, strict=True)), **dict.fromkeys("klmnp", 1), t=np.ones(900)),
        {"suffix": ".mat"},
        "Left out “k”",
    ),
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
    "no header": (text(ROWS[1:]), {}, "State 0 .*--header-row"),
    "unknown response": (text(), {"target": "z"}, "No column is named “z”.*“dose”"),
    "two spellings": (text(with_column("DOSE", Y)), {"target": "Dose"}, "“dose”, “DOSE”"),
    "unknown drop": (text(), {"drop": ["z"]}, "--drop"),
    "nothing left": (text(), {"drop": NAMES}, "No column is left"),
    "stray text": (text(with_cell("<0.1")), {}, "“dose”.* row 5 has “<0.1”"),
    "infinity": (text(with_cell("inf")), {}, "“dose” has inf in row 5"),
    "huge whole number": ("y,dose\n1,2\n2,3\n4," + "9" * 400, {}, "“dose” has inf in row 4"),
    "two units": (
        text(with_column("w", [f"{i} {'k' * (i != 7)}g" for i in range(40)])),
        {},
        "“7 g”",
    ),
    "row of units": (text([ROWS[0], ["s", "mg", "kg", "yr"], *ROWS[1:]]), {}, "row 2 has “mg”"),
    "thousands or decimals": (text(with_cell('"1,234"')), {}, "“1,234”.*--decimal"),
    "mixed marks": (EUROPEAN + "1.234;1;1;1\n", {}, "row 42 has “1.234”"),
    "long row": (text(with_cell("1,5")), {}, "Row 5 has more cells"),
    "late long row": (text(with_cell("1,5", row=39)), {}, "line 39"),
    "open quote": (text(with_cell('"1', row=39)), {}, 'row 39 has “"1”'),
    "ditto marks among quoted cells": (
        text(with_column("note", ['"a, b"', "c", '"', "c", '"'] * 8)),
        {},
        "mark in row 4 ",
    ),
    "a name with a space, among spaces": (text(separator=" "), {}, "Row 2 has fewer than 5"),
    "a gap among spaces": (text([list("yabc"), *with_cell("", 35)[1:]], " "), {}, "Row 35"),
    "thousands or decimals, with points": (counts(";"), {}, "row 2 has “1.476”.*--decimal"),
    "the same with tabs": (counts("\t"), {}, "“1.476”.*--decimal"),
    "the same, far down": (counts(";", COUNTS[::-1]), {}, "row 41 has “1.476”.*--decimal"),
    "the same beside ranks": (counts(";", other="{}.".format), {}, "--decimal"),
    "round thousands": (counts(";", [500, 2000] * 20), {}, "“2.000”.*--decimal"),
    "only thousands": (counts(";", [1500, 2250] * 20), {}, "“1.500”.*--decimal"),
    "unknown policy": (text(), {"incomplete": "guess"}, "--incomplete"),
    "one group": (text(with_column("g", "a" * 40)), {"group": "g"}, "at least two"),
    "the response as group": (text(), {"group": "y"}, "is the response"),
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


def test_a_number_can_stand_for_a_missing_level(read):
    content = text(with_column("g", [-999.0, *[1.0, 2.0, 3.0] * 13]))
    assert read(content, missing=["-999"], factors=["g"]).X.shape == (39, 5)


def test_a_spelling_that_is_a_category_stays_missing_among_numbers(read):
    rows = with_column("g", ["Asia", "NA"] * 20, with_cell("NA"))
    design = read(text(rows), not_missing=["NA"])
    assert design.names == [*NAMES, "gNA"] and len(design.y) == 39


def test_factors_are_encoded_against_their_first_level(read):
    rows = with_column("site", [3, 1, 2, 1] * 10, with_column("League", ["N", " A"] * 20))
    design = read(text(rows), factors=["site"], unpenalised=["site"])
    assert design.names == [*NAMES, "LeagueN", "site2", "site3"]
    assert_array_equal(design.X[:4, 3:], [[1, 0, 1], [0, 0, 0], [1, 1, 0], [0, 0, 0]])
    assert design.unpenalised == [4, 5] and len(design.notices) == 2


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (counts(";"), {"decimal": ","}),
        (counts(";", other=lambda i: f"{i},5"), {}),
        (counts(";", other=lambda i: "2,5" if i == 38 else i), {}),
        (counts(";", thousands="\u202f", other=lambda i: f"{i},5"), {}),
        (counts("\t", thousands=",", other=lambda i: i / 2), {}),
        (text([["y", "a"], *([f'"${n:,.2f}"', n % 7] for n in COUNTS)]), {}),
    ],
)
def test_thousands_are_read_where_the_decimal_mark_is_known(read, content, options):
    assert_array_equal(read(content, **options).y, COUNTS)


@pytest.mark.parametrize("separator", ",\t ")
def test_three_decimals_throughout_are_decimals(read, separator):
    rows = [[f"{1 + i / 8:.3f}", f"{2 + i / 4:.3f}"] for i in range(40)]
    assert_array_equal(read(text([["y", "a"], *rows], separator)).y, 1 + np.arange(40) / 8)


@pytest.mark.parametrize(
    "levels",
    [
        ["1. Low", "2. High"],
        ["1 Low", "1 Low", "1 Low", "2 High"],
        ["1", "2", "3a", "3b", "3b"],
        ["18-25", "65+", "<18", "<18"],
        ["AS", "EU", "NA", "EU"],
        [f"{i}. Item" for i in range(20)],
    ],
)
def test_categories_that_look_like_something_else(read, levels):
    design = read(text(with_column("g", levels * (40 // len(levels)))))
    assert design.names[3:] == [f"g{level}" for level in sorted(set(levels))[1:]]
    assert len(design.y) == 40


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ([20260301, 20260302], ["g20260302"]),
        ([10**18 + 1, 10**18 + 2], [f"g{10**18 + 2}"]),
        (["007", "010"], ["g010"]),
        (["10.0", "9", "9.0", "2.5"], ["g9", "g10"]),
    ],
)
def test_a_factors_codes_keep_their_names(read, cells, names):
    content = text(with_column("g", cells * (40 // len(cells))))
    assert read(content, factors=["G"]).names[3:] == names


def test_a_merged_label_holds_for_each_of_its_rows(read):
    def merge(book):
        book["data"].merge_cells("E2:E21")
        book["data"].merge_cells("E22:E41")

    design = read(workbook(merge, data=with_column("g", "a" * 20 + "b" * 20)), ".xlsx")
    assert_array_equal(design.X[:, 3], np.arange(40) >= 20)


def test_levels_that_differ_only_in_case_are_named(read):
    notices = read(text(with_column("g", ["North", "north", "South", "West"] * 10))).notices
    assert "“North”, “north” count as separate levels" in notices[-1]


def with_gaps(count, spelling=""):
    return [
        ROWS[0],
        *([y, spelling, *rest] for y, _, *rest in ROWS[1 : count + 1]),
        *ROWS[count + 1 :],
    ]


@pytest.mark.parametrize(
    ("gaps", "policy", "rows"),
    [(4, "auto", 36), (5, "auto", 40), (25, "drop", 15), (1, "fill", 40)],
)
def test_rows_are_dropped_while_that_costs_at_most_a_tenth(read, gaps, policy, rows):
    design = read(text(with_gaps(gaps, "not measured")), incomplete=policy, missing="not measured")
    expected = X.copy()
    expected[:gaps, 0] = np.nan
    assert_allclose(design.X, expected[-rows:])
    assert ("Kept" if rows == 40 else "Dropped") in design.notices[0]


def test_a_mostly_empty_column_is_left_out_unless_it_is_asked_for(read):
    design = read(text(with_gaps(21)))
    assert design.notices == ["Left out “dose”: mostly empty."]
    assert_allclose(design.X, X[:, 1:])
    assert read(text(with_gaps(21)), unpenalised="dose").X.shape == (40, 3)


def test_rows_with_no_response_do_not_count_towards_the_tenth(read):
    assert len(read(text(with_gaps(2) + [["", 1, 2, 3]] * 20)).y) == 38


def test_a_missing_category_gets_a_level_unless_its_spelling_is_a_value(read):
    content = text(with_column("g", ["Asia", "NA", "Europe", "Asia"] * 10))
    design = read(content)
    assert design.names[3:] == ["gEurope", "g(missing)"]
    assert_array_equal(design.X[:3, 3:], [[0, 0], [0, 1], [1, 0]])
    assert read(content, not_missing=["NA"]).names[3:] == ["gEurope", "gNA"]


@pytest.mark.parametrize("label", [str, "id {}".format, lambda i: 10**18 + i])
def test_a_group_is_no_predictor_and_may_have_any_number_of_levels(read, label):
    rows = with_column("id", ["", *(label(i // 2) for i in range(1, 2400))], ROWS + ROWS[1:] * 59)
    design = read(text(rows), group="id", incomplete="fill")
    assert design.names == NAMES and "Dropped 1 row" in design.notices[0]
    assert design.groups.max() == 1199 and (design.groups[1::2] == design.groups[2::2]).all()
    assert read(text()).groups is None


def test_a_group_may_be_text_beside_a_matrix(read):
    design = read(npz(X=X, y=Y, id=["b", "a"] * 20), ".npz", group="id")
    assert design.X.shape == X.shape and design.groups[:3].tolist() == [1, 0, 1]


def test_a_stated_decimal_mark_allows_thousands(read):
    assert read(text(with_cell('"1,234"')), decimal=".").X[3, 0] == 1234
    assert read(EUROPEAN + "1.234,5;1;1;1\n", decimal=",").y[-1] == 1234.5


def test_a_file_with_no_header_gets_numbered_names(read):
    design = read(text(ROWS[1:]), target="x1", header_row=0, keep=["x3"])
    assert design.names == ["x3"]
    assert_allclose(design.X[:, 0], X[:, 1])


def test_repeated_names_are_told_apart(read):
    assert read(text(with_column("dose", Y))).names == [*NAMES, "dose (2)"]


@pytest.fixture
def encode(read, tmp_path):
    rows = with_column(
        "stage", ["1", "2", "3a", "3a", "3a"] * 8, with_column("zip", ["007", "010"] * 20)
    )

    def encode(content, keep=("dose", "stage", "zip"), suffix=".csv"):
        design = read(text(rows), keep=keep, factors=["zip"] * ("zip" in keep))
        (path := tmp_path / f"new{suffix}").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_predictors(path, design)

    return encode


def test_another_file_is_encoded_as_the_fitted_one_row_for_row(encode):
    new = encode("Stage;note;zip;dose\n2;a;10;1,5\n\n1;b;007;NA\n;;;\n")
    assert_array_equal(new.X, [[1.5, 1, 1, 0], [np.nan, 0, 0, 0], [np.nan] * 4])
    assert "missing in 2 rows" in new.notices[-1]
    sheet = workbook(data=[["dose", "zip", "stage"], [4, 7, "3a"]])
    assert_array_equal(encode(sheet, suffix=".xlsx").X, [[4, 0, 0, 1]])
    assert_array_equal(encode("dose\n1.5\n\n3\n\n", ["dose"]).X, [[1.5], [np.nan], [3]])
    with_totals = text([*ROWS, VALUES.sum(axis=0)])
    assert len(encode(with_totals, ["dose"]).X) == 41


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("dose,zip,stage\n1,007,1\n1,007,4", "“new.csv”.*“stage” has “4” in row 3.*“3a”"),
        ("dose,stage\n1,1", "“new.csv”: No column is named “zip”"),
        ("dose,zip,stage\nhigh,007,1", "“dose” holds text.*“high”"),
        ("dose,zip,stage\n5%,007,1", "unit “%”"),
    ],
)
def test_another_file_that_does_not_match_is_refused(encode, content, cause):
    with pytest.raises(InputError, match=cause):
        encode(content)


def test_columns_that_go_by_position_must_be_as_many(read, tmp_path):
    design = read(npz(X=X, y=Y), ".npz")
    np.savez(path := tmp_path / "new.npz", X=X[:5])
    assert_array_equal(read_predictors(path, design).X, X[:5])
    np.savez(path, X=VALUES)
    with pytest.raises(InputError, match="there are 4 where the fitted table has 3"):
        read_predictors(path, design)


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


@pytest.mark.parametrize("row", ["21.03;{0},125;{0}", '"1,2",{0}.125,{0}'], ids=["date", "list"])
def test_an_unusual_mark_in_one_column_makes_no_thousands_of_another(tmp_path, row):
    header = "when;dose;y" if ";" in row else "when,dose,y"
    (path := tmp_path / "t.csv").write_text("\n".join([header, *map(row.format, range(1, 9))]))
    with pytest.raises(InputError, match=r"“dose”.*marks are in doubt"):
        read_design(path, "y")


def test_a_level_is_spelt_alike_all_through_a_long_file(tmp_path):
    levels = ["01", "02"] * 10_000 + ["01", *"ABAB"] * 8000
    (path := tmp_path / "t.csv").write_text("site,y" + "," * 62 + "\n" + ",1\n".join([*levels, ""]))
    assert read_design(path, "y").names == ["site02", "siteA", "siteB"]


@pytest.mark.parametrize("foot", [[], [VALUES.sum(axis=0)]], ids=["alone", "with a grand total"])
def test_subtotals_are_refused(tmp_path, foot):
    rows = [row for group in np.split(VALUES, [7, 10, 11]) for row in (*group, group.sum(axis=0))]
    (path := tmp_path / "t.csv").write_text(text([ROWS[0], *rows, *foot]), "utf-8")
    with pytest.raises(InputError, match="Rows 9 and 13 are subtotals"):
        read_design(path, "y")


def test_counts_that_happen_to_add_up_twice_are_no_subtotals(tmp_path):
    rows = [["y", "x"], *[[1, 0], [0, 1], [1, 1], [2, 2]] * 2, [0, 3]]
    (path := tmp_path / "t.csv").write_text(text(rows))
    assert len(read_design(path, "y").y) == 9


def test_small_whole_numbers_that_happen_to_add_up_are_no_totals(tmp_path):
    rows = [["y", "x"], *[[1, -1], [-1, 1]] * 4, [1, 1], [1, 1]]
    (path := tmp_path / "t.csv").write_text(text(rows))
    assert len(read_design(path, "y").y) == 10


def test_another_file_without_the_fitted_unit_gets_a_notice(tmp_path):
    (fitted := tmp_path / "t.csv").write_text("share,y\n5%,1\n7%,2\n9%,4\n")
    (new := tmp_path / "new.csv").write_text("share,y\n0.05,1\n")
    assert "“share” to be in “%”" in read_predictors(new, read_design(fitted, "y")).notices[0]
