"""The stopping rule of our own solvers: keep the best answer so far, and stop on its gap."""

import math
from dataclasses import replace
from typing import NamedTuple

from svmbench._duality.bounds import (
    INSEPARABLE,
    margin_bound,
    radius,
    relative_gap,
    zero_objective_scale,
)
from svmbench._duality.objectives import dual_objective
from svmbench._duality.recovery import Fit, assemble, best_fit, scores_and_norm
from svmbench._problem import (
    Claim,
    Deadline,
    Floats,
    Problem,
    Settings,
    Solution,
    hinges_of,
    stopping_gap,
)


class Omega(NamedTuple):
    """ω (or a kernel's coefficients), with ωᵀφ(x) for every row and ‖ω‖²."""

    direction: Floats
    scores: Floats
    norm_sq: float

    @staticmethod
    def of(problem: Problem, direction: Floats) -> "Omega":
        return Omega(direction, *scores_and_norm(problem, direction))


class Candidate(NamedTuple):
    omega: Omega
    fit: Fit
    alpha: Floats
    lower: float
    gap: float


class StoppingRule:
    def __init__(self, problem: Problem, target: float, deadline: Deadline) -> None:
        self.problem, self.target, self.deadline = problem, target, deadline
        self.iterations = 0
        self.zero_scale = zero_objective_scale(problem)
        self._hinges = hinges_of(problem)
        self._no_margin = INSEPARABLE * radius(problem) if self._hinges.hard else -math.inf
        self._best: Candidate | None = None
        self._infeasible = False

    @staticmethod
    def of(problem: Problem, settings: Settings) -> "StoppingRule":
        return StoppingRule(problem, stopping_gap(settings), Deadline(settings.time_limit))

    @property
    def best(self) -> Candidate:
        assert self._best is not None
        return self._best

    @property
    def gap(self) -> float:
        return math.inf if self._best is None else self._best.gap

    @property
    def finished(self) -> bool:
        """Whether there is an answer, and it is good enough or the time is up."""
        return self._best is not None and self._claim() is not None

    def offer(self, omega: Omega, alpha: Floats, dual_norm_sq: float) -> Candidate:
        """Measure the gap between a omega and a feasible α, and keep the pair if it is the best.

        `dual_norm_sq` is ‖Σαsφ‖². The arrays must not change afterwards.
        """
        fit = best_fit(self.problem, omega.scores, omega.norm_sq)
        lower = dual_objective(self._hinges, alpha, dual_norm_sq)
        gap = relative_gap(fit.objective, lower, self.zero_scale)
        candidate = Candidate(omega, fit, alpha, lower, gap)
        if math.isinf(candidate.fit.objective) and math.isinf(self.gap):
            self._infeasible = self.proves_infeasible(alpha, dual_norm_sq)
        if candidate.gap <= self.gap:
            self._best = candidate
        return candidate

    def proves_infeasible(self, alpha: Floats, dual_norm_sq: float) -> bool:
        # Half the judge's threshold, to leave room for its different rounding.
        return self._hinges.hard and (margin_bound(alpha, dual_norm_sq) <= self._no_margin / 2)

    def solution(self) -> Solution:
        omega, fit, alpha, *_ = self.best
        answer = assemble(self.problem, omega.direction, fit, alpha)
        return replace(answer, claim=self._claim() or "stalled", iterations=self.iterations)

    def _claim(self) -> Claim | None:
        if self._infeasible:
            return "infeasible"
        if self.gap <= self.target:
            return "solved"
        return "time_limit" if self.deadline.passed else None
