"""The operator's own penalties, signals and matrices, from Python files.

A file is read once. Every other process is handed those bytes, so that all of them run one code,
and its digest is in the key of every result that uses it.
"""

import hashlib
import re
import sys
import traceback
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from sparsephase.app.fields import InputError


class Plugin(NamedTuple):
    path: Path
    source: bytes


class Entry(NamedTuple):
    file: str
    digest: str


_active: list[Plugin] = []
#: By the choice that offers it, and its name there.
ENTRIES: dict[tuple[str, str], Entry] = {}


def active() -> tuple[Plugin, ...]:
    return tuple(_active)


def load_plugins(*files: str | PathLike[str]) -> None:
    """Offer what these files define to jobs and views, in place of any earlier plugins'."""
    use([Plugin(Path(file).resolve(), Path(file).read_bytes()) for file in dict.fromkeys(files)])


def use(plugins: Sequence[Plugin]) -> None:
    if list(plugins) == _active:
        return
    from sparsephase.theory import MATRICES, PENALTIES, SIGNALS

    registries: dict[str, Any] = {"penalty": PENALTIES, "signal": SIGNALS, "matrix": MATRICES}
    found: dict[tuple[str, str], tuple[Any, Entry]] = {}
    for plugin in plugins:
        for choice, thing, digest in _definitions(plugin):
            place = choice, thing.name
            if not re.fullmatch(r"[a-z][a-z0-9_-]*", thing.name):
                raise _refusal(plugin, f"the name “{thing.name}” must be small letters and digits")
            taken = thing.name in registries[choice] and place not in ENTRIES
            if taken or found.get(place, (thing,))[0] is not thing:
                raise _refusal(plugin, f"there is already a {choice} named “{thing.name}”")
            found[place] = thing, Entry(plugin.path.name, digest)
    for choice, name in ENTRIES:
        del registries[choice][name]
    ENTRIES.clear()
    for (choice, name), (thing, entry) in found.items():
        registries[choice][name], ENTRIES[choice, name] = thing, entry
    _active[:] = plugins


def _definitions(plugin: Plugin) -> list[tuple[str, Any, str]]:
    import numpy as np

    from sparsephase.theory import Matrix, Penalty, Signal
    from sparsephase.theory.penalties import BUILT_IN

    def digest(numbers: Any) -> str:
        """With some of its numbers, which show a change in whatever the file imports or reads."""
        return hashlib.sha256(plugin.source + str(numbers).encode()).hexdigest()[:16]

    module = ModuleType(f"sparsephase_plugin_{digest('')}")
    module.__file__ = str(plugin.path)
    found: list[tuple[str, Any, str]] = []
    sys.modules[module.__name__] = module  # dataclasses look for it there
    try:
        exec(compile(plugin.source, plugin.path, "exec"), vars(module))
        for name, thing in vars(module).items():
            is_class = isinstance(thing, type) and issubclass(thing, Penalty)
            if name.startswith("_"):
                continue
            if is_class and thing not in (Penalty, *BUILT_IN):
                costs = thing().cost(np.geomspace(1e-3, 1e3, 200))
                found.append(("penalty", thing, digest([f"{cost:.8g}" for cost in costs])))
            elif isinstance(thing, Signal | Matrix):
                found.append((type(thing).__name__.lower(), thing, digest(thing.fingerprint)))
    except Exception as error:
        lines = [
            f.lineno
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename == module.__file__
        ]
        where = f"line {lines[-1]}: {type(error).__name__}: " if lines else ""
        raise _refusal(plugin, f"{where}{error}") from None
    if not found:
        raise _refusal(plugin, "it defines no Penalty subclass, Signal or Matrix")
    return found


def _refusal(plugin: Plugin, cause: str) -> InputError:
    return InputError(f"The plugin {plugin.path.name} is not loaded: {cause.rstrip('.')}.")


def files_for(settings: dict[str, Any]) -> list[str]:
    """The names of the files that a command with these settings needs."""
    given = {
        key: value if isinstance(value, tuple) else (value,) for key, value in settings.items()
    }
    needed = (entry for (choice, name), entry in ENTRIES.items() if name in given.get(choice, ()))
    return list(dict.fromkeys(entry.file for entry in needed))
