"""What the adapters of scikit-learn estimators share: a choice of input layout, and a way to keep
a time limit when a library offers only a limit on iterations.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from svmbench._duality import on_centred_features
from svmbench._problem import Deadline, Floats, Indices, Problem, Settings, Solution, clock
from svmbench._problem.arrays import to_dense
from svmbench._problem.memory import fits
from svmbench._problem.problem import with_features
from svmbench._problem.solver import Solve
from svmbench.solvers.peers._search import Options, Run

DENSE: Options = {"dense": 1.0}
SPARSE: Options = {"dense": 0.0}

_MOST_ITERATIONS = 2**31 - 1
_THINNEST = 0.005  # with fewer non-zeros than this, dense rows cannot win
_FULLEST = 0.9  # with more, sparse rows save nothing, and cannot be centred
_DENSE_BYTES = 32  # an entry, its centred copy, and the library's own copy


def layouts(problem: Problem) -> list[Options]:
    """The input layouts that are worth trying."""
    X, entries = problem.X, problem.n_samples * problem.n_features
    share = (X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)) / entries
    if sparse.issparse(X) and not fits(_DENSE_BYTES * entries):
        return [SPARSE]
    if share > _FULLEST or share == 0:  # oneDAL fails on a sparse matrix with nothing in it
        return [DENSE]
    return [SPARSE] if share < _THINNEST else [SPARSE, DENSE]


def in_layout(problem: Problem, settings: Settings, options: Options, solve: Solve) -> Solution:
    """Solve on centred dense rows, on sparse rows, or, as shipped, on the rows as given."""
    if "dense" not in options:
        return solve(problem, settings)
    if options["dense"]:
        return on_centred_features(solve)(with_features(problem, to_dense(problem.X)), settings)
    return solve(with_features(problem, sparse.csr_array(problem.X)), settings)


def fit(estimator: Any, problem: Problem, y: Floats) -> Indices:
    """Fit to the rows of positive weight, and return their numbers."""
    X, weights = problem.X, problem.sample_weight
    rows = np.flatnonzero(weights)
    if len(rows) < problem.n_samples:
        X, y, weights = X[rows], y[rows], weights[rows]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the claim reports it
        estimator.fit(X, y, sample_weight=None if (weights == 1).all() else weights)
    return rows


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
            self._per_second = done / (clock.now() - started)
            if solution.claim != "iteration_limit":
                # A repeat has no clock to watch, so it gets a cap that it will not meet.
                return replace(solution, tuning={"max_iter": _capped(2 * done)})
            if self._affordable(deadline) <= cap:
                return replace(solution, claim="time_limit", tuning={"max_iter": float(cap)})
            cap = self._affordable(deadline)

    def _affordable(self, deadline: Deadline) -> float:
        if self._per_second is None:
            return self._trial_iterations
        return _capped(self._per_second * deadline.remaining)


def _capped(iterations: float) -> float:
    return float(int(min(max(iterations, 1), _MOST_ITERATIONS)))
