"""The ``sparsephase`` command."""

import io
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from sparsephase.app.cli.compiling import saying_when_compiling
from sparsephase.app.fields import InputError
from sparsephase.app.plugins import load_plugins

# Each is imported when it is called, so that one command does not pay for the others' libraries.
COMMANDS = {
    "serve": "serve:serve",
    "boundary": "theory:boundary",
    "least-error": "theory:least_error",
    "replica": "theory:replica",
    "at-line": "theory:at_line",
    "map": "theory:phase_map",
    "simulate": "simulate:simulate",
    "fit": "fit:fit",
    "image": "image:image",
    "plan": "plan:plan",
    "view": "view:view",
    "precompute": "view:precompute",
    "store": "store:store",
    "compile": "compiling:compile_kernels",
}


_PLUGIN = click.Option(
    ["--plugin"],
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    is_eager=True,
    expose_value=False,
    envvar="SPARSEPHASE_PLUGIN",
    show_envvar=True,
    callback=lambda ctx, param, files: load_plugins(*files),
    help="A Python file with your own penalties, signals or matrices. Repeatable.",
)


def _with_plugins(command: click.Command) -> click.Command:
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            _with_plugins(inner)
    elif _PLUGIN not in command.params:
        command.params.append(_PLUGIN)
    return command


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Loads commands on demand, and treats a bare ``sparsephase`` as ``sparsephase serve``."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            # Windows would give a file or pipe a code page that has no λ.
            if isinstance(stream, io.TextIOWrapper):
                encoding = None if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return _with_plugins(pkgutil.resolve_name(f"{__name__}.{COMMANDS[cmd_name]}"))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for _ in range(args.count("--plugin")):  # it may stand before the command too
            if args[0] == "--plugin":
                args = args[2:] + args[:2]
        if not args or (args[0].startswith("-") and args[0] not in ("-h", "--help", "--version")):
            args = ["serve", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with saying_when_compiling():
                return super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from None
        except BrokenPipeError:  # as under `| head`, which click ends in silence
            raise
        except OSError as error:
            raise BadInput(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sparsephase")
def main() -> None:
    """Phase diagrams of sparse estimation. With no command, opens the dashboard."""
