"""Incremental subgradient descent on the hinge form, with no smoothing.

    min ½‖ω‖² + C Σ max(0, 1 − yᵢ(ωᵀφ(xᵢ) + γ))

A subgradient in ω is ω − C Σ vᵢyᵢφ(xᵢ), where vᵢ is 1 if row i violates its margin and 0 if not.
Steps from ω = 0 keep ω = Σ αᵢyᵢφ(xᵢ), so the subgradient splits into one part a row,
(αᵢ − Cvᵢ)yᵢφ(xᵢ). An epoch steps along each part once, in random order:

    αᵢ ← αᵢ + η(Cvᵢ − αᵢ),    η = 2 / (epoch + 1)

That makes αᵢ equal to C times the weighted share of epochs in which row i violated its margin:
a dual point, and so a certificate. γ follows its own subgradient, with no penalty. The answer is
a weighted average of the iterates. Other tasks use the terms of `Hinges`.

Shalev-Shwartz, Singer, Srebro and Cotter, "Pegasos: primal estimated sub-gradient solver for
SVM", 2011. Bach, "Duality between subgradient and conditional gradient methods", 2015.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmbench.solvers.interface import (
    KERNELS,
    TASKS,
    Claim,
    Deadline,
    Floats,
    Indices,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    hinges_of,
    on_centred_features,
    stopping_gap,
)
from svmbench.solvers.interface.bounds import relative_gap, zero_objective_scale
from svmbench.solvers.interface.jit import compiled
from svmbench.solvers.interface.memory import require_memory
from svmbench.solvers.interface.objectives import dual_objective, repair
from svmbench.solvers.interface.recovery import assemble, best_fit

INFO = SolverInfo(
    description="subgradient descent on the hinge form, with iterate averaging",
    formulation="primal",
    tasks=TASKS,
    kernels=KERNELS,
    sample_weight=True,
    tol=1e-2,
)

# Work is counted in entries of the data read, so that a run does not depend on the clock.
_WORK_BUDGET = 3e8
_FEWEST_EPOCHS, _MOST_EPOCHS = 500, 50_000
_WORK_PER_CHUNK = 3e7
_WORK_PER_TERM = 30  # the cost of a visit, beside reading its row
_INTERCEPT_RATE = 0.3  # γ moves like the weight of a constant feature with this share of ‖φ(x)‖²


class Rows(NamedTuple):
    """The rows of X in CSR form, or of X or K in full, in which case `columns` is empty."""

    values: Floats
    columns: NDArray[np.int32]
    starts: Indices
    is_kernel: bool


class Terms(NamedTuple):
    row: Indices
    sign: Floats
    target: Floats
    cost: Floats
    balance: float


class Iterate(NamedTuple):
    model: Floats  # ω, or with a kernel ωᵀφ(x) for each row
    intercept: Floats  # γ, in an array so that compiled code can change it
    alpha: Floats
    average: Floats  # of α, and so of ω = Σ αₖsₖφ(xₖ)
    order: Indices


@on_centred_features
def solve(problem: Problem, settings: Settings) -> Solution:
    deadline, rng = Deadline(settings.time_limit), np.random.default_rng(settings.seed)
    hinges, rows = hinges_of(problem), _rows(problem)
    terms = Terms(hinges.row, hinges.sign, hinges.target, hinges.cost, hinges.balance)
    m, width = len(hinges), problem.n_features if problem.is_linear else problem.n_samples
    start = np.array([best_fit(problem, np.zeros(problem.n_samples), 0.0).intercept])
    iterate = Iterate(np.zeros(width), start, np.zeros(m), np.zeros(m), np.arange(m))
    intercept_rate = _INTERCEPT_RATE * float(problem.kernel.diagonal(problem.X).mean()) or 1.0

    best = _Best(problem, rows)
    claim: Claim = "iteration_limit"
    for first, last in _chunks(m * (_WORK_PER_TERM + len(rows.values) / problem.n_samples)):
        descend(rows, terms, iterate, intercept_rate, first, last, rng)
        best.consider(iterate.average)
        if best.gap <= stopping_gap(settings) or deadline.passed:
            claim = "solved" if best.gap <= stopping_gap(settings) else "time_limit"
            break
    return replace(best.solution(), claim=claim, iterations=last)


@compiled
def descend(
    rows: Rows,
    terms: Terms,
    iterate: Iterate,
    intercept_rate: float,
    first: int,
    last: int,
    rng: np.random.Generator,
) -> None:
    """Run the epochs from `first` to `last`, changing `iterate` in place."""
    model, intercept, alpha, average, order = iterate
    for epoch in range(first, last + 1):
        step = 2 / (epoch + 1)
        # The subgradient in γ, δ − Σ Cₖvₖsₖ, splits into Σ (αₖ − Cₖvₖ)sₖ and this, shared evenly.
        imbalance = terms.balance
        for k in range(len(alpha)):
            imbalance -= terms.sign[k] * alpha[k]
        drift = step * imbalance / len(alpha)

        _shuffle(order, rng)
        for k in order:
            row, sign = terms.row[k], terms.sign[k]
            violated = sign * (_score(rows, row, model) + intercept[0]) < terms.target[k]
            change = step * (terms.cost[k] * violated - alpha[k])
            intercept[0] += intercept_rate * (sign * change - drift)
            if change != 0:
                alpha[k] += change
                _add_row(rows, row, sign * change, model)

        weight = 4 / (epoch + 3)  # in proportion to epoch³, to forget the wild start
        for k in range(len(alpha)):
            average[k] += weight * (alpha[k] - average[k])


class _Best:
    """The lowest primal and the highest dual so far. Neither improves at every epoch."""

    def __init__(self, problem: Problem, rows: Rows) -> None:
        self._problem, self._rows, self._hinges = problem, rows, hinges_of(problem)
        self._zero_scale = zero_objective_scale(problem)
        self._alpha = repair(self._hinges, np.zeros(len(self._hinges)))
        self._direction, scores, norm_sq = self._expand(self._alpha)
        self._fit = best_fit(problem, scores, norm_sq)
        self._lower = dual_objective(self._hinges, self._alpha, norm_sq)

    @property
    def gap(self) -> float:
        return relative_gap(self._fit.objective, self._lower, self._zero_scale)

    def consider(self, alpha: Floats) -> None:
        direction, scores, norm_sq = self._expand(alpha)
        fit = best_fit(self._problem, scores, norm_sq)
        if fit.objective < self._fit.objective:
            self._direction, self._fit = direction, fit
        feasible = repair(self._hinges, alpha)
        lower = dual_objective(self._hinges, feasible, self._expand(feasible)[2])
        if lower > self._lower:
            self._alpha, self._lower = feasible, lower

    def solution(self) -> Solution:
        return assemble(self._problem, self._direction, self._fit, self._alpha)

    def _expand(self, alpha: Floats) -> tuple[Floats, Floats, float]:
        """ω (with a kernel, its coefficients), each row's ωᵀφ(x), and ‖ω‖²."""
        coef = self._hinges.coefficients(alpha)
        if self._rows.is_kernel:
            scores = self._rows.values.reshape(len(coef), -1) @ coef
            return coef, scores, max(float(coef @ scores), 0.0)
        weights = self._problem.X.T @ coef
        return weights, self._problem.X @ weights, float(weights @ weights)


