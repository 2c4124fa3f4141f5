"""ω as a weight for each feature, and the choice among three ways to find its Newton step."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from svmbench._duality.stopping import Omega
from svmbench._numerics.jit import compiled
from svmbench._numerics.rows import Rows, add_row, dot_row, rows_of
from svmbench._problem import Floats, Indices, Problem, hinges_of
from svmbench._problem.arrays import to_dense
from svmbench._problem.memory import fits
from svmbench.solvers.primal_newton.by_features import Hessian, conjugate_gradients
from svmbench.solvers.primal_newton.by_terms import solve_directly
from svmbench.solvers.primal_newton.space import NewtonSystem

_MOST_ITERATIONS = 500
_FEW_FEATURES = 100
_USUAL_STEPS = 8
_CHEAP = 1e6
_INEXACT = 0.2
_DIAGONAL_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    terms: Indices
    mean_norm_sq: float
    _row: Indices  # of each term
    _data: "_Data"

    @staticmethod
    def of(problem: Problem) -> "FeatureSpace":
        X, row = problem.X, hinges_of(problem).row
        values = X.data if sparse.issparse(X) else X
        mean_norm_sq = float(np.vdot(values, values)) / X.shape[0]
        return FeatureSpace(np.arange(len(row)), mean_norm_sq, row, _Data(problem))

    def sample_size(self) -> int:
        # A sample of m leaves about n·√(d/m) terms in doubt; this m makes the two equal.
        return max(
            int(
                (1 + self._data._is_sparse)
                * (len(self.terms) ** 2 * self._data.n_features) ** (1 / 3)
            ),
            1000,
        )

    def zeros(self) -> Floats:
        return np.zeros(self._data.n_features)

    def vector(self, direction: Floats) -> Floats:
        return direction.copy()

    def add(self, vector: Floats, positions: Indices, factors: Floats, free: Indices) -> None:
        _add_rows(self._data.rows, self._row, positions, factors, vector)

    def dot(self, first: Floats, second: Floats) -> float:
        return float(first @ second)

    def scores(self, vector: Floats) -> Floats:
        scores = np.empty(len(self._row))
        _dot_rows(self._data.rows, self._row, vector, scores)
        return scores

    def solve(self, system: NewtonSystem) -> tuple[Floats, float]:
        """Try conjugate gradients for as long as a factorisation would take, and then factor."""
        data, terms, row = self._data, self.terms[system.free], self._row[system.free]
        by_features, by_terms, iteration = data.nanoseconds(terms)
        affordable, lateness = min(by_features, by_terms) / iteration, system.n_steps / _USUAL_STEPS
        is_cheap = min(by_features, by_terms) <= _CHEAP or data.n_features <= _FEW_FEATURES
        if not is_cheap and affordable > data.iterations_needed * (1 + lateness):
            limit, inexact = int(min(affordable, _MOST_ITERATIONS)), _INEXACT / (1 + lateness**2)
            step, n_iterations = conjugate_gradients(
                data.rows,
                row,
                system.weight,
                system.gradient,
                system.imbalance,
                limit,
                inexact,
                _DIAGONAL_SHARE,
            )
            data.iterations_needed = (
                n_iterations if n_iterations < limit else 2 * max(limit, data.iterations_needed)
            )
            if n_iterations < limit or affordable > _MOST_ITERATIONS:
                return step[:-1], float(step[-1])
        if by_features <= by_terms or data.n_features <= _FEW_FEATURES:
            return data.hessian.solve(terms, system)
        pull = np.empty(len(row))
        _dot_rows(data.rows, row, system.gradient, pull)
        change, intercept = solve_directly(data.gram(terms), system, pull)
        direction = -system.gradient
        self.add(direction, system.free, change, system.free)
        return direction, intercept

    def subset(self, positions: Indices) -> "FeatureSpace":
        return replace(self, terms=self.terms[positions], _row=self._row[positions])

    def restrict(self, vector: Floats, positions: Indices) -> Floats:
        return vector.copy()

    def extend(self, vector: Floats, positions: Indices, changed: Floats) -> Floats:
        return changed

    def support(self, vector: Floats) -> Indices:
        return self.terms[:0]

    def direction(self, omega: Floats, gradient: Floats, beta: Floats) -> Floats:
        return omega.copy()

    def measure(
        self, omega: Floats, direction: Floats, beta: Floats, near: Indices
    ) -> tuple[Omega, float]:
        dual, support = self.zeros(), np.flatnonzero(beta != 0)
        self.add(dual, support, beta[support], near)
        return Omega.of(self._data.problem, direction), self.dot(dual, dual)


class _Data:
    """What a space shares with its subsets: X, and the matrices that outlive a step."""

    def __init__(self, problem: Problem) -> None:
        X, hinges = problem.X, hinges_of(problem)
        self.problem, self.rows, self.n_features = problem, rows_of(X), problem.n_features
        self.iterations_needed = 15
        self._largest = 16000 if fits(4 * 8 * 16000**2) else 4000
        self._is_sparse = sparse.issparse(X)
        self._row_length = X.nnz / X.shape[0] if self._is_sparse else self.n_features
        self._gram_terms, self._gram = hinges.row[:0], np.empty((0, 0))

    @cached_property
    def hessian(self) -> Hessian:
        return Hessian(self.rows, hinges_of(self.problem).row, self.n_features)

    def nanoseconds(self, terms: Indices) -> tuple[float, float, float]:
        """Rough costs of a step by features, a step by terms, and a conjugate gradient."""
        m, d, k = len(terms), self.n_features, self._row_length
        product = 1.0 if self._is_sparse else 0.03
        by_features = d**3 / 100 + 3 * d * d + m * k * k * product / 8
        by_terms = (
            m**3 / 100 + 3 * m * m + 1e5 + m * m * (20 if self._is_sparse else k * product / 8)
        )
        iteration = m * (k * (1.2 if self._is_sparse else 0.4) + 5) + 3 * d
        return (
            by_features if d <= self._largest else np.inf,
            by_terms if m <= self._largest else np.inf,
            iteration,
        )

    def gram(self, terms: Indices) -> Floats:
        """K among some terms. The free terms change little, so the last K often holds it."""
        known = self._gram_terms
        if not np.isin(terms, known).all():
            both = np.union1d(terms, known)
            known = both if len(both) < 1.5 * len(terms) else terms
            X = self.problem.X[hinges_of(self.problem).row[known]]
            self._gram_terms, self._gram = known, to_dense(X @ X.T)
        places = np.searchsorted(known, terms)
        return self._gram[np.ix_(places, places)]


@compiled
def _dot_rows(rows: Rows, row: Indices, vector: Floats, products: Floats) -> None:
    for k in range(len(row)):
        products[k] = dot_row(rows, row[k], vector)


@compiled
def _add_rows(
    rows: Rows, row: Indices, positions: Indices, factors: Floats, vector: Floats
) -> None:
    for a in range(len(positions)):
        add_row(rows, row[positions[a]], factors[a], vector)
