"""``sparsephase fit``."""

from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import click

from sparsephase.app.cli.options import given_penalty, option, parse_list, penalty_options
from sparsephase.app.cli.output import emit, format_table, output_options
from sparsephase.app.cli.running import job_options, run_job
from sparsephase.app.cli.table_options import (
    column_options,
    given_design,
    reading_options,
    stored_copy,
    table_file,
)
from sparsephase.app.fields import InputError, Number
from sparsephase.app.parameters import PENALTY, SEED, A
from sparsephase.app.requests import Row
from sparsephase.app.tables.cells import tidy
from sparsephase.app.tables.design import EncodedTable
from sparsephase.app.tables.fitting import claims, fit_design, penalty_for, read_predictors
from sparsephase.app.tables.table import printable, quoted
from sparsephase.app.tasks.fits import FDR, FOLDS, INTERCEPT, STANDARDISE, LiteralCv
from sparsephase.solvers.fitting.certainty import USUAL_RESAMPLES
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.theory import Penalty

# On data, λ has the units of the response.
LAM = Number(
    name="lam",
    label="Strength",
    help="The λ to report, for centred columns of unit norm.",
    default=None,
    low=1e-100,
    high=1e100,
)


@click.command()
@click.argument("file", type=table_file)
@column_options
@option(PENALTY)
@penalty_options(regression=True, without=["lam", "a"])
@option(A, default=None, show_default="3.7 for scad, else 3; four times that for a yes/no response")
@option(LAM, many=True, show_default="a path that reaches the least CV error")
@option(INTERCEPT)
@option(STANDARDISE)
@click.option("--cheap-loo", is_flag=True, help="For l1: the LOO form that needs no Hessian.")
@click.option("--diagram", metavar="LIST", help="Also fit at these a: the (λ, a) diagram.")
@click.option("--cv", metavar="loo|FOLDS", help="Also cross-validate this way, on a stored copy.")
@click.option("--random-starts", is_flag=True, help="Run --cv from 10 random starts, unannealed.")
@option(FDR, default=None, help="Also give the discoveries at this false-discovery rate.")
@click.option(
    "--resamples",
    type=click.IntRange(0, 10_000),
    help=f"Half-samples for selection frequencies.  [default: {USUAL_RESAMPLES} with --fdr]",
)
@option(SEED, help="Fixes the folds, the resamples and the random starts.")
@click.option(
    "--predict", type=table_file, help="Predict each row of this table by the best model."
)
@click.option("--predict-sheet", help="The sheet or matrix of that table.")
@reading_options
@output_options
@job_options
def fit(file: Path, as_json: bool, out: Path | None, **given: Any) -> None:
    """Fit a table (CSV, TSV, xlsx, npz, npy or mat) along a λ path, and choose a model by CV."""
    penalty = given_penalty(given | {"lam": None})
    a_values = parse_list(A, given["diagram"]) if given["diagram"] else ()
    others = [given_penalty(given | {"lam": None, "a": a}) for a in a_values]
    given["folds"] = None if given["cv"] in (None, "loo") else _folds(given["cv"])
    if given["random_starts"] and not given["cv"]:
        raise InputError("--random-starts needs --cv.")
    if given["cheap_loo"] and not penalty.is_lasso():
        raise InputError("--cheap-loo is for --penalty l1 only.")
    if given["predict_sheet"] and not given["predict"]:
        raise InputError("--predict-sheet needs --predict.")

    design = given_design(file, given)
    penalty = penalty_for(design.loss, given)
    new = given["predict"] and read_predictors(
        given["predict"], design, sheet=given["predict_sheet"]
    )
    fit_with = partial(
        fit_design,
        design,
        lams=given["lam"],
        intercept=given["intercept"],
        standardised=given["standardise"],
        cheap_loo=given["cheap_loo"],
        seed=given["seed"],
    )
    usual = USUAL_RESAMPLES if given["fdr"] else 0
    resamples = usual if given["resamples"] is None else given["resamples"]
    result = fit_with(penalty, fdr=given["fdr"], resamples=resamples)
    if (given["folds"] or 0) > result.units:
        result.notices.append(f"Used {result.units} folds: there are no more rows or groups.")
    result.notices.extend(new.notices if new else [])
    if new and design.classes:
        event = f"{quoted(design.target)} is {quoted(tidy(design.classes[1]))}"
        result.notices.append(f"Each prediction is the probability that {event}.")
    for notice in result.notices:
        click.echo(printable(notice), err=True)

    document: Row = {
        "target": design.target,
        "penalty": penalty.name,
        "a": penalty.a,
        **({"ridge": penalty.ridge} if penalty.ridge else {}),
    } | result.to_dict()
    rows: list[Row] = result.rows()
    if given["cv"]:
        document["literal_cv"] = _literal_cv(file, design, penalty, result, given)
        _add_literal_columns(rows, document["literal_cv"])
    if others:
        document["diagram"] = [{"a": p.a} | row for p in others for row in fit_with(p).rows()]
        # Literal CV belongs to the path at --a, so that path joins the table.
        checked = [{"a": penalty.a} | row for row in rows if given["cv"]]
        rows = checked + [r for r in document["diagram"] if not checked or r["a"] != penalty.a]
    elif out:
        rows = [row | more for row, more in zip(rows, result.coef_rows(), strict=True)]
        if result.classes:
            _add_odds_ratios(rows, document["path"])
    if new:
        if result.best is None:
            raise InputError("Cannot predict: no λ converged, so there is no best model.")
        document["predictions"] = result.predict(new.X).tolist()
        rows = [{"row": i, "prediction": y} for i, y in enumerate(document["predictions"], 1)]
    emit(rows, as_json, out, document)
    if not as_json and result.best is not None:
        click.echo(f"\nChosen by {result.chosen_by}:\n{format_table(_chosen_models(result))}")
    if not as_json and (given["fdr"] or resamples):
        click.echo(f"\n{_how_sure(result)}")


