"""From an answer to a neighbouring problem, a place to start on this one.

Source: DeCoste and Wagstaff, "Alpha seeding for support vector machines" (2000).
"""

import numpy as np

from svmbench._duality.objectives import intercept_interval, repair
from svmbench._duality.stopping import Omega
from svmbench._problem import Floats, Problem, Solution, hinges_of
from svmbench._problem.problem import alpha_per_term

_AT_BOUND = 1e-3  # an interior-point method leaves α about this near to C, and never on it


def starting_alpha(problem: Problem, start: Solution) -> Floats:
    """A feasible α per term, whatever problem the start was an answer to."""
    hinges = hinges_of(problem)
    if start.alpha is None:  # read it off the margins: C inside them, and 0 outside
        scores = starting_omega(problem, start).scores
        inside = hinges.violations(scores, intercept_interval(hinges, scores).middle) > 0
        return repair(hinges, np.where(inside & (not hinges.hard), hinges.cost, 0.0))

    alpha = alpha_per_term(problem, start.alpha)
    share = alpha / hinges.cost
    # Terms that tie for the largest α / C were at the old C, and most will be at the new one.
    at_bound = share > (1 - _AT_BOUND) * share.max()
    if share.max() > 0 and np.count_nonzero(at_bound) > 1 and not hinges.balance:
        alpha = np.where(at_bound, hinges.cost, alpha / share.max())
    return repair(hinges, alpha)


def starting_coef(problem: Problem, start: Solution) -> Floats:
    """The start's ω as a coefficient for each row, or zeros if it cannot be had in that form."""
    hinges = hinges_of(problem)
    if start.coef is not None:
        return np.where(problem.sample_weight > 0, start.coef, 0.0)
    if start.alpha is not None:
        return hinges.coefficients(alpha_per_term(problem, start.alpha))
    return np.zeros(problem.n_samples)


def starting_omega(problem: Problem, start: Solution) -> Omega:
    """The start's ω, which C changes far less than it does α. Find γ anew: X may be centred."""
    if problem.is_linear and start.weights is not None:
        return Omega.of(problem, start.weights)
    coef = starting_coef(problem, start)
    return Omega.of(problem, problem.X.T @ coef if problem.is_linear else coef)
