"""The compiled loops that evaluate a kernel, a tile at a time, in float32 or float64.

On suitably scaled rows, both kernels are a function of xᵀz + bias(x) + bias(z):  2 to that
power for the Gaussian, and that to the power `degree` for the polynomial.
"""

from typing import NamedTuple

import numpy as np

from svmbench.solvers._rows import Rows, prefetch
from svmbench.solvers.interface import Floats, Indices
from svmbench.solvers.interface.jit import compiled
from svmbench.solvers.smo.bits import exp2
from svmbench.solvers.smo.products import TILE, Reals, multiply, prepare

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
    buffers = prepare(formula.rows, formula.n_features, chosen)
    products = np.zeros((len(chosen), TILE), formula.bias.dtype)
    bias = np.zeros(TILE, formula.bias.dtype)
    base, sums = np.zeros_like(bias), np.zeros_like(bias)
    for first in range(start, stop, TILE):
        width = min(TILE, stop - first)
        multiply(formula.rows, chosen, buffers, columns[first : first + width], products)
        for c in range(width):
            bias[c], sums[c] = formula.bias[columns[first + c]], 0
        for a in range(len(chosen)):
            own_bias, factor = formula.bias[chosen[a]], factors[a]
            if slots[a] >= 0:  # fetch the row's place in the store while its values are computed
                for c in range(0, width, _CACHE_LINE // store.itemsize):
                    prefetch(store, slots[a] * store.shape[1] + first + c)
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
