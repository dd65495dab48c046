"""The commands that compute theory."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from sparsephase.app import api
from sparsephase.app.cli.options import (
    LONGEST_LIST,
    Decorator,
    given_penalty,
    option,
    parse_list,
    penalty_options,
    stack,
    theory_penalty,
)
from sparsephase.app.cli.output import emit, output_options
from sparsephase.app.cli.running import data_dir_option
from sparsephase.app.fields import Flag, InputError, refusing
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    LOSS,
    OF_MATRIX,
    PENALTY,
    RECOVERY_PENALTY,
    REGRESSION_MODEL,
    RHO,
    SIGNAL,
    SIGNAL_VAR,
    TAU,
    A,
    ensemble_from,
)
from sparsephase.app.requests import Row
from sparsephase.app.tasks import boundaries, maps, replicas
from sparsephase.app.tasks.maps import Span
from sparsephase.theory import Ensemble, Penalty
from sparsephase.theory.maps import map_columns, model_at
from sparsephase.theory.sweeps import combinations
from sparsephase.theory.tabular import Rows

_BEST_TAU = Flag(name="best_tau", label="", help="Add the τ that reaches the lowest α, and that α.")
_REACHABLE = replace(
    boundaries.REACHABLE,
    help="Add the least α at which AMP, and Bayes-optimal AMP, find the signal.",
)


def _common(many: bool) -> Decorator:
    signal = (option(parameter, many=many) for parameter in (SIGNAL_VAR, SIGNAL))
    return stack(*signal, data_dir_option, output_options)


def _regression(*without: str, many: bool = True) -> Decorator:
    numbers = penalty_options(regression=True, many=many, without=without)
    model = (option(parameter, many=many) for parameter in (LOSS, *REGRESSION_MODEL, *OF_MATRIX))
    return stack(option(PENALTY, many=many), numbers, *model, _common(many))


def _model(given: Row) -> tuple[Penalty, Ensemble]:
    penalty, ensemble = theory_penalty(given), ensemble_from(given)
    with refusing("--"):
        ensemble.check_theory()
    return penalty, ensemble


def _points(lists: Row, along: tuple[Any, ...] = (None,)) -> Iterator[tuple[Row, Row, Any]]:
    """Each combination, the start of its rows, and a piece of ``along``, with a progress bar."""
    count = len(along) * math.prod(len(values) for values in lists.values() if values)
    if count > LONGEST_LIST:
        raise InputError(f"The lists must make at most {LONGEST_LIST:,} points, not {count:,}.")
    with tqdm(total=count, unit=" points", delay=0.5, leave=False) as bar:
        for point, start in combinations(**lists):
            for first in range(0, len(along), 25):
                yield dict(point), start, along[first : first + 25]
                bar.update(len(along[first : first + 25]))


@click.command()
@option(RECOVERY_PENALTY, many=True)
@penalty_options(regression=False, many=True)
@option(RHO, many=True, default="0.1:0.9:9")
@option(ALPHA, many=True, default=None, help="The α at which to give the false-positive rate.")
@option(_REACHABLE)
@option(_BEST_TAU)
@option(boundaries.PRIOR)
@option(boundaries.SHAPE, many=True)
@_common(many=True)
def boundary(
    rho: tuple[float, ...],
    reachable: bool,
    best_tau: bool,
    prior: str,
    data_dir: Path,
    as_json: bool,
    out: Path | None,
    **lists: Any,
) -> None:
    """The noiseless recovery boundary α_c(ρ), and the false-positive and false-discovery rates."""
    rows = Rows()
    for point, start, rhos in _points(lists, rho):
        penalty, alpha = given_penalty(point, regression=False), point.pop("alpha")
        ensemble, settings = ensemble_from(point), penalty.settings(regression=False)
        wanted = [boundaries.boundary(penalty, ensemble, rhos, alpha)]
        if prior != boundaries.PRIOR.default:
            if reachable or penalty.ridge or TAU.name not in settings:
                raise InputError(
                    "--prior takes --tau and --shape, and no other penalty, --lam, --a, --ridge "
                    "or --reachable."
                )
            shape, tau = point["shape"], settings[TAU.name]
            wanted = [boundaries.prior_boundary(prior, shape, tau, ensemble, rhos, alpha)]
        if reachable:
            wanted += [
                boundaries.reach(penalty, ensemble, rhos),
                boundaries.bayes_boundary(ensemble, rhos),
            ]
        if best_tau and penalty.ridge:
            raise InputError("--best-tau takes no --ridge.")
        wanted += [boundaries.best_tau(ensemble, rhos)] * best_tau
        columns = {k: v for one in wanted for k, v in api.calculate(one, data_dir).items()}
        rows += (start | row for row in Rows.of(columns))
    emit(rows, as_json, out)


@click.command("least-error")
@option(RECOVERY_PENALTY, many=True)
@penalty_options(regression=False, many=True)
@stack(*(option(parameter, many=True) for parameter in (*REGRESSION_MODEL, *OF_MATRIX)))
@_common(many=True)
def least_error(data_dir: Path, as_json: bool, out: Path | None, **lists: Any) -> None:
    """Recovery with noise: the least reachable ε_x over λ, with the product aλ held."""
    rows = []
    for point, start, _ in _points(lists):
        penalty, ensemble = given_penalty(point, regression=False), ensemble_from(point)
        request = boundaries.least_errors(penalty, ensemble, [ensemble.rho], [ensemble.alpha])
        best = {key: value.item() for key, value in api.calculate(request, data_dir).items()}
        rows.append(start | {"eps_x": best["eps_x"], "lam_best": best["lam"], "a_best": best["a"]})
    emit(rows, as_json, out)


@click.command()
@option(LAM, many=True)
@_regression("lam")
def replica(
    lam: tuple[float, ...], data_dir: Path, as_json: bool, out: Path | None, **lists: Any
) -> None:
    """The replica-symmetric solution of regression at each λ."""
    rows = Rows()
    for point, start, lams in _points(lists, lam):
        request = replicas.solutions(*_model(point), lams)
        solved = api.calculate(request, data_dir)
        columns = replicas.as_replica(solved).columns() | {"other_solutions": solved["others"]}
        rows += (start | row for row in Rows.of(columns))
    emit(rows, as_json, out)


@click.command("at-line")
@option(LAM, hidden=True, expose_value=False)
@_regression("lam")
def at_line(data_dir: Path, as_json: bool, out: Path | None, **lists: Any) -> None:
    """Every λ where stability changes (lam_at), and where the solution ends (lam_limit)."""
    rows = []
    for point, start, _ in _points(lists):
        penalty, ensemble = _model(point)
        found = api.calculate(replicas.crossings(penalty, ensemble), data_dir)
        rows.append(
            start | {"a": point["a"] or penalty.a} | {k: v.tolist() for k, v in found.items()}
        )
    emit(rows, as_json, out)


def _range_option(axis: str) -> Decorator:
    about = f"The ends of the {axis} axis.  [default: those of its slider]"
    return click.option(f"--{axis}-range", metavar="LOW,HIGH", help=about)


def _span(axis: str, name: str, penalty: Penalty, ensemble: Ensemble, given: Row) -> Span:
    if (ends := given[f"{axis}_range"]) is None:
        return Span.whole(name, penalty, ensemble)
    with refusing(f"--{axis}-range: "):
        values = parse_list(maps.NUMBERS[name], ends)
    if len(values) != 2 or values[0] >= values[1]:
        raise InputError(f"--{axis}-range must be LOW,HIGH with LOW below HIGH, not “{ends[:40]}”.")
    with refusing(f"--{axis}-range: "):
        model_at(penalty, ensemble, **{name: values[0]})[0].check_regression()
    return Span(name, *values)


def _spans(penalty: Penalty, ensemble: Ensemble, given: Row) -> tuple[Span, Span]:
    # As everywhere in the commands, any penalty accepts an a.
    names = {*maps.axis_names(penalty, ensemble, given["best_lam"]), A.name}
    x = given["x_axis"] or maps.usual_axis(names, given["y_axis"])
    y = given["y_axis"] or maps.usual_axis(names, x)
    for axis, name in ("x", x), ("y", y):
        if name not in names:
            choices = ", ".join(name for name in maps.NUMBERS if name in names)
            raise InputError(
                f"With these options --{axis}-axis must be one of {choices}, not {name}."
            )
    if x == y:
        raise InputError(f"--x-axis and --y-axis must differ, but both are {x}.")
    return _span("x", x, penalty, ensemble, given), _span("y", y, penalty, ensemble, given)


@click.command("map")
@option(maps.X, default=None, show_default="lam, or rho with --best-lam")
@option(maps.Y, default=None, show_default="a beside lam, or else alpha")
@stack(_range_option("x"), _range_option("y"), option(maps.BEST_LAM), option(maps.SIZE))
@click.option(
    "--lines", is_flag=True, help="Give the least-error and least-R lines and the best point."
)
@_regression(many=False)
def phase_map(
    size: int, lines: bool, data_dir: Path, as_json: bool, out: Path | None, **given: Any
) -> None:
    """The replica solution over the plane of any two parameters."""
    model = _model(given)
    spans = _spans(*model, given)
    names = [span.name for span in spans]
    if given["best_lam"] and given["lam"] is not None:
        raise InputError("--best-lam chooses λ, so it takes no --lam.")
    if lines and LAM.name not in names:
        raise InputError("--lines needs lam as an axis. For the best λ elsewhere, use --best-lam.")
    plane = api.calculate(maps.plane(*model, spans, (size, size), given["best_lam"]), data_dir)
    axes = maps.sides(plane)
    if not lines:
        return emit(Rows.of(map_columns(axes, replicas.as_replica(plane))), as_json, out)
    del axes[LAM.name]
    found = {
        key: map_columns(axes, replicas.as_replica(replicas.part(plane, key)))
        for key in ("least_error", "least_r")
    }
    if A.name in axes:
        best = api.calculate(replicas.best_point(*model), data_dir)
        found["best"] = replicas.as_replica(best).columns()
    rows = [{"line": key} | row for key, columns in found.items() for row in Rows.of(columns)]
    return emit([row for row in rows if row["reachable"]], as_json, out)
