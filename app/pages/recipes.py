"""The command and the Python that run a request."""

import shlex
import textwrap
from typing import Any

from sparsephase.app import plugins
from sparsephase.app.requests import Job
from sparsephase.app.tasks.joined import Joined
from sparsephase.app.tasks.problems import Setting
from sparsephase.app.ui.state import as_text
from sparsephase.theory import Penalty
from sparsephase.theory.penalties import BUILT_IN


def _option(name: str, value: Any) -> str:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag} {','.join(map(as_text, value if isinstance(value, tuple) else [value]))}"


def command_line(name: str, settings: dict[str, Any]) -> str:
    needs = (f"--plugin {shlex.quote(file)}" for file in plugins.files_for(settings))
    return " ".join([name, *(_option(*item) for item in settings.items()), *needs])


def simulate_command(name: str, request: Setting) -> str:
    """``sparsephase simulate`` with everything that the request holds as an option."""
    return command_line(f"simulate {name}", request.stated())


def python_lines(request: Setting | Joined) -> str:
    def wrapped(part: object, start: str, end: str = "") -> str:
        text = f"{start}{part!r}{end}"
        return textwrap.fill(text, 88, subsequent_indent=" " * 8, break_on_hyphens=False)

    kinds: list[type] = [type(request)]
    if isinstance(request, Joined):
        kinds += map(type, request.parts.values())
        parts = "\n".join(wrapped(job, f"    {k!r}: ", ",") for k, job in request.parts.items())
        made = f"parts = {{\n{parts}\n}}\nrequest = Joined({request.label!r}, parts)"
    else:
        made = wrapped(request, "request = ")
    result = "request.rows(api.run(request))" if isinstance(request, Job) else "request.compute()"
    return (
        _loading()
        + "from sparsephase.app import api\n" * isinstance(request, Job)
        + "".join(f"from {k.__module__} import {k.__name__}\n" for k in dict.fromkeys(kinds))
        + f"\n{made}\nresult = {result}"
    )


def _loading() -> str:
    files = ", ".join(repr(plugin.path.name) for plugin in plugins.active())
    return f"from sparsephase.app.plugins import load_plugins\nload_plugins({files})\n" * bool(
        files
    )


def theory_imports(penalty: Penalty, *names: str) -> str:
    """The lines that make the penalty's repr, and these functions, known."""
    family, start = type(penalty), f"{_loading()}from sparsephase.theory import "
    if family in BUILT_IN:
        return f"{start}{', '.join([family.__name__, *names])}\n\n"
    naming = f"{family.__name__} = PENALTIES[{family.name!r}]"
    return f"{start}{', '.join(['PENALTIES', *names])}\n\n{naming}\n"
