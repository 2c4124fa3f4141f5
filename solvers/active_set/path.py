"""The active-set method along a rising C, on one kernel matrix, as a grid search needs it."""

import numpy as np

from svmbench._duality.signed_dual import Dual
from svmbench._numerics.gram import Gram
from svmbench._problem import Deadline, Floats
from svmbench.solvers.active_set.method import ActiveSet, SmoProgress
from svmbench.solvers.smo.decomposition import Decomposition

_FEW = 0.05  # of the free terms; measured on grids of C


class Path:
    """β and its residuals r = u − Kβ, with the factor of the free terms, from one C to the next.

    `dual` and `residual` must agree, and are changed in place. A term with low = high = 0 takes no
    part, but its residual is kept up to date: u − r is a held-out row's score.
    """

    def __init__(self, gram: Gram, dual: Dual, residual: Floats, cache_mb: float = 1024.0) -> None:
        self.dual, self.residual, self._gram = dual, residual, gram
        self._method = ActiveSet(np.random.default_rng(0), cache_mb)

    def optimise(self, target: float, deadline: Deadline, zero_scale: float = 0.0) -> bool:
        """True once the relative gap, going by the residuals, is within `target`."""
        self._method.progress = SmoProgress()
        decomposition = Decomposition(self.dual, self._method, target, deadline, zero_scale)
        return decomposition.optimise(self._gram, self.residual)

    def multiply_cost(self, factor: float) -> None:
        """Multiply C by `factor`, for a problem with Σβ = 0.

        Terms at the old C will mostly be at the new one, so β is scaled with it. But if they are
        few, the margin is nearly hard and the other β will hardly change, so it stays as it is.
        """
        dual = self.dual
        n_free = np.count_nonzero(dual.free)
        dual.low, dual.high = factor * dual.low, factor * dual.high
        if factor < 1 or np.count_nonzero(dual.beta) - n_free > _FEW * n_free:
            dual.scale(factor)
            self.residual[:] = dual.label - factor * (dual.label - self.residual)
