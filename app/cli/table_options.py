"""The options that say how to read a table, and which of its columns to use."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from sparsephase.app.cli.options import stack
from sparsephase.app.requests import Row
from sparsephase.app.store.store import Store
from sparsephase.app.tables.design import POLICIES, EncodedTable, Selection
from sparsephase.app.tables.fitting import read_design
from sparsephase.app.tables.sources import TARGET_STEM, upload_file
from sparsephase.theory.losses import LOSSES


def _repeatable(flag: str, *target: str, help: str, metavar: str = "NAME") -> Any:
    return click.option(flag, *target, metavar=metavar, multiple=True, help=f"{help} Repeatable.")


table_file = click.Path(exists=True, dir_okay=False, path_type=Path)
predictor_options = stack(
    _repeatable("--drop", help="Leave this column out."),
    _repeatable("--keep", help="Use only these columns."),
    _repeatable("--factor", "factors", help="Treat this column as categories."),
)
column_options = stack(
    click.option("--target", metavar="NAME", required=True, help="The response."),
    click.option(
        "--target-file",
        type=click.Path(exists=True, dir_okay=False),
        help="For a matrix saved alone: the table or vector that holds its response.",
    ),
    click.option(
        "--loss",
        type=click.Choice(list(LOSSES)),
        help="[default: logistic for a response with two values, otherwise squared]",
    ),
    click.option("--event", metavar="VALUE", help="Which of those two values is predicted."),
    click.option("--weights", metavar="NAME", help="The column that holds each row's weight."),
    predictor_options,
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


def given_design(file: Path, given: Mapping[str, Any]) -> EncodedTable:
    """The design that these options describe."""
    return read_design(file, **{field.name: given[field.name] for field in fields(Selection)})


def stored_copy(file: Path, data_dir: Path, target_file: str | None = None) -> Row:
    """The file as a request's upload. Its content names its owner, so that a second run resumes."""
    owner, uploads = f"file {_digest(file)} {file.suffix}", Store(data_dir).uploads
    upload = (uploads.list(owner) or [uploads.create(owner, file.stat().st_size)])[0]
    folder = uploads.folder(owner, upload)
    _copy(file, folder, "table")
    second = target_file and _copy(
        Path(target_file), folder, TARGET_STEM + _digest(Path(target_file))
    )
    return {"upload": upload, "target_file": second}


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _copy(file: Path, folder: Path, stem: str) -> str:
    copy = upload_file(folder, file.name, stem)
    if not copy.exists() or copy.stat().st_size != file.stat().st_size:
        shutil.copyfile(file, copy)
    return copy.name
