"""The default: the one of our methods that suits the problem, and the next if that one stalls.

    with a kernel                 active-set, which itself runs SMO for as long as that is cheaper
    linear, and easy or wide      smo, until it has cost what Newton's method would
    linear, and stiff and tall    primal-newton

The next method starts from the last one's answer. docs/which-solver.md has the measurements.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmbench._duality import measure
from svmbench._problem import (
    KERNELS,
    TASKS,
    Deadline,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    UnsupportedError,
)
from svmbench._problem.solver import Solve
from svmbench.solvers import active_set, interior_point, primal_newton, smo

INFO = SolverInfo(
    description="the default: it picks one of our solvers, and hands over if that one stalls",
    tasks=TASKS,
    kernels=KERNELS,
    hard_margin=True,
    sample_weight=True,
    tol=1e-6,
)

# Where smo and primal-newton took equally long, on a hundred problems of many shapes.
_TALL = 3  # rows a feature; fewer can be separated, and then C hardly matters
_STIFF = 700  # C·‖x‖² times the rows a feature,
_STIFF_A_FEATURE = 4  # or this many times the features, whose number makes Newton's steps dear
_TIGHT_GAP, _TIGHT_FACTOR = 1e-5, 4  # SMO pays for each further digit, and Newton hardly does
_SAMPLE = 200  # rows are enough to tell their usual length


class Turn(NamedTuple):
    solve: Solve
    max_iterations: float = math.inf  # counted, not timed, so that a seed gives one answer


def solve(problem: Problem, settings: Settings, *, start: Solution | None = None) -> Solution:
    deadline, iterations, answers = Deadline(settings.time_limit), 0, []
    for turn in turns_for(problem, settings.tol):
        allowed = replace(
            settings,
            time_limit=max(deadline.remaining, 1e-9),
            _max_iterations=turn.max_iterations,
            _trace=settings._trace and settings._trace.after(iterations),
        )
        try:
            start = turn.solve(problem, allowed, start=start)
        except UnsupportedError:  # it would not fit in memory
            continue
        iterations += start.iterations or 0
        if start.claim in ("solved", "infeasible"):
            return replace(start, iterations=iterations)
        answers.append(start)
        if start.claim == "time_limit":
            break
    best = min(answers, key=lambda answer: measure(problem, answer, tol=settings.tol).gap)
    return replace(best, claim=answers[-1].claim, iterations=iterations)


def turns_for(problem: Problem, tol: float) -> Iterator[Turn]:
    if not problem.is_linear:
        yield Turn(active_set.solve)
    elif not _is_stiff_and_tall(problem, tol):
        # Newton's method costs about so many pair updates a row.
        yield Turn(smo.solve, problem.n_samples * min(30 + problem.n_features / 2, 300))
    yield Turn(primal_newton.solve)
    yield Turn(interior_point.solve)


def _is_stiff_and_tall(problem: Problem, tol: float) -> bool:
    """A pair update moves α by about 1/‖x‖², so C·‖x‖² of them carry one α to its bound."""
    n, d = problem.n_samples, problem.n_features
    if n < _TALL * d or problem.task == "one-class":  # whose α start near their bounds
        return False
    rows = problem.X[:: -(-n // _SAMPLE)]
    norm_sq = rows.data @ rows.data / rows.shape[0] if sparse.issparse(rows) else rows.var(0).sum()
    stiffness = problem.C * float(np.mean(problem.sample_weight) * norm_sq)
    if problem.task == "regression":
        stiffness /= float(problem.y.std()) or 1.0
    if tol < _TIGHT_GAP:
        stiffness *= _TIGHT_FACTOR
    return stiffness * n / d >= max(_STIFF, _STIFF_A_FEATURE * d)
