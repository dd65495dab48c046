"""``sparsephase store``: the operator's view of a data folder, with or without a server on it."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path

import click

from sparsephase.app import api
from sparsephase.app.cli.output import emit, output_options
from sparsephase.app.cli.running import stored_data_option
from sparsephase.app.fields import InputError
from sparsephase.app.jobs.presence import find_server
from sparsephase.app.requests import Row
from sparsephase.app.store.backup import back_up
from sparsephase.app.store.location import folder_bytes, inside_a_store
from sparsephase.app.store.records import JobStatus
from sparsephase.app.store.store import Store

#: Enough of a key to tell it from the others.
_SHOWN = 12


@click.group()
def store() -> None:
    """List, read, back up and delete stored results.

    A KEY may be cut short, as long as only one begins that way.
    """


@store.command("list")
@stored_data_option
@output_options
def list_jobs(data_dir: Path, as_json: bool, out: Path | None) -> None:
    """Every job, newest first."""
    opened = Store(data_dir)
    served = find_server(opened.folder) is not None
    rows = [
        _describe(status, attended=served or bool(opened.claims.of_others([status.key])))
        for status in api.stored_jobs(data_dir)
    ]
    short = [row | {"key": row["key"][:_SHOWN]} for row in rows]
    emit(short, as_json, out, document=rows)


@store.command()
@stored_data_option
@output_options
def uploads(data_dir: Path, as_json: bool, out: Path | None) -> None:
    """Every uploaded table, newest first."""
    kept = Store(data_dir).uploads
    rows = [
        {"key": key, "visitor": kept.owner(key), "bytes": folder_bytes(kept.root / key)}
        for key in kept.list()
    ]
    emit(rows, as_json, out)


@store.command()
@click.argument("key")
@click.option("--trials", is_flag=True, help="One row for each stored trial.")
@stored_data_option
@output_options
def show(key: str, trials: bool, data_dir: Path, as_json: bool, out: Path | None) -> None:
    """A job's result, even if an earlier method made it."""
    jobs = {status.key: status for status in api.stored_jobs(data_dir)}
    status = jobs[_complete(key, jobs)]
    click.echo(f"{status.title} ({status.state}; method version {status.method})", err=True)
    if trials:
        rows = [
            settings | {name: values[index].tolist() for name, values in arrays.items()}
            for settings, arrays in api.stored_trials(status.key, data_dir)
            for index in range(len(arrays["trial"]))
        ]
    elif not (rows := api.stored_rows(status.key, data_dir)):
        raise InputError("This job has no table yet. --trials shows the trials that it has.")
    emit(rows, as_json, out)


@store.command()
@click.argument("key")
@stored_data_option
def cancel(key: str, data_dir: Path) -> None:
    """Stop a job, whoever asked for it. Its finished trials are kept."""
    with api.connect(data_dir) as client:
        client.cancel(_complete(key, [status.key for status in client.jobs()]), None)


@store.command()
@click.argument("keys", metavar="[KEY]...", nargs=-1)
@click.option("--earlier", is_flag=True, help="Every job of an earlier method version.")
@click.option("--curves", is_flag=True, help="The cached theory.")
@click.option("--all", "everything", is_flag=True, help="Every job, upload and curve.")
@click.option("--yes", is_flag=True, help="Do not ask before --all.")
@stored_data_option
def delete(
    keys: tuple[str, ...], earlier: bool, curves: bool, everything: bool, yes: bool, data_dir: Path
) -> None:
    """Delete jobs, or uploads with all that was made from them. Shared trials are kept."""
    if not (keys or earlier or curves or everything):
        raise InputError("Give a KEY from `store list`, or --earlier, --curves or --all.")
    if everything and not yes:
        click.confirm(f"Delete every result in {data_dir}?", abort=True, err=True)
    with api.connect(data_dir) as client:
        jobs, tables = client.jobs(), client.uploads.list()
        known = [*(status.key for status in jobs), *tables]
        chosen = set(known) if everything else {_complete(key, known) for key in keys}
        chosen |= {status.key for status in jobs if earlier and not status.current}
        client.delete(sorted(chosen.difference(tables)), None)
        for table in chosen.intersection(tables):
            client.delete_upload(client.uploads.owner(table) or "", table)
        if curves or everything:
            client.store.clear(client.store.curves)
        if everything:  # Trials have no job once a corrupt list of jobs has been set aside.
            client.store.clear(client.store.trials.shelf)
    click.echo(f"Jobs and uploads deleted: {len(chosen)}.", err=True)


@store.command()
@stored_data_option
@output_options
def usage(data_dir: Path, as_json: bool, out: Path | None) -> None:
    """Disk use, by part."""
    opened = Store(data_dir)
    rows = [
        {"part": part, "bytes": size, "folder": str(opened.folder / part)}
        for part, size in opened.usage().items()
    ]
    emit(rows, as_json, out)


@store.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@stored_data_option
def backup(folder: Path, data_dir: Path) -> None:
    """Copy the results to a new data folder, even while a server runs."""
    if inside_a_store(folder):
        raise InputError(f"{folder} is inside a store. Choose another FOLDER.")
    back_up(Store(data_dir), folder)
    click.echo(f"Copied. To use the copy, give --data-dir {folder}.", err=True)


def _describe(status: JobStatus, attended: bool) -> Row:
    return {
        "key": status.key,
        # The next server resumes these.
        "state": "paused" if status.active and not attended else status.state,
        "done": status.done,
        "total": status.total,
        "bytes": status.bytes,
        "method": status.method,
        "submitted": f"{datetime.fromtimestamp(status.submitted):%Y-%m-%d %H:%M}",
        "title": status.title,
        "error": status.error,
    }


def _complete(start: str, keys: Collection[str]) -> str:
    found = [key for key in keys if start and key.startswith(start)]
    if len(found) != 1:
        raise InputError(f"{len(found) or 'No'} stored keys begin with the KEY “{start}”.")
    return found[0]
