"""SMO proper, on a working set whose kernel matrix is at hand.

Pairs are chosen with second-order information: Fan, Chen and Lin, "Working set selection using
second order information for training support vector machines" (2005), their WSS 2.
"""

import numpy as np
from numpy.typing import NDArray

from svmbench._numerics.bits import bits_of_float32, float32_of_bits
from svmbench._numerics.jit import compiled, inlined
from svmbench._problem import Floats

_INDEX_MASK = 1023  # so a working set has at most 1,024 terms


@compiled
def update_pairs(
    K: NDArray[np.floating],
    residual: NDArray[np.floating],
    beta: Floats,
    low: Floats,
    high: Floats,
    reduction: float,
    max_updates: int,
) -> int:
    """Update β and the residuals until the worst violation has shrunk by `reduction`.

    Returns the number of updates. The searches run in K's precision, and β stays float64.
    """
    real, size = K.dtype.type, len(beta)
    # Adding a barrier of ∓∞ hides the terms that cannot rise, or fall, without a branch.
    diagonal, no_rise, no_fall = np.empty((3, size), K.dtype)
    unit, lowest = real(1e-30), real(np.inf)
    for k in range(size):
        diagonal[k] = K[k, k]
        no_rise[k], no_fall[k] = _barriers(beta[k], low[k], high[k])
        unit, lowest = max(unit, diagonal[k]), min(lowest, residual[k] + no_fall[k])
    flat = real(np.finfo(K.dtype).eps * unit)  # curvature under this is rounding error

    i, j, step, enough = 0, 0, real(0), 0.0
    for n_updates in range(max_updates):
        # Apply the last step, and find i: the largest residual that can rise.
        best = np.int32(-1)
        for k in range(size):
            residual[k] -= step * (K[i, k] - K[j, k])
            best = max(best, _keyed(residual[k] + no_rise[k] - lowest, k))
        if best < 0:
            return n_updates
        i = int(best & _INDEX_MASK)

        # Find j: the partner that gains most, (rᵢ − rⱼ)² / ‖φᵢ − φⱼ‖².
        best, worst, top, own = np.int32(-1), np.int32(0), residual[i], diagonal[i]
        for k in range(size):
            slope = top - residual[k] - no_fall[k]
            curvature = max(own + diagonal[k] - K[i, k] - K[i, k], flat)
            best = max(best, _keyed(slope * abs(slope) * unit / curvature, k))
            worst = max(worst, bits_of_float32(np.float32(slope)))
        j, violation = int(best & _INDEX_MASK), float32_of_bits(worst)
        if n_updates == 0:
            enough = reduction * violation
        if violation <= enough or residual[j] >= top:
            return n_updates
        lowest = real(top - 2 * violation)

        # Raise βᵢ and lower βⱼ to the top of the parabola, or to the first bound.
        curvature = max(own + diagonal[j] - K[i, j] - K[i, j], flat)
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        change = min((top - residual[j]) / curvature, room_i, room_j)
        beta[i] = high[i] if change == room_i else beta[i] + change
        beta[j] = low[j] if change == room_j else beta[j] - change
        step = real(change)
        for k in (i, j):
            no_rise[k], no_fall[k] = _barriers(beta[k], low[k], high[k])
    return max_updates


@inlined
def _barriers(beta: float, low: float, high: float) -> tuple[float, float]:
    return (0.0 if beta < high else -np.inf), (0.0 if beta > low else np.inf)


@inlined
def _keyed(value: float, index: int) -> np.int32:
    """A value with its index in the last bits. Positive floats order as their bit patterns do,
    so an integer maximum, which vectorises, finds both at once."""
    return np.int32((bits_of_float32(np.float32(value)) & ~_INDEX_MASK) | index)
