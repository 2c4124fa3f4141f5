"""Keeping to a time limit when a library offers only a limit on iterations."""

from dataclasses import replace

from svmbench._problem import Deadline, Solution, clock
from svmbench.solvers.peers._search import Options, Run

_MOST_ITERATIONS = 2**31 - 1


class Paced:
    """A run that keeps to its deadline by capping the iterations, at the pace seen so far.

    Iterations get cheaper as a cache fills and rows are shrunk away, so the cap errs on the low
    side. A run that meets its cap starts again with a higher one, if there is time for that.
    """

    def __init__(self, run: Run, trial_iterations: int) -> None:
        self._run = run
        self._trial_iterations = trial_iterations
        self._per_second: float | None = None

    def __call__(self, options: Options, deadline: Deadline) -> Solution:
        cap = self._affordable(deadline)
        while True:
            started = clock.now()
            solution = self._run({**options, "max_iter": cap}, deadline)
            done = solution.iterations or 1
            self._per_second = done / max(clock.now() - started, 1e-9)
            if solution.claim != "iteration_limit":
                # A repeat has no clock to watch, so it gets a cap that it will not meet.
                return replace(solution, tuning={"max_iter": _capped(2 * done)})
            if (higher := self._affordable(deadline)) <= cap:
                return replace(solution, claim="time_limit", tuning={"max_iter": float(cap)})
            cap = higher

    def _affordable(self, deadline: Deadline) -> float:
        if self._per_second is None:
            return self._trial_iterations
        return _capped(self._per_second * deadline.remaining)


def _capped(iterations: float) -> float:
    return float(int(min(max(iterations, 1), _MOST_ITERATIONS)))
