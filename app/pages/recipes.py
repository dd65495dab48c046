"""The command and the Python that run a request."""

import textwrap
from typing import Any

from sparsephase.app.requests import Job, Request
from sparsephase.app.tasks.problems import Penalised
from sparsephase.app.ui.state import as_text
from sparsephase.theory import Horseshoe


def _option(name: str, value: Any) -> str:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag} {','.join(map(as_text, value if isinstance(value, tuple) else [value]))}"


def command_line(name: str, settings: dict[str, Any]) -> str:
    return " ".join([name, *(_option(*item) for item in settings.items())])


def simulate_command(name: str, request: Request) -> str:
    """``sparsephase simulate`` with every one of the request's fields as an option."""
    settings = request.settings()
    if isinstance(request, Penalised) and request.chosen() == Horseshoe.from_tau(request.a / 2):
        del settings["lam"]  # √2, which ten digits would turn into another request
        settings["tau"] = settings.pop("a") / 2
    return command_line(f"simulate {name}", settings)


def python_lines(request: Request) -> str:
    kind = type(request)
    fields = " ".join(f"{name}={value!r}," for name, value in request.settings().items())
    result = "request.rows(api.run(request))" if isinstance(request, Job) else "request.compute()"
    return (
        "from sparsephase.app import api\n" * isinstance(request, Job)
        + f"from {kind.__module__} import {kind.__name__}\n\n"
        + f"request = {kind.__name__}(\n{textwrap.indent(textwrap.fill(fields, 84), '    ')}\n)\n"
        + f"result = {result}"
    )
