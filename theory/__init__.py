"""The model, its penalties, and what theory predicts for them."""

from sparsephase.theory.model import SIGNALS, Ensemble
from sparsephase.theory.penalties import L1, PENALTIES, Horseshoe, Mcp, Penalty, Scad

__all__ = ["L1", "PENALTIES", "SIGNALS", "Ensemble", "Horseshoe", "Mcp", "Penalty", "Scad"]
