"""The primal in its slack form, modelled in cvxpy and solved by Clarabel's interior-point method.

    min ½‖ω‖² + C Σ ξᵢ    s.t. yᵢ(ωᵀxᵢ + γ) ≥ 1 − ξᵢ,  ξᵢ ≥ 0

The multipliers of the margin constraints are α. A hard margin has no ξ. With a kernel, the rows
of a factor L of K = LLᵀ stand in for φ(x). Other tasks use the terms of `Hinges`.

Cortes and Vapnik, "Support-vector networks", 1995.
Goulart and Chen, "Clarabel: an interior-point solver for conic programs with quadratic
objectives", 2024.
"""

import math
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.binary_operators import multiply
from cvxpy.atoms.sum_squares import sum_squares

from svmbench._duality import on_centred_features
from svmbench._duality.bounds import radius
from svmbench._duality.recovery import clear_slack
from svmbench._problem import (
    KERNELS,
    TASKS,
    Claim,
    Deadline,
    Hinges,
    Matrix,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    hinges_of,
)
from svmbench._problem.problem import alpha_per_row
from svmbench.solvers.peers._qp import kernel_factor, no_progress, overlap_proof, require_room
from svmbench.solvers.peers._search import Ladder, Options, rungs_across, search, tolerances, tuned

INFO = SolverInfo(
    description="the slack form through cvxpy, solved by Clarabel",
    formulation="primal",
    tasks=TASKS,
    kernels=KERNELS,
    hard_margin=True,
    sample_weight=True,
    tol=1e-6,
    library=True,
)

_LOOSEST, _TIGHTEST = 1e-1, 1e-14
_PROOF_TOL = 1e-12  # Clarabel's certificate of infeasibility must be sharp enough for the judge
_RESULT_FIELDS = ("x", "z", "s", "obj_val", "solve_time", "iterations")
_CLAIMS: dict[str, Claim] = {
    "Solved": "solved",
    "PrimalInfeasible": "infeasible",
    "AlmostPrimalInfeasible": "infeasible",
    "MaxTime": "time_limit",
    "MaxIterations": "iteration_limit",
}


class SlackForm(NamedTuple):
    """A cvxpy problem, and the parts of it that hold the answer."""

    program: Any
    weights: Any
    intercept: Any
    margins: Any


@on_centred_features
def solve(problem: Problem, settings: Settings) -> Solution:
    require_room(problem, "primal-qp")
    rungs = [{"tol": tol} for tol in tolerances(_LOOSEST, _TIGHTEST)]
    ladder = Ladder(rungs, first=rungs_across(_LOOSEST / settings.tol))
    run = partial(_run, problem, settings.threads)
    return tuned(settings, run, partial(search, problem, settings, run, ladder))


def _run(problem: Problem, threads: int, options: Options, deadline: Deadline) -> Solution:
    hinges = hinges_of(problem)
    features = problem.X if problem.is_linear else kernel_factor(problem)
    length, unit = _units(problem)
    form = slack_form(hinges, features / length, unit)
    status, iterations = _clarabel(form.program, options, threads, deadline)
    claim = _CLAIMS.get(status, "stalled")
    if form.weights.value is None or (claim == "infeasible" and not hinges.hard):
        return no_progress(problem, claim, iterations)

    alpha = form.margins.dual_value * unit / length**2
    if claim == "infeasible":
        return overlap_proof(problem, alpha, iterations)
    solution = Solution(
        weights=form.weights.value / length if problem.is_linear else None,
        # ω = Σ αₖsₖφ(xₖ) holds at the optimum, and is steadier than undoing the factor.
        coef=None if problem.is_linear else hinges.coefficients(alpha),
        intercept=form.intercept.value,
        alpha=alpha_per_row(problem, alpha),
        claim=claim,
        iterations=iterations,
    )
    return clear_slack(problem, solution)


def slack_form(hinges: Hinges, features: Matrix, unit: float) -> SlackForm:
    """The primal, with its objective measured in units of `unit`."""
    weights, intercept = cp.Variable(features.shape[1]), cp.Variable()
    signed_scores = multiply(hinges.sign, hinges.per_term(features) @ weights + intercept)
    objective = 0.5 * sum_squares(weights) + hinges.balance * intercept
    if hinges.hard:
        margins = signed_scores >= hinges.target
    else:
        slack = cp.Variable(len(hinges), nonneg=True)
        margins = signed_scores >= hinges.target - slack
        objective += hinges.cost @ slack
    return SlackForm(
        cp.Problem(cp.Minimize(objective / unit), [margins]), weights, intercept, margins
    )


def _units(problem: Problem) -> tuple[float, float]:
    """Units for the features and the objective, since Clarabel's tolerances are partly absolute."""
    hinges = hinges_of(problem)
    if hinges.hard:
        return radius(problem) or 1.0, 1.0
    # At a large C the optimum lies between 1 (separable) and C (overlapping): aim for the middle.
    C = float(hinges.cost.max())
    return 1.0, min(C, math.sqrt(C))


def _clarabel(program: Any, options: Options, threads: int, deadline: Deadline) -> tuple[str, int]:
    """Solve, leave the last iterate in the variables, and return the status and iterations."""
    data, chain, inverse = program.get_problem_data(cp.CLARABEL, solver_opts={})
    chosen = {"time_limit": deadline.remaining, "max_threads": threads}
    if options:
        chosen |= dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), options["tol"])
        chosen["tol_infeas_rel"] = min(options["tol"], _PROOF_TOL)
    result = chain.solve_via_data(program, data, solver_opts=chosen)
    if np.isfinite(result.x).all() and np.isfinite(result.z).all():
        # cvxpy drops the vectors of a run that failed, but the judge can still use them.
        kept = {name: getattr(result, name) for name in _RESULT_FIELDS}
        program.unpack_results(SimpleNamespace(**kept, status="Solved"), chain, inverse)
    return str(result.status), result.iterations
