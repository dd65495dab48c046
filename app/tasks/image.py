"""A picture: its boundaries, and what comes back from measuring it."""

from dataclasses import dataclass, replace

import numpy as np

from sparsephase.app.fields import Choice, Labels, Number, refusing
from sparsephase.app.parameters import ALPHA, NOISE, RECOVERY_PENALTY, SEED
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.store.uploads import upload_folder
from sparsephase.solvers import message_passing
from sparsephase.solvers.experiments.series import joint_version
from sparsephase.solvers.imaging import scene
from sparsephase.solvers.imaging.experiment import for_pictures
from sparsephase.solvers.imaging.operators import BASES, SAMPLINGS
from sparsephase.solvers.imaging.pictures import PICTURES, SIZES, as_image, load_picture
from sparsephase.solvers.imaging.scene import Measured, Scene
from sparsephase.theory import annealing
from sparsephase.theory.penalties import Floats

PICTURE = Choice(
    name="picture",
    label="Picture",
    help="One that the program draws.",
    default="phantom",
    options=Labels(PICTURES),
)
SIZE = Choice(
    name="size",
    label="Size",
    help="The longer side, in pixels.",
    default="128",
    options={str(size): str(size) for size in SIZES},
)
PAGE_SIZE = replace(SIZE, options={size: size for size in ("64", "128", "256", "512")})
BASIS = Choice(
    name="basis",
    label="Basis",
    help="In which the picture is sparse.",
    default="haar",
    options=Labels(BASES),
)
KEEP = Number(
    name="keep",
    label="Coefficients kept",
    help="The picture keeps this fraction of its coefficients, the largest. 1 keeps them all.",
    default=1.0,
    low=0.005,
    high=1,
    scale="log",
)
SAMPLING = Choice(
    name="sampling",
    label="Sampling",
    help="Rows of a scrambled cosine transform, or Fourier rows that favour low frequencies.",
    default="scrambled",
    options=Labels(SAMPLINGS),
)
IMAGE_ALPHA = replace(ALPHA, help="Measurements per pixel.", default=0.25, high=1)
IMAGE_NOISE = replace(NOISE, help="A variance, where white is 1.", high=0.1, slider=(1e-6, 0.1))
STEPS = Number(
    name="steps",
    label="Iteration",
    help="How far VAMP has come.",
    default=500,
    low=1,
    high=500,
    scale="log",
    integer=True,
)

#: An upload's picture, in grey and no larger than the page needs.
UPLOADED = "picture.png"
#: The iterations whose pictures are kept, besides the last.
_FRAMES = set(np.geomspace(1, STEPS.high, 24).round().astype(int).tolist())


def _greys(picture: Floats) -> np.ndarray:
    return np.asarray(as_image(picture))


@dataclass(frozen=True, kw_only=True)
class _OfPicture(Calculation):
    version = joint_version(scene.VERSION, message_passing.VERSION, annealing.VERSION)

    picture: str = PICTURE.field()
    upload: str = ""
    size: str = PAGE_SIZE.field()
    basis: str = BASIS.field()
    keep: float = KEEP.field()

    def scene(self) -> Scene:
        source = upload_folder(self.upload) / UPLOADED if self.upload else self.picture
        with refusing("Sorry, "):
            return Scene.of(load_picture(source, int(self.size)), self.basis, self.keep)


@dataclass(frozen=True, kw_only=True)
class Boundary(_OfPicture):
    """The line that VAMP reaches for non-zeros like the picture's, and its point on that line."""

    kind = "image.Boundary"

    penalty: str = RECOVERY_PENALTY.field()
    points: int = 24

    def compute(self) -> Arrays:
        own = self.scene()
        rhos = np.union1d(np.linspace(0.02, 1, self.points) ** 2, [own.rho])
        alphas = own.boundary(for_pictures(self.penalty), rhos)
        return {"rhos": rhos, "alphas": alphas, "alpha_c": alphas[rhos == own.rho]}


@dataclass(frozen=True, kw_only=True)
class _OfMeasurements(_OfPicture):
    alpha: float = IMAGE_ALPHA.field()
    noise: float = IMAGE_NOISE.field()
    sampling: str = SAMPLING.field()
    seed: int = SEED.field()

    def measured(self) -> Measured:
        return Measured(self.scene(), self.alpha, self.noise, self.sampling, self.seed)


@dataclass(frozen=True, kw_only=True)
class LeastSquares(_OfMeasurements):
    """With the original, and its ρ."""

    kind = "image.LeastSquares"

    def compute(self) -> Arrays:
        measured = self.measured()
        found = measured.least_squares()
        return {
            "original": _greys(measured.scene.picture()),
            "rho": np.array(measured.scene.rho),
            "picture": _greys(found.picture),
            "psnr": np.array(found.psnr),
            "recovered": np.array(found.recovered),
        }


@dataclass(frozen=True, kw_only=True)
class Restoration(_OfMeasurements):
    """The PSNR after every iteration, and the picture after some."""

    kind = "image.Restoration"

    penalty: str = RECOVERY_PENALTY.field()
    steps: int = STEPS.field()

    def compute(self) -> Arrays:
        measured, psnrs, frames = self.measured(), [], {}

        def trace(step: int, x: Floats, psnr: float) -> None:
            psnrs.append(psnr)
            if step in _FRAMES:
                frames[step] = _greys(measured.scene.picture(x))

        found = measured.restore(for_pictures(self.penalty), self.steps, trace)
        frames[found.iterations] = _greys(found.picture)
        return {
            "psnr": np.array(psnrs),
            "steps": np.array(list(frames)),
            "frames": np.array(list(frames.values())),
            "recovered": np.array(found.recovered),
            "status": np.array(int(found.status)),
        }
