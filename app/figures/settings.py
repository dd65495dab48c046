"""A trace's own settings, which its rows of a CSV state in place of the page's."""

from collections.abc import Sequence

from sparsephase.app.parameters import ELASTIC_NET, has_a
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.ui.figure import Trace, with_settings
from sparsephase.theory import L1, PENALTIES

#: What may differ between a job's rows, or from what the page asked for.
_IN_ROWS = ("lam", "a", "alpha", "rho", "noise", "n", "trials")
_SHAPING = ("tau", "lam", "a")
#: For a curve that no penalty gives, such as Bayes-optimal AMP's.
NO_PENALTY: Row = dict.fromkeys(["penalty", *_SHAPING, "ridge"])


def penalty_settings(name: str, *, regression: bool) -> Row:
    """A curve's penalty, and None for each parameter that it does not feel."""
    family = PENALTIES.get(L1.name if name == ELASTIC_NET else name)
    if family is None:  # a script's own
        return {"penalty": name}
    felt = {p.name for p in family.parameters(regression=regression) if regression or has_a(name)}
    unfelt = dict.fromkeys(key for key in _SHAPING if key not in felt)
    return {"penalty": family.name} | unfelt | ({"ridge": 0.0} if name == L1.name else {})


def of_penalty(trace: Trace, name: str, *, regression: bool = True) -> Trace:
    return with_settings(trace, **penalty_settings(name, regression=regression))


def of_solutions(trace: Trace, name: str, solved: Arrays) -> Trace:
    """For a trace with a point for each replica solution."""
    return of_penalty(with_settings(trace, lam=solved["lam"], a=solved["a"]), name)


def of_rows(trace: Trace, rows: Sequence[Row]) -> Trace:
    """For a trace with a point for each of a job's rows."""
    names = [name for name in _IN_ROWS if rows and name in rows[0]]
    return with_settings(trace, **{name: [row[name] for row in rows] for name in names})
