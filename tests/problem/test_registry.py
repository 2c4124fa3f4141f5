"""Finding solvers, and what stands between a solver's function and its caller."""

import math

import numpy as np
import pytest

import svmbench
from svmbench import Gaussian, InputError, Problem, UnsupportedError, get_solver

X, Y = np.array([[1.0], [3.0]]), [0, 1]
VANDAL = """
from svmbench import Solution

def solve(problem, settings):
    problem.X[:] = 0
    return Solution(weights=[{weight}], intercept=-2)
"""


@pytest.fixture
def load(tmp_path):
    def load(source, name="mine.py"):
        (tmp_path / name).write_text(source)
        return get_solver(tmp_path / name)

    return load


def test_a_plug_in_works_on_its_own_copy_of_the_data(load):
    problem = Problem(X.copy(), Y)
    assert load(VANDAL.format(weight=1)).solve(problem).weights == [1]
    assert np.array_equal(problem.X, X)


def test_an_edited_plug_in_is_loaded_anew(load):
    solutions = [load(VANDAL.format(weight=weight)).solve(Problem(X, Y)) for weight in (1, 2)]
    assert [solution.weights[0] for solution in solutions] == [1, 2]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def solve(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("solve = 3", "no function solve"),
        ("solve = print\nINFO = {}", "sets INFO to dict"),
        ("def solve(problem, settings): return 1, 2", "returned tuple"),
    ],
)
def test_a_broken_plug_in_is_explained(load, source, cause):
    with pytest.raises(InputError, match=cause):
        load(source).solve(Problem(X, Y))


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"C": math.inf}, "hard margin"),
        ({"kernel": Gaussian(1)}, "gaussian kernel"),
        ({"task": "regression"}, "regression task"),
        ({"sample_weight": [1, 2]}, "weights"),
    ],
)
def test_a_solver_is_given_only_what_it_declares(load, form, cause):
    with pytest.raises(UnsupportedError, match=cause):
        load(VANDAL.format(weight=1)).solve(Problem(X, Y, **form))


def test_every_public_name_loads_and_is_documented():
    for name in svmbench.__all__:
        assert getattr(svmbench, name).__doc__, name
    assert not hasattr(svmbench, "measure")
