"""The duality gap of a solution, recomputed from its vectors alone.

Solvers may stop on these numbers; the verdict on them belongs to the judge.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmbench._duality.objectives import (
    dual_objective,
    primal_objective,
    repair,
    smallest_margin,
)
from svmbench._problem.arrays import Floats, squared_row_norms
from svmbench._problem.kernels import expand
from svmbench._problem.problem import Problem, alpha_per_row, alpha_per_term, hinges_of
from svmbench._problem.solution import Solution

INSEPARABLE = 1e-8  # a margin under this share of the data's radius counts as none
_NEAR_ZERO = 1e-6  # an objective under this share of its natural scale counts as zero
_PROVEN_ZERO = 1e-10  # provided that the optimum is no further below 0 than this share
_ROUNDING = 2.0**-53


@dataclass(frozen=True, eq=False)
class Bounds:
    upper: float
    lower: float
    gap: float
    gap_scale: float | None  # what the gap was divided by, if not by |upper|
    alpha: Floats  # per term, feasible
    alpha_shift: float  # how far the repair moved α, in relative 1-norm
    scores: Floats  # ωᵀφ(x) per row
    norm_sq: float  # ‖ω‖²
    dual_norm_sq: float  # ‖Σαsφ‖²
    mismatch_sq: float  # ‖ω − Σαsφ‖²
    margin_bound: float | None  # hard margin: no separator has a wider margin than this
    inseparable: bool

    def meet(self, tol: float) -> bool:
        return self.gap <= tol and self.alpha_shift <= math.sqrt(tol)


def measure(problem: Problem, solution: Solution, known_lower: float = -math.inf) -> Bounds:
    """Bound the optimum from above by (ω, γ) as they are, and from below by the repaired α."""
    hinges = hinges_of(problem)
    given = np.zeros(problem.n_samples) if solution.alpha is None else solution.alpha
    alpha = repair(hinges, alpha_per_term(problem, given))
    dual_coef = hinges.coefficients(alpha)
    scores, norm_sq, dual_norm_sq, mismatch_sq = _norms(problem, solution, dual_coef)
    upper = primal_objective(hinges, scores, norm_sq, solution.intercept)
    lower = max(dual_objective(hinges, alpha, dual_norm_sq), known_lower)
    scale = zero_objective_scale(problem)
    # Regression's objective is never negative, whatever α is.
    near_zero = _is_zero(upper, 0.0 if problem.task == "regression" else lower, scale)
    gap, bound = abs(upper - lower) / scale if near_zero else relative_gap(upper, lower), None
    if upper != 0:  # rounded bounds can agree by chance, and both be wrong
        noise = _rounding_error(problem, scores, solution.intercept, dual_coef)
        gap = max(gap, noise / (scale if near_zero else abs(upper)))
    if hinges.hard:
        # The upper bound is blind to the scale of (ω, γ), so the gap must see it.
        gap = max(gap, abs(1 - smallest_margin(hinges, scores, solution.intercept)))
        bound = margin_bound(alpha, max(dual_norm_sq, _kernel_rounding(problem, alpha)))
    # At an optimum of 0, α may be all rounding noise, so its shift is set against the box.
    least_size = _NEAR_ZERO * float(hinges.cost.sum()) if near_zero else 0.0
    shift = _shift(given, alpha_per_row(problem, alpha), least_size)
    return Bounds(
        upper=upper,
        lower=lower,
        gap=gap,
        gap_scale=scale if near_zero else None,
        alpha=alpha,
        alpha_shift=0.0 if solution.alpha is None else shift,
        scores=scores,
        norm_sq=norm_sq,
        dual_norm_sq=dual_norm_sq,
        mismatch_sq=mismatch_sq,
        margin_bound=bound,
        inseparable=bound is not None and bound <= INSEPARABLE * radius(problem),
    )


def relative_gap(upper: float, lower: float, zero_scale: float = 0.0) -> float:
    """(upper − lower) / |upper|, or divided by `zero_scale` where the optimum is about 0.

    The denominator is never floored at 1, which would certify ω = 0 at a small C. Bounds that
    cross are rounding error, and that counts as gap too.
    """
    denominator = zero_scale if _is_zero(upper, lower, zero_scale) else abs(upper)
    if not (math.isfinite(upper) and math.isfinite(lower) and denominator > 0):
        return math.inf
    return abs(upper - lower) / denominator


def zero_objective_scale(problem: Problem) -> float:
    """The objective's natural size for the problems whose optimum can be 0; otherwise 0."""
    hinges = hinges_of(problem)
    if problem.task == "classification":
        return 0.0
    if problem.task == "one-class":
        return 0.5 * hinges.balance**2 * float(problem.kernel.diagonal(problem.X).mean()) or 1.0
    # Regression's optimum is 0 only if ω = 0 has no loss, that is, if one tube holds every y.
    y = hinges.per_term(problem.y)
    size = float(np.abs(y).max())
    if np.ptp(y) > 2 * problem.epsilon + 4 * np.spacing(size):
        return 0.0
    # What it costs to miss by a tube's width: through the loss, or, if that is less, through ω.
    width, reach = problem.epsilon or size or 1.0, radius(problem)
    loss = width * float(hinges.cost.sum()) / 2
    return min(loss, 0.5 * (width / reach) * (width / reach)) if reach > 0 else loss


