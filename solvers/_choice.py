"""Which solver suits a problem, by its shape. docs/which-solver.md shows the measurements."""

from typing import NamedTuple

from svmbench.solvers.interface import Problem

_SMALL_SYSTEM = 1000  # an interior-point step factors a matrix with this many rows quickly


class Choice(NamedTuple):
    solver: str
    reason: str


def choose_solver(problem: Problem) -> Choice:
    n, d = problem.n_samples, problem.n_features
    if problem.is_linear and d <= min(n, _SMALL_SYSTEM):
        return Choice("interior-point", "the problem is linear, with few features")
    if n <= _SMALL_SYSTEM:
        return Choice("interior-point", "the problem has few rows")
    if problem.is_linear:
        return Choice("smo", "the problem has many rows and many features")
    return Choice("smo", "the problem has a kernel and many rows")
