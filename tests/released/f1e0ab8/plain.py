"""A plug-in with no INFO and no α."""

from svmbench import Solution, get_solver


def solve(problem, settings):
    found = get_solver("interior-point").solve(problem, settings)
    return Solution(weights=found.weights, intercept=found.intercept)
