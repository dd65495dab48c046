"""Root finding inside kernels."""

from collections.abc import Callable
from typing import Any

from sparsephase.theory.jit import kernel


def root_finder(function: Callable[..., float], tolerance: float) -> Callable[..., float]:
    """Compile ``find(x0, f0, x1, f1, *args)``: a root of ``function(x, *args)`` in a bracket.

    The method is Anderson and Björck's regula falsi. It is a factory because a function passed
    as an argument would miss the disk cache.
    """

    def find(x0: float, f0: float, x1: float, f1: float, *args: Any) -> float:
        last = abs(f1)
        for attempt in range(200):
            if f1 == 0 or abs(x1 - x0) <= tolerance:
                break
            # Halving now and then bounds the work on a very lopsided function.
            x = (x0 + x1) / 2 if attempt % 6 == 5 else x1 - f1 * (x1 - x0) / (f1 - f0)
            if abs(x - x1) < tolerance / 2:
                if abs(f1) < 1e-3 * last:  # converging fast, so no need to check
                    return x
                x = x1 + (tolerance / 2 if x0 > x1 else -tolerance / 2)
            f = function(x, *args)
            if (f > 0) != (f1 > 0):
                x0, f0 = x1, f1
            else:
                f0 *= 1 - f / f1 if abs(f) < abs(f1) else 0.5
            x1, f1, last = x, f, abs(f1)
        return x1

    return kernel(find)
