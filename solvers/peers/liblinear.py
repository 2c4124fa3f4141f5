"""LIBLINEAR, through scikit-learn: coordinate descent on the dual of a nearby problem.

It appends a constant feature B to every row and drops the constraint Σ αᵢyᵢ = 0, so it solves

    min ½‖ω‖² + ½(γ/B)² + C Σ max(0, 1 − yᵢ(ωᵀxᵢ + γ))

A larger B comes nearer to the true problem and converges more slowly. It returns no α.

Fan, Chang, Hsieh, Wang and Lin, "LIBLINEAR: a library for large linear classification", 2008.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC, LinearSVR

from svmbench._duality import measure
from svmbench._problem import Deadline, Problem, Settings, Solution, SolverInfo, clock, hinges_of
from svmbench._registry import get_solver
from svmbench.solvers._choice import choose_solver
from svmbench.solvers.peers._scikit import Paced, fit, in_layout, layouts
from svmbench.solvers.peers._search import Ladder, Options, Run, Trial, search, tolerances, tuned

INFO = SolverInfo(
    description="LIBLINEAR, through scikit-learn",
    formulation="dual",
    tasks=("classification", "regression"),
    sample_weight=True,
    tol=1e-3,
    library=True,
    note="penalises the intercept; graded on the true problem, against the reference's bound",
)

_TOLERANCES = tolerances(10.0, 1e-10)
_PATIENCE = 4  # rungs; the penalty on γ puts a floor under the gap
_TRIAL_EPOCHS = 10
_TRIES = 12  # a challenger may search for this many times the fastest run so far


def solve(problem: Problem, settings: Settings) -> Solution:
    run = partial(_run, problem, settings)
    return tuned(settings, run, partial(_find, problem, settings, run))


def _find(problem: Problem, settings: Settings, run: Run, deadline: Deadline) -> Trial:
    """In each layout, raise B until the gap is met, and on while that is faster."""
    lower = _lower_bound(problem, settings, deadline)
    climb = partial(search, problem, settings, known_lower=lower)
    failures: list[Trial] = []
    winner, fastest = None, math.inf
    for layout in layouts(problem):
        turn, has_passed = Deadline(min(deadline.remaining, _TRIES * fastest)), False
        for scaling in _scalings(problem):
            # A hopeless B must not use up all the time.
            share = Deadline(min(turn.remaining / 2, _TRIES * fastest))
            latest = _loosest(climb, run, {"intercept_scaling": scaling, **layout}, share)
            if not latest.passed:
                failures.append(latest)
            has_passed = has_passed or latest.passed
            if latest.passed and (seconds := _seconds(run, latest)) < fastest:
                winner, fastest = latest, seconds
            elif has_passed or turn.passed:
                break
    if winner is not None:
        return winner
    nearest = min(failures, key=lambda trial: trial.miss)
    if any(trial.solution.claim == "time_limit" for trial in failures):
        return nearest._replace(solution=replace(nearest.solution, claim="time_limit"))
    return nearest


def _loosest(climb: Callable[..., Trial], run: Run, fixed: Options, share: Deadline) -> Trial:
    """Search between the rungs too, since LIBLINEAR's epochs grow about as fast as 1 / tol."""
    paced = Paced(run, _TRIAL_EPOCHS)
    rungs = [{"tol": tol, **fixed} for tol in _TOLERANCES]
    coarse = climb(paced, Ladder(rungs, first=2, patience=_PATIENCE), share)
    if not coarse.passed or share.remaining < coarse.seconds:
        return coarse
    tol = _TOLERANCES[coarse.rung]
    between = [{"tol": float(f"{factor * tol:.2g}"), **fixed} for factor in (2.4, 1.8, 1.3)]
    fine = climb(paced, Ladder(between, first=1), share)
    return fine if fine.passed and fine.solution.claim == "solved" else coarse


def _scalings(problem: Problem) -> list[float]:
    """The values of B to try. At a small C the penalty on γ would swamp the loss unless B grew."""
    least = max(1.0, float(hinges_of(problem).cost.sum()) ** -0.5)
    return [least * factor for factor in (1, 3, 10, 30, 100)]


def _lower_bound(problem: Problem, settings: Settings, deadline: Deadline) -> float:
    """With no α of its own to measure the gap by, the search borrows one."""
    seconds = max(deadline.remaining / 2, 1e-3)
    sharper = replace(settings, tol=max(settings.tol / 100, 1e-10), time_limit=seconds)
    reference = get_solver(choose_solver(problem).solver)
    return measure(problem, reference.solve(problem, sharper)).lower


def _seconds(run: Run, trial: Trial) -> float:
    started = clock.now()
    run(trial.solution.tuning or {}, Deadline(trial.seconds))
    return clock.now() - started


def _run(problem: Problem, settings: Settings, options: Options, _: Deadline) -> Solution:
    parameters: dict[str, Any] = {"C": problem.C, "dual": True, "random_state": settings.seed}
    parameters |= {name: options[name] for name in ("tol", "intercept_scaling") if name in options}
    if "max_iter" in options:
        parameters["max_iter"] = int(options["max_iter"])
    if problem.task == "classification":
        estimator = LinearSVC(loss="hinge", **parameters)
    else:
        estimator = LinearSVR(loss="epsilon_insensitive", epsilon=problem.epsilon, **parameters)
    # Centred targets, like centred rows, leave less of γ to penalise.
    offset = float(np.median(problem.y)) if options and problem.task == "regression" else 0.0
    return in_layout(problem, settings, options, lambda rows, _: _answer(estimator, rows, offset))


def _answer(estimator: Any, problem: Problem, offset: float) -> Solution:
    fit(estimator, problem, problem.y - offset)
    return Solution(
        weights=estimator.coef_,
        intercept=estimator.intercept_[0] + offset,
        claim="iteration_limit" if estimator.n_iter_ >= estimator.max_iter else "solved",
        iterations=int(estimator.n_iter_),
    )
