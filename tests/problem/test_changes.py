"""A changed problem is the problem that its new arguments describe."""

import math

import numpy as np
import pytest
from scipy import sparse

from svmbench import Gaussian, InputError, Problem, Solution, certify, compare, get_solver

X = np.random.default_rng(0).normal(size=(12, 2))
Y, WEIGHTS = np.arange(12) % 2 * 3, np.arange(1.0, 13)
CHANGES = [
    ({}, "C", 100),
    ({}, "X", (2 * X).tolist()),
    ({}, "X", sparse.csc_matrix(2 * X)),
    ({}, "y", list("aaabbbaaabbb")),
    ({}, "y", np.where(np.arange(12) < 5, 1, -1)),
    ({}, "kernel", Gaussian(1)),
    ({"kernel": Gaussian(1)}, "kernel", None),
    ({}, "task", "regression"),
    ({}, "task", "one-class"),
    ({}, "sample_weight", WEIGHTS),
    ({"sample_weight": WEIGHTS, "class_weight": {0: 9}}, "class_weight", {3: 5}),
    ({"class_weight": {0: 9}}, "C", 0.1),
    ({"task": "regression"}, "epsilon", 0.7),
    ({"task": "regression"}, "y", X[:, 0]),
    ({"task": "one-class", "kernel": Gaussian(1)}, "nu", 0.2),
]


def objective(problem):
    certificate = certify(problem, get_solver("interior-point").solve(problem))
    assert certificate.status == "certified"
    return certificate.objective


@pytest.mark.parametrize(("arguments", "name", "value"), CHANGES)
def test_replacing_and_assigning_equal_building_anew(arguments, name, value):
    problem = Problem(X, Y, **arguments)
    before, wanted = (
        objective(problem),
        objective(Problem(**{"X": X, "y": Y, **arguments, name: value})),
    )
    assert wanted != pytest.approx(before)
    assert objective(problem.replace(**{name: value})) == wanted
    assert objective(problem) == before
    setattr(problem, name, value)
    assert objective(problem) == wanted


def test_the_judge_and_compare_see_an_assignment():
    problem = Problem(X, Y)
    old = get_solver("smo").solve(problem)
    problem.C = 100
    assert certify(problem, old).status == "inaccurate"
    problem.C = 7
    assert compare(problem, "smo").objective[0] == pytest.approx(objective(Problem(X, Y, 7)), 1e-5)


def test_rows_may_be_dropped_one_attribute_at_a_time():
    problem = Problem(X, Y)
    problem.X = problem.X[:8]
    problem.y = problem.y[:8]
    assert (objective(problem), problem.classes) == (objective(Problem(X[:8], Y[:8])), (0, 3))


def test_weights_edited_in_place_count_and_class_weights_count_once():
    problem = Problem(X, Y, class_weight={3: 5})
    problem.sample_weight[:4] = 0
    assert objective(problem) == pytest.approx(
        objective(Problem(X[4:], Y[4:], class_weight={3: 5}))
    )


def test_a_bad_value_is_refused_and_can_be_corrected():
    problem = Problem(X, Y)
    with pytest.raises(InputError, match="has no gamma; replace X, y"):
        problem.replace(gamma=1)
    problem.C = -1
    with pytest.raises(InputError, match="C is -1"):
        objective(problem)
    problem.C = 2
    assert objective(problem) == objective(Problem(X, Y, 2))


def test_X_is_shared():
    problem = Problem(X, Y)
    assert problem.replace(C=math.inf).X is problem.X


def test_reprs_are_short_and_keep_what_matters():
    solution = Solution(weights=[0.5, -2], intercept=1, alpha=np.arange(2000), iterations=7)
    assert repr(solution) == (
        "Solution(claim='solved', weights=[0.5, -2], alpha=<2,000 values, 1,999 not 0>, "
        "intercept=1, iterations=7)"
    )
    assert "Gaussian(sigma=4)" in repr(Problem(X, Y, kernel=Gaussian(4)))
    assert "one-class, nu=0.2, kernel" in repr(Problem(X, None, task="one-class", nu=0.2))
    assert "C=1, epsilon=0.3, kernel" in repr(Problem(X, Y, task="regression", epsilon=0.3))
    assert repr(get_solver("smo")) == "Solver('smo')"
