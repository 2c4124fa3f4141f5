"""Pegasos for the linear soft-margin SVM, as short as it comes.

    min ½‖ω‖² + C Σ max(0, 1 − yᵢ(ωᵀxᵢ + γ))

Shalev-Shwartz, Singer, Srebro and Cotter (2011) step against the subgradient of one random row's
share of this, by a step that falls as 1/t. They fit no intercept. Here γ is set to the best one
for ω after each pass, and the answer is the best pass. There is no α, so no way to know the gap.

Try it, then break it:  svmbench solve iris --solver examples/pegasos.py --tol 1e-2
"""

import time

import numpy as np
from scipy import sparse

from svmbench import Problem, Settings, Solution, SolverInfo

INFO = SolverInfo(formulation="primal", tol=1e-2)


def solve(problem: Problem, settings: Settings, steps: int = 50_000) -> Solution:
    X = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
    mean = X.mean(axis=0)
    X, y, C, n = X - mean, problem.y, problem.C, len(X)  # centred, γ depends little on ω
    rng, deadline = np.random.default_rng(settings.seed), time.monotonic() + settings.time_limit
    weights, intercept, t = np.zeros(X.shape[1]), 0.0, 0
    best, lowest = Solution(weights=weights, intercept=intercept), np.inf

    while t < steps and time.monotonic() < deadline:
        for i in rng.integers(n, size=n):
            t += 1
            violated = y[i] * (X[i] @ weights + intercept) < 1
            weights = weights - (weights - n * C * violated * y[i] * X[i]) / t

        # The loss is piecewise linear in γ, and least between these two of its kinks.
        intercept = np.sort(y - X @ weights)[np.sum(y > 0) - 1 :][:2].mean()
        objective = (
            weights @ weights / 2 + C * np.maximum(1 - y * (X @ weights + intercept), 0).sum()
        )
        answer = Solution(weights=weights, intercept=intercept - mean @ weights, iterations=t)
        settings.report(answer)
        if objective < lowest:
            best, lowest = answer, objective
    return best
