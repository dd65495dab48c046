"""The commands that compute theory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from sparsephase.app import api
from sparsephase.app.cli.options import (
    a_option,
    option,
    recovery_penalty,
    recovery_penalty_options,
    stack,
)
from sparsephase.app.cli.output import emit, output_options
from sparsephase.app.cli.running import data_dir_option
from sparsephase.app.fields import Flag, InputError
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    NOISE,
    PENALTY,
    RHO,
    SIGNAL,
    SIGNAL_VAR,
    TAU,
    A,
    default_a,
)
from sparsephase.app.requests import Arrays, Calculation, Row
from sparsephase.app.tasks import boundaries, replicas
from sparsephase.app.tasks.problems import penalty_fields
from sparsephase.theory import Phase

_MEASURES = ("eps_x", "eps_y", "eps_loo", "tp", "fp", "fdr", "r", "at", "theta", "s")
_BEST_TAU = Flag(
    name="best_tau", label="", help="Add the horseshoe's τ that reaches the lowest α, and that α."
)
_REACHABLE = replace(
    boundaries.REACHABLE,
    help="Add the least α at which AMP, and Bayes-optimal AMP, find the signal.",
)

_common = stack(option(SIGNAL_VAR), option(SIGNAL), data_dir_option, output_options)
_regression = stack(option(PENALTY), option(ALPHA), option(RHO), option(NOISE, default=0.1))


def _rows(columns: Arrays) -> list[Row]:
    values = zip(*(np.ravel(column).tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


def _calculate(whole: Calculation, name: str, data_dir: Path) -> list[Arrays]:
    """A calculation in parts along its list ``name``, so that a long one shows its progress."""
    values, parts = getattr(whole, name), []
    with tqdm(total=len(values), unit=" points", delay=0.5, leave=False) as bar:
        for first in range(0, len(values), 25):
            some: dict[str, Any] = {name: values[first : first + 25]}
            parts.append(api.calculate(replace(whole, **some), data_dir))
            bar.update(len(some[name]))
    return parts


def _solution_columns(solved: Arrays) -> Arrays:
    phases = np.array([str(phase) for phase in Phase])[solved["phase"]]
    return {"lam": solved["lam"], "a": solved["a"], "phase": phases} | {
        name: solved[name] for name in ("reachable", *_MEASURES)
    }


@click.command()
@recovery_penalty_options
@option(RHO, many=True, default="0.1:0.9:9")
@option(ALPHA, default=None, help="The α at which to give the false-positive rate.")
@option(_REACHABLE)
@option(_BEST_TAU)
@option(boundaries.PRIOR)
@option(boundaries.SHAPE)
@_common
def boundary(
    penalty: str,
    lam: float | None,
    a: float | None,
    tau: float | None,
    alpha: float | None,
    reachable: bool,
    best_tau: bool,
    prior: str,
    shape: float,
    data_dir: Path,
    as_json: bool,
    out: Path | None,
    **shared: Any,
) -> None:
    """The noiseless recovery boundary α_c(ρ), and the false-positive rate."""
    chosen = penalty_fields(recovery_penalty(penalty, lam, a, tau))
    wanted: list[Calculation] = [boundaries.Boundary(alpha=alpha, **chosen, **shared)]
    if prior != boundaries.PRIOR.default:
        if reachable or penalty != "horseshoe" or lam or a:
            raise InputError(
                "--prior takes --tau and --shape, and no other penalty, --lam, --a or --reachable."
            )
        wanted = [
            boundaries.PriorBoundary(
                prior=prior, shape=shape, tau=tau or TAU.default, alpha=alpha, **shared
            )
        ]
    if reachable:
        wanted += [boundaries.Reach(**chosen, **shared), boundaries.BayesBoundary(**shared)]
    if best_tau:
        wanted.append(boundaries.BestTau(**shared))
    columns: Arrays = {}
    for calculation in wanted:
        parts = _calculate(calculation, "rho", data_dir)
        columns |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    emit(_rows(columns), as_json, out)


@click.command()
@_regression
@option(LAM, many=True)
@a_option
@_common
def replica(data_dir: Path, as_json: bool, out: Path | None, **settings: Any) -> None:
    """The replica-symmetric solution of regression at each λ."""
    parts = _calculate(replicas.Solutions(**settings), "lam", data_dir)
    tables = [_solution_columns(part) | {"other_solutions": part["others"]} for part in parts]
    emit([row for table in tables for row in _rows(table)], as_json, out)


@click.command("at-line")
@_regression
@option(A, many=True, default=None, show_default="3.7 for scad, else 3")
@option(LAM, hidden=True, expose_value=False)
@_common
def at_line(
    a: tuple[float, ...] | None, data_dir: Path, as_json: bool, out: Path | None, **settings: Any
) -> None:
    """Every λ where stability changes (lam_at), and where the solution ends (lam_limit)."""
    request = replicas.Crossings(a=a or (default_a(settings["penalty"]),), **settings)
    found = [
        {
            name: part[name][i][np.isfinite(part[name][i])].tolist()
            for name in ("lam_at", "lam_limit")
        }
        for part in _calculate(request, "a", data_dir)
        for i in range(len(part["lam_at"]))
    ]
    emit([{"a": a} | row for a, row in zip(request.a, found, strict=True)], as_json, out)


@click.command("map")
@_regression
@option(replicas.SIZE)
@click.option(
    "--lines", is_flag=True, help="Give the least-error and least-R lines and the best point."
)
@_common
def phase_map(
    size: int, lines: bool, data_dir: Path, as_json: bool, out: Path | None, **settings: Any
) -> None:
    """The replica solution over the whole (λ, a) plane."""
    plane = api.calculate(replicas.Plane(lam_steps=size, a_steps=size, **settings), data_dir)
    if not lines:
        return emit(_rows(_solution_columns(plane)), as_json, out)
    found = {name: replicas.part(plane, name) for name in ("least_error", "least_r")}
    found["best"] = api.calculate(replicas.BestPoint(**settings), data_dir)
    rows = [
        {"line": name} | row
        for name, line in found.items()
        for row in _rows(_solution_columns(line))
    ]
    return emit([row for row in rows if row["reachable"]], as_json, out)
