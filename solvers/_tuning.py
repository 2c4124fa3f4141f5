"""The search for the loosest setting of a library's own tolerance that meets a duality gap.

A library's tolerance bounds its own residuals, and says little about the gap. So every adapter
offers a ladder of settings, loose to tight, and one function that makes a cold run at a setting.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from svmbench.solvers.interface import (
    Deadline,
    Problem,
    Settings,
    Solution,
    clock,
    measure,
    stopping_gap,
)

Options: TypeAlias = Mapping[str, float]
Run: TypeAlias = Callable[[Options, Deadline], Solution]

_RUNGS_PER_DECADE = 2
_LONGEST_STEP = 4  # rungs: a run that is far too tight can cost more than all the others


@dataclass(frozen=True)
class Search:
    """
    Attributes:
        ladder: the library's options, loosest first.
        first: the rung to try first.
        known_lower: a lower bound on the optimum, for a library that returns no α.
    """

    ladder: Sequence[Options]
    first: int = 0
    known_lower: float = -math.inf


@dataclass(frozen=True)
class _Attempt:
    solution: Solution
    miss: float  # the gap as a multiple of the target: at most 1 passes
    seconds: float


def tolerances(loosest: float, tightest: float) -> list[float]:
    """A geometric sequence in steps of about 3, such as 0.1, 0.032, 0.01."""
    steps = round(_RUNGS_PER_DECADE * math.log10(loosest / tightest))
    return [float(f"{loosest / 10 ** (k / _RUNGS_PER_DECADE):.2g}") for k in range(steps + 1)]


def rungs_across(ratio: float) -> int:
    """How many whole rungs tighten a tolerance by no more than `ratio`."""
    return max(0, math.floor(_RUNGS_PER_DECADE * math.log10(min(max(ratio, 1.0), 1e99))))


def tuned(
    problem: Problem, settings: Settings, run: Run, plan: Callable[[Deadline], Search]
) -> Solution:
    """Obey `settings.tuning`: run once with the options given, or search for them."""
    deadline = Deadline(settings.time_limit)
    if settings.tuning is not None:
        return replace(run(settings.tuning, deadline), tuning=dict(settings.tuning))
    return _search(problem, stopping_gap(settings), run, plan(deadline), deadline)


def _search(
    problem: Problem, target: float, run: Run, search: Search, deadline: Deadline
) -> Solution:
    def attempt(rung: int) -> _Attempt:
        started = clock.now()
        options = search.ladder[rung]
        solution = replace(run(options, deadline), tuning=dict(options))
        miss = _miss(problem, solution, target, search.known_lower)
        return _Attempt(solution, miss, clock.now() - started)

    # Tighten until a run passes, in steps as long as the miss suggests.
    last = len(search.ladder) - 1
    failed, rung = -1, min(search.first, last)
    best = latest = attempt(rung)
    while latest.miss > 1:
        if deadline.passed or latest.solution.claim == "time_limit":
            return replace(best.solution, claim="time_limit")
        if rung == last or latest.solution.claim == "iteration_limit":
            return best.solution
        step = min(max(rungs_across(latest.miss), 1), _LONGEST_STEP)
        failed, rung = rung, min(rung + step, last)
        latest = attempt(rung)
        best = latest if latest.miss <= best.miss else best

    # Loosen again over the rungs that were skipped, so that the library is not overcharged.
    while rung - 1 > failed and deadline.remaining > best.seconds:
        looser = attempt(rung - 1)
        if looser.miss > 1 or looser.solution.claim == "time_limit":
            break
        best, rung = looser, rung - 1
    return best.solution


def _miss(problem: Problem, solution: Solution, target: float, known_lower: float) -> float:
    bounds = measure(problem, solution, known_lower)
    if bounds.inseparable and math.isinf(bounds.upper):
        return 0.0
    return max(bounds.gap, bounds.alpha_shift**2) / target
