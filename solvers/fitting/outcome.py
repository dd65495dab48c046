"""What kind of response a table has, and so which loss fits it."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.design import Flags, as_floats
from sparsephase.theory.losses import LOGISTIC, SQUARED, Loss, as_loss
from sparsephase.theory.penalties import Floats, Penalty, as_penalty

#: Words that mark a class as the event, or as its absence. With neither, the event is the later.
_EVENTS = {"yes", "y", "true", "t", "case", "positive", "pos", "+", "present", "event", "success"}
_EVENTS |= {"dead", "died", "disease", "diseased", "sick", "malignant", "tumor", "tumour", "high"}
_ABSENCES = {"no", "n", "false", "f", "control", "ctrl", "negative", "neg", "-", "absent", "none"}
_ABSENCES |= {"alive", "healthy", "normal", "benign", "low", "not", "non"}
#: With fewer rows of a class, some of the ten folds have none.
FEW_EVENTS = 10


@dataclass(frozen=True)
class Outcome:
    loss: Loss
    #: With the logistic loss, 1 for the event and 0 otherwise.
    y: Floats
    #: With that loss, the other value and the event, as they were given.
    classes: tuple[Any, Any] | None = None

    @classmethod
    def of(cls, y: ArrayLike, loss: Loss | str | None = None, event: Any = None) -> Self:
        """With no loss named, a response of two values gets the logistic one."""
        wanted = None if loss is None else as_loss(loss)
        values = _labels(y)
        is_text = values.dtype == object
        if wanted == SQUARED:
            if event is not None:
                raise ValueError("an event needs the logistic loss, not the squared")
            return cls(SQUARED, as_floats("y", values))
        if not is_text and not np.isfinite(values).all():
            return cls(wanted or SQUARED, values)  # whoever checks y will say where
        classes = sorted(set(values.ravel().tolist())) if is_text else np.unique(values).tolist()
        if len(classes) != 2:
            if not is_text and wanted is None and event is None:
                return cls(SQUARED, values)
            shown = ", ".join(map(_quoted, classes[:5])) + ", …" * (len(classes) > 5)
            count = f"{len(classes):,} values" if len(classes) != 1 else "only one class"
            raise ValueError(f"the response has {count} ({shown}), but a yes/no fit needs two")
        is_flag = isinstance(np.asarray(y).flat[0], bool | np.bool_) and classes == [0, 1]
        labels = list(map(bool if is_flag else _plain, classes))
        other, chosen = sorted(labels, key=_eventfulness) if event is None else _as(labels, event)
        return cls(LOGISTIC, 1.0 * (values == chosen), (other, chosen))

    def notices(self, y: Floats, lone: Flags) -> list[str]:
        """Of the rows that are used, and those of them that are all of their class."""
        if self.classes is None:
            return []
        other, event = names = [_quoted(label) for label in self.classes]
        notices = [
            f"The response has two values, so it is fitted by the logistic loss. The event is "
            f"{event} ({int(y.sum()):,} of {y.size:,} rows), against {other}."
        ]
        rare = int(y.mean() < 0.5)
        if lone.any():
            alone = 1 - int(y[~lone][0])
            notices.append(
                f"Only one {'group' if lone.sum() > 1 else 'row'} has {names[alone]}, so "
                "no model can be tested on that class. The errors are those of the other class "
                "alone, and the largest λ is chosen."
            )
        elif (count := int(np.sum(y == rare))) < FEW_EVENTS:
            notices.append(f"Only {count} rows have {names[rare]}, so every error is rough.")
        return notices


def _labels(y: Any) -> Any:
    """Numbers where all are, and otherwise text."""
    if np.asarray(y).dtype.kind not in "OUST":
        return as_floats("y", y)
    try:
        return as_floats("y", y)
    except ValueError:
        import pandas as pd

        labels: Any = np.ma.asarray(y, dtype=object).filled(np.nan)
    if (gaps := np.flatnonzero(pd.isna(labels))).size:
        raise ValueError(f"y has no label for row {gaps[0]}")
    return labels.astype(str).astype(object)


def _eventfulness(label: Any) -> int:
    word = str(label).strip().casefold()
    first = word.replace("_", " ").replace("-", " ").split()[:1]
    return (word in _EVENTS) - (word in _ABSENCES or first in (["no"], ["not"], ["non"]))


def _as(classes: list[Any], event: Any) -> tuple[Any, Any]:
    read = _labels([event])[0]  # as the response was, so that “02” is 2
    for other, chosen in (classes, classes[::-1]):
        if read == chosen or str(event) == str(chosen):
            return other, chosen
    options = " or ".join(map(_quoted, classes))
    raise ValueError(f"the event must be {options}, not {_quoted(event)}")


def _plain(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _quoted(label: Any) -> str:
    return f"“{_plain(label)}”"


def usual_penalty(given: Any, loss: Loss | str, **settings: float | None) -> Penalty:
    """As ``as_penalty``. Where a is left to us, it grows as the loss's curvature falls."""
    penalty = as_penalty(given, **settings)
    if isinstance(given, Penalty) or settings.get("a") is not None or not penalty.has_a():
        return penalty
    return replace(penalty, a=round(penalty.a / as_loss(loss).most_curvature, 9))
