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

from svmbench._duality import on_centred_features
from svmbench._duality.bounds import relative_gap, zero_objective_scale
from svmbench._duality.objectives import dual_objective, repair
from svmbench._duality.recovery import assemble, best_fit
from svmbench._numerics.jit import compiled, inlined
from svmbench._numerics.rows import Rows, entry, prefetch_row, rows_of, span
from svmbench._problem import (
    KERNELS,
    TASKS,
    Claim,
    Deadline,
    Floats,
    Indices,
    Matrix,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    hinges_of,
    stopping_gap,
)
from svmbench._problem.memory import require_memory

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


class Loss(NamedTuple):
    """The problem, in a form that compiled code can take."""

    rows: Rows
    is_kernel: bool
    row: Indices
    sign: Floats
    target: Floats
    cost: Floats
    balance: float
    intercept_rate: float


class Iterate(NamedTuple):
    model: Floats  # ω, or with a kernel ωᵀφ(x) for each row
    intercept: Floats  # γ, in an array so that compiled code can change it
    alpha: Floats
    average: Floats  # of α, and so of ω = Σ αₖsₖφ(xₖ)
    order: Indices


@on_centred_features
def solve(problem: Problem, settings: Settings) -> Solution:
    deadline, rng = Deadline(settings.time_limit), np.random.default_rng(settings.seed)
    matrix = _data_matrix(problem)
    loss, iterate, best = _loss(problem, matrix), _start(problem, matrix), _Best(problem, matrix)
    claim: Claim = "iteration_limit"
    for first, last in _chunks(len(loss.row) * (_WORK_PER_TERM + matrix.size / matrix.shape[0])):
        descend(loss, iterate, first, last, rng)
        best.consider(iterate.average)
        if best.gap <= stopping_gap(settings):
            claim = "solved"
            break
        if deadline.passed:
            claim = "time_limit"
            break
    return replace(best.solution(), claim=claim, iterations=last)


@compiled
def descend(loss: Loss, iterate: Iterate, first: int, last: int, rng: np.random.Generator) -> None:
    """Run the epochs from `first` to `last`, changing `iterate` in place."""
    rows, is_kernel, row, sign, target, cost, balance, intercept_rate = loss
    model, intercept, alpha, average, order = iterate
    m = len(alpha)
    for epoch in range(first, last + 1):
        step = 2 / (epoch + 1)
        # The subgradient in γ, δ − Σ Cₖvₖsₖ, splits into Σ (αₖ − Cₖvₖ)sₖ and this, shared evenly.
        imbalance = balance
        for k in range(m):
            imbalance -= sign[k] * alpha[k]
        drift = step * imbalance / m

        _shuffle(order, rng)
        for place in range(m):
            prefetch_row(rows, row[order[min(place + 4, m - 1)]])
            k = order[place]
            i = row[k]
            score = model[i] if is_kernel else _dot(rows, i, model)
            violated = sign[k] * (score + intercept[0]) < target[k]
            change = step * (cost[k] * violated - alpha[k])
            intercept[0] += intercept_rate * (sign[k] * change - drift)
            if change != 0:
                alpha[k] += change
                _add(rows, i, sign[k] * change, model)

        weight = 4 / (epoch + 3)  # in proportion to epoch³, to forget the wild start
        for k in range(m):
            average[k] += weight * (alpha[k] - average[k])


def _loss(problem: Problem, matrix: Matrix) -> Loss:
    hinges = hinges_of(problem)
    rate = _INTERCEPT_RATE * float(problem.kernel.diagonal(problem.X).mean()) or 1.0
    terms = hinges.row, hinges.sign, hinges.target, hinges.cost, hinges.balance
    return Loss(rows_of(matrix), not problem.is_linear, *terms, rate)


def _start(problem: Problem, matrix: Matrix) -> Iterate:
    """ω = 0, with the γ that suits it."""
    m, (n, width) = len(hinges_of(problem)), matrix.shape
    intercept = np.array([best_fit(problem, np.zeros(n), 0.0).intercept])
    return Iterate(np.zeros(width), intercept, np.zeros(m), np.zeros(m), np.arange(m))


class _Best:
    """The lowest primal and the highest dual so far. Neither improves at every epoch."""

    def __init__(self, problem: Problem, matrix: Matrix) -> None:
        self._problem, self._matrix, self._hinges = problem, matrix, hinges_of(problem)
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
        if not self._problem.is_linear:
            scores = self._matrix @ coef
            return coef, scores, max(float(coef @ scores), 0.0)
        weights = self._matrix.T @ coef
        return weights, self._matrix @ weights, float(weights @ weights)


def _chunks(work_per_epoch: float) -> Iterator[tuple[int, int]]:
    """The epoch budget, cut into first and last epochs. Between chunks the gap is checked."""
    budget = int(np.clip(_WORK_BUDGET / work_per_epoch, _FEWEST_EPOCHS, _MOST_EPOCHS))
    longest, done = max(int(_WORK_PER_CHUNK / work_per_epoch), 1), 0
    while done < budget:
        first, done = done + 1, min(done + min(4 + done // 4, longest), budget)
        yield first, done


def _data_matrix(problem: Problem) -> Matrix:
    """X, or K: the matrix whose row i is added to `Iterate.model` when αᵢ grows."""
    if problem.is_linear:
        return problem.X
    require_memory(8 * problem.n_samples**2, "the kernel matrix for subgradient")
    return problem.kernel.matrix(problem.X, problem.X)


@inlined
def _dot(rows: Rows, i: int, model: Floats) -> float:
    total = 0.0
    for at in span(rows, i):
        column, value = entry(rows, i, at)
        total += value * model[column]
    return total


@inlined
def _add(rows: Rows, i: int, factor: float, model: Floats) -> None:
    for at in span(rows, i):
        column, value = entry(rows, i, at)
        model[column] += factor * value


@compiled
def _shuffle(order: Indices, rng: np.random.Generator) -> None:
    """Fisher and Yates's shuffle. Numba's own is slow both to compile and to run."""
    for i in range(len(order) - 1, 0, -1):
        j = int(rng.random() * (i + 1))
        order[i], order[j] = order[j], order[i]
