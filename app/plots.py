"""Figures for scripts and notebooks."""

from typing import Any

import plotly.graph_objects as go

from sparsephase.app.ui import exports
from sparsephase.app.ui.figure import Figure
from sparsephase.app.ui.rendering import Look


class Plot(Figure):
    """A figure that shows itself in a notebook."""

    def to_plotly(self) -> go.Figure:
        """A Plotly figure, to which traces can be added in the data's own units."""
        drawn = go.Figure(exports.standalone(self, Look(log_axes=True)))
        return drawn.update_layout(template="none", **exports.SIZE)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return self.to_plotly()._repr_mimebundle_(**options)

    def __repr__(self) -> str:
        return f"<Plot: {self.title}>"
