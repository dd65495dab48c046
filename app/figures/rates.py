"""A small false-positive rate is easily taken for few false discoveries, so both are given."""

import numpy as np

from sparsephase.app.ui.figure import Trace
from sparsephase.theory.penalties import Floats


def with_fdr(trace: Trace, fdr: Floats) -> Trace:
    """The false-discovery rate at each point, on hover and as the CSV's z."""
    hover = "%{fullData.name}<br>%{x:.4g}, %{y:.4g}<br>FDR = %{customdata:.1%}<extra></extra>"
    return trace | {"customdata": np.atleast_1d(fdr), "hovertemplate": hover}
