"""Command options, made from the parameters' declarations."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import click
import numpy as np

from sparsephase.app.fields import Choice, Flag, InputError, Number, Parameter, refusing
from sparsephase.app.parameters import is_logistic, least_a, penalty_numbers
from sparsephase.solvers.fitting.outcome import usual_penalty
from sparsephase.theory import PENALTIES, Penalty
from sparsephase.theory.penalties import BUILT_IN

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

    def get_metavar(self, *args: Any, **kwargs: Any) -> str | None:
        """Asked when help is shown, by when plugins have added their names."""
        if isinstance(self.parameter, Choice):
            return f"[{'|'.join(self.parameter.options)}]" + ",…" * self.many
        return None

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
    return click.option(f"--{flag}", type=_ParameterType(parameter, many), **defaults | settings)


def stack(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order given."""

    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def penalty_options(
    *, regression: bool, many: bool = False, without: Collection[str] = ()
) -> Decorator:
    """An option for each parameter that a penalty declares. Each penalty has its own defaults."""

    def defaults(name: str) -> str:
        declared = ((cls, p) for cls in BUILT_IN for p in cls.parameters(regression=regression))
        own = {cls.name: f"{p.default:g}" for cls, p in declared if p.name == name}
        alike = set(own.values())
        return alike.pop() if len(alike) == 1 else ", ".join(f"{x} for {k}" for k, x in own.items())

    numbers = (n for n in penalty_numbers(regression=regression) if n.name not in without)
    return stack(
        *(option(n, many=many, default=None, show_default=defaults(n.name)) for n in numbers)
    )


def given_penalty(given: Mapping[str, Any], regression: bool = True) -> Penalty:
    """The penalty that the options describe. One that it does not declare is refused."""
    stated = {n.name: given.get(n.name) for n in penalty_numbers(regression=regression)}
    with refusing("--"):
        return PENALTIES[given["penalty"]].of(regression=regression, **stated)


def theory_penalty(given: Mapping[str, Any]) -> Penalty:
    """At an a that suits the loss, unless one is given. If that is too small, it says so once."""
    checked, loss = given_penalty(given), given["loss"]
    penalty = usual_penalty(type(checked), loss, lam=checked.lam, a=given["a"], ridge=checked.ridge)
    least = least_a(penalty.name, loss)
    if is_logistic(given) and penalty.has_a() and not penalty.ridge and penalty.a < least:
        said = click.get_current_context().meta.setdefault("small a", set())
        if penalty.name not in said:
            said.add(penalty.name)
            rule = f"has no solution unless --a is above {least:.3g}"
            click.echo(f"With the {loss} loss, {penalty.label} {rule}.", err=True)
    return penalty
