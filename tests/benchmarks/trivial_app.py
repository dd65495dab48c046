"""The floor for a slider: a Dash app whose callback only hands back ready-made figures.

Takes a port and a JSON file of two alternating lists of figures, and the plots' sizes.
"""

import json
import logging
import sys
from pathlib import Path

from dash import Dash, Input, Output, dcc, html

from sparsephase.app.ui.rendering import CONFIG

if __name__ == "__main__":
    port, file = sys.argv[1:]
    given = json.loads(Path(file).read_text("utf-8"))
    plots = [
        dcc.Graph(id=f"plot-{i}", config=CONFIG, responsive=True, style=size | {"float": "left"})
        for i, size in enumerate(given["sizes"])
    ]
    app = Dash(__name__, update_title="")
    slider = dcc.Input(id="slider", type="range", min=0, max=300, step=1, value=0)
    app.layout = html.Div([slider, *plots])

    @app.callback([Output(plot.id, "figure") for plot in plots], Input("slider", "value"))
    def redraw(position):
        return given["figures"][int(position) % 2]

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app.run(port=int(port))
