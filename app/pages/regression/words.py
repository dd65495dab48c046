"""The regression page's verdict, its notes on the map, and how to reproduce it."""

from sparsephase.app.pages import common
from sparsephase.app.pages.recipes import command_line, theory_imports
from sparsephase.app.pages.regression.setting import Setting
from sparsephase.app.parameters import LAM, A, in_sentence
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.maps import NUMBERS, Span
from sparsephase.app.ui.page import State
from sparsephase.app.wording import percent, rounded, stated
from sparsephase.theory import L1, Phase


def _compared(ratio: float) -> str:
    if ratio > 1000:
        return "over 1,000 times"
    if ratio > 1.005:
        return f"{rounded(ratio)} times"
    if ratio > 0.995:
        return "about the same as"
    if ratio > 0.1:
        return f"{1 - ratio:.0%} below"
    return f"1/{1 / ratio:.0f} of" if ratio > 0.001 else "under a thousandth of"


def verdict(at: Setting, here: Arrays) -> str:
    where = f"At its best λ = {rounded(at.penalty.lam)}," if at.best_lam else "Here"
    subject, phase = f"{where} {in_sentence(at.name)}", here["phase"][0]
    if phase == Phase.NONE:
        remedy = "a or λ" if at.ensemble.is_logistic else "λ"
        return f"{subject} has no replica-symmetric solution: raise {remedy} to find one."
    error, best = here["eps_x"][0], float(at.curves[L1.name]["least_error.eps_x"])
    if here["s_annealed"][0] > here["s"][0]:
        return (
            f"{subject} is {'stable but' if phase == Phase.STABLE else 'unstable and'} out of "
            f"reach: annealing is held up before it gets to the predicted ε_x = {rounded(error)}."
        )
    if phase == Phase.UNSTABLE:
        return (
            f"{subject} is unstable: it has many local minima, "
            f"and the predicted ε_x = {rounded(error)} is only a guide."
        )
    ending = "."
    if at.ensemble.is_logistic:
        ending = f", and it misclassifies {percent(here['misclassification'][0])} of new rows."
    return (
        f"{subject} is stable and finds {percent(here['tp'][0])} of the non-zeros, "
        f"with ε_x = {rounded(error)}: {_compared(error / best)} the LASSO's best. "
        f"Of its discoveries, {percent(here['fdr'][0])} are false{ending}"
    )


def map_notes(at: Setting, state: State, lams_at: list[float], best: Arrays | None) -> list[str]:
    notes = []
    if not at.penalty.is_convex():
        crossed = f"is at λ = {', '.join(map(rounded, lams_at))}" if lams_at else "is at no λ"
        notes.append(f"At a = {stated(at.penalty.a)} the AT line {crossed}.")
    for span, past in zip(at.spans, ("right of", "above"), strict=True):
        if (value := state[span.name]) < span.low:
            symbol = NUMBERS[span.name].symbol
            notes.append(
                f"{symbol} = {stated(value)} is below this axis, so the ring is on its edge."
            )
        if best and span.name == A.name and best["a"] > span.high:
            a = rounded(float(best["a"]))
            notes.append(f"The best point is {past} the plot, at a = {a}: almost convex.")
    return notes


def commands(at: Setting) -> list[str]:
    flat, (x, y) = common.flat(*at.model, regression=True), at.spans

    def without(*names: str) -> dict[str, object]:
        return {name: value for name, value in flat.items() if name not in names}

    plane = {
        "x_axis": x.name,
        "y_axis": y.name,
        "x_range": x[1:],
        "y_range": y[1:],
        "size": at.size,
    }
    held = {"best_lam": True} | without(LAM.name, *at.axes) if at.best_lam else without(*at.axes)
    return [
        *[command_line("replica", flat)] * at.lam_in_range,
        command_line("at-line", without(LAM.name)),
        command_line("map", plane | held | {"out": "map.csv"}),
    ]


def python(at: Setting) -> str:
    def values(span: Span) -> str:
        spacing = "geomspace" if span.log else "linspace"
        return f"    {span.name}=np.{spacing}({span.low!r}, {span.high!r}, {at.size}),\n"

    names = "Ensemble", "at_crossings", "parameter_map", "solve_replica"
    return (
        f"import numpy as np\n{theory_imports(at.penalty, *names)}"
        f"penalty = {at.penalty!r}\nensemble = {at.ensemble!r}\n"
        "print(solve_replica(penalty, ensemble), at_crossings(penalty, ensemble))\n"
        f"plane = parameter_map(\n    penalty,\n    ensemble,\n{''.join(map(values, at.spans))}"
        + "    best_lam=True,\n" * at.best_lam
        + ")"
    )