def margin_bound(alpha: Floats, dual_norm_sq: float) -> float:
    """‖Σαyφ‖ / Σα: half the distance between a point of each class's convex hull."""
    total = float(alpha.sum())
    return math.sqrt(max(dual_norm_sq, 0.0)) / total if total > 0 else math.inf


def hard_margin_cost(problem: Problem) -> float:
    """A finite C that acts as ∞: at a margin ρ, Σα = 1/ρ², so no margin that counts reaches it."""
    return 100 / (INSEPARABLE * (radius(problem) or 1.0)) ** 2


def radius(problem: Problem) -> float:
    """How far the rows reach: from their mean if linear, from the origin in a kernel's space."""
    X = hinges_of(problem).per_term(problem.X)
    if not problem.is_linear:
        return math.sqrt(problem.kernel.diagonal(X).max())
    mean = np.asarray(X.mean(axis=0))
    if sparse.issparse(X):
        return math.sqrt(max(0.0, (squared_row_norms(X) - 2 * (X @ mean)).max() + mean @ mean))
    return math.sqrt(squared_row_norms(X - mean).max())


def kernel_blurs_rows(problem: Problem) -> bool:
    """Whether distinct rows lie so close in the kernel's space, for their distance from its
    origin, that a margin which K rounds away could be a wide one for them."""
    X = hinges_of(problem).per_term(problem.X)
    if problem.is_linear or not abs(X.max(axis=0) - X.min(axis=0)).max():
        return False
    diagonal = problem.kernel.diagonal(X)
    from_first_sq = diagonal + diagonal[0] - 2 * expand(problem.kernel, X, X[:1], np.ones(1))
    return bool(from_first_sq.max() <= 1e-4 * diagonal.max())


def _rounding_error(problem: Problem, scores: Floats, intercept: float, coef: Floats) -> float:
    """What rounding may hide in sums over a kernel, and in regression's loss at a large C."""
    hinges = hinges_of(problem)
    in_kernel = 0.0 if problem.is_linear else float(problem.kernel.diagonal(problem.X) @ coef**2)
    if problem.task != "regression":
        return _ROUNDING * in_kernel
    summed = math.sqrt(in_kernel) * radius(problem) if in_kernel else 0.0
    doubt = _ROUNDING * (np.abs(hinges.per_term(scores)) + abs(intercept) + summed)
    hidden = np.clip(hinges.violations(scores, intercept) + doubt, 0.0, doubt)
    return _ROUNDING * in_kernel + float(hinges.cost @ hidden)


def _is_zero(upper: float, lower: float, scale: float) -> bool:
    """A small objective alone is not enough: one long column or one far row inflates the scale."""
    return abs(upper) < _NEAR_ZERO * scale and lower > -_PROVEN_ZERO * scale


def _norms(
    problem: Problem, solution: Solution, dual_coef: Floats
) -> tuple[Floats, float, float, float]:
    """The scores, ‖ω‖², ‖Σαsφ‖² and ‖ω − Σαsφ‖², in one pass over the kernel."""
    X = problem.X
    if problem.is_linear:
        weights = solution.weights if solution.weights is not None else X.T @ solution.coef
        dual_weights = X.T @ dual_coef
        norms = (float(v @ v) for v in (weights, dual_weights, weights - dual_weights))
        return X @ weights, next(norms), next(norms), next(norms)
    assert solution.coef is not None
    coefs = np.column_stack([solution.coef, dual_coef, solution.coef - dual_coef])
    expansions = expand(problem.kernel, X, X, coefs)
    norm_sq, dual_norm_sq, mismatch_sq = np.einsum("ij,ij->j", coefs, expansions).clip(0).tolist()
    return expansions[:, 0].copy(), norm_sq, dual_norm_sq, mismatch_sq


def _kernel_rounding(problem: Problem, alpha: Floats) -> float:
    """The size under which ‖Σαsφ‖², summed from kernel values, is only rounding error."""
    return 0.0 if problem.is_linear else _ROUNDING * radius(problem) ** 2 * float(alpha @ alpha)


def _shift(given: Floats, repaired: Floats, least_size: float) -> float:
    size = max(np.abs(given).sum(), np.abs(repaired).sum(), least_size)
    return float(np.abs(given - repaired).sum() / size) if size > 0 else 0.0
