"""The libraries that only publishing needs."""

from collections.abc import Iterator
from contextlib import contextmanager

from sparsephase.app.fields import InputError


@contextmanager
def needed_for(purpose: str) -> Iterator[None]:
    """Goes round their imports."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'{purpose} needs {error.name}. In the source folder, run: pip install ".[publish]"'
        ) from None
