"""Command options, made from the parameters' declarations."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click
import numpy as np

from sparsephase.app.fields import Choice, Flag, InputError, Number, Parameter
from sparsephase.app.parameters import LAM, PENALTY, TAU, A, make_penalty
from sparsephase.theory import Horseshoe, Penalty

Decorator = Callable[[Any], Any]

LONGEST_LIST = 10_000
_COUNT = Number(name="count", label="", help="", default=1, low=1, high=LONGEST_LIST, integer=True)


def parse_list(parameter: Parameter, text: str) -> tuple[Any, ...]:
    """The values of ``0.1,0.2`` or ``start:stop:count``."""
    parts = text.split(":")
    if len(parts) == 1:
        return tuple(parameter.parse(part.strip()) for part in text.split(","))
    if len(parts) != 3 or not isinstance(parameter, Number):
        raise parameter.refuse("a list such as 0.1,0.2 or start:stop:count", text)
    steps = np.linspace(
        parameter.parse(parts[0]), parameter.parse(parts[1]), _COUNT.parse(parts[2])
    )
    # Rounded, so that 0.1:0.3:3 and 0.1,0.2,0.3 are the same request.
    return tuple(parameter.parse(round(x) if parameter.integer else f"{x:.12g}") for x in steps)


class _ParameterType(click.ParamType):
    def __init__(self, parameter: Parameter, many: bool) -> None:
        self.parameter, self.many = parameter, many
        self.name = "list" if many else "name" if isinstance(parameter, Choice) else "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            if self.many:
                return parse_list(self.parameter, str(value))
            return self.parameter.parse(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


def option(parameter: Parameter, *, many: bool = False, **settings: Any) -> Decorator:
    """The option for a parameter; ``many`` takes a LIST and gives a tuple."""
    flag = parameter.name.replace("_", "-")
    defaults: dict[str, Any] = {"help": parameter.help, "show_default": True}
    if not settings.get("required"):
        defaults["default"] = parameter.default
    if isinstance(parameter, Flag):
        return click.option(f"--{flag}/--no-{flag}", **defaults | settings)
    if isinstance(parameter, Choice):
        defaults["help"] += f" One of {', '.join(parameter.options)}."
    return click.option(f"--{flag}", type=_ParameterType(parameter, many), **defaults | settings)


def stack(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order given."""

    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


a_option = option(A, default=None, show_default="3.7 for scad, else 3")

recovery_penalty_options = stack(
    option(replace(PENALTY, default=Horseshoe.name)),
    option(LAM, default=None, show_default="1"),
    a_option,
    option(TAU, default=None, show_default="1"),
)


def recovery_penalty(name: str, lam: float | None, a: float | None, tau: float | None) -> Penalty:
    """The penalty that ``recovery_penalty_options`` describe."""
    if name == Horseshoe.name and lam is None and a is None:
        return Horseshoe.from_tau(tau or TAU.default)
    if tau is not None:
        raise InputError("--tau is for the horseshoe only, in place of --lam and --a.")
    return make_penalty(name, lam or LAM.default, a, regression=False)
