"""The one decorator for Numba kernels, with a disk cache that can neither go stale nor fail."""

import hashlib
import inspect
import os
import pickle
import re
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(rb"(?:from|import) sparsephase(?:\.| import )([\w.]+)")
_DIGEST_LENGTH = 16


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


@cache
def source_digest(file: Path) -> str:
    """Hash of a file and all that it imports of sparsephase. A package counts with every file."""
    sources, unread = {}, [file]
    while unread:
        if (path := unread.pop()) not in sources and path.is_file():
            sources[path] = path.read_bytes()
            for name in _OWN_IMPORT.findall(sources[path]):
                imported = _PACKAGE.joinpath(*name.decode().split("."))
                unread += [imported.with_suffix(".py"), *imported.rglob("*.py")]
    return _digest(b"\0".join(sources[path] for path in sorted(sources)))


def kernel_folder() -> Path:
    """Where kernels are kept for this kind of processor, and this Python and Numba."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("sparsephase"))
    system, processor, features = cpu_target.target_context.codegen().magic_tuple()
    rest = repr((system, features, sys.version, numba.__version__))
    return root / f"{processor}-{_digest(rest.encode())}"


class _Cache(NullCache):
    """A checksummed file for each signature. What cannot be loaded is compiled again.

    Numba's own cache raises on a damaged file or a full disk, notices a change only in the
    kernel's own file, and has an index that two processes can mix up.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        self._source = source_digest(Path(inspect.getfile(function)))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        with suppress(Exception):
            sealed = self._file(sig).read_bytes()
            if sealed[:_DIGEST_LENGTH] == _digest(content := sealed[_DIGEST_LENGTH:]).encode():
                return CompileResult._rebuild(target_context, *pickle.loads(content))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        with suppress(Exception):
            file, content = self._file(sig), dumps(cres._reduce())
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{secrets.token_hex(8)}")
            try:
                draft.write_bytes(_digest(content).encode() + content)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _file(self, sig: Any) -> Path:
        function = self._function
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        which = f"{function.__module__} {function.__code__.co_firstlineno} {sig}".encode()
        name = f"{function.__name__}-{_digest(which + dumps(captured))}.nbc"
        return kernel_folder() / self._source / name


@overload
def kernel(function: F) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, **options: Any) -> Any:
    """Compile on first call and cache on disk. Takes ``numba.njit``'s options."""
    if function is None:
        return partial(kernel, **options)
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy", **options)
    compiled._cache = _Cache(function)
    return compiled
