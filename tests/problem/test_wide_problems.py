"""A sparse problem with far more columns than entries costs no more than its entries."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array

from svmbench import Gaussian, Problem, Solution, certify, get_solver

D = 10_000_000
COLUMNS = [3, 70_000, D - 1]
ROWS = np.array([[1.0, 0, 0], [0, 2, 0], [1, 0, 1], [0, 1, 3]])
Y = [1, -1, 1, -1]


def wide(**arguments):
    X = csr_array(ROWS)
    X = csr_array((X.data, np.take(COLUMNS, X.indices), X.indptr), shape=(4, D))
    return Problem(X, Y, **arguments)


@pytest.mark.parametrize("solver", ["smo", "interior-point"])
@pytest.mark.parametrize("kernel", [None, Gaussian(1.0)])
def test_the_answer_is_that_of_the_used_columns(solver, kernel):
    solver, small, problem = (
        get_solver(solver),
        Problem(ROWS, Y, kernel=kernel),
        wide(kernel=kernel),
    )
    expected = solver.solve(small)
    solver.solve(problem)  # compiles
    tracemalloc.start()
    solution = solver.solve(problem)
    certificate = certify(problem, solution)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert certificate.status == "certified"
    assert certificate.objective == pytest.approx(certify(small, expected).objective, rel=1e-5)
    assert peak < (8 * D if kernel is None else 0) + 10**7  # ω itself, which is never written to
    assert certify(problem, solver.solve(problem, start=solution)).status == "certified"


def test_a_weight_on_an_empty_column_is_charged_for():
    solution = get_solver("smo").solve(problem := wide())
    objective, weights = certify(problem, solution).objective, solution.weights.copy()
    weights[12_345] = 2.0
    spoilt = Solution(weights=weights, intercept=solution.intercept, alpha=solution.alpha)
    assert certify(problem, spoilt).objective == pytest.approx(objective + 2)


def test_a_solution_travels_without_its_zeros():
    solution = get_solver("smo").solve(wide())
    assert len(pickled := pickle.dumps(solution)) < 10_000
    assert np.array_equal(pickle.loads(pickled).weights, solution.weights)
