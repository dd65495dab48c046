"""The one decorator for Numba kernels, with a disk cache that cannot go stale."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(r"^from (sparsephase\.\w+\.[\w.]+) import", re.MULTILINE)


@cache
def source_digest(module: str) -> str:
    """Hash of a module's source and of every sparsephase module that it imports from."""
    spec = find_spec(module)
    assert spec is not None and spec.origin is not None
    source = Path(spec.origin).read_text(encoding="utf-8")
    imported = "".join(source_digest(name) for name in _OWN_IMPORT.findall(source))
    return hashlib.sha256((source + imported).encode()).hexdigest()[:16]


def cache_root() -> Path:
    """Where compiled kernels are kept."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("sparsephase"))


@overload
def kernel(function: F) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, **options: Any) -> Any:
    """Compile on first call and cache on disk. Takes ``numba.njit``'s options.

    Numba notices a change only in the kernel's own file, so the cache folder is named after
    its callees' files too. Keep one signature per kernel: two processes that save different
    signatures at once can mix them up.
    """
    if function is None:
        return partial(kernel, **options)
    settings = cast(Any, numba.config)
    users_folder = settings.CACHE_DIR
    settings.CACHE_DIR = str(cache_root() / source_digest(function.__module__))
    try:
        return numba.njit(function, cache=True, nogil=True, error_model="numpy", **options)
    finally:
        settings.CACHE_DIR = users_folder
