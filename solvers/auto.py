"""The default: the one of our solvers that suits the problem, and the next if that one stalls.

docs/which-solver.md has the measurements behind the choice.
"""

from dataclasses import replace

from svmbench._duality import measure
from svmbench._problem import (
    KERNELS,
    TASKS,
    Deadline,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    UnsupportedError,
)
from svmbench._problem.solver import Solve
from svmbench.solvers import interior_point, smo

INFO = SolverInfo(
    description="the default: it picks one of our solvers, and hands over if that one stalls",
    tasks=TASKS,
    kernels=KERNELS,
    hard_margin=True,
    sample_weight=True,
    tol=1e-6,
)

_SMALL_SYSTEM = 1000  # an interior-point step factors a matrix with this many rows quickly
_STIFF = 100  # from about this C·K(x, x), SMO needs many small steps to move an α


def solve(problem: Problem, settings: Settings, *, start: Solution | None = None) -> Solution:
    deadline, answers = Deadline(settings.time_limit), []
    for method in methods_for(problem):
        time_left = max(deadline.remaining, 1e-9)
        try:
            start = method(problem, replace(settings, time_limit=time_left), start=start)
        except UnsupportedError:
            continue
        if start.claim != "stalled":
            return start
        answers.append(start)
    return min(answers, key=lambda answer: measure(problem, answer).gap)


def methods_for(problem: Problem) -> list[Solve]:
    n, d = problem.n_samples, problem.n_features
    stiff = not problem.is_linear and problem.C * problem.kernel.diagonal(problem.X).max() > _STIFF
    if min(n, d) <= _SMALL_SYSTEM if problem.is_linear else stiff and n <= _SMALL_SYSTEM:
        return [interior_point.solve, smo.solve]
    return [smo.solve, interior_point.solve]
