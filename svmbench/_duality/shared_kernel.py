"""The duality gaps of many answers on the same rows, from one product with K.

K is computed here, once, with a proven limit on each entry's error. So a gap holds for the true
kernel, as `measure`'s does, and a solver may borrow K to read. The limit is crude, so a gap that
comes out too wide may yet be certified by `measure`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmbench._duality.bounds import lower_bound, relative_gap, upper_bound
from svmbench._duality.rounding import kernel as rounding
from svmbench._duality.rounding.ordinary import sums_of
from svmbench._duality.rounding.sums import depth, parts
from svmbench._numerics.balls import ROUNDING, UNDERFLOW, longest_row
from svmbench._problem import Floats, Gaussian, Hinges, Indices, Kernel, Linear, Matrix, Polynomial
from svmbench._problem.arrays import density, squared_row_norms, to_dense
from svmbench._problem.kernels import Stored

_ROWS = 256  # of K at a time
_LEAST_EXPONENT = -80.0  # below this, K would bring slow subnormal numbers into float32
_WORST_ENTRY = 1e-9  # an error in K beyond which few answers could be certified


class Answer(NamedTuple):
    """ω = scale·Σ αₖsₖφ(xₖ) and γ = scale·intercept, for a problem with δ = 0 and a finite C."""

    hinges: Hinges
    alpha: Floats
    intercept: float
    scale: float


class Measured(NamedTuple):
    gap: float
    values: Floats  # f(x) for every row of K, in the problem or not


class SharedKernel(NamedTuple):
    """|K[i, j]| is at most lengths[i]·lengths[j], and is out by doubts[i] + doubts[j] of that."""

    K: Floats
    lengths: Floats
    doubts: Floats

    def measure(self, rows: Indices, answers: Sequence[Answer]) -> Iterator[Measured]:
        """The answers are to problems on these rows of K."""
        alphas = [np.clip(answer.alpha, 0.0, answer.hinges.cost) for answer in answers]
        coefs = np.array([a.hinges.coefficients(x) for a, x in zip(answers, alphas, strict=True)])
        support, all_scores = np.flatnonzero(coefs.any(axis=0)), np.zeros((len(coefs), len(self.K)))
        for part in parts(len(support), _ROWS):
            all_scores += coefs[:, support[part]] @ self.K[rows[support[part]]]

        lengths, doubts = self.lengths[rows], self.doubts[rows]
        own_doubts = doubts + (depth(len(support), _ROWS) + 3) * ROUNDING  # 3 for the scale
        sizes, reach = np.abs(coefs) * lengths, float(lengths.max())
        for (hinges, _, intercept, scale), alpha, coef, size, scores in zip(
            answers, alphas, coefs, sizes, all_scores, strict=True
        ):
            errors = max(abs(scale), 1.0) * lengths * (own_doubts * size.sum() + size @ doubts)
            both = np.array([[scale], [1.0]])
            expansion = rounding.Expansion((both * scores[rows]).T, errors)
            products = rounding.products_of((both * coef).T, expansion, reach)
            sums = sums_of(hinges, alpha, scale * intercept, products)
            gap = relative_gap(upper_bound(hinges, sums)[0], lower_bound(sums)[0])
            yield Measured(gap * (1 + 4 * ROUNDING), scale * scores + scale * intercept)


def shared_kernel(kernel: Kernel, X: Matrix) -> SharedKernel | None:
    """None if K's errors are unknown, or too large to be of use."""
    if rounding.is_plain(kernel, Gaussian):
        return _gaussian(kernel.kernel_gamma, X)
    lengths = np.sqrt(kernel.diagonal(X) + UNDERFLOW)
    if isinstance(kernel, Stored):
        return SharedKernel(kernel.K, lengths, np.zeros(len(lengths)))
    if not (rounding.is_plain(kernel, Linear) or rounding.is_plain(kernel, Polynomial)):
        return None
    K, X = np.empty((len(lengths), len(lengths))), _laid_out(X)
    for part in parts(len(K), _ROWS):
        K[part] = kernel.matrix(X[part], X)
    error = getattr(kernel, "degree", 1) * (longest_row(X) + 2) + rounding.LIBRARY_ERROR
    return SharedKernel(K, lengths, np.full(len(K), error * ROUNDING / 2))


def _laid_out(X: Matrix) -> Matrix:
    """Dense where that is faster, unless it would be larger than K."""
    return to_dense(X) if density(X) >= 0.01 and X.shape[1] <= X.shape[0] else X


def _gaussian(kernel_gamma: float, X: Matrix) -> SharedKernel | None:
    """Each exponent, 2g·aᵀb − g‖a‖² − g‖b‖², comes from one matrix product."""
    if not sparse.issparse(X := _laid_out(X)):
        X = X - X.mean(axis=0)
    spread = kernel_gamma * squared_row_norms(X)
    doubts = rounding.exponent_error(longest_row(X)) * spread
    doubts += rounding.LIBRARY_ERROR * ROUNDING / 2 + math.exp(_LEAST_EXPONENT)
    if not doubts.max() < _WORST_ENTRY:
        return None
    left = rounding.beside(2 * kernel_gamma * X, -spread, -1.0)
    right = rounding.transposed(rounding.beside(X, 1.0, spread))
    K = np.empty((len(spread), len(spread)))
    for part in parts(len(K), _ROWS // 4):
        block = K[part]
        if sparse.issparse(X):
            block[:] = to_dense(left[part] @ right)
        else:
            np.matmul(left[part], right, out=block)
        if -4 * spread.max() < _LEAST_EXPONENT:
            np.maximum(block, _LEAST_EXPONENT, out=block)
        np.exp(block, out=block)
    np.fill_diagonal(K, 1.0)
    return SharedKernel(K, np.ones(len(K)), doubts)
