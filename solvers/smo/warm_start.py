"""One Newton step on the free terms, which makes a nearby answer a good start for SMO.

A small change of C leaves most terms free or bound as they were, but moves every free term off the
margin. Pair updates need nearly as long to put them all back as to solve from cold, and one linear
system does it at once (Hastie, Rosset, Tibshirani and Zhu, "The entire regularization path for the
support vector machine", 2004).
"""

import numpy as np
from scipy.linalg import lapack

from svmbench._duality.signed_dual import Dual
from svmbench._numerics.gram import Gram
from svmbench._numerics.kernel_rows import BLOCK
from svmbench._problem import Floats

_RIDGE = 1e-10  # as a share of K's diagonal, since K_FF may be singular
_TRIES = 4
_FAR = 0.25  # if this share of the terms would leave the box, the start is not a near one


def return_to_margin(gram: Gram, dual: Dual, residual: Floats) -> None:
    """Make the free residuals equal, if that raises the objective. β and r change in place.

    Terms that the step would carry out of the box are pinned at their bounds, and it is redone.
    """
    free = np.flatnonzero(dual.free)
    if not 2 <= len(free) <= BLOCK:
        return
    part, K, excess = dual.subset(free), gram.block(free, free), residual[free]
    beta, moving = part.beta.copy(), np.ones(len(free), bool)
    for _ in range(_TRIES):
        pinned_step = np.where(moving, 0.0, beta - part.beta)
        rest = (excess - K @ pinned_step)[moving]
        step = _newton_step(K[np.ix_(moving, moving)], rest, -pinned_step.sum())
        if step is None:
            return
        beta[moving] = part.beta[moving] + step
        outside = (beta < part.low) | (beta > part.high)
        if not outside.any():
            step = beta - part.beta
            if step @ (excess - excess.mean() - K @ step / 2) > 0:
                dual.beta[free] = beta
                residual -= gram.combine(free, step, worth_keeping=moving)
            return
        beta, moving = np.clip(beta, part.low, part.high), moving & ~outside
        if np.mean(~moving) > _FAR:
            return


def _newton_step(K: Floats, residual: Floats, total: float) -> Floats | None:
    """d with K·d + γ = r and Σd = total, or None if K cannot be factored."""
    K[np.diag_indices_from(K)] *= 1 + _RIDGE
    sides = np.column_stack((residual - residual.mean(), np.ones(len(K))))
    _, solved, failed = lapack.dposv(K.T, sides, lower=True, overwrite_a=True)
    if failed:
        return None
    p, q = solved.T
    step: Floats = p - q * (p.sum() - total) / q.sum()
    step -= (step.sum() - total) / len(step)  # rounding error
    return step
