"""A page's view with no server, no worker and no stored result."""

import numpy as np

from sparsephase.app.ui.page import Results
from sparsephase.app.ui.state import read_query


class EmptyStore:
    def stored(self, calculation):
        return None

    def status(self, key):
        return None

    def read(self, batch):
        return {"trial": np.empty(0, int)}


def dragged_to(page, query):
    """The view while a slider moves, which has no result from the worker."""
    return page.view(read_query(page.controls(), query).state, Results(EmptyStore(), moving=True))
