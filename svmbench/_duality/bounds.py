"""The duality gap of a solution, recomputed from its vectors alone.

Both bounds hold in exact arithmetic: each is rounded outwards by the most that its sums can be
out, which rounding/ works out. Solvers may stop on these numbers; the verdict belongs to the judge.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from svmbench._duality.objectives import repair
from svmbench._duality.rounding import Sums, ever_sharper_sums
from svmbench._duality.separability import hard_margin_cost as hard_margin_cost
from svmbench._duality.separability import has_units, is_inseparable, margin_limit, may_be_a_proof
from svmbench._duality.separability import radius as radius
from svmbench._numerics.balls import ROUNDING, Ball, at_least, at_most
from svmbench._problem import Floats, Hinges, Polynomial, Problem, Solution, hinges_of
from svmbench._problem.arrays import to_dense
from svmbench._problem.problem import alpha_per_row, alpha_per_term

_NEAR_ZERO = 1e-6  # an objective under this share of its natural scale counts as zero
_PROVEN_ZERO = 1e-10  # provided that the optimum is no further below 0 than this share
_UNLIKE = 1e4  # the most that this scale may exceed the one that the shortest column would give
_NEGLIGIBLE = 0.05  # doubt under this share of the gap is not worth sharper sums


@dataclass(frozen=True, eq=False)
class Bounds:
    upper: float
    lower: float
    gap: float
    gap_scale: float | None  # what the gap was divided by, if not by |upper|
    alpha: Floats  # per term, feasible
    alpha_shift: float  # how far the repair moved α, in relative 1-norm
    scores: Floats  # ωᵀφ(x) per row
    violations: Floats  # t − s·f(x) per term
    norm_sq: float  # ‖ω‖²
    dual_norm_sq: float  # ‖Σαsφ‖²
    mismatch_sq: float  # ‖ω − Σαsφ‖²
    margin_bound: float | None  # hard margin: no separator has a wider margin than this
    inseparable: bool

    def meet(self, tol: float) -> bool:
        return self.gap <= tol and self.alpha_shift <= math.sqrt(tol)


def upper_bound(hinges: Hinges, sums: Sums) -> tuple[float, float]:
    """P = ½‖ω‖² + δγ + Σ Cₖξₖ, rounded up, and the least that it could be.

    For a hard margin it is ½‖ω‖²/m², where m is the smallest margin, and ∞ unless m > 0.
    """
    half_norm_sq = sums.products.norm_sq.scaled(0.5)
    if not hinges.hard:
        return at_most(half_norm_sq, sums.loss), at_least(half_norm_sq, sums.loss)
    least, most = _smallest_margin(sums)
    upper = at_most(half_norm_sq) / least / least if least > 0 else math.inf
    if least != 1:
        upper *= 1 + 4 * ROUNDING
    return upper, at_least(half_norm_sq) / most / most if most > 0 else math.inf


def lower_bound(sums: Sums) -> tuple[float, float]:
    """D = Σ tₖαₖ − ½‖Σ αₖsₖφ(xₖ)‖², rounded down, and the most that it could be.

    Floats seldom meet Σsα = δ exactly, so this is D less what the step to a feasible α could cost.
    """
    step, products = sums.infeasibility, sums.products
    slope = sums.largest_target + products.dual_reach
    step_cost = step * (slope + 0.5 * step * products.reach * products.reach)
    terms = sums.gain, products.dual_norm_sq.scaled(-0.5), Ball(0.0, 0.0, step_cost)
    return at_least(*terms), at_most(*terms)


@np.errstate(over="ignore", invalid="ignore")  # a wild answer gets an infinite gap
def measure(
    problem: Problem, solution: Solution, known_lower: float = -math.inf, *, tol: float = 1e-9
) -> Bounds:
    """Bound the optimum from above by (ω, γ) as they are, and from below by the repaired α.

    The sums are sharpened until the gap is within `tol`, or rounding is not what keeps it out.
    """
    alpha = repair(hinges_of(problem), alpha_per_term(problem, _given_alpha(problem, solution)))
    attempts = ever_sharper_sums(problem, solution, alpha, tol)
    return bounds_from(problem, solution, alpha, attempts, known_lower, tol=tol)


def bounds_from(
    problem: Problem,
    solution: Solution,
    alpha: Floats,
    attempts: Iterable[Sums],
    known_lower: float = -math.inf,
    *,
    tol: float,
) -> Bounds:
    """The bounds by the first of these sums, for this solution and this α, that settles `tol`."""
    hinges = hinges_of(problem)
    for sums in attempts:
        upper, least_upper = upper_bound(hinges, sums)
        lower, most_lower = (max(bound, known_lower) for bound in lower_bound(sums))
        floor = 0.0 if problem.task == "regression" else lower  # its objective is never negative
        most_v = hinges.balance * sums.products.reach  # one-class's scale is under its square
        scale = zero_objective_scale(problem) if floor >= -_PROVEN_ZERO * most_v * most_v else 0.0
        near_zero = _is_zero(upper, floor, scale)
        gap = abs(upper - lower) / scale if near_zero else relative_gap(upper, lower)
        least_gap = (least_upper - most_lower) / (scale if near_zero else abs(upper) or 1.0)
        if hinges.hard:
            # The upper bound is blind to the scale of (ω, γ), so the gap must see it.
            least, most = _smallest_margin(sums)
            gap, least_gap = max(gap, 1 - least, most - 1), max(least_gap, 1 - most, least - 1)
        if gap < 1:  # the subtraction and the division round as well
            gap *= 1 + 4 * ROUNDING
        doubt = gap - least_gap
        if hinges.hard and most <= 0 and not may_be_a_proof(alpha, sums):
            break
        if gap <= tol or (doubt <= _NEGLIGIBLE * gap and gap - doubt > tol and doubt < math.inf):
            break

    # At an optimum of 0, α may be all rounding noise, so its shift is set against the box.
    least_size = _NEAR_ZERO * float(hinges.cost.sum()) if near_zero else 0.0
    shift = _shift(_given_alpha(problem, solution), alpha_per_row(problem, alpha), least_size)
    # A hyperplane that does separate the classes outranks any argument that none can.
    inseparable = hinges.hard and math.isinf(upper) and is_inseparable(problem, alpha, sums)
    return Bounds(
        upper=upper,
        lower=lower,
        gap=gap,
        gap_scale=scale if near_zero else None,
        alpha=alpha,
        alpha_shift=0.0 if solution.alpha is None else shift,
        scores=sums.products.scores,
        violations=sums.violations,
        norm_sq=max(float(sums.products.norm_sq.head), 0.0),
        dual_norm_sq=max(float(sums.products.dual_norm_sq.head), 0.0),
        mismatch_sq=sums.products.mismatch_sq,
        margin_bound=margin_limit(sums) if hinges.hard else None,
        inseparable=inseparable,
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
        return 0.5 * hinges.balance**2 * _squared_length_near_origin(problem)
    # Regression's optimum is 0 only if ω = 0 has no loss, that is, if one tube holds every y.
    y = hinges.per_term(problem.y)
    size = float(np.abs(y).max())
    if np.ptp(y) > 2 * problem.epsilon + 4 * np.spacing(size):
        return 0.0
    # What it costs to miss by a tube's width: through the loss, or, if that is less, through ω.
    width, reach = problem.epsilon or size or 1.0, radius(problem)
    loss = width * float(hinges.cost.sum()) / 2
    return min(loss, 0.5 * (width / reach) * (width / reach)) if reach > 0 else loss


def _squared_length_near_origin(problem: Problem) -> float:
    """A one-class problem's ‖φ(x)‖², such that neither far rows nor long columns inflate it."""
    kernel, hinges = problem.kernel, hinges_of(problem)
    if isinstance(kernel, Polynomial) and kernel.coef0 > 0:
        return 0.0  # φ has a constant entry, which no α can cancel
    X = hinges.per_term(problem.X)
    diagonal = kernel.diagonal(X)
    # α fits on the shortest share ν of the rows, so the others need play no part in the optimum.
    share = min(problem.nu, 0.5)
    length_sq = float(np.quantile(diagonal, share, weights=hinges.cost, method="inverted_cdf"))
    if length_sq <= 0:  # then the optimum is exactly 0
        return float(diagonal.mean()) or 1.0
    if not has_units(problem):
        return length_sq
    columns = to_dense(abs(X[np.flatnonzero(diagonal <= length_sq)]).max(axis=0))
    shortest = np.full((1, 1), columns[columns > 0].min())
    return min(length_sq, _UNLIKE * float(kernel.diagonal(shortest)[0]))


def _given_alpha(problem: Problem, solution: Solution) -> Floats:
    return np.zeros(problem.n_samples) if solution.alpha is None else solution.alpha


def _smallest_margin(sums: Sums) -> tuple[float, float]:
    """The least and the most that min y·f(x) can be."""
    errors = sums.violation_errors + 2 * ROUNDING * np.abs(sums.violations)
    worst, best = (float(np.max(sums.violations + side * errors)) for side in (1, -1))
    return at_least(Ball(1.0), Ball(-worst)), at_most(Ball(1.0), Ball(-best))


def _is_zero(upper: float, lower: float, scale: float) -> bool:
    """A small objective alone is not enough, since the optimum may lie far below it."""
    return abs(upper) < _NEAR_ZERO * scale and lower > -_PROVEN_ZERO * scale


def _shift(given: Floats, repaired: Floats, least_size: float) -> float:
    moved = float(np.abs(given - repaired).sum())
    return moved and moved / float(max(np.abs(given).sum(), np.abs(repaired).sum(), least_size))
