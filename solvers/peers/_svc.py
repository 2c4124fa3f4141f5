"""The adapter for any library behind scikit-learn's SVC, SVR and OneClassSVM interface."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from svmbench._duality import recover
from svmbench._problem import (
    Deadline,
    Gaussian,
    Polynomial,
    Problem,
    Settings,
    Solution,
    clock,
    hinges_of,
)
from svmbench._problem.arrays import to_dense
from svmbench.solvers.peers._scikit import Paced, fit, in_layout, layouts
from svmbench.solvers.peers._search import (
    Ladder,
    Options,
    Trial,
    rungs_across,
    search,
    tolerances,
    tuned,
)

_LOOSEST, _TIGHTEST = 1.0, 1e-12
_TOL_PER_GAP = 30  # the first guess: a KKT violation of 30·tol tends to leave a gap near tol
_PATIENCE = 6  # rungs; a kernel cached in float32 puts a floor under the gap
_RACE_ROWS_PER_SECOND = 500  # of the time limit


@dataclass(frozen=True)
class Library:
    """
    Attributes:
        estimator: makes the estimator for a problem's task, from scikit-learn's parameters.
        trial_iterations: enough iterations to time, and too few to matter.
        shipped_iterations: the library's own limit on iterations.
    """

    estimator: Callable[[Problem, Settings, Mapping[str, Any]], Any]
    trial_iterations: int
    shipped_iterations: Callable[[Problem], int]


def solve_with(library: Library, problem: Problem, settings: Settings) -> Solution:
    run = partial(_run, library, problem, settings)

    def find(deadline: Deadline) -> Trial:
        layout = _faster_layout(library, problem, settings, deadline)
        rungs = [{"tol": tol, **layout} for tol in tolerances(_LOOSEST, _TIGHTEST)]
        first = rungs_across(_LOOSEST / (_TOL_PER_GAP * settings.tol))
        paced = Paced(run, library.trial_iterations)
        return search(problem, settings, paced, Ladder(rungs, first, _PATIENCE), deadline)

    return tuned(settings, run, find)


def _run(
    library: Library, problem: Problem, settings: Settings, options: Options, _: Deadline
) -> Solution:
    parameters = _parameters(problem)
    parameters["max_iter"] = int(options.get("max_iter", library.shipped_iterations(problem)))
    if options:
        parameters |= {"tol": options["tol"], "shrinking": True, "cache_size": settings.cache_mb}
    estimator = library.estimator(problem, settings, parameters)
    return in_layout(problem, settings, options, lambda laid_out, _: _answer(estimator, laid_out))


def _parameters(problem: Problem) -> dict[str, Any]:
    """The problem in scikit-learn's words."""
    kernel = problem.kernel
    parameters: dict[str, Any] = {"kernel": "linear", "gamma": 1.0}
    if isinstance(kernel, Gaussian):
        parameters = {"kernel": "rbf", "gamma": kernel.kernel_gamma}
    elif isinstance(kernel, Polynomial):
        parameters = {"kernel": "poly", "gamma": kernel.kernel_gamma}
        parameters |= {"degree": kernel.degree, "coef0": kernel.coef0}
    by_task = {
        "classification": {"C": problem.C},
        "regression": {"C": problem.C, "epsilon": problem.epsilon},
        "one-class": {"nu": problem.nu},
    }
    return parameters | by_task[problem.task]


def _answer(estimator: Any, problem: Problem) -> Solution:
    coef = np.zeros(problem.n_samples)
    try:
        rows = fit(estimator, problem, problem.y)
    except ValueError as error:
        if "not finite" not in str(error):
            raise
        # scikit-learn withholds such an answer. The judge calls this one an error.
        return Solution(coef=coef, intercept=math.nan, claim="stalled", iterations=0)
    if len(estimator.intercept_) == 0:  # oneDAL gives none when there is no support vector
        return replace(recover(problem, np.zeros(len(hinges_of(problem)))), iterations=0)
    coef[rows[estimator.support_]] = to_dense(estimator.dual_coef_).ravel()
    iterations = int(np.max(estimator.n_iter_))
    return Solution(
        weights=problem.X.T @ coef if problem.is_linear else None,
        coef=None if problem.is_linear else coef,
        intercept=estimator.intercept_[0],
        alpha=coef * problem.y if problem.task == "classification" else coef,
        claim="iteration_limit" if iterations >= estimator.max_iter else "solved",
        iterations=iterations,
    )


def _faster_layout(
    library: Library, problem: Problem, settings: Settings, deadline: Deadline
) -> Options:
    """Race the layouts for a few iterations, on as many rows as the time limit allows."""
    candidates = layouts(problem)
    n = int(min(problem.n_samples, _RACE_ROWS_PER_SECOND * deadline.remaining))
    if len(candidates) == 1 or n < 2:
        return candidates[0]
    # The layout bears only on the cost of the kernel, so any labels will do.
    trial = Problem(problem.X[:n], np.arange(n) % 2, kernel=problem.kernel)
    if layouts(trial) != candidates:
        return candidates[0]

    def seconds(layout: Options) -> float:
        started = clock.now()
        options = {"tol": 1e-3, "max_iter": library.trial_iterations, **layout}
        _run(library, trial, settings, options, deadline)
        return clock.now() - started

    return min(candidates * 2, key=seconds)  # twice each, since a first run is slower
