"""A shuffle for compiled code. Numba's own is slow both to compile and to run."""

import numpy as np

from svmbench._numerics.jit import compiled
from svmbench._problem import Indices

# Knuth's 64-bit linear congruential generator, of which only the high half is random enough.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_HALF = np.uint64(32)


@compiled
def shuffle(items: Indices, state: np.uint64) -> np.uint64:
    """Fisher and Yates's shuffle, in place. Returns the generator's next state."""
    for last in range(len(items) - 1, 0, -1):
        state = state * _MULTIPLIER + _INCREMENT
        pick = (state >> _HALF) * np.uint64(last + 1) >> _HALF
        items[last], items[pick] = items[pick], items[last]
    return state
