"""Geometry on a heatmap's grid. scipy.ndimage is imported late: it would slow the start."""

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.penalties import Floats
from sparsephase.theory.regions import region


def middle_of(x: ArrayLike, y: ArrayLike, inside: ArrayLike) -> tuple[float, float] | None:
    """The grid point deepest in a region ``inside[y, x]``, to put its label on."""
    from scipy.ndimage import distance_transform_edt

    padded = np.pad(np.asarray(inside, bool), 1)
    if not padded.any():
        return None
    depth = distance_transform_edt(padded, sampling=1 / np.array(padded.shape))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return float(np.asarray(x)[column]), float(np.asarray(y)[row])


def bled(z: Floats) -> Floats:
    """The values, spread one cell into the gaps."""
    from scipy.ndimage import distance_transform_edt

    distance, nearest = distance_transform_edt(np.isnan(z), return_indices=True)
    return np.where(distance < 1.5, z[tuple(nearest)], np.nan)


def outline_of_gaps(x: Floats, y: Floats, z: Floats) -> Floats:
    """Where z is NaN, blurred so that the outline is a curve and not the grid's staircase."""
    from scipy.ndimage import gaussian_filter

    missing = np.pad(gaussian_filter(np.isnan(z) - 0.5, 0.8), 1, mode="edge")
    wider_x, wider_y = (np.pad(side, 1, mode="reflect", reflect_type="odd") for side in (x, y))
    return region(wider_x, wider_y, missing).outline
