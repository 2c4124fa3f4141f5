"""Inner products between a few chosen rows and a tile of others, for dense or sparse X."""

from typing import Any, TypeAlias

import numpy as np
import scipy.linalg  # noqa: F401 (Numba's np.dot uses its BLAS: load that before threads are limited)
from numba import types
from numpy.typing import NDArray

from svmbench._numerics.jit import implements, inlined
from svmbench._numerics.rows import Rows
from svmbench._problem import Indices

Reals: TypeAlias = NDArray[np.floating]

TILE = 256  # columns at a time, so that a tile stays in the processor's cache


def prepare(rows: Rows, n_features: int, chosen: Indices) -> Any:
    """The buffers that the other two reuse from tile to tile."""
    raise TypeError("prepare is for compiled code")


def load_tile(rows: Rows, buffers: Any, previous: Indices, columns: Indices) -> None:
    """Put the rows `columns` in the place of the rows `previous`."""
    raise TypeError("load_tile is for compiled code")


def multiply(rows: Rows, buffers: Any, chosen: Indices, first: int, products: Reals) -> None:
    """products[a, c] = x[chosen[first + a]]ᵀ·x[columns[c]], for the tile that is loaded."""
    raise TypeError("multiply is for compiled code")


@implements(prepare)
def _prepare(rows: Any, n_features: Any, chosen: Any) -> Any:
    return _prepare_dense if isinstance(rows, types.Array) else _prepare_sparse


@implements(load_tile)
def _load_tile(rows: Any, buffers: Any, previous: Any, columns: Any) -> Any:
    return _load_dense if isinstance(rows, types.Array) else _load_sparse


@implements(multiply)
def _multiply(rows: Any, buffers: Any, chosen: Any, first: Any, products: Any) -> Any:
    return _multiply_dense if isinstance(rows, types.Array) else _multiply_sparse


# Dense: copy both sides together, and let BLAS multiply them.


def _prepare_dense(rows: Reals, n_features: int, chosen: Indices) -> tuple[Reals, Reals]:
    left = np.empty((len(chosen), n_features), rows.dtype)
    _copy_rows(rows, chosen, left)
    return left, np.zeros((TILE, n_features), rows.dtype)


def _load_dense(rows: Reals, buffers: Any, previous: Indices, columns: Indices) -> None:
    _copy_rows(rows, columns, buffers[1])


def _multiply_dense(
    rows: Reals, buffers: Any, chosen: Indices, first: int, products: Reals
) -> None:
    left, right = buffers
    np.dot(left[first : first + len(products)], right.T, products)


@inlined
def _copy_rows(rows: Reals, chosen: Indices, copy: Reals) -> None:
    for a in range(len(chosen)):
        for feature in range(rows.shape[1]):
            copy[a, feature] = rows[chosen[a], feature]


# Sparse: spread the tile out densely, a line per feature. A non-zero then adds one whole line.


def _prepare_sparse(rows: Rows, n_features: int, chosen: Indices) -> tuple[NDArray[Any], Reals]:
    """Number from 1 the features that the chosen rows use. The others share line 0."""
    values, features, starts = rows
    line_of, n_lines = np.zeros(n_features, np.uint32), 1
    for i in chosen:
        for at in range(starts[i], starts[i + 1]):
            if line_of[features[at]] == 0:
                line_of[features[at]] = n_lines
                n_lines += 1
    return line_of, np.zeros((n_lines, TILE), values.dtype)


def _load_sparse(rows: Rows, buffers: Any, previous: Indices, columns: Indices) -> None:
    values, features, starts = rows
    line_of, lines = buffers
    for c in range(len(previous)):
        for at in range(starts[previous[c]], starts[previous[c] + 1]):
            lines[line_of[features[at]], c] = 0
    for c in range(len(columns)):
        for at in range(starts[columns[c]], starts[columns[c] + 1]):
            lines[line_of[features[at]], c] = values[at]


def _multiply_sparse(
    rows: Rows, buffers: Any, chosen: Indices, first: int, products: Reals
) -> None:
    values, features, starts = rows
    line_of, lines = buffers
    for a in range(len(products)):
        start, end = np.int64(starts[chosen[first + a]]), np.int64(starts[chosen[first + a] + 1])
        rest = end - (end - start) % 4
        for c in range(TILE):
            products[a, c] = 0
        for at in range(start, rest, 4):  # four lines a pass, so that the sum is stored less often
            p, q = line_of[features[at]], line_of[features[at + 1]]
            r, s = line_of[features[at + 2]], line_of[features[at + 3]]
            u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
            for c in range(TILE):
                products[a, c] += (
                    u * lines[p, c] + v * lines[q, c] + w * lines[r, c] + x * lines[s, c]
                )
        for at in range(rest, end):
            p, u = line_of[features[at]], values[at]
            for c in range(TILE):
                products[a, c] += u * lines[p, c]
