"""Following the central path of a whole problem, until its duality gap is met."""

from svmbench.solvers._progress import Progress
from svmbench.solvers.interface import Hinges, clock
from svmbench.solvers.interface.objectives import repair
from svmbench.solvers.interior_point.path import Start, central_path
from svmbench.solvers.interior_point.systems import System


def solve_directly(progress: Progress, system: System, hinges: Hinges) -> None:
    start, started = Start.cold(progress.problem, system, hinges), clock.now()
    for iterate in central_path(system, hinges, start, progress.zero_scale):
        progress.deadline.expire_unless_there_is(clock.now() - started)  # for one more step
        started = clock.now()
        # Complementarity costs nothing, and tells when the true gap is worth measuring.
        near = iterate.estimated_gap < max(30 * progress.target, 1e-3)
        if near or iterate.last or progress.deadline.passed or progress.problem.is_hard_margin:
            alpha = repair(hinges, iterate.alpha)
            progress.offer(iterate.model, alpha, system.norm_sq(hinges.coefficients(alpha)))
            if progress.finished:
                return
        progress.iterations += not iterate.last
