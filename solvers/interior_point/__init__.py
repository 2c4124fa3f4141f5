"""A primal-dual interior-point method that uses the SVM's structure.

With surplus z and slack ξ, the optimum is where these hold for μ = 0, all variables ≥ 0:

    y·f(x) + ξ − z = 1      ω = Σ αyφ(x)      Σ αy = 0      αz = μ      (C − α)ξ = μ

Newton's method follows their solutions, the central path, while μ shrinks. Only ω and γ couple
the rows, so a step is one (d + 1)-square system, or an n-square one if that is smaller.

Sources: Mehrotra, "On the implementation of a primal-dual interior point method" (1992), for
the predictor and corrector; Ferris and Munson, "Interior-point methods for massive support
vector machines" (2002), for the reduced system.
"""

from dataclasses import replace

import numpy as np

from svmbench.solvers._progress import Model, Progress
from svmbench.solvers.interface import (
    KERNELS,
    TASKS,
    Hinges,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    hinges_of,
    on_centred_features,
)
from svmbench.solvers.interface.bounds import radius
from svmbench.solvers.interface.objectives import repair
from svmbench.solvers.interior_point.path import Start, central_path
from svmbench.solvers.interior_point.steps import central_point
from svmbench.solvers.interior_point.systems import System, system_for

INFO = SolverInfo(
    description="our predictor-corrector interior-point method",
    formulation="primal-dual",
    tasks=TASKS,
    kernels=KERNELS,
    hard_margin=True,
    sample_weight=True,
    tol=1e-9,
)


@on_centred_features
def solve(problem: Problem, settings: Settings) -> Solution:
    progress = Progress(problem, settings)
    system, hinges = system_for(problem), hinges_of(problem)
    for soft in _soft_margins(problem, hinges):
        _follow_path(system, soft, progress)
        if progress.finished:
            break
    return progress.solution()


def _soft_margins(problem: Problem, hinges: Hinges) -> list[Hinges]:
    if not hinges.hard:
        return [hinges]
    unit = 1 / (radius(problem) ** 2 or 1.0)
    return [replace(hinges, cost=np.full(len(hinges), C * unit)) for C in (1e6, 1e12, 1e18)]


def _follow_path(system: System, hinges: Hinges, progress: Progress) -> None:
    scale = float(np.abs(hinges.target).mean()) or 1.0
    point = central_point(hinges.target, hinges.cost, scale * float(hinges.cost.mean()))
    start = Start(system.direction(np.zeros(hinges.n_rows)), 0.0, point)
    for iterate in central_path(system, hinges, start):
        alpha = repair(hinges, iterate.alpha)
        direction = system.direction(hinges.coefficients(alpha))
        model=iterate.model
        if progress.problem.is_linear and type(system).__name__=='GramSystem': model=Model.of(progress.problem,progress.problem.X.T@model.direction)
        progress.offer(model, alpha, system.norm_sq(direction, system.scores(direction)))
        if progress.finished or iterate.complementarity < 1e-16 * max(abs(iterate.objective), 1e-6*progress.zero_scale):
            return
        progress.iterations += 1
