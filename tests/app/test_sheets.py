import codecs
import csv
import io

import pandas as pd
import pytest

from sparsephase.app.sheets import to_csv

FORMULAS = ["=1+1", " @a", "x;=1+1", "x; -1+1", 'x;"=1+1', "x\t+1", "x\n=1", "x,=1", ["x;=1", 2]]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whatever_the_spreadsheets_separator(separator):
    text = to_csv([{"n": 1, "a;=b": formula} for formula in FORMULAS]).decode()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]


def test_only_text_that_needs_it_has_a_byte_order_mark():
    assert to_csv([{"rho": -0.5, "lams": [-1, 2], "name": "a; b"}]) == (
        b"rho,lams,name\r\n-0.5,-1 2,a; b\r\n"
    )
    content = to_csv(rows := [{"series": "ℓ1", "λ": 0.5}])
    assert content.startswith(codecs.BOM_UTF8)
    assert pd.read_csv(io.BytesIO(content)).to_dict("records") == rows
