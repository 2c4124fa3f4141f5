"""Comparing two answers: ω in feature space, and γ against an interval."""

import math

import numpy as np
import pytest
from pytest import approx

from svmbench import Polynomial, Problem, Solution
from svmbench._judge import Answer, agreement, certify

X, Y = np.array([[-1.0, 0.0], [1.0, 0.0], [0.0, 2.0], [0.0, -2.0]]), [0, 1, 1, 0]


def agree(problem, *solutions):
    return agreement(problem, *(Answer.of(problem, s, certify(problem, s)) for s in solutions))


def linear(*weights, intercept=0):
    return Solution(weights=weights, intercept=intercept)


def test_distance_angle_and_predictions():
    found = agree(Problem(X, Y), linear(1, -1), linear(1, 1))
    assert (found.weight_distance, found.weight_angle) == approx((math.sqrt(2), 90))
    assert found.prediction_agreement == 0.5


def test_a_tiny_angle_is_not_rounded_away():
    found = agree(Problem(X, Y), linear(1, 1e-10), linear(1, 0))
    assert found.weight_angle == approx(math.degrees(1e-10), rel=1e-6, abs=0)


def test_a_reference_of_zero_has_no_angle():
    found = agree(Problem(X, Y), linear(3, 4), linear(0, 0))
    assert (found.weight_distance, found.weight_angle) == (5, None)


@pytest.mark.parametrize(("intercept", "distance"), [(-0.5, 0), (0.5, 0), (2, 1.5), (-1, 0.5)])
def test_intercepts_agree_anywhere_in_the_interval(intercept, distance):
    # Every row is inside the margin of this ω, until γ passes ±0.5.
    found = agree(Problem(X, Y), linear(0.25, 0.25, intercept=intercept), linear(0.25, 0.25))
    assert found.intercept_distance == approx(distance)


def test_different_coefficients_of_one_function_agree():
    problem = Problem(X, Y, kernel=Polynomial(degree=1, coef0=0))
    one, same, twice = (
        Solution(coef=coef, intercept=0) for coef in ([0, 1, 0, 0], [-1, 0, 1, 1], [-1, 1, 0, 0])
    )
    assert agree(problem, same, one).weight_distance == 0
    assert agree(problem, twice, one).weight_distance == approx(1)
