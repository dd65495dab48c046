"""``sparsephase fit``."""

import hashlib
import shutil
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from sparsephase.app.cli.options import a_option, option, parse_list, stack
from sparsephase.app.cli.output import emit, format_table, output_options
from sparsephase.app.cli.running import job_options, run_job
from sparsephase.app.fields import InputError, Number
from sparsephase.app.parameters import PENALTY, SEED, A, make_penalty
from sparsephase.app.requests import Row
from sparsephase.app.store.store import Store
from sparsephase.app.tables.fitting import fit_design, read_design
from sparsephase.app.tables.sources import upload_file
from sparsephase.app.tables.table import Reading, printable
from sparsephase.app.tasks.fits import FOLDS, INTERCEPT, STANDARDISE, LiteralCv
from sparsephase.solvers.fit import Fit

# On data, λ has the units of the response.
LAM = Number(
    name="lam",
    label="Strength",
    help="The λ to report, for centred columns of unit norm.",
    default=None,
    low=1e-100,
    high=1e100,
)


def _names(flag: str, *target: str, help: str) -> Any:
    return click.option(flag, *target, metavar="NAME", multiple=True, help=f"{help} Repeatable.")


_column_options = stack(
    click.option("--target", metavar="NAME", required=True, help="The response."),
    _names("--drop", help="Leave this column out."),
    _names("--keep", help="Use only these columns."),
    _names("--factor", "factors", help="Treat this column as categories."),
    _names("--unpenalised", help="Keep this column in every model, unshrunk."),
)
_reading_options = stack(
    click.option(
        "--separator", "--sep", help="One character, or comma, semicolon, tab, space, bar."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", help="Such as cp1252 or utf-16.  [default: UTF-8]"),
    click.option("--header-row", type=int, help="The row of the column names; 0 if there is none."),
    click.option(
        "--sheet", "--matrix", help="The sheet of a workbook, or the predictors' variable."
    ),
    click.option("--missing", multiple=True, help="A further spelling of a missing value."),
)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_column_options
@option(PENALTY)
@a_option
@option(LAM, many=True, show_default="a path that reaches the least CV error")
@option(INTERCEPT)
@option(STANDARDISE)
@click.option("--cheap-loo", is_flag=True, help="For l1: the LOO form that needs no Hessian.")
@click.option("--diagram", metavar="LIST", help="Also fit at these a: the (λ, a) diagram.")
@click.option("--cv", metavar="loo|FOLDS", help="Also cross-validate literally, on a stored copy.")
@click.option("--random-starts", is_flag=True, help="Run --cv from 10 random starts, unannealed.")
@option(SEED, help="Fixes the folds and the random starts.")
@_reading_options
@output_options
@job_options
def fit(file: Path, as_json: bool, out: Path | None, **given: Any) -> None:
    """Fit a table (CSV, TSV, xlsx, npz or mat) along a λ path, and choose a model by LOO."""
    penalty = make_penalty(given["penalty"], a=given["a"], regression=True)
    others = [
        make_penalty(penalty.name, a=a, regression=True)
        for a in (parse_list(A, given["diagram"]) if given["diagram"] else ())
    ]
    folds = None if given["cv"] in (None, "loo") else _folds(given["cv"])
    if given["random_starts"] and not given["cv"]:
        raise InputError("--random-starts needs --cv.")
    if given["cheap_loo"] and not penalty.is_convex():
        raise InputError("--cheap-loo is for --penalty l1 only.")
    reading = {field.name: given[field.name] for field in fields(Reading)}
    columns = {name: given[name] for name in ("target", "drop", "keep", "factors", "unpenalised")}
    how = {"intercept": given["intercept"], "standardised": given["standardise"]}

    design = read_design(file, **columns, **reading)
    result = fit_design(design, penalty, given["lam"], cheap_loo=given["cheap_loo"], **how)
    for notice in result.notices:
        click.echo(printable(notice), err=True)
    document = {"target": design.target, "penalty": penalty.name, "a": penalty.a} | result.to_dict()
    rows = result.rows()

    if given["cv"]:
        job = LiteralCv(
            upload=_stored_copy(file, given["data_dir"]),
            shape=design.X.shape,
            lams=tuple(result.lams),
            folds=folds,
            fold_seed=given["seed"],
            **{name: given[name] for name in _SHARED_WITH_JOB},
            **columns | reading,
        )
        if folds and job.folds != folds:
            result.notices.append(f"Used {job.folds} folds, since there are only that many rows.")
            click.echo(result.notices[-1], err=True)
        read = run_job(job, given["data_dir"], given["workers"], given["scheduler"])
        document["literal_cv"] = job.rows(read)
        for start, curve in job.curves(read).items():
            name = f"literal_cv_{start}" if start else "literal_cv"
            for row, cv, failures in zip(rows, curve.cv.tolist(), curve.unconverged, strict=True):
                row[name] = cv
                row["unconverged_folds"] = row.get("unconverged_folds", 0) + int(failures)
    if others:
        fits = [fit_design(design, other, given["lam"], **how) for other in others]
        rows = [{"a": p.a} | row for p, f in zip(others, fits, strict=True) for row in f.rows()]
        document["diagram"] = rows
    elif out:
        rows = [
            row | coefficients for row, coefficients in zip(rows, result.coef_rows(), strict=True)
        ]
    emit(rows, as_json, out, document)
    if not as_json and result.best is not None:
        click.echo(f"\n{format_table(_chosen_models(result))}")


_SHARED_WITH_JOB = ("penalty", "a", "intercept", "standardise", "random_starts")


def _folds(text: str) -> int:
    try:
        return FOLDS.parse(text)
    except InputError as error:
        raise InputError(f"--cv takes loo or a number of folds: {error}") from None


def _stored_copy(file: Path, data_dir: Path) -> str:
    """The file as an upload. Its content names its owner, so that a second run resumes."""
    with file.open("rb") as content:
        owner = f"file {hashlib.file_digest(content, 'sha256').hexdigest()} {file.suffix}"
    uploads = Store(data_dir).uploads
    upload = (uploads.list(owner) or [uploads.create(owner, file.stat().st_size)])[0]
    copy = upload_file(uploads.folder(owner, upload), file.name)
    if not copy.exists() or copy.stat().st_size != file.stat().st_size:
        shutil.copyfile(file, copy)
    return upload


def _chosen_models(result: Fit) -> list[Row]:
    assert result.best is not None and result.one_se is not None
    best, sparsest = result.point(result.best), result.point(result.one_se)
    lines = [(key, best[key], sparsest[key]) for key in ("lam", "lam_glmnet", "cv", "cv_se")]
    lines.append(("(intercept)", best["intercept"], sparsest["intercept"]))
    for name in best["coef"] | sparsest["coef"]:
        lines.append((printable(name), best["coef"].get(name), sparsest["coef"].get(name)))
    return [dict(zip(("", "best", "one_se"), line, strict=True)) for line in lines]
