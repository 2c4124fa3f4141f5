"""SMO with a kernel: decompose in float32 where that is safe, and check the gap in float64.

A term that rests firmly on a bound adds exactly nothing to the gap, even if its residual is a
little off. So only the terms near the margin need their residuals in float64.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from svmbench._duality.signed_dual import Dual
from svmbench._duality.stopping import Candidate, Omega, StoppingRule
from svmbench._numerics.kernel_rows import KernelRows, Team, suits_float32
from svmbench._problem import Floats, Problem, Settings, Solution, hinges_of
from svmbench.solvers.smo.decomposition import Decomposition

_PATIENCE = 4  # rounds in float64 that may fail to halve the gap


def solve_kernel(problem: Problem, settings: Settings, start: Solution | None) -> Solution:
    stopping = StoppingRule.of(problem, settings)
    # Our threads each call BLAS, which must not start threads of its own as well.
    one_blas_thread = threadpool_limits(1) if settings.threads > 1 else nullcontext()
    with ThreadPoolExecutor(settings.threads) as pool, one_blas_thread:
        _optimise(problem, settings, start, stopping, Team(pool, settings.threads))
    if stopping.deadline.passed:  # the last residuals, and so the last gap, went unchecked
        return replace(stopping.solution(), claim="time_limit")
    return stopping.solution()


def _optimise(
    problem: Problem, settings: Settings, start: Solution | None, stopping: StoppingRule, team: Team
) -> None:
    rng = np.random.default_rng(settings.seed)
    dual = Dual.start(problem, rng, start)
    residuals = _Residuals(problem, dual, stopping, team)
    everything = np.arange(len(dual.beta))
    cache_buffer = np.empty(min(int(settings.cache_mb * 2**17), len(everything) ** 2))
    target, n_failures = 0.9 * stopping.target, 0

    if start is not None:  # it may meet the gap already, which float32 cannot tell
        residuals.refine()
    state = residuals.offer()
    while not stopping.finished and n_failures < _PATIENCE:
        if (factor := dual.best_multiple(state.omega.norm_sq)) > 1:
            dual.scale(factor)
            residuals.recompute()
            state = residuals.offer()
            continue

        decomposition = Decomposition(
            dual, residuals.fast, cache_buffer, stopping, rng, state.lower, target
        )
        decomposition.optimise(everything, residuals.values)
        residuals.refine()
        previous, state = state, residuals.offer()

        if stopping.finished or dual.best_multiple(state.omega.norm_sq) > 1:
            continue
        # Rounding hid part of the gap: aim lower, and give up float32 if it made no headway.
        target /= 2
        if not state.gap < previous.gap / 2:
            if residuals.fast is residuals.exact:
                n_failures += 1
            residuals.fast = residuals.exact
            residuals.recompute()
            state = residuals.offer()


class _Residuals:
    """r = u − Kβ for every term, and the two precisions that it is computed in."""

    def __init__(self, problem: Problem, dual: Dual, stopping: StoppingRule, team: Team) -> None:
        self._hinges, self._dual, self._stopping = hinges_of(problem), dual, stopping
        X = self._hinges.per_term(problem.X)
        self.fast = self.exact = KernelRows(problem.kernel, X, np.float64, team)
        if suits_float32(problem):
            self.fast = KernelRows(problem.kernel, X, np.float32, team)
        self.values: Floats = dual.label.copy()
        self._error = 0.0  # the largest seen in float32's residuals
        self.recompute()

    def recompute(self) -> None:
        self._replace(np.arange(len(self.values)), self.fast)
        self._error = 0.0

    def refine(self) -> None:
        """Recompute in float64 every residual that rounding could have put on the wrong side."""
        violations = self._dual.violations(self.values, self._dual.intercept(self.values))
        pending = np.ones(len(violations), bool)
        reach = max(8 * self._error, 1e-4 * float(np.ptp(self.values)))
        while len(near := np.flatnonzero(pending & (violations > -reach))):
            self._error = max(self._error, self._replace(near, self.exact))
            pending[near], reach = False, max(reach, 8 * self._error)

    def offer(self) -> Candidate:
        dual, scores = self._dual, np.zeros(self._hinges.n_rows)
        scores[self._hinges.row] = dual.label - self.values
        coef = self._hinges.per_row(dual.beta.copy())
        norm_sq = max(float(coef @ scores), 0.0)
        return self._stopping.offer(Omega(coef, scores, norm_sq), np.abs(dual.beta), norm_sq)

    def _replace(self, terms: np.ndarray, kernel: KernelRows) -> float:
        """Recompute some residuals from β, if time allows; return the largest change."""
        everything = np.arange(len(self.values))
        scores = kernel.expand(everything, self._dual.beta, terms, self._stopping.deadline)
        if scores is None:
            return 0.0
        before, self.values[terms] = self.values[terms], self._dual.label[terms] - scores
        return float(np.abs(self.values[terms] - before).max())
