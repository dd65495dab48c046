"""The calculations that views are waiting for, so that a poll need not draw its view again."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.client import Client
from sparsephase.app.requests import Calculation

_MOST = 1024
_lately: OrderedDict[str, Calculation] = OrderedDict()
_lock = threading.Lock()


def keys_of(calculations: Sequence[Calculation]) -> list[str]:
    """What a browser names them by in its polls."""
    with _lock:
        for calculation in calculations:
            _lately[calculation.key] = calculation
            _lately.move_to_end(calculation.key)
        while len(_lately) > _MOST:
            _lately.popitem(last=False)
    return [calculation.key for calculation in calculations]


def has_news(keys: Sequence[str], client: Client, *, every: bool) -> bool:
    """Asks the worker for these, and tells whether any of them is ready, or every one.

    A failure is news too, and so is a key that this process does not know.
    """
    calculations = [_lately.get(str(key)) for key in keys]
    if not all(calculations):
        return True
    try:
        ready = [client.calculate(one) is not None for one in filter(None, calculations)]
    except InputError:
        return True
    return all(ready) if every else any(ready)
