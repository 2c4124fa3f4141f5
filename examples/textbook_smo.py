"""Sequential minimal optimisation for the linear soft-margin SVM, as short as it comes.

    max Σαᵢ − ½‖Σαᵢyᵢxᵢ‖²    s.t. 0 ≤ αᵢ ≤ C, Σαᵢyᵢ = 0

Platt (1998) keeps the equality by moving two α at a time. The pair is the one that violates the
KKT conditions most, after Keerthi, Shevade, Bhattacharyya and Murthy (2001).

Try it, then break it:  svmbench check --solver examples/textbook_smo.py
"""

import time

import numpy as np
from scipy import sparse

from svmbench import Problem, Settings, Solution


def solve(problem: Problem, settings: Settings) -> Solution:
    X = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
    y, C = problem.y, problem.C
    alpha, weights = np.zeros(len(y)), np.zeros(X.shape[1])
    deadline = time.monotonic() + settings.time_limit

    while True:
        # The intercept that would put each row exactly on its margin.
        wanted = y - X @ weights
        # How far each αy can rise, and fall, before α leaves [0, C].
        rise = np.where(y > 0, C - alpha, alpha)
        fall = np.where(y > 0, alpha, C - alpha)
        # At the optimum, no row that can rise wants a larger intercept than one that can fall.
        i = np.argmax(np.where(rise > 0, wanted, -np.inf))
        j = np.argmin(np.where(fall > 0, wanted, np.inf))
        intercept = (wanted[i] + wanted[j]) / 2

        primal = weights @ weights / 2 + C * np.maximum(y * (wanted - intercept), 0).sum()
        dual = alpha.sum() - weights @ weights / 2
        solved = primal - dual <= 0.9 * settings.tol * primal
        if solved or time.monotonic() > deadline:
            claim = "solved" if solved else "time_limit"
            return Solution(weights=weights, intercept=intercept, alpha=alpha, claim=claim)

        # Along this pair the dual is a parabola, or a line if the two rows are equal.
        difference = X[i] - X[j]
        curvature = difference @ difference
        peak = (wanted[i] - wanted[j]) / curvature if curvature > 0 else np.inf
        move = min(peak, rise[i], fall[j])
        alpha[i] += y[i] * move
        alpha[j] -= y[j] * move
        weights += move * difference
