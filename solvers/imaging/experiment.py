"""The whole experiment in one call: a picture, at several α, by several penalties."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.imaging.pictures import File, load_picture, usual_basis
from sparsephase.solvers.imaging.scene import MAX_ITERATIONS, NARROW, Measured, Scene
from sparsephase.theory.penalties import Floats, Penalty, as_penalty
from sparsephase.theory.tabular import Row, Rows, Tabular

LEAST_SQUARES = "least_squares"


@dataclass(frozen=True, repr=False)
class Imaging(Tabular):
    """A row for each penalty and α."""

    table: Rows
    #: What was measured: the picture made of the coefficients that were kept.
    original: Floats
    #: By a penalty's name, or "least_squares", and α.
    pictures: dict[tuple[str, float], Floats]

    def columns(self) -> dict[str, ArrayLike]:
        return {name: self.table[name] for name in self.table[0]}


def for_pictures(penalty: Penalty | str) -> Penalty:
    return penalty if isinstance(penalty, Penalty) else as_penalty(penalty, lam=NARROW)


def recover_image(
    picture: File | Floats = "phantom",
    alpha: ArrayLike = 0.3,
    penalties: Iterable[Penalty | str] | Penalty | str = ("l1", "horseshoe"),
    *,
    size: int = 128,
    basis: str | None = None,
    keep: float = 1.0,
    noise: float = 0.0,
    sampling: str = "scrambled",
    seed: int = 0,
    max_iterations: int = MAX_ITERATIONS,
    on_picture: Callable[[str, float, Floats], object] | None = None,
) -> Imaging:
    """Measure a picture at each α, and bring it back by least squares and by each penalty.

    picture: "phantom", "shapes" or "stars"; a PNG or JPEG file; or an array of greys, as it is.
    size: the longer side in pixels, a power of 2.
    basis: "haar", "db4" or "pixels". By default the drawn picture's own, or else "db4".
    keep: the share of the coefficients, the largest, that the picture keeps before it is measured.
    noise: the variance on each measurement, where white is 1.
    sampling: "scrambled", for which theory holds, or "fourier".
    on_picture: takes each name, α and picture as it is made, and then none is kept.
    """
    listed = [penalties] if isinstance(penalties, Penalty | str) else penalties
    chosen, alphas = [for_pictures(p) for p in listed], np.ravel(alpha).astype(float).tolist()
    if not (chosen and alphas and max_iterations >= 1):
        raise ValueError("at least one penalty, one alpha and one iteration are needed")
    scene = Scene.of(load_picture(picture, size), basis or usual_basis(picture), keep)
    boundaries = [float(scene.boundary(penalty)) for penalty in chosen]
    pictures: dict[tuple[str, float], Floats] = {}
    take = on_picture or (lambda name, at, made: pictures.update({(name, at): made}))
    rows: list[list[Row]] = [[] for _ in chosen]
    for at in alphas:
        measured = Measured(scene, at, noise, sampling, seed)
        plain = measured.least_squares()
        take(LEAST_SQUARES, at, plain.picture)
        for own, penalty, alpha_c in zip(rows, chosen, boundaries, strict=True):
            made, psnr, recovered, status, iterations = measured.restore(penalty, max_iterations)
            take(penalty.name, at, made)
            own.append(
                {"penalty": penalty.name, "alpha": at, "rho": scene.rho, "alpha_c": alpha_c}
                | {"psnr": psnr, "recovered": recovered, "psnr_least_squares": plain.psnr}
                | {"status": str(status), "iterations": iterations}
            )
    return Imaging(Rows(row for own in rows for row in own), scene.picture(), pictures)