def _chunks(work_per_epoch: float) -> Iterator[tuple[int, int]]:
    """The epoch budget, cut into first and last epochs. Between chunks the gap is checked."""
    budget = int(np.clip(_WORK_BUDGET / work_per_epoch, _FEWEST_EPOCHS, _MOST_EPOCHS))
    longest, done = max(int(_WORK_PER_CHUNK / work_per_epoch), 1), 0
    while done < budget:
        first, done = done + 1, min(done + min(4 + done // 4, longest), budget)
        yield first, done


def _rows(problem: Problem) -> Rows:
    X, n = problem.X, problem.n_samples
    if not problem.is_linear:
        require_memory(8 * n * n, "subgradient", "the kernel matrix")
        X = problem.kernel.matrix(X, X)
    if sparse.issparse(X):
        return Rows(X.data, X.indices, X.indptr.astype(np.intp), False)
    starts = np.arange(n + 1) * X.shape[1]
    return Rows(X.ravel(), np.empty(0, np.int32), starts, not problem.is_linear)


@compiled
def _score(rows: Rows, row: int, model: Floats) -> float:
    if rows.is_kernel:
        return float(model[row])
    start, stop = rows.starts[row], rows.starts[row + 1]
    values, total = rows.values[start:stop], 0.0
    if len(rows.columns) == 0:
        for j in range(len(values)):
            total += values[j] * model[j]
    else:
        for j in range(len(values)):
            total += values[j] * model[rows.columns[start + j]]
    return total


@compiled
def _add_row(rows: Rows, row: int, factor: float, model: Floats) -> None:
    start, stop = rows.starts[row], rows.starts[row + 1]
    values = rows.values[start:stop]
    if len(rows.columns) == 0:
        for j in range(len(values)):
            model[j] += factor * values[j]
    else:
        for j in range(len(values)):
            model[rows.columns[start + j]] += factor * values[j]


@compiled
def _shuffle(order: Indices, rng: np.random.Generator) -> None:
    """Fisher and Yates's shuffle. Numba's own is slow both to compile and to run."""
    for i in range(len(order) - 1, 0, -1):
        j = int(rng.random() * (i + 1))
        order[i], order[j] = order[j], order[i]
