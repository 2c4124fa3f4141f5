"""What declared.py imports from beside itself."""

from svmbench import get_solver


def optimum(problem, settings):
    return get_solver("interior-point").solve(problem, settings)
