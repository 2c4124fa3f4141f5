"""A kernel matrix that is given whole."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from svmbench import (
    Gaussian,
    InputError,
    Problem,
    Settings,
    UnsupportedError,
    certify,
    get_solver,
)
from svmbench._problem import Stored
from svmbench._registry import solver_names

KERNEL = Gaussian(1.5)
rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(60, 3)), rng.normal(size=(7, 3))
TARGET = X[:, 0] * X[:, 1] + 0.3 * rng.normal(size=60)
K = KERNEL.matrix(X, X)
ARGUMENTS = {
    "classification": {"y": TARGET > 0, "C": 3},
    "regression": {"y": TARGET, "task": "regression"},
    "one-class": {"task": "one-class", "nu": 0.3},
}


@pytest.mark.parametrize("task", ARGUMENTS)
@pytest.mark.parametrize("name", solver_names())
def test_each_solver_finds_the_answer_of_the_kernel_behind_the_matrix(name, task):
    solver = get_solver(name)
    arguments = ARGUMENTS[task] | {"sample_weight": np.arange(60) % 3}
    problem, plain = Problem(K, kernel="precomputed", **arguments), Problem(X, **arguments)
    if "precomputed" not in solver.info.kernels or task not in solver.info.tasks:
        with pytest.raises(UnsupportedError):
            solver.solve(problem)
        return
    plain.kernel, tol = KERNEL, max(solver.info.tol, 1e-6)
    solution = solver.solve(problem, Settings(tol=tol))
    assert certify(problem, solution, tol).status == "certified"
    assert certify(plain, solution, tol).status == "certified"
    np.testing.assert_allclose(
        solution.decision_function(problem, KERNEL.matrix(NEW, X)),
        solution.decision_function(plain, NEW),
        atol=1e-10,
    )


def test_problems_on_different_rows_share_a_stored_matrix():
    rows = rng.permutation(60)[:40]
    part = Problem(Stored.points(rows), TARGET[rows] > 0, np.inf, kernel=Stored(K))
    solution = get_solver("auto").solve(part, Settings(trace=True))
    plain = Problem(X[rows], TARGET[rows] > 0, np.inf, kernel=KERNEL)
    assert certify(plain, solution).status == "certified"


def test_a_wrong_answer_is_diagnosed():
    problem = Problem(K, TARGET > 0, kernel="precomputed")
    solution = get_solver("smo").solve(problem.replace(C=10))
    assert "C = 10" in certify(problem, solution).reason
    shifted = replace(get_solver("smo").solve(problem), intercept=5.0)
    assert "intercept" in certify(problem, shifted).reason


def test_a_plug_in_gets_the_matrix_only_if_it_asks(tmp_path):
    source = (
        "import svmbench\n"
        "INFO = svmbench.SolverInfo(kernels={})\n"
        "def solve(problem, settings):\n"
        "    return svmbench.Solution(coef=problem.X[0], intercept=0)\n"
    )
    (tmp_path / "old.py").write_text(source.format(("linear", "gaussian", "polynomial")))
    (tmp_path / "new.py").write_text(source.format(("precomputed",)))
    problem = Problem(K, TARGET > 0, kernel="precomputed")
    with pytest.raises(UnsupportedError, match="the precomputed kernel"):
        get_solver(str(tmp_path / "old.py")).solve(problem)
    solution = get_solver(str(tmp_path / "new.py")).solve(problem, Settings(trace=True))
    np.testing.assert_allclose(solution.coef, K[0])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (K[:, :59], "must be square, and X is 60 × 59"),
        (K[::-1], "not symmetric"),
        (1 - K, "not positive semi-definite"),
        (np.tanh(X @ X.T), "not positive semi-definite"),
        (X @ X.T - 1e-7 * np.eye(60), "eigenvalue of -1e-07"),
    ],
)
def test_a_matrix_that_is_no_kernel_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        Problem(matrix, TARGET > 0, kernel="precomputed")
    with pytest.raises(InputError, match=message):
        Problem(matrix, TARGET > 0).replace(kernel="precomputed")


@pytest.mark.parametrize(
    "stored",
    [
        lambda K: K,
        lambda K: K.astype(np.float32),
        sparse.csr_array,
        np.vectorize(lambda value: float(f"{value:g}")),
        np.vectorize(lambda value: float(f"{value:.9g}")),
        np.zeros_like,
    ],
)
def test_rounding_in_a_singular_matrix_is_forgiven(stored):
    problem = Problem(stored(X @ X.T), TARGET > 0, kernel="precomputed")
    assert np.array_equal(problem.X, problem.X.T)
