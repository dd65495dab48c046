"""A command's result as a readable table, as JSON or as a CSV file."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click
import orjson
from tabulate import tabulate

from sparsephase.app.cli.options import Decorator, stack
from sparsephase.app.requests import Row
from sparsephase.app.sheets import to_csv
from sparsephase.app.store.location import inside_a_store


class _Output(click.Option):
    """A file to write. It is checked now, not after a long run, against every other path given."""

    def handle_parse_result(self, ctx: click.Context, opts: Any, args: list[str]) -> Any:
        out, args = super().handle_parse_result(ctx, opts, args)
        if isinstance(out, Path) and (reason := _refusal(out, self._inputs(ctx, opts))):
            raise click.BadParameter(reason, ctx, self)
        return out, args

    def _inputs(self, ctx: click.Context, opts: Any) -> Iterator[Path]:
        for other in ctx.command.params:
            if other is not self and isinstance(other.type, click.Path):
                given = other.consume_value(ctx, opts)[0]
                for name in given if isinstance(given, list | tuple) else [given]:
                    if isinstance(name, str | Path):
                        yield Path(name)
                        yield from Path(name).glob("*.toml")  # a folder of lessons


def _refusal(out: Path, inputs: Iterable[Path]) -> str | None:
    if not os.access(out.parent, os.W_OK):
        return f"the folder {out.parent} is missing or read-only."
    if inside_a_store(out):
        return f"{out} is inside a store. Choose another folder."
    for path in inputs:
        if out.is_file() and path.is_file() and out.samefile(path):
            return f"it would replace {path}, which this command reads. Choose another name."
    return None


def out_option(help: str) -> Decorator:
    kind = click.Path(dir_okay=False, writable=True, path_type=Path)
    return click.option("--out", cls=_Output, type=kind, help=help)


output_options = stack(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON document."),
    out_option("Write the table to this CSV file."),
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
