"""A proven lower bound on a problem's optimum, for judging solvers that return no α."""

import math
from collections.abc import Callable

from svmbench._judge import certify
from svmbench._problem import Problem, Settings, Solution, UnsupportedError
from svmbench._registry import get_solver
from svmbench.solvers._choice import choose_solver

_OWN_SOLVERS = ("interior-point", "smo")
_TARGET = 1e-9


def reference_bound(problem: Problem, time_limit: float) -> float:
    """The best bound that our own solvers prove, in this process, in `time_limit` each."""

    def solve(solver: str, settings: Settings) -> Solution | None:
        try:
            return get_solver(solver).solve(problem, settings)
        except UnsupportedError:
            return None

    return best_bound(problem, time_limit, solve)


def best_bound(
    problem: Problem, time_limit: float, solve: Callable[[str, Settings], Solution | None]
) -> float:
    bound = -math.inf
    for solver in dict.fromkeys((choose_solver(problem).solver, *_OWN_SOLVERS)):
        if (solution := solve(solver, Settings(_TARGET, time_limit))) is None:
            continue
        certificate = certify(problem, solution, _TARGET)
        if math.isfinite(certificate.lower_bound):
            bound = max(bound, certificate.lower_bound)
        if certificate.status in ("certified", "infeasible"):
            break
    return bound
