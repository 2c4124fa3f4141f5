"""Timing one solver on one problem fairly: tune if it is a library, run cold, repeat, judge."""

from dataclasses import dataclass, replace
from functools import partial

from svmbench._harness.curves import curve_of
from svmbench._harness.isolation.messages import Failure, Run
from svmbench._harness.worker import Attempt, Worker
from svmbench._problem import Problem, Settings, Solution
from svmbench._records import TracePoint

SEARCH_ALLOWANCE = 3  # a library's untimed search may take this many time limits
_MOST_REPEATS = 5
_REPEAT_SHARE = 0.1  # of the time limit: repeats end once they have taken this
_REPEAT_SECONDS = 2.0  # or this
_WARM_UP_SHARE = 0.5  # a run that loaded code is made again, unless it took this much of the limit
_WARM_UP_SECONDS = 10.0  # or this


@dataclass(frozen=True, eq=False)
class Timing:
    attempt: Attempt  # the first of the timed runs; with none, the nearest that a search came
    times: tuple[float, ...] = ()
    peak_memory_mb: float | None = None
    trace: tuple[TracePoint, ...] = ()


def time_solver(
    worker: Worker,
    problem: Problem,
    solver: str,
    settings: Settings,
    *,
    is_library: bool,
    repeats: int | None = None,
    warm_start: float | None = None,
    trace: bool = False,
) -> Timing:
    """With `warm_start`, runs begin from an untimed answer at that multiple of C.

    The trace comes from a run that is not timed: a library's search, or else one more.
    """
    settings = replace(settings, trace=False)
    if warm_start is not None:
        neighbour = worker.run(problem.replace(C=warm_start * problem.C), solver, settings)
        if isinstance(neighbour, Failure):
            return Timing(Attempt(neighbour.status, f"before the warm start, {neighbour.reason}"))
        return _time_runs(worker, problem, solver, settings, repeats, neighbour.solution)
    if is_library and settings.tuning is None:
        searching = replace(settings, time_limit=SEARCH_ALLOWANCE * settings.time_limit)
        search = worker.run(problem, solver, replace(searching, trace=trace))
        timing = _time_setting(worker, problem, solver, settings, search, repeats)
        return replace(timing, trace=curve_of(search, is_library=True))
    timing = _time_runs(worker, problem, solver, settings, repeats)
    if trace and timing.attempt.solution is not None:
        watched = worker.run(problem, solver, replace(settings, trace=True))
        return replace(timing, trace=curve_of(watched, is_library=False))
    return timing


def _time_setting(
    worker: Worker,
    problem: Problem,
    solver: str,
    settings: Settings,
    search: Run | Failure,
    repeats: int | None,
) -> Timing:
    """Time a library at the setting that its search found."""
    allowance = SEARCH_ALLOWANCE * settings.time_limit
    ran_out = f"no setting met {settings.tol:g} in a search of {allowance:g} s"
    if isinstance(search, Failure):
        timing = Timing(Attempt(search.status, search.reason))
        return _timed_out(timing, ran_out) if search.status == "time_limit" else timing
    # A timed run of a setting that missed would cost a fourth limit, only to miss again.
    if search.seconds > allowance - settings.time_limit:
        nearest = worker.judge(problem, search, replace(settings, time_limit=allowance))
        if nearest.status in ("inaccurate", "time_limit"):
            untimed = Timing(replace(nearest, seconds=None))
            return _timed_out(untimed, ran_out) if nearest.status == "time_limit" else untimed
    tuned = replace(settings, tuning=search.solution.tuning)
    if search.solution.claim != "time_limit":
        return _time_runs(worker, problem, solver, tuned, repeats)

    # The best setting found is still timed, to show how far the library got.
    timing = _time_runs(worker, problem, solver, tuned, repeats=1)
    return _timed_out(timing, ran_out) if timing.attempt.status == "inaccurate" else timing


def _time_runs(
    worker: Worker,
    problem: Problem,
    solver: str,
    settings: Settings,
    repeats: int | None,
    start: Solution | None = None,
) -> Timing:
    run_once = partial(worker.run, problem, solver, settings, start=start)
    first = run_once(measure_memory=True)
    worth_redoing = min(_WARM_UP_SHARE * settings.time_limit, _WARM_UP_SECONDS)
    if isinstance(first, Run) and first.warmed_up and first.seconds < worth_redoing:
        first = run_once(measure_memory=True)
    if isinstance(first, Failure):
        return Timing(worker.judge(problem, first, settings))

    times = [first.seconds]
    while first.solution.claim != "time_limit" and not _enough(times, settings, repeats):
        run = run_once()
        if isinstance(run, Failure):
            return Timing(worker.judge(problem, run, settings))
        times.append(run.seconds)
    return Timing(worker.judge(problem, first, settings), tuple(times), first.peak_memory_mb)


def _timed_out(timing: Timing, cause: str) -> Timing:
    reason = f"{cause}; raise the time limit"
    return replace(timing, attempt=replace(timing.attempt, status="time_limit", reason=reason))


def _enough(times: list[float], settings: Settings, repeats: int | None) -> bool:
    if repeats is not None:
        return len(times) >= repeats
    budget = min(_REPEAT_SHARE * settings.time_limit, _REPEAT_SECONDS)
    return len(times) >= _MOST_REPEATS or sum(times) >= budget
