"""The compiled loops that evaluate a kernel, a tile at a time, in float32 or float64.

On suitably scaled rows, both kernels are a function of xᵀz + bias(x) + bias(z):  2 to that
power for the Gaussian, and that to the power `degree` for the polynomial.
"""

from typing import NamedTuple

import numpy as np

from svmbench._numerics.bits import exp2
from svmbench._numerics.jit import compiled, inlined
from svmbench._numerics.products import TILE, Reals, load_tile, multiply, prepare
from svmbench._numerics.rows import Rows, prefetch
from svmbench._problem import Floats, Indices

_STRIP = 128  # rows of a tile at a time
_CACHE_LINE = 64  # bytes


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
    buffers, tile = prepare(formula.rows, formula.n_features, chosen), columns[:0]
    products = np.empty((_STRIP, TILE), store.dtype)
    bias, sums = np.empty(TILE, store.dtype), np.empty(TILE, store.dtype)
    for first in range(start, stop, TILE):
        previous, tile = tile, columns[first : min(first + TILE, stop)]
        load_tile(formula.rows, buffers, previous, tile)
        for c in range(len(tile)):
            bias[c], sums[c] = formula.bias[tile[c]], 0
        for a in range(len(chosen)):
            if a % _STRIP == 0:
                multiply(formula.rows, buffers, chosen, a, products[: len(chosen) - a])
            if slots[a] >= 0:  # fetch the row's place in the store while its values are computed
                for c in range(0, len(tile), _CACHE_LINE // store.itemsize):
                    prefetch(store, slots[a] * store.shape[1] + first + c)
            values = products[a % _STRIP, : len(tile)]
            _finish(values, formula.bias[chosen[a]], bias, formula.degree, factors[a], sums)
            if slots[a] >= 0:
                kept = store[slots[a], first:]
                for c in range(len(tile)):
                    kept[c] = values[c]
        for c in range(len(tile)):
            total[first + c] += sums[c]


@inlined
def _finish(
    values: Reals, own_bias: float, bias: Reals, degree: int, factor: float, sums: Reals
) -> None:
    """Turn inner products into kernel values in place, and add `factor` times them to the sums."""
    if degree == 0:
        for c in range(len(values)):
            values[c] = exp2(values[c] + own_bias + bias[c])
            sums[c] += factor * values[c]
    else:
        for c in range(len(values)):
            values[c] = _power(values[c] + own_bias + bias[c], degree)
            sums[c] += factor * values[c]


@inlined
def _power(base: float, degree: int) -> float:
    """The common degrees by hand, because a general power is a loop and does not vectorise."""
    if degree <= 2:
        return base * base if degree == 2 else base
    return base * base * base if degree == 3 else base**degree


@compiled
def add_stored_rows(
    store: Reals, slots: Indices, factors: Reals, total: Floats, start: int, stop: int
) -> None:
    """total[c] += Σₐ factors[a]·store[slots[a], c] for c from start to stop."""
    sums = np.zeros(stop - start, store.dtype)
    paired = len(slots) - len(slots) % 2
    for a in range(0, paired, 2):  # two streams from memory arrive faster than one
        row, other = store[slots[a], start:stop], store[slots[a + 1], start:stop]
        for c in range(len(sums)):
            sums[c] += factors[a] * row[c] + factors[a + 1] * other[c]
    for a in range(paired, len(slots)):
        row, factor = store[slots[a], start:stop], factors[a]
        for c in range(len(sums)):
            sums[c] += factor * row[c]
    for c in range(len(sums)):
        total[start + c] += sums[c]
