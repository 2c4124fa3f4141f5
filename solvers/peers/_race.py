"""The choice of a library's footing: the options, such as a layout, that bear on its speed.

Each footing gets its own search for a tolerance, and the fastest run that meets the gap wins.
"""

from collections.abc import Sequence
from dataclasses import replace

from svmbench._problem import Deadline, Problem, Settings, clock
from svmbench.solvers.peers._search import Ladder, Options, Run, Trial, search

TRIES = 12  # a challenger may search for this many times the fastest run so far

_NOISE = 1.5  # a challenger's run must be this much slower than the leader's to rule it out
_ROOM = 3  # runs' worth of time that must be left for a challenge, whose setup cannot be cut short
_SHORT = 1.0  # seconds: a shorter run is timed again, since one pause would decide the race
_RETIMINGS = 2


def race(
    problem: Problem,
    settings: Settings,
    run: Run,
    ladder: Ladder,
    deadline: Deadline,
    footings: Sequence[Options],
    shortcuts: Sequence[Options] = (),
) -> Trial:
    """The fastest run that meets the gap, or else the one that came nearest.

    Args:
        footings: alternatives, the likeliest first. Until one passes, each may take all the time.
        shortcuts: options that may save time but never add accuracy, tried on top of the winner.
    """

    def on(footing: Options) -> Ladder:
        return replace(ladder, rungs=[{**rung, **footing} for rung in ladder.rungs])

    def challenge(leader: Trial, footing: Options) -> Trial | None:
        if deadline.remaining < _ROOM * leader.seconds:
            return None
        share = Deadline(min(deadline.remaining, TRIES * leader.seconds))
        nearby = replace(on(footing), first=leader.rung)
        rival = search(problem, settings, run, nearby, share, to_beat=_NOISE * leader.seconds)
        if not rival.passed or rival.was_cut_short:
            return None
        is_faster = seconds_of(run, rival, deadline) < seconds_of(run, leader, deadline)
        return rival if is_faster else None

    failures: list[Trial] = []
    for chosen in footings:
        leader = search(problem, settings, run, on(chosen), deadline)
        if leader.passed:
            break
        failures.append(leader)
        if leader.was_cut_short:
            return nearest(failures)
    else:
        return nearest(failures)

    for footing in footings[len(failures) + 1 :]:
        if winner := challenge(leader, footing):
            leader, chosen = winner, footing
    for shortcut in shortcuts:
        if winner := challenge(leader, {**chosen, **shortcut}):
            leader, chosen = winner, {**chosen, **shortcut}
    return leader


def seconds_of(run: Run, trial: Trial, deadline: Deadline) -> float:
    """How long a trial's setting takes: the least of a few runs, if they are short."""
    seconds = trial.seconds
    for _ in range(_RETIMINGS):
        if seconds > _SHORT or deadline.remaining < _ROOM * seconds:
            break
        started = clock.now()
        run(trial.solution.tuning or {}, deadline)
        seconds = min(seconds, clock.now() - started)
    return seconds


def nearest(failures: Sequence[Trial]) -> Trial:
    """The best of some searches that missed. If the clock ended one, more time might have done."""
    best = min(failures, key=lambda trial: trial.miss)
    return best.out_of_time() if any(trial.was_cut_short for trial in failures) else best
