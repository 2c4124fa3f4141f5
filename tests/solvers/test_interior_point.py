"""The interior-point method as a reference: tight gaps, bad scaling, and its screening of rows."""

import numpy as np
import pytest
from scipy import sparse

from svmbench import Gaussian, Polynomial, Problem, Settings, UnsupportedError, certify, get_solver
from svmbench._problem import hinges_of
from svmbench.datasets import load
from svmbench.solvers.interior_point import screening
from svmbench.solvers.interior_point.subproblems import Merged


def status(problem, tol=1e-9):
    return certify(problem, get_solver("interior-point").solve(problem, Settings(tol)), tol).status


@pytest.mark.parametrize("C", [1e-9, 1e-3, 1, 1e4, 1e10])
@pytest.mark.parametrize("name", ["breast_cancer", "ill_conditioned", "wide", "separable"])
def test_unscaled_data_and_extreme_costs(name, C):
    data = load(name, size=150, scale="none")
    assert status(Problem(data.X, data.y, C)) == "certified"


def tall_problem(form):
    rng = np.random.default_rng(0)
    data = load("imbalanced" if form == "imbalanced" else "blobs", size=6000)
    X, y = data.X, data.y
    if form == "sparse":  # with features from common to rare
        X = sparse.csr_array(X * (rng.random(X.shape) < np.geomspace(0.8, 0.001, X.shape[1])))
    if form == "regression":
        return Problem(X, X[:, 0] + rng.normal(size=len(X)), task=form)
    if form == "one-class":
        return Problem(X + 1, task=form, nu=0.1)
    return Problem(X, y, sample_weight=rng.integers(0, 4, len(y)) if form == "weighted" else None)


@pytest.mark.parametrize(
    "form", ["plain", "imbalanced", "sparse", "weighted", "regression", "one-class"]
)
def test_screening_certifies_without_a_step_on_all_rows(form, monkeypatch):
    problem, sizes, solve_directly = tall_problem(form), [], screening.solve_directly

    def spy(progress, system, hinges):
        sizes.append(len(hinges))
        solve_directly(progress, system, hinges)

    monkeypatch.setattr(screening, "solve_directly", spy)
    assert status(problem) == "certified"
    assert 0 < max(sizes) < problem.n_samples / 2


def test_all_rows_are_solved_if_screening_gives_up(monkeypatch):
    monkeypatch.setattr(screening, "_MAX_ROUNDS", 0)
    assert status(tall_problem("plain")) == "certified"


def test_a_merged_alpha_shares_out_to_the_same_omega_and_balance():
    problem, rng = tall_problem("weighted"), np.random.default_rng(1)
    hinges = hinges_of(problem)
    merged = Merged(problem, rng.random(len(hinges)) < 0.1, rng.random(len(hinges)) < 0.5)
    terms = hinges_of(merged.problem)
    small = terms.cost * rng.random(len(terms))
    alpha = merged.share_out(small)
    assert np.all((alpha >= 0) & (alpha <= hinges.cost))
    assert hinges.sign @ alpha == pytest.approx(terms.sign @ small)
    omega = merged.problem.X.T @ terms.coefficients(small)
    np.testing.assert_allclose(problem.X.T @ hinges.coefficients(alpha), omega)


@pytest.mark.parametrize("kernel", [None, Gaussian(2.0)])
def test_one_class_with_no_interior(rows, kernel):
    assert (
        status(Problem(rows("one-class")[0], task="one-class", nu=1, kernel=kernel)) == "certified"
    )


def test_a_system_too_large_for_memory_or_for_the_time_is_not_started():
    solver, data = get_solver("interior-point"), load("moons", size=400_000)
    with pytest.raises(UnsupportedError, match="use smo"):
        solver.solve(Problem(data.X, data.y, kernel=Gaussian(1.0)))
    problem = Problem(data.X[:6000], data.y[:6000], kernel=Gaussian(1.0))
    solution = solver.solve(problem, Settings(time_limit=0.01))
    assert (solution.claim, solution.iterations) == ("time_limit", 0)


@pytest.mark.parametrize("kernel", [None, Polynomial(3, 0.2, 0)])
def test_one_class_far_from_the_origin(kernel):
    X = np.random.default_rng(0).normal(size=(60, 5)) + 1000
    assert status(Problem(X, task="one-class", kernel=kernel), 1e-6) == "certified"


def test_tiny_problems_with_lopsided_weights_do_not_cycle():
    for seed in range(400, 600):
        rng = np.random.default_rng(seed)
        n, kernel = rng.integers(2, 8), Gaussian(1.0) if seed % 2 else None
        X, C, weights = rng.normal(size=(n, 3)), 10 ** rng.uniform(-2, 3), rng.uniform(-3, 3, n)
        problem = Problem(X, np.arange(n) % 2, C, kernel=kernel, sample_weight=10**weights)
        assert status(problem, 1e-8) == "certified", seed


@pytest.mark.parametrize(("x", "verdict"), [(1.0, "certified"), (3.0, "inaccurate")])
def test_a_loss_of_one_last_digit_counts(x, verdict):
    # ω = 1 is a float. The nearest to ω = 1/3 misses y by 6e-17, which costs 1% of the optimum.
    problem = Problem([[0.0], [x]], [1e6, 1e6 + 1], 1e13, task="regression", epsilon=0)
    assert status(problem, 1e-6) == verdict
