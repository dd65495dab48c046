"""``sparsephase plan``."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from sparsephase.app import api
from sparsephase.app.cli.options import option, theory_penalty
from sparsephase.app.cli.output import emit, output_options
from sparsephase.app.cli.running import job_options, run_job
from sparsephase.app.cli.table_options import (
    predictor_options,
    reading_options,
    stored_copy,
    table_file,
)
from sparsephase.app.fields import InputError, refusing
from sparsephase.app.pages.plan.words import about_logistic, best_row, verdict
from sparsephase.app.parameters import LOSS, PENALTY, SEED, A, is_logistic
from sparsephase.app.requests import Row
from sparsephase.app.tables.design import Selection
from sparsephase.app.tables.messages import Message
from sparsephase.app.tables.table import printable
from sparsephase.app.tasks import planning as tasks
from sparsephase.app.tasks.planning import Pilot, PilotDiagram, PlanSimulation, Question
from sparsephase.app.tasks.tables import read_report
from sparsephase.solvers.planning.pilot import INVENTED
from sparsephase.solvers.planning.plan import Family, scenario_for, settle, starts
from sparsephase.theory import PENALTIES
from sparsephase.theory.planning import predict


@click.command()
@option(tasks.CANDIDATES, default=None)
@option(tasks.EFFECTS, default=None, help="How many of them do. Leave it out to find the most.")
@option(tasks.SNR, default=None, help="Var(Ax0)/σ². Leave it out to find the least.")
@option(tasks.R2, default=None, help="In place of --snr, which is R²/(1 − R²).")
@option(tasks.SAMPLES, default=None, help="Samples. Leave it out to find the least.")
@option(tasks.POWER)
@option(tasks.FDR)
@option(tasks.SIZES, help="The effects' sizes.")
@option(tasks.SIZE, many=True)
@option(tasks.CORRELATION, help="Columns i and j correlate at this to the power |i − j|.")
@option(LOSS, help="logistic for a yes or no; --snr is then the variance of the log-odds.")
@option(PENALTY, many=True, default=None, show_default="all")
@option(A, default=None, show_default="each penalty's best")
@click.option(
    "--simulate/--no-simulate",
    default=None,
    help="Check the plan on generated studies.  [default: with --correlation or --pilot]",
)
@option(tasks.STUDIES, default=None, show_default="enough for 1000 effects")
@option(SEED)
@click.option("--pilot", type=table_file, help="Plant the effects in this table's columns.")
@click.option("--diagram", is_flag=True, help="Give the pilot's power over k and snr instead.")
@click.option("--target", metavar="NAME", default="", help="The pilot's response, to leave out.")
@predictor_options
@reading_options
@output_options
@job_options
def plan(as_json: bool, out: Path | None, **given: Any) -> None:
    """How many samples a study needs; or with --m, how many or how weak effects it can find."""
    if given["r2"] and given["snr"]:
        raise InputError("Give --snr or --r2, not both.")
    if given["r2"] and is_logistic(given):
        raise InputError("With --loss logistic give --snr, the variance of the log-odds, not --r2.")
    if given["effects"] and given["signal"] != tasks.SIZES.default:
        raise InputError("Give --signal or --effects, not both.")
    if given["diagram"] and not given["pilot"]:
        raise InputError("--diagram needs --pilot.")
    if given["r2"]:
        given["snr"] = given["r2"] / (1 - given["r2"])
    names = list(dict.fromkeys(given["penalty"] or PENALTIES))
    penalties = [theory_penalty(given | {"penalty": name}) for name in names]
    question = _question(given | {"k": 1, "snr": None} if given["diagram"] else given)
    where = [given[name] for name in ("data_dir", "workers", "scheduler")]
    run = {name: given[name] for name in ("trials", "seed")}
    if given["diagram"]:
        jobs = [PilotDiagram.of(question, penalty, **run) for penalty in penalties]
        emit([row for job in jobs for row in job.rows(run_job(job, *where))], as_json, out)
        return

    scenario, is_guide = question.scenario, bool(question.pilot or question.correlation)
    families: list[Family] = [one if given["a"] else type(one) for one in penalties]
    rows = [predict(family, scenario) for family in families]
    if is_guide if given["simulate"] is None else given["simulate"]:
        try:
            job = PlanSimulation.of(question, starts(scenario, families, rows), **run)
        except InputError as error:
            raise InputError(f"{error} --no-simulate gives theory's answer.") from None
        simulated = job.rows(run_job(job, *where)) if job.starts else []
        rows = settle(scenario, rows, simulated, bool(question.pilot))
        if question.pilot and any((row["m"] or 0) > question.pilot_rows for row in rows):
            click.echo(INVENTED.format(rows=question.pilot_rows), err=True)
    emit(rows, as_json, out)
    click.echo(verdict(scenario, rows, is_guide), err=True)
    if scenario.is_logistic:
        click.echo(about_logistic(scenario, best_row(scenario, rows)), err=True)


def _question(given: Row) -> Question:
    names = "n", "k", "snr", "m", "power", "fdr", "correlation", "loss"
    asked = {name: given[name] for name in names}
    sizes = {"signal": given["signal"], "effects": given["effects"] or ()}
    table = _pilot(given["pilot"], given) if given["pilot"] else {}
    with refusing("--"):
        matrix = Question(k=1, snr=1.0, **table).matrix if table else None
        scenario = scenario_for(matrix, **asked)
    return Question(**{name: getattr(scenario, name) for name in asked} | sizes | table)


def _pilot(file: Path, given: Row) -> Row:
    selection = {one.name: given[one.name] for one in fields(Selection) if one.name in given}
    source = Pilot(**selection | stored_copy(file, given["data_dir"]))
    report = read_report(api.calculate(source, given["data_dir"]))
    for notice in report["notices"]:
        click.echo(printable(Message(**notice).worded()), err=True)
    click.echo("The pilot has {:,} rows and {:,} candidates.".format(*report["shape"]), err=True)
    return tasks.on_pilot(source, report["shape"])
