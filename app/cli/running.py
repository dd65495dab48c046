"""Options and a runner for commands that use the store. Quick to import, for ``serve``'s sake."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sparsephase.app.store.location import default_data_dir, store_folder

if TYPE_CHECKING:
    from sparsephase.app.requests import Job, Reader


def setting(name: str, *names: str, **options: Any) -> Any:
    """An option that an environment variable can set too."""
    variable = "SPARSEPHASE_" + name.lstrip("-").replace("-", "_").upper()
    return click.option(name, *names, envvar=variable, show_envvar=True, **options)


def _holds_a_store(ctx: click.Context, param: click.Parameter, data_dir: Path) -> Path:
    return store_folder(data_dir, make=False).parent


_data_dir = partial(
    setting,
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=default_data_dir,
    help="Where results are stored.  [default: the user's data folder]",
)
data_dir_option = _data_dir()
stored_data_option = _data_dir(callback=_holds_a_store)
lessons_option = setting(
    "--lessons",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of your own lessons.  [default: lessons, in the data folder]",
)
_workers_option = setting(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="COUNT",
    help="Processes that run trials.  [default: one for each processor]",
)
_scheduler_option = setting(
    "--scheduler",
    metavar="ADDRESS",
    help="Run trials on this Dask scheduler's cluster, such as tls://head:8786.",
)


def job_options(command: Any) -> Any:
    """Adds ``data_dir``, ``workers`` and ``scheduler``."""
    return data_dir_option(_workers_option(_scheduler_option(command)))


@contextmanager
def ending_plainly() -> Iterator[None]:
    """A failed job and Ctrl-C end the command with a message."""
    from sparsephase.app import api

    try:
        yield
    except api.JobFailed as failure:
        raise click.ClickException(str(failure)) from None
    except KeyboardInterrupt:
        click.echo("\nStopped. Finished trials are kept: the same command resumes.", err=True)
        raise SystemExit(130) from None


def run_job(
    job: "Job", data_dir: Path, workers: int | None = None, scheduler: str | None = None
) -> "Reader":
    """Run a job to its end, with a progress bar on stderr."""
    from sparsephase.app import api

    with ending_plainly():
        return api.run(job, data_dir, workers, scheduler, progress=True)
