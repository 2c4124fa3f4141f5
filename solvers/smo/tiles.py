"""The compiled loops that evaluate a kernel, a tile at a time, in float32 or float64.

On suitably scaled rows, both kernels are a function of xᵀz + bias(x) + bias(z):  2 to that
power for the Gaussian, and that to the power `degree` for the polynomial.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.linalg  # noqa: F401 (Numba's np.dot uses its BLAS: load that before threads are limited)
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from svmbench.solvers._rows import Rows
from svmbench.solvers.interface import Floats, Indices
from svmbench.solvers.interface.jit import compiled, inlined
from svmbench.solvers.smo.bits import exp2

Reals: TypeAlias = NDArray[np.floating]

TILE = 256  # columns at a time, so that a tile stays in the processor's cache


class Formula(NamedTuple):
    rows: Rows
    n_features: int
    bias: Reals
    degree: int  # 0 for the Gaussian


@compiled
def add_kernel_rows(
    formula: Formula,
    chosen: Indices,
    factors: Reals,
    slots: Indices,
    store: Reals,
    columns: Indices,
    total: Floats,
    start: int,
    stop: int,
) -> None:
    """total[c] += Σₐ factors[a]·K(chosen[a], columns[c]) for c from start to stop.

    Row a is also written to store[slots[a]], unless that slot is negative.
    """
    left = _gather(formula.rows, formula.n_features, chosen)
    products = np.zeros((len(chosen), TILE), formula.bias.dtype)
    bias = np.zeros(TILE, formula.bias.dtype)
    base, sums = np.zeros_like(bias), np.zeros_like(bias)
    for first in range(start, stop, TILE):
        width = min(TILE, stop - first)
        _multiply(formula.rows, chosen, left, columns[first : first + width], products)
        for c in range(width):
            bias[c], sums[c] = formula.bias[columns[first + c]], 0
        for a in range(len(chosen)):
            own_bias, factor = formula.bias[chosen[a]], factors[a]
            if formula.degree == 0:
                for c in range(width):
                    value = exp2(products[a, c] + own_bias + bias[c])
                    products[a, c] = value
                    sums[c] += factor * value
            else:
                for c in range(width):
                    products[a, c] += own_bias + bias[c]
                    base[c] = products[a, c]
                for _ in range(formula.degree - 1):
                    for c in range(width):
                        products[a, c] *= base[c]
                for c in range(width):
                    sums[c] += factor * products[a, c]
            if slots[a] >= 0:
                kept = store[slots[a], first:]
                for c in range(width):
                    kept[c] = products[a, c]
        for c in range(width):
            total[first + c] += sums[c]


@compiled
def add_stored_rows(
    store: Reals, slots: Indices, factors: Reals, total: Floats, start: int, stop: int
) -> None:
    """total[c] += Σₐ factors[a]·store[slots[a], c] for c from start to stop."""
    sums = np.zeros(stop - start, store.dtype)
    for a in range(len(slots)):
        row, factor = store[slots[a], start:stop], factors[a]
        for c in range(len(sums)):
            sums[c] += factor * row[c]
    for c in range(len(sums)):
        total[start + c] += sums[c]


def _gather(rows: Rows, n_features: int, chosen: Indices) -> Any:
    """Whatever `_multiply` can reuse from tile to tile."""
    raise TypeError("_gather is for compiled code")


def _multiply(rows: Rows, chosen: Indices, left: Any, columns: Indices, products: Reals) -> None:
    """products[a, c] = x[chosen[a]]ᵀ·x[columns[c]]."""
    raise TypeError("_multiply is for compiled code")


@overload(_gather, strict=False)
def _gather_for(rows: Any, n_features: Any, chosen: Any) -> Any:
    gather = _gather_dense if isinstance(rows, types.Array) else _gather_sparse
    return lambda rows, n_features, chosen: gather(rows, n_features, chosen)


@overload(_multiply, strict=False)
def _multiply_for(rows: Any, chosen: Any, left: Any, columns: Any, products: Any) -> Any:
    multiply = _multiply_dense if isinstance(rows, types.Array) else _multiply_sparse
    return lambda rows, chosen, left, columns, products: multiply(
        rows, chosen, left, columns, products
    )


@inlined
def _gather_dense(rows: Reals, n_features: int, chosen: Indices) -> tuple[Reals, Reals]:
    left = np.empty((len(chosen), n_features), rows.dtype)
    _copy_rows(rows, chosen, left)
    return left, np.zeros((TILE, n_features), rows.dtype)


@inlined
def _multiply_dense(
    rows: Reals, chosen: Indices, buffers: tuple[Reals, Reals], columns: Indices, products: Reals
) -> None:
    left, right = buffers
    _copy_rows(rows, columns, right)
    np.dot(left, right.T, products)


@inlined
def _copy_rows(rows: Reals, chosen: Indices, copy: Reals) -> None:
    for a in range(len(chosen)):
        for feature in range(rows.shape[1]):
            copy[a, feature] = rows[chosen[a], feature]


@inlined
def _gather_sparse(rows: Rows, n_features: int, chosen: Indices) -> tuple[NDArray[Any], Reals]:
    """Number from 1 the features that the chosen rows use. The others share line 0."""
    values, features, starts = rows
    line_of, n_lines = np.zeros(n_features, np.uint32), 1
    for i in chosen:
        for at in range(starts[i], starts[i + 1]):
            if line_of[features[at]] == 0:
                line_of[features[at]] = n_lines
                n_lines += 1
    return line_of, np.zeros((n_lines, TILE), values.dtype)


@inlined
def _multiply_sparse(
    rows: Rows, chosen: Indices, buffers: tuple[Any, Reals], columns: Indices, products: Reals
) -> None:
    """Spread the tile out densely, a line per feature; a non-zero then adds one whole line."""
    values, features, starts = rows
    line_of, lines = buffers
    for c in range(len(columns)):
        for at in range(starts[columns[c]], starts[columns[c] + 1]):
            lines[line_of[features[at]], c] = values[at]
    for a in range(len(chosen)):
        at, end = np.int64(starts[chosen[a]]), np.int64(starts[chosen[a] + 1])
        for c in range(TILE):
            products[a, c] = 0
        while at + 4 <= end:  # four lines a pass, so that the sum is stored less often
            p, q = line_of[features[at]], line_of[features[at + 1]]
            r, s = line_of[features[at + 2]], line_of[features[at + 3]]
            u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
            for c in range(TILE):
                products[a, c] += (
                    u * lines[p, c] + v * lines[q, c] + w * lines[r, c] + x * lines[s, c]
                )
            at += 4
        for rest in range(at, end):
            p, u = line_of[features[rest]], values[rest]
            for c in range(TILE):
                products[a, c] += u * lines[p, c]
    for c in range(len(columns)):
        for at in range(starts[columns[c]], starts[columns[c] + 1]):
            lines[line_of[features[at]], c] = 0
