"""The dual, handed to SciPy's SLSQP."""

import numpy as np
from scipy.optimize import minimize

from svmbench import Solution


def solve(problem, settings, ftol=1e-10, maxiter=1000):
    X, y, C = problem.X, problem.y, problem.C
    if hasattr(X, "toarray"):
        X = X.toarray()
    Q = np.outer(y, y) * (X @ X.T)
    alpha = minimize(
        lambda a: (0.5 * a @ Q @ a - a.sum(), Q @ a - 1),
        np.zeros(len(y)),
        jac=True,
        method="SLSQP",
        bounds=[(0, C)] * len(y),
        constraints={"type": "eq", "fun": lambda a: a @ y, "jac": lambda a: y},
        options={"ftol": ftol, "maxiter": maxiter},
    ).x
    w = X.T @ (alpha * y)
    b = np.sort(y - X @ w)[np.sum(y > 0) - 1]
    return Solution(weights=w, intercept=b, alpha=alpha)
