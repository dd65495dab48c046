"""A picture, its place on the (ρ, α) plane, and its error as VAMP runs."""

import base64
import io
import math
from collections.abc import Mapping

import numpy as np
from PIL import Image

from sparsephase.app.parameters import label_of
from sparsephase.app.requests import Arrays
from sparsephase.app.ui.colors import INK, MUTED, color_of, tint
from sparsephase.app.ui.figure import Axis, Figure, band, cursor, label, line, points, rule

_HIDDEN = Axis("", (0, 1), plotly={"visible": False, "fixedrange": True})


def picture(title: str, greys: np.ndarray) -> Figure:
    """Enlarged by whole pixels, so that a browser's smoothing does not blur them."""
    image, file = Image.fromarray(greys), io.BytesIO()
    factor = max(512 // max(image.size), 1)
    image = image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.save(file, "PNG", compress_level=1)
    placed = {
        "source": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}",
        **{"xref": "paper", "x": 0.5, "xanchor": "center", "sizex": 1},
        **{"yref": "paper", "y": 0.5, "yanchor": "middle", "sizey": 1},
    }
    margin = {"l": 4, "r": 4, "t": 4, "b": 7}
    return Figure(title, _HIDDEN, _HIDDEN, [], plotly={"images": [placed], "margin": margin})


def plane(boundaries: Mapping[str, Arrays], rho: float, alpha: float) -> Figure:
    """Each penalty's colour fills where it is the last to recover the picture."""
    traces, above = [], np.ones(1)
    for name, found in boundaries.items():
        rhos, alphas, color = np.r_[0, found["rhos"]], np.r_[0, found["alphas"]], color_of(name)
        top = above if above.size == rhos.size else 1.0
        traces += [
            band(
                rhos, np.minimum(alphas, top), top, f"{label_of(name)} recovers", tint(color, 0.13)
            ),
            line(rhos, alphas, label_of(name), color),
        ]
        above = alphas
    right = 0.3 if rho < 0.25 else 1.02
    return Figure(
        "Boundaries",
        Axis("Non-zeros ρ", (0, right)),
        Axis("Measurements α", (0, 1.02), sets="alpha"),
        [*traces, points(rho, alpha, "This picture", INK, size=11, legend=False)],
        [
            rule(x=rho),
            label(0.04 * right, 0.9, "Recovered", xanchor="left"),
            label(0.96 * right, 0.07, "Lost", xanchor="right"),
        ],
    )


def errors(runs: Mapping[str, Arrays], shown: Mapping[str, int], plain: float, last: int) -> Figure:
    """``shown`` has the iteration of each picture, and ``plain`` is least squares' PSNR."""
    top = 120
    curves = {name: run["psnr"].clip(None, top) for name, run in runs.items()}
    if not any(run["recovered"] for run in runs.values()):
        top = min(60 * math.ceil(max(plain, 1, *map(np.max, curves.values())) / 60), top)
    return Figure(
        "Quality",
        Axis("Iteration", (0.9, 1.1 * last), log=True, sets="step"),
        Axis("PSNR in dB", (0, 1.05 * top)),
        [
            line(
                [1, last], [min(plain, top)] * 2, "Least squares", MUTED, dash="dot", legend=False
            ),
            *(
                line(np.arange(psnr.size) + 1, psnr, label_of(name), color_of(name))
                for name, psnr in curves.items()
            ),
        ],
        [
            label(last, min(plain, top), "Least squares", xanchor="right", yanchor="top"),
            *(cursor(step, curves[name][step - 1]) for name, step in shown.items()),
        ],
    )
