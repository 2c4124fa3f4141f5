"""The dual, solved by PIQP's proximal interior-point method.

    max Σ αᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ)    s.t. 0 ≤ αᵢ ≤ C,  Σ αᵢyᵢ = 0

The programs are those of `dual_qp`. The one with K goes to PIQP's dense solver. The linear one,
with ω = Σ αᵢyᵢxᵢ among its constraints, goes to the sparse solver, and the multipliers of those
constraints are the primal's ω.

Schwan, Jiang, Kuhn and Jones, "PIQP: a proximal interior-point quadratic programming solver", 2023.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import piqp
from scipy import sparse

from svmbench._duality.objectives import repair
from svmbench._duality.recovery import assemble, best_fit, scores_and_norm
from svmbench._problem import (
    KERNELS,
    TASKS,
    Claim,
    Deadline,
    Floats,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    hinges_of,
)
from svmbench._problem.arrays import to_dense
from svmbench.solvers.peers._pace import Paced
from svmbench.solvers.peers._qp import laid_out, qp_layouts, require_room
from svmbench.solvers.peers._race import race
from svmbench.solvers.peers._search import Ladder, Options, Trial, rungs_across, tolerances, tuned
from svmbench.solvers.peers.dual_qp import (
    QuadraticProgram,
    answer_from,
    kernel_matrix_pays,
    program_for,
)

INFO = SolverInfo(
    description="the dual through PIQP, a proximal interior-point method",
    formulation="dual",
    tasks=TASKS,
    kernels=KERNELS,
    hard_margin=True,
    sample_weight=True,
    tol=1e-6,
    library=True,
    role="general",
    packages=("piqp",),
)

_LOOSEST, _TIGHTEST = 1.0, 1e-14
_TOL_PER_GAP = 10  # the first guess: its residuals are the last to converge, after its gap
_TRIAL_STEPS = 2
_OWN_LIMIT = 250  # PIQP's default max_iter; a run that is going well takes a fifth of that
_DENSE_ADVANTAGE = 6  # its dense Cholesky can pay for a K with this many rows for each feature


def solve(problem: Problem, settings: Settings) -> Solution:
    run = laid_out(problem, settings, _run)

    def find(deadline: Deadline) -> Trial:
        rungs = [{"tol": tol} for tol in tolerances(_LOOSEST, _TIGHTEST)]
        ladder = Ladder(rungs, first=rungs_across(_LOOSEST / (_TOL_PER_GAP * settings.tol)))
        paced = Paced(run, _TRIAL_STEPS)
        return race(problem, settings, paced, ladder, deadline, _footings(problem))

    return tuned(settings, run, find)


def _footings(problem: Problem) -> list[Options]:
    layouts = qp_layouts(problem)
    if not (problem.is_linear and kernel_matrix_pays(problem, _DENSE_ADVANTAGE)):
        return layouts
    with_k: Options = {**layouts[0], "kernel_matrix": 1.0}
    return [with_k, *layouts] if kernel_matrix_pays(problem) else [*layouts, with_k]


def _run(problem: Problem, options: Options, deadline: Deadline) -> Solution:
    require_room(problem, "piqp")
    with_k = not problem.is_linear or bool(options.get("kernel_matrix"))
    program = program_for(problem, with_k)
    x, multipliers, claim, iterations = _piqp(program, options)
    if with_k or problem.is_hard_margin or not np.isfinite(np.append(x, multipliers)).all():
        return answer_from(problem, program, x, claim, iterations, deadline)
    # At a large C the sum Σ αᵢyᵢxᵢ cancels badly, and the multipliers are the better ω.
    weights = multipliers[1:]
    fit = best_fit(problem, *scores_and_norm(problem, weights))
    solution = assemble(problem, weights, fit, repair(hinges_of(problem), x[: len(program.C)]))
    return replace(solution, claim=claim, iterations=iterations)


def _piqp(program: QuadraticProgram, options: Options) -> tuple[Floats, Floats, Claim, int]:
    """Solve, and return x, the multipliers of Ax = b, the claim and the iterations."""
    P, q, A, b, C = program
    solver: Any = piqp.SparseSolver() if sparse.issparse(P) else piqp.DenseSolver()
    P, A = (
        (sparse.csc_matrix(P), sparse.csc_matrix(A)) if sparse.issparse(P) else (P.T, to_dense(A))
    )
    unit = 1.0
    if options:
        for name in ("eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel"):
            setattr(solver.settings, name, options["tol"])
        solver.settings.max_iter = int(min(options.get("max_iter", _OWN_LIMIT), _OWN_LIMIT))
        unit = min(float(C.max()), 1.0)  # of x, since the tolerances are partly absolute
    free = np.full(len(q) - len(C), np.inf)
    low, high = np.append(np.zeros(len(C)), -free), np.append(C / unit, free)
    solver.setup(P if unit == 1 else unit * P, q, A, b / unit, x_l=low, x_u=high)
    status, result = solver.solve(), solver.result

    claim: Claim = "solved" if status == piqp.PIQP_SOLVED else "stalled"
    # In a search, a run that meets PIQP's own limit has stalled, and more time would not help.
    if status == piqp.PIQP_MAX_ITER_REACHED and (not options or result.info.iter < _OWN_LIMIT):
        claim = "iteration_limit"
    return unit * result.x, result.y.copy(), claim, result.info.iter
