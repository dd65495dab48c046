"""Orthogonal bases for a picture, and ways to measure it."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pywt
import scipy

from sparsephase.solvers.message_passing.linear import Operator
from sparsephase.theory.penalties import Floats

Shape = tuple[int, int]

#: Up to this side, a product with a level's matrix is quicker than a call to PyWavelets.
_BY_MATRIX = 64


class Basis(NamedTuple):
    """Coefficients lie in an array of the picture's shape, with the coarsest at its top left."""

    label: str
    #: PyWavelets' name for it, or none for the pixels themselves.
    wavelet: str = ""

    def _corners(self, array: Floats) -> Iterator[Floats]:
        """The part of the array that each level transforms. An odd side ends the halving."""
        rows, columns = array.shape
        while self.wavelet and rows % 2 == columns % 2 == 0:
            yield array[:rows, :columns]
            rows, columns = rows // 2, columns // 2

    def _split(self, corner: Floats, axis: int) -> Floats:
        return np.concatenate(pywt.dwt(corner, self.wavelet, "periodization", axis), axis)

    def _merge(self, corner: Floats, axis: int) -> Floats:
        return pywt.idwt(*np.split(corner, 2, axis), self.wavelet, "periodization", axis)

    def analyse(self, picture: Floats) -> Floats:
        coefficients = np.array(picture)
        for corner in self._corners(coefficients):
            if max(corner.shape) <= _BY_MATRIX:
                down, across = (_level(self, side) for side in corner.shape)
                np.matmul(down @ corner, across.T, out=corner)
            else:
                corner[:] = self._split(self._split(corner, 0), 1)
        return coefficients

    def synthesise(self, coefficients: Floats) -> Floats:
        picture = np.array(coefficients)
        for corner in reversed(list(self._corners(picture))):
            if max(corner.shape) <= _BY_MATRIX:
                down, across = (_level(self, side) for side in corner.shape)
                np.matmul(down.T @ corner, across, out=corner)
            else:
                corner[:] = self._merge(self._merge(corner, 1), 0)
        return picture


@cache
def _level(basis: Basis, side: int) -> Floats:
    """One level along one axis, as a matrix."""
    return basis._split(np.eye(side), 0)


BASES = {
    "haar": Basis("Haar", "haar"),
    "db4": Basis("Daubechies", "db4"),
    "pixels": Basis("Pixels"),
}


class Transform(NamedTuple):
    """An orthogonal map of pictures, and the order in which its outputs are measured."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    order: Any


def _scrambled(shape: Shape, rng: np.random.Generator) -> Transform:
    """The DCT of the pixels, shuffled and with random signs."""
    n = math.prod(shape)
    shuffle, signs = rng.permutation(n), rng.choice(np.array([-1, 1], np.int8), n)

    def forward(picture: Floats) -> Floats:
        mixed = picture.take(shuffle) * signs
        return scipy.fft.dctn(mixed.reshape(shape), norm="ortho", overwrite_x=True)

    def inverse(spectrum: Floats) -> Floats:
        picture = np.empty(n)
        picture[shuffle] = scipy.fft.idctn(spectrum, norm="ortho", overwrite_x=True).ravel() * signs
        return picture.reshape(shape)

    return Transform(forward, inverse, rng.permutation(n))


def _hartley(values: Floats) -> Floats:
    spectrum = scipy.fft.fft2(values, norm="ortho")
    return spectrum.real - spectrum.imag


def _fourier(shape: Shape, rng: np.random.Generator) -> Transform:
    """Low frequencies first, at random. Hartley's numbers at ±k are Fourier's one at k."""
    radius = np.hypot(scipy.fft.fftfreq(shape[0])[:, None], scipy.fft.fftfreq(shape[1]))
    waits = rng.exponential(size=shape) * radius**2
    mirrored = np.roll(waits[::-1, ::-1], 1, axis=(0, 1))
    return Transform(_hartley, _hartley, np.minimum(waits, mirrored).argsort(axis=None))


class Sampling(NamedTuple):
    label: str
    transform: Callable[[Shape, np.random.Generator], Transform]
    #: Whether it is random enough for the theory.
    exact: bool


SAMPLINGS = {
    "scrambled": Sampling("Scrambled", _scrambled, True),
    "fourier": Sampling("Fourier (MRI)", _fourier, False),
}


def measurement(shape: Shape, m: int, basis: str, sampling: str, seed: int) -> Operator:
    """From coefficients to m measurements: orthogonal rows, and columns of mean square norm 1.

    With one seed, more measurements only add rows.
    """
    forward, inverse, order = SAMPLINGS[sampling].transform(shape, np.random.default_rng(seed))
    rows, n, wavelets = np.sort(order[:m]), math.prod(shape), BASES[basis]
    gain = math.sqrt(n / m)

    def measure(coefficients: Floats) -> Floats:
        return gain * forward(wavelets.synthesise(coefficients.reshape(shape))).take(rows)

    def spread(measured: Floats) -> Floats:
        spectrum = np.zeros(n)
        spectrum[rows] = gain * measured.ravel()
        return wavelets.analyse(inverse(spectrum.reshape(shape))).ravel()

    return scipy.sparse.linalg.LinearOperator((m, n), measure, spread, dtype=np.float64)
