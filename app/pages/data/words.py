"""What the data page says: the verdict, and the table of coefficients."""

from typing import Any

import numpy as np

from sparsephase.app.sheets import to_csv
from sparsephase.app.tables.messages import Message
from sparsephase.app.tables.table import counted
from sparsephase.app.tasks.fits import Model
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.theory import PENALTIES

MOST_LISTED = 200

#: The page's controls for the settings that a table's messages name.
_CONTROLS = {
    "separator": "“Separator”",
    "decimal": "“Decimal mark”",
    "encoding": "“Encoding”",
    "header_row": "“Header row”",
    "sheet": "“Sheet or matrix”",
    "matrix": "“Sheet or matrix”",
    "missing": "“Missing values”",
    "incomplete": "“Incomplete rows”",
    "target": "“Response”",
    "factors": "the role “Factor”",
    "drop": "the role “Left out”",
    "keep": "the role “Predictor”",
    "unpenalised": "the role “Unpenalised”",
    "group": "the role “Group”",
}


def for_page(message: Message) -> str:
    return message.worded(_CONTROLS.__getitem__)


def _rounded(value: float, digits: int = 3) -> str:
    short = f"{value:.{digits}g}"
    return f"{float(short):,.0f}" if "e+" in short and abs(value) < 1e9 else short


def verdict(fit: Fit, index: int, model: Model) -> str:
    family = PENALTIES[model.penalty]
    place = f"λ = {_rounded(fit.lams[index])}" + f", a = {model.a:.3g}" * (family.has_a())
    predictors = counted(model.shape[1], "predictor")
    keeps = f"At {place}, {family.label} keeps {fit.sizes[index]:,} of {predictors}"
    error = f"{_rounded(fit.cv[index])}\u00a0±\u00a0{_rounded(fit.cv_se[index], 2)}"
    error += f" by {fit.chosen_by}"
    if fit.best is None or not fit.converged[index]:
        return f"{keeps}, but the fit did not converge."
    if index == fit.best == 0:
        said = f": no model clearly beats this one's error, {error}"
    elif index == fit.best:
        said = f", with the least CV error, {error}"
    elif index == fit.one_se:
        said = f": the sparsest model within one standard error of the best, at {error}"
    else:
        said = f", with an error of {error}; the best has {_rounded(fit.cv[fit.best])}"
    return f"{keeps}{said}.{'' if fit.stable[index] else ' Local minima compete here.'}"


def coefficients(
    fit: Fit, index: int, model: Model, truth: dict[str, float] | None
) -> dict[str, Any]:
    """The data of the ``Coefficients`` widget: largest effects first."""
    point, effects = fit.point(index), fit.coef[index] * fit.spreads
    order = np.argsort(-np.abs(effects), kind="stable")[: fit.sizes[index]]
    terms: list[Any] = [("(intercept)", point["intercept"], None)] if model.intercept else []
    terms += [(fit.names[j], float(fit.coef[index, j]), float(effects[j])) for j in order]
    about = {"penalty": model.penalty, "a": model.a}
    about |= {key: value for key, value in point.items() if key not in ("coef", "intercept")}
    largest = np.abs(effects).max(initial=0.0) or 1.0
    return {
        "about": f"λ = {point['lam']:.4g} ({point['lam_glmnet']:.4g} in glmnet)",
        "rows": [
            {
                "name": name,
                "value": _rounded(value, 4),
                "bar": effect and round(effect / largest, 2),
            }
            | ({} if truth is None else {"truth": f"{truth.get(name, 0):.3g}"})
            for name, value, effect in terms[:MOST_LISTED]
        ],
        "unlisted": len(terms[MOST_LISTED:]),
        "generated": truth is not None,
        "chosen": {"best": index == fit.best, "one_se": index == fit.one_se},
        "one_se": None if fit.one_se is None else f"{fit.lams[fit.one_se]:.4g}",
        "csv": to_csv(
            [
                {"term": name, "coefficient": value, "per_sd": effect} | about
                for name, value, effect in terms
            ]
        ).decode(),
    }
