"""Pegasos as it is often first written: a fixed number of steps, and the last iterate."""

import numpy as np

from svmbench import Solution


def solve(problem, settings, n_iter=20_000):
    X, y = problem.X, problem.y
    if hasattr(X, "toarray"):
        X = X.toarray()
    n, rng = len(y), np.random.default_rng(0)
    lam = 1 / (n * problem.C)
    w, b = np.zeros(X.shape[1]), 0.0
    for t, i in enumerate(rng.integers(n, size=n_iter), start=1):
        eta = 1 / (lam * t)
        if y[i] * (w @ X[i] + b) < 1:
            w, b = (1 - eta * lam) * w + eta * y[i] * X[i], b + eta * y[i]
        else:
            w = (1 - eta * lam) * w
    return Solution(weights=w, intercept=b)
