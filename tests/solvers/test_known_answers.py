"""Exact optima of small traps, published figures, and scikit-learn's answers on real data."""

import json
import math

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.svm import SVR, OneClassSVM

from svmbench import Gaussian, Polynomial, Problem, get_solver
from svmbench._check.cases import DATA as CASES

ANSWERS = json.loads((CASES / "answers.json").read_text())
SOFT = [name for name, answer in ANSWERS.items() if answer["C"] != "inf"]
BADLY_SCALED = {"unscaled_column.csv", "large_C_overlap.csv"}


def case(name, scale=1.0):
    table = np.loadtxt(CASES / name, delimiter=",", skiprows=1)
    return Problem(scale * table[:, :-1], table[:, -1], float(ANSWERS[name]["C"]))


def encloses(certificate, optimum):
    rounding = 1e-11 * optimum
    return certificate.lower_bound - rounding <= optimum <= certificate.objective + rounding


@pytest.mark.parametrize("name", SOFT)
def test_primal_qp_finds_the_exact_hyperplane(name, judged):
    answer = ANSWERS[name]
    solution, certificate = judged(get_solver("primal-qp"), case(name), 1e-9)
    low, high = answer["intercept_interval"]
    assert certificate.status == "certified"
    assert solution.weights == pytest.approx(answer["weights"], abs=1e-4)
    assert low - 1e-4 <= solution.intercept <= high + 1e-4
    if "n_support" in answer:
        assert certificate.n_support == answer["n_support"]


@pytest.mark.parametrize("name", SOFT)
def test_bounds_enclose_the_exact_objective(any_solver, name, judged):
    is_hard_going = name in BADLY_SCALED
    solution, certificate = judged(any_solver, case(name), time_limit=0.2 if is_hard_going else 600)
    assert encloses(certificate, ANSWERS[name]["objective"])
    if not is_hard_going:
        assert certificate.status == "certified"
    elif not any_solver.info.library:  # a library's claim is its own, and is shown to be audited
        assert (solution.claim == "solved") <= (certificate.status == "certified")


@pytest.mark.parametrize("scale", [1e-4, 1.0, 1e4])
def test_a_thin_margin_is_not_mistaken_for_none(exact_solver, scale, judged):
    solution, certificate = judged(exact_solver, case("hard_thin_margin.csv", scale))
    assert certificate.status == "certified"
    assert encloses(certificate, ANSWERS["hard_thin_margin.csv"]["objective"] / scale**2)
    assert solution.weights[0] == pytest.approx(8192 / scale, rel=1e-5)


@pytest.mark.parametrize("scale", [1e-4, 1.0, 1e4])
def test_touching_hulls_are_proved_inseparable(exact_solver, scale, judged):
    solution, certificate = judged(exact_solver, case("hard_inseparable.csv", scale))
    assert (solution.claim, certificate.status) == ("infeasible", "infeasible")


@pytest.mark.parametrize("kernel", [None, Gaussian(0.5), Polynomial(2)], ids=str)
def test_a_row_with_both_labels_is_proved_inseparable(exact_solver, kernel, rows, judged):
    X, y = rows(n=30)
    X = X + np.random.default_rng(0).normal(size=X.shape)
    problem = Problem(np.vstack([X, X[:1]]), np.append(y, -y[0]), math.inf, kernel=kernel)
    assert judged(exact_solver, problem)[1].status == "infeasible"


def test_a1a_is_proved_inseparable(exact_solver, real, judged):
    assert judged(exact_solver, real("a1a", C=math.inf))[1].status == "infeasible"


@pytest.mark.parametrize("C", [0.1, 1.0, 10.0])
@pytest.mark.parametrize("name", ["heart_scale", "a1a", "breast_cancer"])
def test_exact_solvers_certify_real_data(exact_solver, name, C, real, judged):
    assert judged(exact_solver, real(name, C=C))[1].status == "certified"


@pytest.mark.parametrize(("name", "optimum"), [("heart_scale", 92.4733746), ("a1a", 540.575067)])
def test_every_solver_keeps_its_promise_on_known_optima(any_solver, name, optimum, real, judged):
    _, certificate = judged(any_solver, real(name))
    assert certificate.status == "certified"
    assert certificate.objective == pytest.approx(optimum, rel=max(any_solver.info.tol, 1e-6))


def test_the_published_gaussian_figures_for_heart_scale(exact_solver, real, judged):
    problem = real("heart_scale", kernel=Gaussian(kernel_gamma=1 / 13))
    solution, certificate = judged(exact_solver, problem, 1e-7)
    assert certificate.objective == pytest.approx(100.877288, rel=1e-6)
    assert solution.intercept == pytest.approx(-0.424462, abs=1e-3)
    assert (certificate.n_support, certificate.n_bounded) == pytest.approx((132, 107), abs=3)


def diabetes(n=150):
    X, y = load_diabetes(return_X_y=True)
    return (X / X.std(axis=0))[:n], ((y - y.mean()) / y.std())[:n]


def half_norm_sq(model):
    """½‖ω‖², from scikit-learn's numbers alone."""
    scores = model.decision_function if isinstance(model, OneClassSVM) else model.predict
    return 0.5 * model.dual_coef_[0] @ (scores(model.support_vectors_) - model.intercept_[0])


KERNELS = {"linear": None, "rbf": Gaussian(kernel_gamma=0.1)}


@pytest.mark.parametrize("kernel", KERNELS)
def test_regression_agrees_with_scikit_learn(exact_solver, kernel, judged):
    X, y = diabetes()
    model = SVR(kernel=kernel, gamma=0.1, epsilon=0.2, tol=1e-9).fit(X, y)
    objective = half_norm_sq(model) + np.maximum(np.abs(y - model.predict(X)) - 0.2, 0).sum()
    problem = Problem(X, y, task="regression", epsilon=0.2, kernel=KERNELS[kernel])
    assert judged(exact_solver, problem)[1].objective == pytest.approx(objective, rel=2e-6)


@pytest.mark.parametrize("kernel", KERNELS)
def test_one_class_agrees_with_scikit_learn(exact_solver, kernel, real, judged):
    X = real("heart_scale").X.toarray()
    model = OneClassSVM(kernel=kernel, gamma=0.1, nu=0.3, tol=1e-9).fit(X)
    slack = np.maximum(-model.decision_function(X), 0).sum()
    objective = half_norm_sq(model) + 0.3 * len(X) * model.intercept_[0] + slack
    problem = Problem(X, task="one-class", nu=0.3, kernel=KERNELS[kernel])
    assert judged(exact_solver, problem)[1].objective == pytest.approx(objective, rel=2e-6)


@pytest.mark.parametrize("form", ["linear", "gaussian", "regression", "one-class"])
def test_subgradient_comes_within_one_percent(form, real, judged):
    X, y = diabetes()
    problem = {
        "linear": real("breast_cancer"),
        "gaussian": real("breast_cancer", kernel=Gaussian(sigma=4.0)),
        "regression": Problem(X, y, task="regression"),
        "one-class": Problem(X + 1, task="one-class"),
    }[form]
    assert judged(get_solver("subgradient"), problem, 1e-2)[1].status == "certified"
