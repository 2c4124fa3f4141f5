"""Which solver suits a problem, by its shape. docs/which-solver.md shows the measurements."""

from typing import NamedTuple

from svmbench._problem import Problem

_SMALL_SYSTEM = 1000  # an interior-point step factors a matrix with this many rows quickly
_STIFF = 100  # from about this C·K(x, x), SMO needs many small steps to move an α


class Choice(NamedTuple):
    solver: str
    reason: str


def choose_solver(problem: Problem) -> Choice:
    n, d = problem.n_samples, problem.n_features
    if problem.is_linear and d <= min(n, _SMALL_SYSTEM):
        return Choice("interior-point", "the problem is linear, with few features")
    if problem.is_linear:
        if n <= _SMALL_SYSTEM:
            return Choice("interior-point", "the problem is linear, with few rows")
        return Choice("smo", "the problem has many rows and many features")
    if n <= _SMALL_SYSTEM and problem.C * problem.kernel.diagonal(problem.X).max() > _STIFF:
        return Choice("interior-point", "the problem has few rows, and a large C for its kernel")
    return Choice("smo", "the problem has a kernel")
