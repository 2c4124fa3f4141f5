"""The simplified SMO of course notes: a random partner, and it ends after some idle passes."""

import numpy as np

from svmbench import Solution


def solve(problem, settings, tol=1e-3, max_passes=10):
    X, y, C = problem.X, problem.y, problem.C
    if hasattr(X, "toarray"):
        X = X.toarray()
    n, K, rng = len(y), X @ X.T, np.random.default_rng(0)
    alpha, b, passes = np.zeros(n), 0.0, 0
    while passes < max_passes:
        changed = 0
        for i in range(n):
            E_i = (alpha * y) @ K[i] + b - y[i]
            if (y[i] * E_i < -tol and alpha[i] < C) or (y[i] * E_i > tol and alpha[i] > 0):
                j = (i + rng.integers(1, n)) % n
                E_j = (alpha * y) @ K[j] + b - y[j]
                old_i, old_j = alpha[i], alpha[j]
                if y[i] != y[j]:
                    L, H = max(0, old_j - old_i), min(C, C + old_j - old_i)
                else:
                    L, H = max(0, old_i + old_j - C), min(C, old_i + old_j)
                eta = 2 * K[i, j] - K[i, i] - K[j, j]
                if L >= H or eta >= 0:
                    continue
                new_j = min(H, max(L, old_j - y[j] * (E_i - E_j) / eta))
                if abs(new_j - old_j) < 1e-5:
                    continue
                alpha[i], alpha[j] = old_i + y[i] * y[j] * (old_j - new_j), new_j
                step_i, step_j = y[i] * (alpha[i] - old_i), y[j] * (new_j - old_j)
                b1 = b - E_i - step_i * K[i, i] - step_j * K[i, j]
                b2 = b - E_j - step_i * K[i, j] - step_j * K[j, j]
                b = b1 if 0 < alpha[i] < C else b2 if 0 < alpha[j] < C else (b1 + b2) / 2
                changed += 1
        passes = 0 if changed else passes + 1
    return Solution(weights=X.T @ (alpha * y), intercept=b, alpha=alpha)
