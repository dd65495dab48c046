"""A figure as PDF, SVG or PNG, drawn by the same Plotly as on the pages."""

from sparsephase.app.fields import InputError
from sparsephase.app.publishing.extra import needed_for
from sparsephase.app.ui import exports
from sparsephase.app.ui.figure import Figure

FORMATS = ("pdf", "svg", "png")


def image(figure: Figure, kind: str) -> bytes:
    with needed_for(f"Writing {kind.upper()}"):
        import kaleido
        from kaleido.errors import BrowserClosedError, BrowserFailedError, ChromeNotFoundError

    options = exports.SIZE | {"format": kind, "scale": 3 if kind == "png" else 1}
    try:
        # Kaleido would fetch MathJax from the network, and would read $…$ in a name as maths.
        return kaleido.calc_fig_sync(exports.standalone(figure), options, kopts={"mathjax": False})
    except (ChromeNotFoundError, BrowserFailedError, BrowserClosedError):
        raise InputError(
            f"Writing {kind.upper()} needs Chrome or Chromium, and none would start. Install one, "
            "name it in BROWSER_PATH, or run kaleido_get_chrome."
        ) from None
