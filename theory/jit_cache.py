"""Compiled kernels on disk, in a cache that can neither go stale nor fail."""

import hashlib
import inspect
import os
import pickle
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(rb"(?:from|import) sparsephase(?:\.| import )([\w.]+)")
_DIGEST_LENGTH = 16
#: A process that takes longer over one kernel may have been suspended, so the others go ahead.
_PATIENCE_SECONDS = 60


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


def kept(name: str) -> Path | None:
    """This file of the kernel folder, or else of the one that came with the installation."""
    own = kernel_folder()
    installed = Path(sys.prefix, "share", "sparsephase", own.name)
    for file in own / name, installed / name:
        with suppress(OSError):
            if file.is_file():
                return file
    return None


def someone_is_compiling() -> bool:
    """Whether any process is making a kernel for this folder."""
    from filelock import FileLock, Timeout

    for file in kernel_folder().glob("*.lock"):
        with suppress(OSError):
            try:
                with FileLock(file, timeout=0):
                    pass
            except Timeout:
                return True
    return False


def _identity(function: Any) -> bytes:
    """Tells apart the functions that one factory makes, by what they have captured."""
    identity = f"{function.__module__} {function.__code__.co_firstlineno}".encode()
    identity += source_digest(Path(inspect.getfile(function))).encode()
    for captured in (cell.cell_contents for cell in function.__closure__ or ()):
        identity += _identity(captured.py_func) if hasattr(captured, "py_func") else dumps(captured)
    return identity


class KernelCache(NullCache):
    """A checksummed file for each signature. What cannot be loaded is compiled again.

    Numba's own cache raises on a damaged file or a full disk, notices a change only in the
    kernel's own file, and has an index that two processes can mix up.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        self._source = source_digest(Path(inspect.getfile(function)))

    def has(self, sig: Any) -> bool:
        return kept(self._name(sig)) is not None

    @contextmanager
    def turn(self, sig: Any) -> Iterator[None]:
        """Wait for a process that is compiling the same, so as to load what it saves."""
        with ExitStack() as stack:
            if not self.has(sig):
                from filelock import FileLock

                file = kernel_folder() / f"{self._function.__name__}.lock"
                with suppress(OSError, NotImplementedError):  # no room, no locks, or no patience
                    stack.enter_context(FileLock(file, timeout=_PATIENCE_SECONDS))
            yield

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):
            if file := kept(self._name(sig)):
                sealed = file.read_bytes()
                if sealed[:_DIGEST_LENGTH] == _digest(content := sealed[_DIGEST_LENGTH:]).encode():
                    rtsys.initialize(target_context)  # the compiler's own imports are not needed
                    return CompileResult._rebuild(target_context, *pickle.loads(content))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        with suppress(Exception):
            file, content = kernel_folder() / self._name(sig), dumps(cres._reduce())
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{secrets.token_hex(8)}")
            try:
                draft.write_bytes(_digest(content).encode() + content)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _name(self, sig: Any) -> str:
        which = _digest(_identity(self._function) + str(sig).encode())
        return f"{self._source}/{self._function.__name__}-{which}.nbc"
