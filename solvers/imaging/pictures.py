"""Grey pictures, as arrays from 0 to 1: drawn by the program, or read from a PNG or JPEG file."""

import warnings
from collections.abc import Callable
from os import PathLike
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sparsephase.theory.penalties import Floats

#: The longer side. A wavelet transform halves it again and again.
SIZES = (32, 64, 128, 256, 512, 1024, 2048)
#: A JPEG may have more, since it is decoded at as little as an eighth of its width.
MOST_PIXELS = 50_000_000

File = str | PathLike[str] | IO[bytes]

#: Shepp and Logan's ellipses, at Toft's higher contrast: grey, half-axes, centre and angle.
_ELLIPSES = (
    (1.0, 0.69, 0.92, 0, 0, 0),
    (-0.8, 0.6624, 0.874, 0, -0.0184, 0),
    (-0.2, 0.11, 0.31, 0.22, 0, -18),
    (-0.2, 0.16, 0.41, -0.22, 0, 18),
    (0.1, 0.21, 0.25, 0, 0.35, 0),
    (0.1, 0.046, 0.046, 0, 0.1, 0),
    (0.1, 0.046, 0.046, 0, -0.1, 0),
    (0.1, 0.046, 0.023, -0.08, -0.605, 0),
    (0.1, 0.023, 0.023, 0, -0.606, 0),
    (0.1, 0.023, 0.046, 0.06, -0.605, 0),
)


def _phantom(size: int) -> Floats:
    x = np.linspace(-1, 1, size)
    places, picture = x - 1j * x[:, None], np.zeros((size, size))
    for grey, width, height, right, up, angle in _ELLIPSES:
        turned = (places - complex(right, up)) * np.exp(-1j * np.radians(angle))
        picture[np.hypot(turned.real / width, turned.imag / height) <= 1] += grey
    return picture.round(6) + 0.0


def _shapes(size: int) -> Floats:
    canvas = Image.new("L", (size, size), 30)
    pen = ImageDraw.Draw(canvas)

    def at(*shares: float) -> list[float]:
        return [round(share * size) for share in shares]

    pen.rectangle(at(0.09, 0.54, 0.47, 0.91), 110)
    pen.ellipse(at(0.11, 0.09, 0.55, 0.53), 240)
    pen.ellipse(at(0.24, 0.22, 0.42, 0.40), 70)
    pen.polygon(at(0.37, 0.83, 0.93, 0.83, 0.65, 0.36), 180)
    pen.regular_polygon((0.77 * size, 0.21 * size, 0.14 * size), 6, 15, 135)
    for left in (0.57, 0.64, 0.71):
        pen.rectangle(at(left, 0.63, left + 0.02, 0.77), 30)
    return np.asarray(canvas) / 255


def _stars(size: int) -> Floats:
    """Gaussian spots with their faint edges cut off, so that most pixels are exactly black."""
    rng, picture = np.random.default_rng(1), np.zeros((size + 8, size + 8))
    offsets = np.arange(-4, 5)
    for _ in range(size * size // 90):
        (row, column), (down, across) = rng.integers(size, size=2), rng.uniform(-0.5, 0.5, 2)
        squares = (offsets[:, None] - down) ** 2 + (offsets - across) ** 2
        magnitude = min(0.25 * (1 + rng.pareto(1.5)), 3)
        spot = magnitude * np.exp(-squares / (0.7 + 0.6 * magnitude))
        picture[row : row + 9, column : column + 9] += spot * (spot > 0.06)
    return np.tanh(1.3 * picture[4:-4, 4:-4])


class Drawn(NamedTuple):
    label: str
    draw: Callable[[int], Floats]
    #: The basis in which it is sparse.
    basis: str


PICTURES = {
    "phantom": Drawn("Head", _phantom, "haar"),
    "shapes": Drawn("Shapes", _shapes, "haar"),
    "stars": Drawn("Stars", _stars, "pixels"),
}


def usual_basis(picture: object) -> str:
    """A drawn picture's own; for any other, the smoother wavelets."""
    return PICTURES[picture].basis if isinstance(picture, str) and picture in PICTURES else "db4"


def open_grey(file: File, side: int) -> Image.Image:
    """Upright, on white where it is see-through, and with no side over ``side``. Mode "L"."""
    too_large = f"the picture has more than {MOST_PIXELS // 10**6} million pixels: scale it down"
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of damaged EXIF data, or of the size
            Image.open(file, formats=("PNG", "JPEG")) as opened,
        ):
            opened.draft("L", (side, side))
            if opened.width * opened.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except Image.UnidentifiedImageError:
        raise ValueError("the file is not a PNG or JPEG picture") from None
    except (OSError, SyntaxError) as fault:
        raise ValueError(f"the picture cannot be read: {fault}") from None
    if picture.mode == "I;16":  # Pillow would clip it at 255
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    grey = Image.new("L", picture.size, 255)
    shade, opacity = picture.convert("RGBA").convert("LA").split()
    grey.paste(shade, mask=opacity)
    grey.thumbnail((side, side), Image.Resampling.LANCZOS)
    return grey


def load_picture(picture: File | Floats, size: int) -> Floats:
    """A drawn picture by its name, a file with its longer side scaled to ``size``, or an array."""
    if isinstance(picture, np.ndarray):
        if picture.ndim != 2 or picture.dtype.kind not in "buif" or picture.size < 4:
            raise ValueError(f"a picture must be a matrix of greys, not of shape {picture.shape}")
        top = 256**picture.itemsize - 1 if picture.dtype.kind == "u" else 1
        if not np.isfinite(greys := np.asarray(picture, np.float64) / top).all():
            raise ValueError("a picture must hold finite numbers")
        return greys
    if size not in SIZES:
        raise ValueError(f"size must be one of {', '.join(map(str, SIZES))}, not {size}")
    if isinstance(picture, str) and picture in PICTURES:
        return PICTURES[picture].draw(size)
    grey, step = open_grey(picture, 2 * size), size // 16
    # The shorter side is trimmed to a multiple of the step, which can be halved as often.
    width, height = (max(round(16 * side / max(grey.size)), 1) * step for side in grey.size)
    return np.asarray(ImageOps.fit(grey, (width, height), Image.Resampling.LANCZOS)) / 255


def as_image(picture: Floats) -> Image.Image:
    """Eight bits of grey, clipped at black and white."""
    return Image.fromarray(np.rint(255 * picture.clip(0, 1)).astype(np.uint8))
