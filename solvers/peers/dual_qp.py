"""The dual, solved by OSQP's alternating direction method of multipliers.

    max Σ αᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ)    s.t. 0 ≤ αᵢ ≤ C,  Σ αᵢyᵢ = 0

ω and γ are then recovered from α. With the linear kernel, ω = Σ αᵢyᵢxᵢ joins the constraints, so
that K is formed only if it is smaller than X. Other tasks use the terms of `Hinges`.

Stellato, Banjac, Goulart, Bemporad and Boyd, "OSQP: an operator splitting solver for quadratic
programs", 2020.
"""

import contextlib
import io
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import osqp
from scipy import sparse

from svmbench._duality import measure, on_centred_features, recover
from svmbench._duality.bounds import radius
from svmbench._duality.objectives import repair
from svmbench._duality.recovery import scores_and_norm
from svmbench._problem import (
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
)
from svmbench.solvers.peers._qp import common_point, no_progress, overlap_proof, require_room
from svmbench.solvers.peers._search import Ladder, Options, search, tolerances, tuned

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

_SUSPECT = 1e-3  # hulls this close, as a share of the data's radius, may well overlap
_FIXED_OPTIONS = {
    "max_iter": 2**31 - 1,
    # Polishing solves the KKT equations on the active set, which supplies the last digits.
    "polishing": True,
    "polish_refine_iter": 30,
    "delta": 1e-9,
    # Both forms have a solution, so any report of infeasibility is a false alarm.
    "eps_prim_inf": 1e-15,
    "eps_dual_inf": 1e-15,
}
_CLAIMS: dict[str, Claim] = {
    "solved": "solved",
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
    require_room(problem, "dual-qp")
    ladder = Ladder([{"eps": eps} for eps in tolerances(1e-1, 1e-12)])
    run = partial(_run, problem)
    return tuned(settings, run, partial(search, problem, settings, run, ladder))


def _run(problem: Problem, options: Options, deadline: Deadline) -> Solution:
    hinges = hinges_of(problem)
    program = nearest_points_form(problem) if hinges.hard else dual_form(problem)
    try:
        result = _osqp(program, options, deadline)
    except osqp.OSQPException:  # rounding in a huge K can make it look indefinite
        return no_progress(problem, "stalled", 0)
    claim = _CLAIMS.get(result.info.status, "time_limit" if deadline.passed else "stalled")
    alpha, iterations = result.x[: len(hinges)], result.info.iter
    if "infeasible" in result.info.status or not np.isfinite(alpha).all():
        return no_progress(problem, claim, iterations)
    if not hinges.hard:
        return replace(recover(problem, alpha), claim=claim, iterations=iterations)

    solution = recover(problem, _best_multiple(problem, repair(hinges, alpha)))
    if not deadline.passed and (proof := _overlap(problem, solution, iterations)):
        return proof
    return replace(solution, claim=claim, iterations=iterations)


def dual_form(problem: Problem, length: float = 1.0) -> QuadraticProgram:
    """The dual as a minimisation, with φ(x) measured in units of `length`."""
    hinges = hinges_of(problem)
    X, sign, m = hinges.per_term(problem.X), hinges.sign, len(hinges)
    box_and_balance = sparse.vstack([sparse.eye_array(m), sparse.csr_array(sign[None, :])])
    low = np.append(np.zeros(m), hinges.balance)
    high = np.append(hinges.cost, hinges.balance)
    if not problem.is_linear or m * m < X.size:  # then K is no larger than the data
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


def nearest_points_form(problem: Problem) -> QuadraticProgram:
    """min ½‖Σ αᵢyᵢφ(xᵢ)‖² with Σα fixed: the distance between the classes' convex hulls.

    The hard margin's α is a multiple of this one. Its own dual can be unbounded; this cannot.
    """
    dual, m = dual_form(problem, radius(problem) or 1.0), len(hinges_of(problem))
    total = sparse.csr_array([np.arange(len(dual.q)) < m], dtype=np.float64)
    return QuadraticProgram(
        P=dual.P,
        q=np.zeros_like(dual.q),
        A=sparse.vstack([dual.A, total]),
        low=np.append(dual.low, m),
        high=np.append(dual.high, m),
    )


def _best_multiple(problem: Problem, alpha: Floats) -> Floats:
    """The multiple of α at which the hard margin's dual, Σα − ½‖Σαyφ‖², is largest."""
    coef = hinges_of(problem).coefficients(alpha)
    _, norm_sq = scores_and_norm(problem, problem.X.T @ coef if problem.is_linear else coef)
    return alpha * float(alpha.sum() / norm_sq) if norm_sq > 0 else alpha


def _overlap(problem: Problem, solution: Solution, iterations: int) -> Solution | None:
    """A proof that the classes overlap, if OSQP's answer suggests that and it is so."""
    bounds = measure(problem, solution)
    if math.isfinite(bounds.upper) or (bounds.margin_bound or 0.0) > _SUSPECT * radius(problem):
        return None
    # OSQP closes the last digits between touching hulls very slowly, so least squares does it.
    alpha = bounds.alpha if bounds.inseparable else common_point(problem)
    proof = overlap_proof(problem, alpha, iterations)
    return proof if measure(problem, proof).inseparable else None


def _osqp(program: QuadraticProgram, options: Options, deadline: Deadline) -> Any:
    chosen: dict[str, float] = {}
    if options:
        chosen = {**_FIXED_OPTIONS, "eps_abs": options["eps"], "eps_rel": options["eps"]}
    P, A = sparse.csc_matrix(program.P), sparse.csc_matrix(program.A)
    solver = osqp.OSQP()
    with contextlib.redirect_stdout(io.StringIO()):  # it prints even when told not to
        solver.setup(P, program.q, A, program.low, program.high, verbose=False, **chosen)
        solver.update_settings(time_limit=min(max(deadline.remaining, 1e-9), 1e9))
        result = solver.solve(raise_error=False)
    if result.info.status == "interrupted":
        raise KeyboardInterrupt
    return result
