"""The dual, solved by OSQP's alternating direction method of multipliers.

    max Σ αᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ)    s.t. 0 ≤ αᵢ ≤ C,  Σ αᵢyᵢ = 0

ω and γ are then recovered from α. With the linear kernel, ω = Σ αᵢyᵢxᵢ joins the constraints, so
that no n × n matrix is formed. Other tasks use the terms of `Hinges`.

Stellato, Banjac, Goulart, Bemporad and Boyd, "OSQP: an operator splitting solver for quadratic
programs", 2020.
"""

import contextlib
import io
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import osqp
from scipy import sparse

from svmbench.solvers._answers import no_progress, overlap_proof
from svmbench.solvers._tuning import Ladder, Options, search, tolerances, tuned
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
    recover,
)
from svmbench.solvers.interface.bounds import INSEPARABLE, margin_bound, radius
from svmbench.solvers.interface.memory import require_memory
from svmbench.solvers.interface.objectives import repair
from svmbench.solvers.interface.recovery import scores_and_norm

INFO = SolverInfo(
    description="the dual through OSQP, with ω and γ recovered from α",
    formulation="dual",
    tasks=TASKS,
    kernels=KERNELS,
    hard_margin=True,
    sample_weight=True,
    tol=1e-6,
    library=True,
)

_BYTES_PER_ENTRY = 80  # of K: itself, its sparse copies, and the factor of OSQP's KKT system
_CLAIMS: dict[str, Claim] = {
    "solved": "solved",
    "dual infeasible": "infeasible",
    "dual infeasible inaccurate": "infeasible",
    "run time limit reached": "time_limit",
    "maximum iterations reached": "iteration_limit",
}


@dataclass(frozen=True)
class QuadraticProgram:
    """min ½xᵀPx + qᵀx  s.t. low ≤ Ax ≤ high. The first entries of x are α."""

    P: Matrix
    q: Floats
    A: Matrix
    low: Floats
    high: Floats


@on_centred_features
def solve(problem: Problem, settings: Settings) -> Solution:
    if not problem.is_linear:
        entries = len(hinges_of(problem)) ** 2
        require_memory(_BYTES_PER_ENTRY * entries, "dual-qp", "the kernel matrix")
    ladder = Ladder([{"eps": eps} for eps in tolerances(1e-1, 1e-12)])
    run = partial(_run, problem)
    return tuned(settings, run, partial(search, problem, settings, run, ladder))


def _run(problem: Problem, options: Options, deadline: Deadline) -> Solution:
    hinges = hinges_of(problem)
    if hinges.hard:
        program = nearest_points_form(dual_form(problem, radius(problem) or 1.0), len(hinges))
    else:
        program = dual_form(problem)
    result = _osqp(program, options, deadline)
    claim = _CLAIMS.get(result.info.status, "time_limit" if deadline.passed else "stalled")
    alpha, iterations = result.x[: len(hinges)], result.info.iter
    if claim == "infeasible" or not np.isfinite(alpha).all():
        return no_progress(problem, claim, iterations)
    if hinges.hard:
        alpha = repair(hinges, alpha)
        coef = hinges.coefficients(alpha)
        _, norm_sq = scores_and_norm(problem, problem.X.T @ coef if problem.is_linear else coef)
        if margin_bound(hinges, alpha, norm_sq) <= INSEPARABLE * radius(problem):
            return overlap_proof(problem, alpha, iterations)
        alpha *= alpha.sum() / (norm_sq or 1.0)  # the multiple of α at which the dual is largest
    return replace(recover(problem, alpha), claim=claim, iterations=iterations)


def dual_form(problem: Problem, length: float = 1.0) -> QuadraticProgram:
    """The dual as a minimisation, with φ(x) measured in units of `length`."""
    hinges = hinges_of(problem)
    X, sign, m = hinges.per_term(problem.X), hinges.sign, len(hinges)
    box_and_balance = sparse.vstack([sparse.eye_array(m), sparse.csr_array(sign[None, :])])
    low = np.append(np.zeros(m), hinges.balance)
    high = np.append(hinges.cost, hinges.balance)
    if not problem.is_linear:
        Q = problem.kernel.matrix(X, X) * np.outer(sign / length, sign / length)
        return QuadraticProgram(np.triu(Q), -hinges.target, box_and_balance, low, high)

    signed_rows = sparse.diags_array(sign / length) @ sparse.csr_array(X)
    zeros, identity = np.zeros(problem.n_features), sparse.eye_array(problem.n_features)
    return QuadraticProgram(
        P=sparse.block_diag([sparse.csr_array((m, m)), identity]),
        q=np.append(-hinges.target, zeros),
        A=sparse.block_array([[box_and_balance, None], [signed_rows.T, -identity]]),
        low=np.append(low, zeros),
        high=np.append(high, zeros),
    )


def nearest_points_form(dual: QuadraticProgram, n_terms: int) -> QuadraticProgram:
    """min ½‖Σ αᵢyᵢφ(xᵢ)‖² with Σα fixed: the distance between the classes' convex hulls."""
    total = sparse.csr_array([np.arange(len(dual.q)) < n_terms], dtype=np.float64)
    return QuadraticProgram(
        P=dual.P,
        q=np.zeros_like(dual.q),
        A=sparse.vstack([dual.A, total]),
        low=np.append(dual.low, n_terms),
        high=np.append(dual.high, n_terms),
    )


def _osqp(program: QuadraticProgram, options: Options, deadline: Deadline) -> Any:
    chosen: dict[str, float] = {}
    if options:
        eps = options["eps"]
        chosen = {"eps_abs": eps, "eps_rel": eps, "eps_dual_inf": min(eps, 1e-4)}
        chosen |= {"max_iter": 2**31 - 1, "polishing": True, "polish_refine_iter": 10}
    P, A = sparse.csc_matrix(program.P), sparse.csc_matrix(program.A)
    solver = osqp.OSQP()
    with contextlib.redirect_stdout(io.StringIO()):  # it prints even when told not to
        solver.setup(P, program.q, A, program.low, program.high, verbose=False, **chosen)
        solver.update_settings(time_limit=min(max(deadline.remaining, 1e-9), 1e9))
        result = solver.solve(raise_error=False)
    if result.info.status == "interrupted":
        raise KeyboardInterrupt
    return result