def _literal_cv(
    file: Path, design: EncodedTable, penalty: Penalty, result: Fit, given: Row
) -> list[Row]:
    job = LiteralCv(
        **vars(design.selection) | stored_copy(file, given["data_dir"], given["target_file"]),
        **{name: given[name] for name in ("intercept", "standardise", "folds", "random_starts")},
        penalty=penalty,
        shape=design.X.shape,
        non_zeros=design.non_zeros,
        units=result.units,
        lams=tuple(result.lams),
        fold_seed=given["seed"],
    )
    return job.rows(run_job(job, given["data_dir"], given["workers"], given["scheduler"]))


def _add_literal_columns(rows: list[Row], literal: list[Row]) -> None:
    """``literal`` has one row per λ for each start in turn."""
    for row, found in zip(cycle(rows), literal):
        row["unconverged_folds"] = row.get("unconverged_folds", 0) + found["unconverged"]
        row[f"literal_cv_{found['start']}" if found["start"] else "literal_cv"] = found["cv"]


def _add_odds_ratios(rows: list[Row], path: list[Row]) -> None:
    names = [key.removeprefix("coef:") for key in rows[0] if key.startswith("coef:")]
    for row, point in zip(rows, path, strict=True):
        row |= {f"odds_ratio:{name}": point["odds_ratio"].get(name, 1.0) for name in names}


def _folds(text: str) -> int:
    try:
        return FOLDS.parse(text)
    except InputError as error:
        raise InputError(f"--cv takes loo or a number of folds: {error}") from None


def _how_sure(result: Fit) -> str:
    rows = [
        row | {"name": printable(row["name"]), "alike": list(map(printable, row["alike"]))}
        for row in result.variables()
    ]
    lines = [f"How sure:\n{format_table(rows)}"] if rows else []
    if result.discoveries is not None:
        names = printable(", ".join(claims(result))) or "none"
        lines.append(f"Discoveries at a false-discovery rate of {result.fdr:g}: {names}.")
    return "\n\n".join(lines)


def _chosen_models(result: Fit) -> list[Row]:
    assert result.best is not None and result.one_se is not None
    best, sparsest = result.point(result.best), result.point(result.one_se)
    keys = ("lam", "lam_glmnet", "cv", "cv_se", "deviance", "misclassification", "auc")
    rows = [{"": key, "best": best[key], "one_se": sparsest[key]} for key in keys if key in best]
    rows.append({"": "(intercept)", "best": best["intercept"], "one_se": sparsest["intercept"]})
    columns = {"best": best["coef"], "one_se": sparsest["coef"]}
    if "odds_ratio" in best:
        columns |= {
            "best_odds_ratio": best["odds_ratio"],
            "one_se_odds_ratio": sparsest["odds_ratio"],
        }
    return rows + [
        {"": printable(name)} | {key: values.get(name) for key, values in columns.items()}
        for name in best["coef"] | sparsest["coef"]
    ]
