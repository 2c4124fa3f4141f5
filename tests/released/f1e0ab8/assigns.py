"""A plug-in that assigns to problem.X, and writes into its arrays."""

import scipy.sparse

from svmbench import Problem, get_solver


def solve(problem, settings):
    problem.X = problem.X.toarray() if scipy.sparse.issparse(problem.X) else problem.X + 0.0
    own = Problem(problem.X.copy(), problem.y.copy(), problem.C)
    problem.X[:] = 0
    problem.y[:] = 1
    return get_solver("interior-point").solve(own, settings)
