"""``sparsephase compile``, and the notice of any command that has to compile."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

NOTICE = "Compiling numerical kernels. They are kept, so the next run will not wait."


class _Once(logging.Handler):
    said = False

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        if not self.said:
            self.said = True
            tqdm.write(NOTICE, sys.stderr)  # above any progress bar


@contextmanager
def saying_when_compiling() -> Iterator[None]:
    log, handler = logging.getLogger("sparsephase.compiler"), _Once()
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


@click.command("compile")
def compile_kernels() -> None:
    """Compile every kernel now, so that no first use waits."""
    from sparsephase.app.jobs.warm_up import compile_all
    from sparsephase.theory.jit_cache import kernel_folder

    if not compile_all():
        raise click.ClickException(f"Not every kernel could be kept in {kernel_folder()}.")
    click.echo("Every kernel is compiled.", err=True)
