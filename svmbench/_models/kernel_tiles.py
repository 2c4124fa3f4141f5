"""The kernel between new rows and the support vectors, a tile at a time."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svmbench._problem import Floats, Indices, Kernel, Matrix
from svmbench._problem.arrays import density, squared_row_norms, to_dense

# Which rows, which support vectors, and their kernel values.
Tiles: TypeAlias = Iterator[tuple[slice, slice, NDArray[Any]]]

_ROWS, _VECTORS = 256, 512  # a tile this large stays in the processor's cache
_DENSE_FROM = 0.1  # a density at which a dense copy of the support vectors is affordable
_CANCELS = 1e3  # beyond this, the exponent's terms need `Gaussian.matrix` and its care
_NEGLIGIBLE = -50.0  # an exponent; far below it lie float32's subnormal numbers, which are slow


def kernel_tiles(kernel: Kernel, X: Matrix, support_vectors: Matrix) -> Tiles:
    for vectors in _parts(support_vectors.shape[0], _VECTORS):
        block = support_vectors[vectors]
        for rows in _parts(X.shape[0], _VECTORS):
            yield rows, vectors, kernel.matrix(X[rows], block)


def precomputed_tiles(K: Matrix, support: Indices) -> Tiles:
    for rows in _parts(K.shape[0], _ROWS):
        yield rows, slice(0, len(support)), to_dense(K[rows][:, support])


class GaussianTiles:
    """The exponent −g‖a − b‖² as one product, of (a, ‖a‖², 1) with g·(2b, −1, −‖b‖²).

    Both sides are centred first, or far from the origin those terms would cancel to noise.
    """

    def __init__(self, kernel_gamma: float, support_vectors: Floats) -> None:
        self._centre, self._root = support_vectors.mean(axis=0), np.sqrt(kernel_gamma)
        b, b_sq = self._scaled(support_vectors)
        self._right = np.column_stack([2 * b, np.full(len(b), -1.0), -b_sq])
        self._largest = float(b_sq.max())

    @staticmethod
    def if_suitable(kernel_gamma: float, support_vectors: Matrix) -> "GaussianTiles | None":
        if support_vectors.shape[0] == 0 or density(support_vectors) < _DENSE_FROM:
            return None
        tiles = GaussianTiles(kernel_gamma, to_dense(support_vectors))
        return tiles if tiles._largest < _CANCELS else None

    def of(self, X: Matrix, dtype: type[np.floating] = np.float64) -> Tiles:
        right = self._right.astype(dtype, copy=False)
        for rows in _parts(X.shape[0], _ROWS):
            left = np.ones((X[rows].shape[0], right.shape[1]), dtype)
            left[:, :-2], left[:, -2] = self._scaled(X[rows])
            for vectors in _parts(len(right), _VECTORS):
                exponent = left @ right[vectors].T
                if dtype is np.float32:
                    np.maximum(exponent, _NEGLIGIBLE, out=exponent)
                yield rows, vectors, np.exp(exponent, out=exponent)

    @property
    def float32_error(self) -> float:
        """The most that float32 can move a sum of c·K, as a multiple of Σ|c|.

        The exponent is out by at most (d + 5)·u·2(‖a‖² + ‖b‖²). Where ‖a‖² is over 4‖b‖² + 4,
        K is under exp(−‖a‖²/4) and falls faster than that error grows. So this holds for any a.
        """
        exponent: float = (self._right.shape[1] + 3) * 2 * (5 * self._largest + 4)
        return float(np.finfo(np.float32).eps) * (exponent + _VECTORS)

    def _scaled(self, rows: Matrix) -> tuple[Floats, Floats]:
        scaled = to_dense(rows) - self._centre
        scaled *= self._root
        return scaled, squared_row_norms(scaled)


def _parts(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
