"""The options that say how to read a table, and which of its columns to use."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from sparsephase.app.cli.options import stack
from sparsephase.app.tables.design import POLICIES, Design, Selection
from sparsephase.app.tables.fitting import read_design


def _repeatable(flag: str, *target: str, help: str, metavar: str = "NAME") -> Any:
    return click.option(flag, *target, metavar=metavar, multiple=True, help=f"{help} Repeatable.")


column_options = stack(
    click.option("--target", metavar="NAME", required=True, help="The response."),
    _repeatable("--drop", help="Leave this column out."),
    _repeatable("--keep", help="Use only these columns."),
    _repeatable("--factor", "factors", help="Treat this column as categories."),
    _repeatable("--unpenalised", help="Keep this column in every model, unshrunk."),
    click.option(
        "--group", metavar="NAME", help="Rows that share its value are left out together."
    ),
)
reading_options = stack(
    click.option(
        "--separator", "--sep", help="One character, or comma, semicolon, tab, space, bar."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", help="Such as cp1252 or utf-16.  [default: UTF-8]"),
    click.option("--header-row", type=int, help="The row of the column names; 0 if there is none."),
    click.option(
        "--sheet", "--matrix", help="The sheet of a workbook, or the predictors' variable."
    ),
    _repeatable("--missing", metavar="TEXT", help="A further spelling of a missing value."),
    _repeatable(
        "--not-missing", metavar="TEXT", help="A usual one, such as NA, that is a category."
    ),
    click.option(
        "--incomplete",
        type=click.Choice(POLICIES),
        default="auto",
        show_default="drop them while they are at most a tenth",
        help="Drop the rows with a missing predictor, or fill them.",
    ),
)


def given_design(file: Path, given: Mapping[str, Any]) -> Design:
    """The design that these options describe."""
    return read_design(file, **{field.name: given[field.name] for field in fields(Selection)})
