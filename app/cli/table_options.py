"""The options that say how to read a table, and which of its columns to use."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from sparsephase.app.cli.options import stack
from sparsephase.app.tables.design import Design
from sparsephase.app.tables.fitting import read_design
from sparsephase.app.tables.table import Reading


def _names(flag: str, *target: str, help: str) -> Any:
    return click.option(flag, *target, metavar="NAME", multiple=True, help=f"{help} Repeatable.")


column_options = stack(
    click.option("--target", metavar="NAME", required=True, help="The response."),
    _names("--drop", help="Leave this column out."),
    _names("--keep", help="Use only these columns."),
    _names("--factor", "factors", help="Treat this column as categories."),
    _names("--unpenalised", help="Keep this column in every model, unshrunk."),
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
    click.option("--missing", multiple=True, help="A further spelling of a missing value."),
)


def given_design(file: Path, given: Mapping[str, Any]) -> Design:
    """The design that these options describe."""
    about_the_table = ["drop", "keep", "factors", "unpenalised", *(f.name for f in fields(Reading))]
    return read_design(file, given["target"], **{name: given[name] for name in about_the_table})
