"""The primal in its slack form, modelled in cvxpy and solved by Clarabel's interior-point method.

    min ½‖ω‖² + C Σ ξᵢ    s.t. yᵢ(ωᵀxᵢ + γ) ≥ 1 − ξᵢ,  ξᵢ ≥ 0

The multipliers of the margin constraints are α. A hard margin has no ξ. With a kernel, the rows
of a factor L of K = LLᵀ stand in for φ(x). Other tasks use the terms of `Hinges`.

Cortes and Vapnik, "Support-vector networks", 1995.
Goulart and Chen, "Clarabel: an interior-point solver for conic programs with quadratic
objectives", 2024.
"""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.linalg import lapack

from svmbench.solvers._answers import no_progress, overlap_proof
from svmbench.solvers._tuning import Ladder, Options, rungs_across, search, tolerances, tuned
from svmbench.solvers.interface import (
    KERNELS,
    TASKS,
    Claim,
    Deadline,
    Floats,
    Matrix,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    hinges_of,
    on_centred_features,
)
from svmbench.solvers.interface.bounds import radius
from svmbench.solvers.interface.memory import require_memory
from svmbench.solvers.interface.problem import alpha_per_row
from svmbench.solvers.interface.recovery import clear_slack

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
_BYTES_PER_ENTRY = 120  # of K: the factor, cvxpy's copies of it, and Clarabel's KKT system
_RESULT = ("x", "z", "s", "obj_val", "solve_time", "iterations")
_CLAIMS: dict[str, Claim] = {
    "Solved": "solved",
    "PrimalInfeasible": "infeasible",
    "AlmostPrimalInfeasible": "infeasible",
    "MaxTime": "time_limit",
    "MaxIterations": "iteration_limit",
}


@on_centred_features
def solve(problem: Problem, settings: Settings) -> Solution:
    if not problem.is_linear:
        entries = problem.n_samples * len(hinges_of(problem))
        require_memory(_BYTES_PER_ENTRY * entries, "primal-qp", "a factor of the kernel matrix")
    rungs = [{"tol": tol} for tol in tolerances(_LOOSEST, _TIGHTEST)]
    ladder = Ladder(rungs, first=rungs_across(_LOOSEST / settings.tol))
    run = partial(_run, problem, settings.threads)
    return tuned(settings, run, partial(search, problem, settings, run, ladder))


def _run(problem: Problem, threads: int, options: Options, deadline: Deadline) -> Solution:
    hinges = hinges_of(problem)
    features = problem.X if problem.is_linear else kernel_factor(problem)
    # Clarabel's tolerances are partly absolute, so the units are chosen to bring the objective
    # near 1: costs of at most 1, or for a hard margin data of radius 1.
    length = (radius(problem) or 1.0) if hinges.hard else 1.0
    unit = 1.0 if hinges.hard else min(float(hinges.cost.max()), float(hinges.cost.max()) ** 0.5)

    model, weights, intercept, margins = slack_form(problem, features / length, unit)
    result = _clarabel(model, options, threads, deadline)
    claim = _CLAIMS.get(str(result.status), "stalled")
    if not np.isfinite([*result.x, *result.z]).all():
        return no_progress(problem, claim, result.iterations)
    alpha = margins.dual_value * unit / length**2
    if claim == "infeasible" and hinges.hard:
        return overlap_proof(problem, alpha, result.iterations)
    solution = Solution(
        weights=weights.value / length if problem.is_linear else None,
        coef=None if problem.is_linear else hinges.coefficients(alpha),
        intercept=intercept.value,
        alpha=alpha_per_row(problem, alpha),
        iterations=result.iterations,
    )
    return replace(clear_slack(problem, solution), claim=claim)


def slack_form(problem: Problem, features: Matrix, unit: float) -> tuple[Any, Any, Any, Any]:
    hinges = hinges_of(problem)
    weights, intercept = cp.Variable(features.shape[1]), cp.Variable()
    signed_scores = cp.multiply(hinges.sign, hinges.per_term(features) @ weights + intercept)
    objective = 0.5 * cp.sum_squares(weights) + hinges.balance * intercept
    if hinges.hard:
        margins = signed_scores >= hinges.target
    else:
        slack = cp.Variable(len(hinges), nonneg=True)
        margins = signed_scores >= hinges.target - slack
        objective += hinges.cost @ slack
    return cp.Problem(cp.Minimize(objective / unit), [margins]), weights, intercept, margins


def kernel_factor(problem: Problem) -> Floats:
    """An L with K = LLᵀ and as many columns as K has rank, by Cholesky with pivoting."""
    K = problem.kernel.matrix(problem.X, problem.X)
    triangle, pivots, rank, _ = lapack.dpstrf(K.T, lower=True, overwrite_a=True)
    return np.asarray(np.tril(triangle[:, : max(rank, 1)])[np.argsort(pivots)])


def _clarabel(model: Any, options: Options, threads: int, deadline: Deadline) -> Any:
    """Solve, and fill the model with Clarabel's last iterate whatever its status."""
    data, chain, inverse = model.get_problem_data(cp.CLARABEL, solver_opts={})
    chosen = {"time_limit": deadline.remaining, "max_threads": threads}
    if options:
        tol = options["tol"]
        chosen |= {"tol_gap_abs": tol, "tol_gap_rel": tol, "tol_feas": tol}
        chosen |= {"tol_infeas_rel": min(tol, 1e-12)}
    result = chain.solve_via_data(model, data, solver_opts=chosen)
    # cvxpy drops the vectors of a run that failed. They are still evidence for the judge.
    kept = SimpleNamespace(**{name: getattr(result, name) for name in _RESULT}, status="Solved")
    model.unpack_results(kept, chain, inverse)
    return result
