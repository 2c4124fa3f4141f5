"""Pairs of problems that are the same problem, and weak duality between any two solvers."""

import math

import numpy as np
import pytest

from svmbench import Gaussian, Problem, get_solver
from svmbench._problem import TASKS
from svmbench._registry import solver_names

SEEDS = range(3)


def assert_same_optimum(first, second, sign=1):
    """Two certified answers must have overlapping bounds, and ω as near as their gaps prove."""
    (a, of_a), (b, of_b) = first, second
    assert (of_a.status, of_b.status) == ("certified", "certified")
    rounding = 1e-9 * abs(of_a.objective)
    assert max(of_a.lower_bound, of_b.lower_bound) <= min(of_a.objective, of_b.objective) + rounding
    if a.weights is not None:
        reach = sum(math.sqrt(2 * (c.objective - c.lower_bound + rounding)) for c in (of_a, of_b))
        assert np.linalg.norm(a.weights - sign * b.weights) <= reach


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order_label_flip_and_translation(any_solver, seed, rows, judged):
    rng = np.random.default_rng(seed)
    (X, y), C = rows(seed=seed), 10 ** rng.uniform(-1.5, 0.5)
    order, offset = rng.permutation(len(y)), 10 ** (2 * seed) * rng.normal(size=X.shape[1])
    plain = judged(any_solver, Problem(X, y, C))
    assert_same_optimum(plain, judged(any_solver, Problem(X[order], y[order], C)))
    assert_same_optimum(plain, judged(any_solver, Problem(X, -y, C)), sign=-1)
    assert_same_optimum(plain, judged(any_solver, Problem(X + offset, y, C)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", TASKS)
def test_no_lower_bound_exceeds_any_upper_bound(task, seed, rows, judged):
    """It must hold of rough answers too, so the solvers are stopped early."""
    rng = np.random.default_rng(seed)
    X, y = rows(task, n=40, seed=seed)
    C = 1.0 if task == "one-class" else 10 ** rng.uniform(-3, 1)
    kernel = Gaussian(rng.uniform(0.5, 3)) if seed % 2 else None
    problem = Problem(X, y, C, task=task, kernel=kernel, sample_weight=rng.uniform(0.1, 2, 40))
    able = [s for s in map(get_solver, solver_names()) if not s._refusal(problem)]
    certificates = [judged(solver, problem, 0.3)[1] for solver in able]
    upper = min(certificate.objective for certificate in certificates)
    assert max(certificate.lower_bound for certificate in certificates) <= upper + 1e-10 * abs(
        upper
    )


@pytest.mark.parametrize("task", TASKS)
def test_a_weight_of_two_is_a_duplicated_row(exact_solver, task, rows, judged):
    X, y = rows(task)
    twice = np.r_[np.arange(len(X)), np.arange(20)]
    weighted = Problem(X, y, task=task, sample_weight=np.bincount(twice))
    duplicated = Problem(X[twice], None if y is None else y[twice], task=task)
    assert_same_optimum(judged(exact_solver, weighted), judged(exact_solver, duplicated))


@pytest.mark.parametrize("kernel", [None, Gaussian(2.0)], ids=["linear", "gaussian"])
def test_the_soft_margin_is_hard_once_C_exceeds_every_alpha(exact_solver, kernel, judged):
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = np.sign(X[:, 0])
    X[:, 0] += 0.3 * y
    hard = judged(exact_solver, Problem(X, y, math.inf, kernel=kernel))
    largest = hard[0].alpha.max()
    assert_same_optimum(hard, judged(exact_solver, Problem(X, y, 1.01 * largest, kernel=kernel)))
    _, softer = judged(exact_solver, Problem(X, y, 0.5 * largest, kernel=kernel))
    assert softer.objective < hard[1].lower_bound
