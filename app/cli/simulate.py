"""``sparsephase simulate``: the experiment behind each theoretical curve."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from sparsephase.app import api
from sparsephase.app.cli.options import Decorator, given_penalty, option, penalty_options, stack
from sparsephase.app.cli.output import emit, output_options
from sparsephase.app.cli.running import data_dir_option, job_options, run_job
from sparsephase.app.fields import InputError
from sparsephase.app.requests import Row
from sparsephase.app.tasks.close_up import CloseUp, step_rows
from sparsephase.app.tasks.plane import NoisyPlane, RecoveryPlane
from sparsephase.app.tasks.predictions import final_errors
from sparsephase.app.tasks.problems import Setting, Simulation
from sparsephase.app.tasks.recovery import FalsePositives, Recovery
from sparsephase.app.tasks.regression import LocalMinima, Regression
from sparsephase.app.tasks.tuned import BestError
from sparsephase.solvers.experiments.scaling import half_points, interval, scaling_fit


def _options(kind: type[Setting], **defaults: Any) -> Decorator:
    """An option for each parameter that a request takes; one with a tuple takes a LIST."""
    options = []
    for parameter in kind.takes:
        default = defaults.get(parameter.name, parameter.default)
        if many := isinstance(default, tuple):
            default = ",".join(map(str, default)) or None
        options.append(option(parameter, many=many, default=default))
    own = [*kind.spans, *(parameter.name for parameter in kind.takes)]
    numbers = penalty_options(regression=kind.regression, without=own)
    return stack(options[0], numbers, *options[1:], output_options)


def _request(kind: type[Any], given: Row) -> Any:
    if isinstance(given["penalty"], str):  # for a refusal that names the option
        given_penalty({k: v for k, v in given.items() if not isinstance(v, tuple)}, kind.regression)
    return kind(**given)


def _rows(kind: type[Simulation], given: Row) -> tuple[Simulation, list[Row]]:
    where = [given.pop(name) for name in ("data_dir", "workers", "scheduler")]
    job = _request(kind, given)
    return job, job.rows(run_job(job, *where))


_half_option = click.option(
    "--half", is_flag=True, help="Print only the α where half the trials recover."
)


@click.group()
def simulate() -> None:
    """Simulate on random problems. Trials are stored, so a repeated command is instant.

    A LIST is 0.1,0.2 or start:stop:count.
    """


@simulate.command()
@_options(Recovery)
@_half_option
@click.option("--theory", is_flag=True, help="Add mse_theory, state evolution's final error.")
@job_options
def recovery(half: bool, theory: bool, as_json: bool, out: Path | None, **given: Any) -> None:
    """Noiseless recovery by AMP or VAMP, at every combination of ρ, α and N."""
    job, rows = _rows(Recovery, given)
    for row in rows if theory else ():
        ensemble = replace(job.ensemble, rho=row["rho"])
        final = final_errors(
            job.penalty, ensemble, [row["alpha"]], given["max_iterations"], given["solver"]
        )
        row["mse_theory"] = final.compute()["mse"].item()
    emit(half_points(rows) if half else rows, as_json, out)


@simulate.command()
@_options(Recovery, n=(250, 500, 1000), trials=100)
@job_options
def scaling(as_json: bool, out: Path | None, **given: Any) -> None:
    """Fit α_c and the exponent of finite-size scaling to recovery's trials."""
    if len(set(given["n"])) < 2 or len(set(given["alpha"])) < 2:
        raise InputError("A scaling fit needs at least two values each of --n and --alpha.")
    rows, fits = _rows(Recovery, given)[1], []
    for rho in dict.fromkeys(given["rho"]):
        fit = scaling_fit([row for row in rows if row["rho"] == rho])
        if fit is None:
            raise InputError(
                f"At rho = {rho:g}, too few values of --alpha are inside the transition: two "
                "sizes each need two where only some trials recover."
            )
        fits.append(
            {"rho": rho}
            | interval("alpha_c", fit.alpha_c)
            | interval("exponent", fit.exponent)
            | interval("fraction", fit.fraction)
            | {"misfit": fit.misfit}
        )
    emit(fits, as_json, out)


@simulate.command()
@_options(RecoveryPlane)
@_half_option
@job_options
def plane(half: bool, as_json: bool, out: Path | None, **given: Any) -> None:
    """Noiseless recovery over the (ρ, α) plane, with most trials near the boundary."""
    rows = _rows(RecoveryPlane, given)[1]
    emit(half_points(rows) if half else rows, as_json, out)


def _add_table(name: str, kind: type[Simulation], summary: str) -> None:
    """A command that prints a job's rows."""

    @simulate.command(name, help=summary)
    @_options(kind)
    @job_options
    def command(as_json: bool, out: Path | None, **given: Any) -> None:
        emit(_rows(kind, given)[1], as_json, out)


_add_table("fpr", FalsePositives, "The false-positive rate of noiseless recovery.")
_add_table("noisy-plane", NoisyPlane, "The least reachable error over the noisy (ρ, α) plane.")
_add_table("regression", Regression, "Regression's errors and support along λ.")
_add_table("minima", LocalMinima, "The local minima that random starts find, along λ.")
_add_table("best", BestError, "Each penalty's least reachable error and its (λ, a), by noise.")


@simulate.command()
@_options(CloseUp)
@data_dir_option
def instance(as_json: bool, out: Path | None, data_dir: Path, **given: Any) -> None:
    """AMP or VAMP on one problem, iteration by iteration, beside state evolution."""
    emit(step_rows(api.calculate(_request(CloseUp, given), data_dir)), as_json, out)
