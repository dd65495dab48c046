"""A plan in sentences, for the pages and the command."""

import math
from collections.abc import Sequence

from sparsephase.app.parameters import in_sentence
from sparsephase.app.requests import Row
from sparsephase.app.wording import rounded
from sparsephase.theory import L1
from sparsephase.theory.planning import MOST_SAMPLES, Scenario


def name_of(row: Row) -> str:
    return "the LASSO" if row["penalty"] == L1.name else in_sentence(row["penalty"])


def about(value: float) -> str:
    """To two digits, which is as far as a plan can be trusted."""
    return rounded(value, 2)


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def best_row(scenario: Scenario, rows: Sequence[Row]) -> Row | None:
    """The penalty that asks the least, or finds the most."""
    key = scenario.unknown or "power"
    sign = 1 if key in ("m", "snr") else -1
    return min((row for row in rows if row[key]), key=lambda row: sign * row[key], default=None)


def _unmet(scenario: Scenario, rows: Sequence[Row]) -> str:
    goal = f"{percent(scenario.power)} power at a false-discovery rate of {percent(scenario.fdr)}"
    if tried := [row["last_tried"] for row in rows if row.get("last_tried")]:
        easiest = {
            "m": f"up to {max(tried):,} samples",
            "k": "even a single effect",
            "snr": f"a signal-to-noise ratio of up to {max(tried):,g}",
        }[scenario.unknown or ""]
        return f"This goal was not met: with {easiest}, no simulation had {goal}."
    why = {
        "m": f"not even {MOST_SAMPLES:,} samples give",
        "k": "even with a single effect, these samples do not give",
        "snr": "however strong the effects, these samples do not give",
    }
    return f"This goal cannot be met: {why[scenario.unknown or '']} {goal}."


def about_logistic(scenario: Scenario, best: Row | None) -> str:
    """What a signal-to-noise ratio means for a yes or no."""
    k, snr = (best or vars(scenario))["k"], (best or vars(scenario))["snr"]
    odds = ""
    if k and snr:
        ratio = rounded(math.exp(math.sqrt(snr / k)), 3)
        odds = f": a typical effect is an odds ratio of {ratio} per standard deviation"
    return (
        f"Here the signal-to-noise is the variance of the log-odds{odds}. "
        "Half the outcomes are taken to be yes; a rarer one needs more samples."
    )


def verdict(scenario: Scenario, rows: Sequence[Row], is_guide: bool) -> str:
    """``is_guide`` says that theory does not hold for these columns."""
    key, best = scenario.unknown or "power", best_row(scenario, rows)
    is_simulated = any(row["source"] == "simulation" for row in rows)
    if best is None and not scenario.unknown:
        return f"No effect can be found at a false-discovery rate of {percent(scenario.fdr)}."
    if best is None:
        return _unmet(scenario, rows)
    value, show = best[key], percent if key == "power" else about
    explained = "" if scenario.is_logistic else f" (R² = {value / (1 + value):.2g})"
    sentence, other = {
        "m": (f"about {show(value)} samples", "needs {}"),
        "k": (f"up to {show(value)} effect{'s' * (value > 1)} can be found", "manages {}"),
        "snr": (f"a signal-to-noise ratio of {show(value)}{explained} is enough", "needs {}"),
        "power": (f"{show(value)} of the effects can be found", "finds {}"),
    }[key]
    sentence += f" with {name_of(best)}"
    lasso = next((row for row in rows if row["penalty"] == L1.name), best)
    if lasso is not best:
        same = lasso[key] and show(lasso[key]) == show(value)
        outcome = other.format(show(lasso[key])) if lasso[key] else "falls short of the goal"
        sentence += f"; the LASSO {'does as well' if same else outcome}"
    if is_simulated:
        return f"By simulation, {sentence}."
    if is_guide:
        return f"Only a guide until it is simulated: {sentence}."
    return f"{sentence[0].upper()}{sentence[1:]}."
