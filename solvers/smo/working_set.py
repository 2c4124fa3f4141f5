"""Choosing the terms to optimise together."""

import numpy as np

from svmbench._duality.signed_dual import Dual
from svmbench._numerics.kernel_rows import BLOCK
from svmbench._problem import Floats, Indices

SIZE = BLOCK
_MOST_RANDOM = 0.9


def choose_working_set(
    dual: Dual, excess: Floats, violations: Floats, previous: Indices, rng: np.random.Generator
) -> Indices:
    """The last set's free terms, a random draw of violators, and the worst violators each way.

    `excess` is each residual minus γ. Keeping free terms stops successive sets from undoing
    each other. Where the classes overlap, the worst violators are look-alike outliers of which
    only a few can move, so the more support vectors are at C, the larger the random share.
    """
    if len(excess) <= SIZE:
        return np.arange(len(excess))
    free = dual.free
    kept = previous[free[previous]][: SIZE // 2]
    places = SIZE - len(kept)

    share_at_bound = 1 - int(np.count_nonzero(free)) / max(int(np.count_nonzero(dual.beta)), 1)
    violators = np.flatnonzero(violations > 0)
    n_random = min(int(min(share_at_bound, _MOST_RANDOM) * places), len(violators))
    drawn = rng.choice(violators, n_random, replace=False, shuffle=False)

    each_way = (places - n_random) // 2
    fresh = np.zeros(len(excess), bool)
    fresh[drawn] = True
    fresh[_largest(excess, dual.beta < dual.high, each_way)] = True
    fresh[_largest(-excess, dual.beta > dual.low, each_way)] = True
    fresh[kept] = False
    return np.append(np.flatnonzero(fresh), kept)  # newest first, so the oldest are dropped first


def _largest(values: Floats, allowed: np.ndarray, count: int) -> Indices:
    candidates = np.flatnonzero(allowed)
    if len(candidates) <= count:
        return candidates
    return candidates[np.argpartition(values[candidates], -count)[-count:]]
