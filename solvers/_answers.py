"""Solutions for a run that ends without a hyperplane."""

from dataclasses import replace

import numpy as np

from svmbench.solvers.interface import Claim, Floats, Problem, Solution, hinges_of, recover
from svmbench.solvers.interface.problem import alpha_per_row


def no_progress(problem: Problem, claim: Claim, iterations: int | None = None) -> Solution:
    """The answer at α = 0, for a library that gave nothing back."""
    start = recover(problem, np.zeros(len(hinges_of(problem))))
    return replace(start, claim=claim, iterations=iterations)


def overlap_proof(problem: Problem, alpha: Floats, iterations: int | None) -> Solution:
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
