"""Following the central path of a whole problem, until its duality gap is met."""

from svmbench._duality.objectives import repair
from svmbench._duality.stopping import StoppingRule
from svmbench._problem import Hinges, clock
from svmbench.solvers.interior_point.path import Start, central_path
from svmbench.solvers.interior_point.systems import System


def solve_directly(stopping: StoppingRule, system: System, hinges: Hinges) -> None:
    start, started = Start.cold(stopping.problem, system, hinges), clock.now()
    for iterate in central_path(system, hinges, start, stopping.zero_scale):
        stopping.deadline.expire_unless_there_is(clock.now() - started)  # for one more step
        started = clock.now()
        # Complementarity costs nothing, and tells when the true gap is worth measuring.
        near = iterate.estimated_gap < max(30 * stopping.target, 1e-3)
        if near or iterate.last or stopping.deadline.passed or stopping.problem.is_hard_margin:
            alpha = repair(hinges, iterate.alpha)
            stopping.offer(iterate.omega, alpha, system.norm_sq(hinges.coefficients(alpha)))
            if stopping.finished:
                return
        stopping.iterations += not iterate.last
