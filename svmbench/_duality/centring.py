"""Solving on centred features, which removes the harm of a large offset and changes only γ."""

from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np
from scipy import sparse

from svmbench._duality.recovery import clear_slack
from svmbench._problem.arrays import density
from svmbench._problem.problem import Problem, with_features
from svmbench._problem.settings import Settings
from svmbench._problem.solution import Solution
from svmbench._problem.solver import Solve

_NEARLY_DENSE = 0.5  # from here on, dense rows are faster and about as small as sparse ones
_CENTRED = 0.01  # a mean under this share of the rows' typical length does no harm
_FAR = 1e3  # a shift of γ beyond this costs digits that the margins may need


def on_centred_features(solve: Solve) -> Solve:
    """Run `solve` on X minus its mean where that is the same problem, and shift γ back.

    Sparse X would fill in, and one-class and polynomial problems depend on the origin.
    """

    @wraps(solve)
    def centred_solve(problem: Problem, settings: Settings, **options: Any) -> Solution:
        X = problem.X
        if density(X) < _NEARLY_DENSE:
            return solve(problem, settings, **options)
        if sparse.issparse(X):
            X = X.toarray()
        if not _is_translation_invariant(problem):
            return solve(with_features(problem, X), settings, **options)
        mean = np.full(len(X), 1 / len(X)) @ X
        if len(X) * (mean @ mean) <= _CENTRED**2 * np.vdot(X, X):  # spare the copy
            return solve(with_features(problem, X), settings, **options)
        solution = solve(with_features(problem, X - mean), settings, **options)
        if solution.weights is None:
            return solution
        shift = float(mean @ solution.weights)
        solution = replace(solution, intercept=solution.intercept - shift)
        return clear_slack(problem, solution) if abs(shift) > _FAR else solution

    return centred_solve


def _is_translation_invariant(problem: Problem) -> bool:
    return problem.kernel.name == "gaussian" or (problem.is_linear and problem.task != "one-class")
