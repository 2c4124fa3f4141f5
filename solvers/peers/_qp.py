"""What the two general QP solvers share: a memory guard, kernel features, and proofs of overlap."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from svmbench._duality import recover
from svmbench._duality.bounds import radius
from svmbench._problem import Claim, Floats, Problem, Solution, hinges_of
from svmbench._problem.arrays import to_dense
from svmbench._problem.memory import require_memory
from svmbench._problem.problem import alpha_per_row

_BYTES_PER_ENTRY = 120  # of X or K: the model's copies of it, the KKT system and its factor
_BYTES_PER_FILL = 12


def require_room(problem: Problem, solver: str) -> None:
    """Refuse a problem whose KKT system will not fit."""
    m = len(hinges_of(problem))
    if not problem.is_linear:
        require_memory(_BYTES_PER_ENTRY * m * m, f"the factored kernel matrix for {solver}")
        return
    # Factoring sparse rows fills in a square as wide as the shorter side of X.
    entries, fill = problem.X.size * m / problem.n_samples, min(m, problem.n_features) ** 2
    needed = _BYTES_PER_ENTRY * entries + _BYTES_PER_FILL * fill
    require_memory(needed, f"the KKT system for {solver}")


def kernel_factor(problem: Problem) -> Floats:
    """An L with K = LLᵀ and as many columns as K has rank, by Cholesky with pivoting."""
    K = problem.kernel.matrix(problem.X, problem.X)
    triangle, pivots, rank, _ = lapack.dpstrf(K.T, lower=True, overwrite_a=True)
    return np.asarray(np.tril(triangle[:, : max(rank, 1)])[np.argsort(pivots)])


def no_progress(problem: Problem, claim: Claim, iterations: int) -> Solution:
    """The answer at α = 0, for a library that gave nothing back."""
    start = recover(problem, np.zeros(len(hinges_of(problem))))
    return replace(start, claim=claim, iterations=iterations)


def overlap_proof(problem: Problem, alpha: Floats, iterations: int) -> Solution:
    """Offer an α per term with Σαyφ(x) ≈ 0: a point in the convex hulls of both classes."""
    alpha = np.maximum(alpha, 0.0)
    return Solution(
        weights=np.zeros(problem.n_features) if problem.is_linear else None,
        coef=None if problem.is_linear else np.zeros(problem.n_samples),
        intercept=0.0,
        alpha=alpha_per_row(problem, alpha / (alpha.sum() or 1.0)),
        claim="infeasible",
        iterations=iterations,
    )


def common_point(problem: Problem) -> Floats:
    """The α ≥ 0 that comes nearest to Σαyφ(x) = 0, Σαy = 0 and Σα = 1, by least squares."""
    hinges = hinges_of(problem)
    is_tall = problem.is_linear and problem.n_features <= problem.n_samples
    features = hinges.per_term(to_dense(problem.X) if is_tall else kernel_factor(problem))
    signed = features.T * (hinges.sign / (radius(problem) or 1.0))
    system = np.vstack([signed, hinges.sign, np.ones(len(hinges))])
    try:
        return np.asarray(nnls(system, np.append(np.zeros(len(system) - 1), 1.0))[0])
    except RuntimeError:  # its iteration limit
        return np.zeros(len(hinges))
