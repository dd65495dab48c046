"""What the data page says: the verdict, and the table of coefficients."""

from typing import Any

import numpy as np

from sparsephase.app.requests import Row
from sparsephase.app.sheets import to_csv
from sparsephase.app.tables.files import ARRAYS
from sparsephase.app.tables.fitting import claims
from sparsephase.app.tables.messages import Message
from sparsephase.app.tables.table import counted
from sparsephase.app.tasks.fits import Model
from sparsephase.app.wording import percent, rounded, stated
from sparsephase.solvers.fitting.fit import path_notices
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.theory.losses import LOGISTIC

MOST_LISTED = 200

#: The page's controls for the settings that a table's messages name.
_CONTROLS = {
    "separator": "“Separator”",
    "decimal": "“Decimal mark”",
    "encoding": "“Encoding”",
    "header_row": "“Header row”",
    "sheet": "“Sheet”",
    "matrix": "“Matrix”",
    "missing": "“Missing values”",
    "incomplete": "“Incomplete rows”",
    "target": "“Response”",
    "factors": "the role “Factor”",
    "drop": "the role “Left out”",
    "keep": "the role “Predictor”",
    "unpenalised": "the role “Unpenalised”",
    "group": "the role “Group”",
    "weights": "the role “Weight”",
    "target_file": "“Response file”",
    "loss": "“Loss”",
    "event": "“Event”",
}


def for_page(message: Message) -> str:
    return message.worded(_CONTROLS.__getitem__)


def notices(of_design: list[dict[str, Any]], fit: Fit | None) -> tuple[list[str], list[str]]:
    """Those about the table, in the page's words, and those that change with the penalty."""
    messages = [Message(**notice) for notice in of_design]
    reworded = {message.worded(): for_page(message) for message in messages}
    if fit is None:
        return list(reworded.values()), []
    of_path = [notice for notice in path_notices(fit) if notice in fit.notices]
    return [reworded.get(text, text) for text in fit.notices if text not in of_path], of_path


def choose_response(name: str, preview: dict[str, Any]) -> str:
    alone = name.lower().endswith(ARRAYS) and all(c["kind"] != "extra" for c in preview["columns"])
    other_way = ", or add the file that holds it" * alone
    return f"Choose the response: the column to predict from the others{other_way}."


def verdict(fit: Fit, index: int, model: Model) -> str:
    family = model.penalty
    place = f"λ = {rounded(fit.lams[index])}" + f", a = {rounded(model.a)}" * (family.has_a())
    predictors = counted(model.shape[1], "predictor")
    keeps = f"At {place}, {family.label} keeps {fit.sizes[index]:,} of {predictors}"
    error = f"{rounded(fit.cv[index])}\u00a0±\u00a0{rounded(fit.cv_se[index], 2)}"
    error += f" by {fit.chosen_by}"
    if fit.ran_away[index]:
        return f"{keeps}, but the coefficients run away: they separate the two classes."
    if fit.best is None or not fit.converged[index]:
        return f"{keeps}, but the fit did not converge."
    if index == fit.best == 0:
        said = f": no model clearly beats this one's error, {error}"
    elif index == fit.best:
        said = f", with the least CV error, {error}"
    elif index == fit.one_se:
        said = f": the sparsest model within one standard error of the best, at {error}"
    else:
        said = f", with an error of {error}; the best has {rounded(fit.cv[fit.best])}"
    return f"{keeps}{said}.{'' if fit.stable[index] else ' Local minima compete here.'}"


def scores(fit: Fit, index: int) -> dict[str, str]:
    """How well a yes/no model does on left-out rows."""
    if fit.deviance is None or fit.misclassification is None or fit.auc is None:
        return {}
    found: dict[str, Any] = {
        "Deviance": (fit.deviance[index], rounded),
        "Misclassified": (fit.misclassification[index], percent),
        "AUC": (fit.auc[index], rounded),
    }
    return {name: word(x) if np.isfinite(x) else "–" for name, (x, word) in found.items()}


def terms(fit: Fit, index: int, model: Model) -> list[Row]:
    """The intercept and the non-zero coefficients, largest effects first."""
    coef, effects = fit.coef[index].tolist(), (fit.coef[index] * fit.spreads).tolist()
    order = np.argsort(-np.abs(effects), kind="stable")[: fit.sizes[index]].tolist()
    shares = [None] * len(coef) if fit.frequency is None else fit.frequency[index].tolist()
    rates = {finding.column: finding.fdr for finding in fit.findings}
    found: list[Any] = [
        ("(intercept)", float(fit.intercept[index]), None, None, None)
    ] * model.intercept
    found += [
        (fit.names[j], coef[j], effects[j], shares[j] and round(shares[j], 4), rates.get(j))
        for j in order
    ]
    names = ("term", "coefficient", "per_sd", "frequency", "fdr")
    rows = [dict(zip(names, term, strict=True)) for term in found]
    if fit.loss == LOGISTIC.name:
        ratios = fit.point(index)["odds_ratio"]
        rows = [row | {"odds_ratio": ratios.get(row["term"])} for row in rows]
    return rows


def _claimed(fit: Fit) -> str:
    count, rate = len(claims(fit)), stated(100 * (fit.fdr or 0))
    return f"{count or 'No'} {'discovery' if count < 2 else 'discoveries'} at {rate}% FDR"


def discovery_table(fit: Fit) -> dict[str, list[Row]]:
    return {_claimed(fit): [{"": claim} for claim in claims(fit) or ["–"]]} if fit.fdr else {}


def _odds(ratio: float) -> str:
    """One near 1, as of a column in small units, needs more digits to show its effect."""
    return rounded(ratio, 3 if abs(ratio - 1) > 0.1 else 5)


def coefficients(
    fit: Fit, index: int, model: Model, truth: dict[str, float] | None
) -> dict[str, Any]:
    """The data of the ``Coefficients`` widget."""
    point, rows = fit.rows()[index], terms(fit, index, model)
    about = {"penalty": model.penalty.name, "a": model.a} | point
    about |= {"ridge": model.penalty.ridge} if model.penalty.ridge else {}
    largest = np.abs(fit.coef[index] * fit.spreads).max(initial=0.0) or 1.0
    return {
        "about": f"λ = {rounded(point['lam'], 4)} ({rounded(point['lam_glmnet'], 4)} in glmnet)",
        "scores": scores(fit, index),
        # One unit of a generated column is many standard deviations.
        "odds": fit.loss == LOGISTIC.name and truth is None,
        "rows": [
            {
                "name": row["term"],
                "value": rounded(row["coefficient"], 4),
                "odds": "" if row.get("odds_ratio") is None else _odds(row["odds_ratio"]),
                "bar": row["per_sd"] and round(row["per_sd"] / largest, 2),
                "share": "" if row["frequency"] is None else percent(row["frequency"]),
                "discovered": row["fdr"] is not None and row["fdr"] <= (fit.fdr or 0),
            }
            | ({} if truth is None else {"truth": rounded(truth.get(row["term"], 0))})
            for row in rows[:MOST_LISTED]
        ],
        "claimed": _claimed(fit) if fit.fdr else "Testing the columns…",
        "claims": claims(fit)[:MOST_LISTED],
        "unlisted": len(rows[MOST_LISTED:]),
        "generated": truth is not None,
        "chosen": {"best": index == fit.best, "one_se": index == fit.one_se},
        "best": f"{fit.lams[fit.best or 0]:.4g}",
        "one_se": None if fit.one_se is None else f"{fit.lams[fit.one_se]:.4g}",
        "csv": to_csv([row | about for row in rows]).decode(),
    }
