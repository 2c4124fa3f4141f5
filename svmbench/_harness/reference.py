"""A proven lower bound on a problem's optimum, for judging solvers that return no α."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from svmbench._judge import Certificate, certify
from svmbench._problem import Problem, Settings, Solution, UnsupportedError
from svmbench._registry import get_solver
from svmbench.solvers._choice import choose_solver

_OWN_SOLVERS = ("interior-point", "smo")
_TARGET = 1e-9


@dataclass(frozen=True)
class Reference:
    lower_bound: float
    objective: float
    timed_out: bool  # so the two may be far apart

    def leaves_open(self, certificate: Certificate, settings: Settings) -> bool:
        """Whether an answer that missed its target might have met it, given more time here."""
        excess = certificate.objective - self.objective
        return self.timed_out and excess < settings.tol * abs(certificate.objective)


def reference_bound(problem: Problem, time_limit: float) -> float:
    """The best bound that our own solvers prove, in this process, in `time_limit` each."""

    def solve(solver: str, settings: Settings) -> Solution | None:
        try:
            return get_solver(solver).solve(problem, settings)
        except UnsupportedError:
            return None

    return best_bound(problem, time_limit, solve).lower_bound


def best_bound(
    problem: Problem, time_limit: float, solve: Callable[[str, Settings], Solution | None]
) -> Reference:
    """`solve` gives None for a solver that fails, and raises TimeoutError for one it stopped."""
    bound, objective, timed_out = -math.inf, math.inf, False
    for solver in dict.fromkeys((choose_solver(problem).solver, *_OWN_SOLVERS)):
        try:
            solution = solve(solver, Settings(_TARGET, time_limit))
        except TimeoutError:
            solution, timed_out = None, True
        if solution is None:
            continue
        certificate = certify(problem, solution, _TARGET)
        objective = min(objective, certificate.objective)
        if math.isfinite(certificate.lower_bound):
            bound = max(bound, certificate.lower_bound)
        if certificate.status in ("certified", "infeasible"):
            return Reference(bound, objective, timed_out=False)
        timed_out |= certificate.status == "time_limit"
    return Reference(bound, objective, timed_out)
