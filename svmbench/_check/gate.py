"""Running one solver through the cases, and deciding what each result means."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

from scipy import sparse

from svmbench._check.cases import Case, all_cases
from svmbench._check.pins import Floors, Optimum, committed_floors, pinned_optima
from svmbench._diagnosis import Finding, diagnose
from svmbench._harness import Attempt, Worker
from svmbench._harness.isolation.messages import Run
from svmbench._harness.worker import noting_time_out
from svmbench._judge import Certificate, certify
from svmbench._problem import Problem, Settings, Solution, SolverInfo
from svmbench._problem.problem import with_features
from svmbench._registry import resolved

TIME_LIMIT = 20.0  # for one case; built-in solvers need a small fraction of a second
_EXTREME_TIME_LIMIT = 1.0  # for a case that can only give a note
_MOST_TIME_OUTS = 2
_UNDERSTOOD = 0.1  # a gap this small shows that a sparse X was read correctly
_ROUNDING = 1e-10

# Solves a problem. A fault is returned as an Attempt that has no solution.
Runner: TypeAlias = Callable[[Problem, Settings], Solution | Attempt]


@dataclass(frozen=True)
class Outcome:
    case: Case
    floor: float | None
    result: Literal["passed", "failed", "note", "not run"]
    certificate: Certificate | None = None
    moved: str = ""  # the quantity that is out of line, with its value
    finding: Finding | None = None
    timed_out: bool = False


def run_gate(worker: Worker, solver: str, time_limit: float = TIME_LIMIT) -> Iterator[Outcome]:
    """Check a built-in solver or a .py file. Raises `InputError` at once if it will not load."""
    floors = committed_floors().get(resolved(solver), {})
    return run_cases(partial(run_in, worker, solver), worker.describe(solver), floors, time_limit)


def run_in(worker: Worker, solver: str, problem: Problem, settings: Settings) -> Solution | Attempt:
    run = worker.run(problem, solver, settings)
    if not isinstance(run, Run):
        return Attempt(run.status, run.reason)
    return noting_time_out(run.solution, run.seconds, settings.time_limit)


def run_cases(
    run: Runner, info: SolverInfo, floors: Floors, time_limit: float
) -> Iterator[Outcome]:
    """A case with no committed floor is run if `info` declares it, at the gap that it promises."""
    time_outs = 0
    for case in all_cases():
        committed = case.name in floors
        if not (committed or case.is_declared_by(info)):
            continue
        floor = floors.get(case.name, info.tol)
        if floor is None:
            yield Outcome(case, None, "not run", moved="it has no floor here")
            continue
        if time_outs >= _MOST_TIME_OUTS:
            yield Outcome(case, floor, "not run", moved="earlier cases ran out of time")
            continue
        excused = case.extreme and not committed
        limit = min(time_limit, _EXTREME_TIME_LIMIT) if excused else time_limit
        outcome = run_case(run, case, Settings(floor, limit))
        if outcome.result == "failed" and not committed:
            outcome = _excuse(run, outcome, limit)
        if outcome.result == "failed" and outcome.timed_out:
            # One that had to be killed is not given a second chance to waste the whole limit.
            time_outs += 1 if outcome.certificate else _MOST_TIME_OUTS
        yield outcome


def run_case(run: Runner, case: Case, settings: Settings) -> Outcome:
    problem, floor, optimum = case.problem, settings.tol, pinned_optima()[case.name]
    solution = run(problem, settings)
    if isinstance(solution, Attempt):
        late = solution.status == "time_limit"
        fault = {"time_limit": "it did not stop", "unsupported": "it declined a case"}
        finding = Finding(fault.get(solution.status, "it gave no answer"), solution.reason)
        return Outcome(case, floor, "failed", None, f"status {solution.status}", finding, late)

    # An α has to prove its own bound. Only an answer with none may borrow the pinned one.
    borrowed = optimum.lower if optimum and solution.alpha is None else None
    certificate = certify(problem, solution, floor, lower_bound=borrowed)
    outcome = Outcome(case, floor, "failed", certificate, timed_out=solution.claim == "time_limit")
    if certificate.status == "error":
        finding = Finding("its answer is not finite", certificate.reason)
        return replace(outcome, moved="status error", finding=finding)
    if optimum is None:
        return _judge_inseparable(outcome, solution, certificate, settings)
    if crossed := _crossed_bound(certificate, optimum):
        cause = "no solver can cause that, so the judge or the case has changed"
        return replace(outcome, moved=crossed, finding=Finding("a bound is false", cause))
    if certificate.status == "certified":
        return replace(outcome, result="passed")

    best_known = replace(certificate, lower_bound=optimum.lower)
    finding = diagnose(problem, solution, best_known, floor)
    if finding.by_elimination and outcome.timed_out:
        finding = _out_of_time(settings)
    moved = _what_moved(certificate, optimum, floor)
    if outcome.timed_out:
        moved = f"time ran out: {moved}"
    return replace(outcome, moved=moved, finding=finding)


def _out_of_time(settings: Settings) -> Finding:
    remedy = f"it had {settings.time_limit:g} s; make it faster, or raise the time limit"
    return Finding("it ran out of time", remedy, by_elimination=True)


def _judge_inseparable(
    outcome: Outcome, solution: Solution, certificate: Certificate, settings: Settings
) -> Outcome:
    if certificate.status == "infeasible":
        return replace(outcome, result="passed")
    finding = Finding(
        "it did not prove the classes inseparable",
        'return claim="infeasible" with an α ≥ 0 that has Σαy = 0 and Σαyx = 0',
    )
    if outcome.timed_out:
        finding = _out_of_time(settings)
    # With no α there can be no proof, so the right claim is all that can be asked.
    claimed = solution.alpha is None and solution.claim == "infeasible"
    moved = f"status {certificate.status}, not infeasible"
    return replace(outcome, result="note" if claimed else "failed", moved=moved, finding=finding)


def _crossed_bound(certificate: Certificate, optimum: Optimum) -> str:
    rounding = _ROUNDING * abs(optimum.upper)
    if certificate.objective < optimum.lower - rounding:
        return f"objective {certificate.objective:.12g} is below the optimum {optimum.lower:.12g}"
    if certificate.lower_bound > optimum.upper + rounding:
        return (
            f"lower bound {certificate.lower_bound:.12g} is above the optimum {optimum.upper:.12g}"
        )
    return ""


def _what_moved(certificate: Certificate, optimum: Optimum, floor: float) -> str:
    gap, best = certificate.relative_gap, optimum.upper
    if gap <= floor:
        return f"α is infeasible by {certificate.alpha_shift:.1e}"
    above, below = certificate.objective - best, best - certificate.lower_bound
    name, value = (
        ("objective", certificate.objective)
        if above >= below
        else ("lower bound", certificate.lower_bound)
    )
    digits = 6 if gap > 1e-4 else 11
    return f"gap {gap:.1e} > {floor:.0e}; {name} {value:.{digits}g}, optimum {best:.{digits}g}"


def _excuse(run: Runner, outcome: Outcome, time_limit: float) -> Outcome:
    """Turn into a note what a correct but plain solver cannot be blamed for."""
    case = outcome.case
    if case.extreme:
        return replace(outcome, result="note", finding=Finding("numerically extreme", case.about))
    is_near = outcome.certificate is not None and outcome.certificate.relative_gap < _UNDERSTOOD
    if is_near or not sparse.issparse(case.problem.X):
        return outcome
    assert outcome.floor is not None
    dense = replace(case, problem=with_features(case.problem, case.problem.X.toarray()))
    retried = run_case(run, dense, Settings(outcome.floor, time_limit))
    if retried.result != "passed":
        return replace(retried, case=case)
    remedy = "to take sparse files too, begin with: if scipy.sparse.issparse(X): X = X.toarray()"
    finding = Finding("it solves this only when X is dense", remedy)
    return replace(outcome, result="note", finding=finding)
