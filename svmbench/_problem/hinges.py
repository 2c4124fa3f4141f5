"""The one form that every task takes, so that no solver is written twice.

With f(x) = ωᵀφ(x) + γ, and one *term* k for each hinge:

    primal   min ½‖ω‖² + δγ + Σₖ Cₖ max(0, tₖ − sₖ f(xₖ))
    dual     max Σ tₖαₖ − ½‖Σ αₖsₖφ(xₖ)‖²    s.t. 0 ≤ αₖ ≤ Cₖ, Σ sₖαₖ = δ

For classification read s = y, t = 1 and δ = 0, and these are the textbook's primal and dual.
"""

import math
from dataclasses import dataclass

import numpy as np

from svmbench._problem.arrays import Floats, Indices, Matrix


@dataclass(frozen=True, eq=False)
class Hinges:
    row: Indices  # the row of X that each term belongs to
    sign: Floats  # s
    target: Floats  # t
    cost: Floats  # Cₖ > 0; infinite for a hard margin
    balance: float  # δ
    n_rows: int
    one_per_row: bool  # term k is row k

    @staticmethod
    def classification(y: Floats, cost: Floats) -> "Hinges":
        return _hinges(np.arange(len(y)), y, np.ones(len(y)), cost, 0.0, len(y))

    @staticmethod
    def regression(y: Floats, cost: Floats, epsilon: float) -> "Hinges":
        """Two hinges a row: one for f(x) below y − ε, one for f(x) above y + ε."""
        n = len(y)
        row, sign = np.tile(np.arange(n), 2), np.repeat([1.0, -1.0], n)
        return _hinges(row, sign, sign * y[row] - epsilon, cost[row], 0.0, n)

    @staticmethod
    def one_class(cost: Floats, nu: float) -> "Hinges":
        """In LIBSVM's scaling: 0 ≤ α ≤ 1 and Σα = νn."""
        n = len(cost)
        return _hinges(np.arange(n), np.ones(n), np.zeros(n), cost, nu * float(cost.sum()), n)

    def __len__(self) -> int:
        return len(self.row)

    @property
    def hard(self) -> bool:
        return math.isinf(self.cost[0])

    def per_term(self, per_row: Matrix) -> Matrix:
        """Pick, from a vector or a matrix with an entry per row, the entry of each term."""
        return per_row if self.one_per_row else per_row[self.row]

    def per_row(self, per_term: Floats) -> Floats:
        """Add up the terms of each row."""
        if self.one_per_row:
            return per_term
        return np.asarray(np.bincount(self.row, per_term, self.n_rows), dtype=np.float64)

    def coefficients(self, alpha: Floats) -> Floats:
        """The c, one per row, with Σ αₖsₖφ(xₖ) = Σ cᵢφ(xᵢ)."""
        return self.per_row(self.sign * alpha)

    def kinks(self, scores: Floats) -> Floats:
        """The γ that would put each term exactly on its margin, given each row's ωᵀφ(x)."""
        return np.asarray(self.sign * self.target - self.per_term(scores))

    def violations(self, scores: Floats, intercept: float) -> Floats:
        """t − s·f(x) for each term: the slack ξ where positive, and 0 on the margin."""
        return np.asarray(self.target - self.sign * (self.per_term(scores) + intercept))


def _hinges(
    row: Indices, sign: Floats, target: Floats, cost: Floats, balance: float, n_rows: int
) -> Hinges:
    if cost.all():
        return Hinges(row, sign, target, cost, balance, n_rows, one_per_row=len(row) == n_rows)
    kept = cost > 0  # a row of weight 0 is no part of the problem
    return Hinges(row[kept], sign[kept], target[kept], cost[kept], balance, n_rows, False)
