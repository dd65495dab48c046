"""The dashboard, the commands and the store."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparsephase.app.plots import plot

__all__ = ["plot"]


def __getattr__(name: str) -> Any:
    # Every command and worker imports this package, and few of them draw.
    if name == "plot":
        from sparsephase.app.plots import plot

        return plot
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
