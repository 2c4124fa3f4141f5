"""The dual in signed variables, where the two classes need no separate cases.

With β = sα (yα for classification):

    max Σ uₖβₖ − ½‖Σ βₖφ(xₖ)‖²    s.t. low ≤ β ≤ high, Σ β = δ

where u = s·t is the label. The gradient in βₖ is the *residual* rₖ = uₖ − ωᵀφ(xₖ). At the
optimum, every term that can rise has r ≤ γ and every term that can fall has r ≥ γ.
"""

from dataclasses import dataclass, replace

import numpy as np

from svmbench._duality.bounds import hard_margin_cost
from svmbench._duality.objectives import repair
from svmbench._duality.warm_start import starting_alpha
from svmbench._numerics.jit import compiled
from svmbench._problem import Floats, Indices, Problem, Solution, hinges_of

_WORTH_SCALING = 1.5  # pair updates make up a smaller factor sooner than new residuals can


@dataclass(eq=False)
class Dual:
    beta: Floats
    low: Floats
    high: Floats
    label: Floats

    @staticmethod
    def start(problem: Problem, rng: np.random.Generator, start: Solution | None = None) -> "Dual":
        """From an earlier answer; or β = 0, and for one-class as few β at C as meet Σβ = δ."""
        hinges = hinges_of(problem)
        cost = np.full(len(hinges), hard_margin_cost(problem)) if hinges.hard else hinges.cost
        beta, bound = np.zeros(len(hinges)), hinges.sign * cost
        if start is not None:
            beta = hinges.sign * repair(replace(hinges, cost=cost), starting_alpha(problem, start))
        elif hinges.balance:
            order = rng.permutation(len(hinges))
            before = np.cumsum(cost[order]) - cost[order]
            beta[order] = np.clip(hinges.balance - before, 0.0, cost[order])
        low, high = np.minimum(bound, 0.0), np.maximum(bound, 0.0)
        return Dual(beta, low, high, hinges.sign * hinges.target)

    def violations(self, residual: Floats, intercept: float) -> Floats:
        """How far each term breaks its condition. Negative: how firmly it rests on a bound."""
        return _violations(self.beta, self.low, self.high, residual, intercept)

    def intercept(self, residual: Floats) -> float:
        """An estimate of γ: the free terms' median residual, or the middle of what is allowed."""
        if (free := self.free).any():
            return float(np.median(residual[free]))
        rising, falling = residual[self.beta < self.high], residual[self.beta > self.low]
        return float(rising.max(initial=residual.min()) + falling.min(initial=residual.max())) / 2

    def gap(self, residual: Floats, intercept: float) -> float:
        """Primal minus dual, which is each violation times the room left to act on it."""
        return _gap(self.beta, self.low, self.high, residual, intercept)

    @property
    def free(self) -> np.ndarray:
        return (self.low < self.beta) & (self.beta < self.high)

    def subset(self, terms: Indices) -> "Dual":
        return Dual(self.beta[terms], self.low[terms], self.high[terms], self.label[terms])

    @property
    def largest_share(self) -> float:
        """The largest α / C."""
        return float(np.max(np.abs(self.beta) / (self.high - self.low)))

    def best_multiple(self, norm_sq: float) -> float:
        """An exact line search along β itself: the best multiple of β, while no term is at C.

        Pair updates raise β by steps of about 1/‖x‖², so without this a thin margin or a huge C
        would take millions of them, and so would a proof that no margin exists.
        """
        gain, largest_share = float(self.label @ self.beta), self.largest_share
        if gain <= 0 or largest_share >= 1:
            return 1.0
        factor = gain / max(norm_sq, gain * largest_share)
        return factor if factor > _WORTH_SCALING else 1.0

    def scale(self, factor: float) -> None:
        np.clip(factor * self.beta, self.low, self.high, out=self.beta)


def is_rounding_error(violation: float, scores: Floats) -> bool:
    """Whether a violation is too small for float64 to tell from none."""
    return bool(violation <= 4e-16 * np.abs(scores).max())


@compiled
def _violations(
    beta: Floats, low: Floats, high: Floats, residual: Floats, intercept: float
) -> Floats:
    violations = np.empty(len(beta))
    for k in range(len(beta)):
        excess = residual[k] - intercept
        rising = excess if beta[k] < high[k] else -np.inf
        violations[k] = max(rising, -excess if beta[k] > low[k] else -np.inf)
    return violations


@compiled
def _gap(beta: Floats, low: Floats, high: Floats, residual: Floats, intercept: float) -> float:
    gap = 0.0
    for k in range(len(beta)):
        excess = residual[k] - intercept
        gap += max((high[k] - beta[k]) * excess, (low[k] - beta[k]) * excess)
    return gap
