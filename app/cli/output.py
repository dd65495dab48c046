"""A command's result as a readable table, as JSON or as a CSV file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import orjson
from tabulate import tabulate

from sparsephase.app.cli.options import stack
from sparsephase.app.requests import Row
from sparsephase.app.sheets import to_csv


def check_folder(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """Refuse now, not after a long run."""
    if path is not None and not os.access(path.parent, os.W_OK):
        raise click.BadParameter(f"the folder {path.parent} is missing or read-only.")
    return path


output_options = stack(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON document."),
    click.option(
        "--out",
        type=click.Path(dir_okay=False, writable=True, path_type=Path),
        callback=check_folder,
        help="Write the table to this CSV file.",
    ),
)


def _readable(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_readable, value)) or "–"
    if value is None or value != value:
        return "–"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def format_table(rows: Sequence[Row]) -> str:
    readable = [{name: _readable(value) for name, value in row.items()} for row in rows]
    return tabulate(readable, headers="keys", disable_numparse=True, stralign="right")


def emit(rows: Sequence[Row], as_json: bool, out: Path | None, document: Any = None) -> None:
    """Print the rows; ``--json`` prints ``document`` in their place where there is one."""
    if out is not None:
        out.write_bytes(to_csv(rows))
    if as_json:
        # orjson writes NaN and infinities as null.
        content = rows if document is None else document
        click.echo(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY))
    elif out is None:
        click.echo(format_table(rows))
    else:
        click.echo(f"Wrote {len(rows)} rows to {out}.", err=True)
