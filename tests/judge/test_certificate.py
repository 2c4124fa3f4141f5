"""Verdicts on answers that can be worked out by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from svmbench import Gaussian, Polynomial, Problem, Solution
from svmbench._judge import certify

# The rows at 1 and 3 are on the margin of f(x) = x − 2, and the others are outside it.
X, Y = np.array([[0.0], [1.0], [3.0], [5.0]]), [0, 0, 1, 1]
SOFT, HARD = Problem(X, Y, C=10), Problem(X, Y, C=math.inf)
OPTIMUM = Solution(weights=[1], intercept=-2, alpha=[0, 0.5, 0.5, 0])


def near(value):
    """The bounds are rounded outwards, so they may miss a round number in the last digits."""
    return approx(value, rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("problem", [SOFT, HARD])
def test_the_optimum_is_certified(problem):
    verdict = certify(problem, OPTIMUM, tol=1e-15)
    assert (verdict.status, verdict.objective, verdict.lower_bound) == ("certified", 0.5, 0.5)
    assert set(vars(verdict.residuals).values()) == {0}
    assert (verdict.n_support, verdict.n_free, verdict.n_bounded) == (2, 2, 0)
    assert (verdict.n_outside, verdict.n_on, verdict.n_inside) == (2, 2, 0)


def test_a_wrong_intercept_is_not_mended():
    verdict = certify(SOFT, replace(OPTIMUM, intercept=2))
    assert (verdict.status, verdict.objective) == ("inaccurate", near(0.5 + 10 * (3 + 4)))
    assert (verdict.residuals.intercept, verdict.n_misclassified) == (approx(4), 2)


def test_a_row_inside_the_margin_is_misclassified_only_past_a_slack_of_one():
    verdict = certify(SOFT, replace(OPTIMUM, intercept=-1.5))
    assert (verdict.n_inside, verdict.n_misclassified) == (1, 0)


@pytest.mark.parametrize(
    ("change", "residual"),
    [
        ({"alpha": [-0.5, 1, 0.5, 0]}, "box"),
        ({"alpha": [1, 0.5, 0.5, 0]}, "equality"),
        ({"weights": [2], "intercept": -4}, "stationarity"),
        ({"alpha": [0.2, 0, 0, 0.2]}, "complementarity"),
    ],
)
def test_residuals_say_what_is_wrong(change, residual):
    verdict = certify(SOFT, replace(OPTIMUM, **change))
    assert verdict.status == "inaccurate"
    assert getattr(verdict.residuals, residual) > 0.1


def test_an_alpha_that_is_optimal_only_after_repair_is_inaccurate():
    verdict = certify(SOFT, replace(OPTIMUM, alpha=[-0.1, 0.5, 0.5, 0]))
    assert (verdict.status, verdict.relative_gap) == ("inaccurate", near(0))
    assert verdict.alpha_shift == approx(0.1 / 1.1)
    assert certify(SOFT, replace(OPTIMUM, alpha=[-1e-4, 0.5, 0.5, 0])).status == "certified"


@pytest.mark.parametrize("C", [1e-12, 1e-9, 1])
def test_all_zeros_fail_however_small_C_is(C):
    verdict = certify(Problem(X, Y, C), Solution(weights=[0], intercept=0, alpha=np.zeros(4)))
    assert (verdict.status, verdict.relative_gap) == ("inaccurate", near(1))


@pytest.mark.parametrize(
    "change", [{"weights": [math.nan]}, {"intercept": math.inf}, {"alpha": [0, 1e300, 1e300, 0]}]
)
def test_a_non_finite_answer_is_an_error(change):
    verdict = certify(SOFT, replace(OPTIMUM, **change))
    assert (verdict.status, verdict.relative_gap) == ("error", math.inf)


def test_the_verdict_does_not_follow_the_claim():
    assert certify(SOFT, replace(OPTIMUM, claim="time_limit")).status == "certified"
    assert certify(HARD, replace(OPTIMUM, claim="infeasible")).status == "certified"
    late = replace(OPTIMUM, intercept=0, claim="time_limit")
    assert certify(SOFT, late).status == "time_limit"


def test_an_answer_without_alpha_borrows_a_bound():
    primal = replace(OPTIMUM, alpha=None)
    assert "lower_bound" in certify(SOFT, primal).reason
    verdict = certify(SOFT, primal, lower_bound=0.5)
    assert (verdict.status, verdict.borrowed_bound, verdict.n_support) == ("certified", True, None)
    assert not certify(SOFT, OPTIMUM, lower_bound=0.4).borrowed_bound


def test_a_bound_above_the_objective_certifies_nothing():
    assert certify(SOFT, replace(OPTIMUM, alpha=None), lower_bound=0.6).status == "inaccurate"


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_support_vectors_are_counted_relative_to_the_largest_alpha(scale):
    alpha = np.array([1e-9, 0.5, 0.5, 1e-9]) / scale**2
    answer = Solution(weights=[1 / scale], intercept=-2, alpha=alpha)
    verdict = certify(Problem(X * scale, Y, math.inf), answer)
    assert (verdict.status, verdict.n_nonzero, verdict.n_support) == ("certified", 4, 2)


def test_a_gaussian_optimum_is_certified():
    alpha = 1 / (1 - math.exp(-2))  # two rows at distance 2, with σ = 1
    problem = Problem(X[1:3], [0, 1], C=10, kernel=Gaussian(sigma=1))
    answer = Solution(coef=[-alpha, alpha], intercept=0, alpha=[alpha, alpha])
    verdict = certify(problem, answer, tol=1e-12)
    assert (verdict.status, verdict.objective) == ("certified", approx(alpha))
    assert answer.decision_function(problem, [[1], [2], [3]]) == approx([-1, 0, 1])


def test_a_gap_under_the_rounding_of_the_kernel_is_settled_by_more_digits():
    problem = Problem(X + 2**24, Y, C=10, kernel=Polynomial(degree=1, coef0=0))
    answer = Solution(coef=[0, -0.5, 0.5, 0], intercept=-2 - 2**24, alpha=OPTIMUM.alpha)
    verdict = certify(problem, answer)
    assert (verdict.status, verdict.objective, verdict.lower_bound) == ("certified", 0.5, 0.5)


class TestHardMargin:
    CROSS = np.array([[0.0, 0.0], [2.0, 2.0], [0.0, 2.0], [2.0, 0.0]])

    @pytest.mark.parametrize("scale", [0.5, 2])
    def test_a_wrongly_scaled_separator_fails(self, scale):
        verdict = certify(HARD, replace(OPTIMUM, weights=[scale], intercept=-2 * scale))
        assert (verdict.status, verdict.objective) == ("inaccurate", near(0.5))
        assert verdict.relative_gap == near(abs(1 - scale))

    def test_an_answer_that_does_not_separate_bounds_nothing(self):
        verdict = certify(HARD, replace(OPTIMUM, intercept=0))
        assert (verdict.status, verdict.objective) == ("inaccurate", math.inf)

    @pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
    def test_hulls_that_meet_prove_infeasibility(self, scale):
        proof = Solution(weights=[0, 0], intercept=0, alpha=np.ones(4))
        verdict = certify(Problem(self.CROSS * scale, Y, math.inf), proof)
        assert (verdict.status, verdict.margin_bound / scale) == ("infeasible", near(0))
        assert "finite C" in verdict.reason

    @pytest.mark.parametrize("alpha", [None, [0, 0, 0, 0], [1, 0, 1, 0]])
    def test_a_claim_of_infeasibility_is_no_proof(self, alpha):
        claim = Solution(weights=[0, 0], intercept=0, alpha=alpha, claim="infeasible")
        assert certify(Problem(self.CROSS, Y, math.inf), claim).status == "inaccurate"

    @pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1, 1e10)])
    def test_small_or_distant_data_is_not_called_inseparable(self, scale, offset):
        attempt = replace(OPTIMUM, weights=[0])
        assert certify(Problem(X * scale + offset, Y, math.inf), attempt).status == "inaccurate"

    @pytest.mark.parametrize(
        ("rows", "kernel", "status"),
        [
            (X * 1e-10, Gaussian(sigma=1), "inaccurate"),
            (X + 1e10, Polynomial(degree=1), "inaccurate"),
            (X * 0, Gaussian(sigma=1), "infeasible"),
            (X[[0, 1, 0, 1]], Gaussian(sigma=1), "infeasible"),
        ],
    )
    def test_a_margin_that_the_kernel_rounds_away_is_not_disproved(self, rows, kernel, status):
        proof = Solution(coef=np.zeros(4), intercept=0, alpha=np.ones(4))
        assert certify(Problem(rows, Y, math.inf, kernel=kernel), proof).status == status


class TestZeroOptimum:
    @pytest.mark.parametrize(("slope", "wrong"), [(3, 3), (0, 0.01)])
    def test_a_large_C_does_not_certify_every_fit_inside_the_tube(self, slope, wrong):
        problem = Problem(X, slope * X[:, 0], C=1e10, task="regression")
        verdict = certify(problem, Solution(weights=[wrong], intercept=0, alpha=np.zeros(4)))
        assert (verdict.status, verdict.relative_gap) == ("inaccurate", near(1))

    def test_a_long_column_does_not_make_a_one_class_optimum_look_like_zero(self):
        problem = Problem([[-1e4, 1], [1e4, 1]] * 2, task="one-class", nu=0.5)
        answer = Solution(weights=[0, 0], intercept=0, alpha=np.full(4, 0.5))
        assert certify(problem, answer).status == "inaccurate"  # the optimum is −2

    def test_regression_inside_its_tube(self):
        problem = Problem(X, [5, 5.05, 4.95, 5], task="regression", epsilon=0.1)
        verdict = certify(problem, Solution(weights=[1e-9], intercept=5, alpha=np.zeros(4)))
        assert (verdict.status, verdict.gap_scale) == ("certified", approx(0.5 * (0.1 / 2.75) ** 2))

    def test_centred_one_class(self):
        problem = Problem([[-1], [1], [-1], [1]], task="one-class", nu=0.5)
        verdict = certify(problem, Solution(weights=[0], intercept=0, alpha=np.full(4, 0.5)))
        assert (verdict.status, verdict.gap_scale) == ("certified", 0.5 * 2**2)

    def test_an_ordinary_optimum_divides_by_itself(self):
        problem = Problem([[0], [2]], [0, 3], C=10, task="regression", epsilon=0.5)
        verdict = certify(problem, Solution(weights=[1], intercept=0.5, alpha=[-0.5, 0.5]))
        assert (verdict.status, verdict.gap_scale) == ("certified", None)
        assert verdict.objective == near(0.5)

    @pytest.mark.parametrize("offset", [0, 1e7, 1e10])
    def test_an_offset_in_y_does_not_make_a_wrong_answer_look_like_zero(self, offset):
        problem = Problem(X, 3 * X[:, 0] + offset, task="regression")
        verdict = certify(problem, Solution(weights=[0], intercept=offset + 6, alpha=np.zeros(4)))
        assert (verdict.status, verdict.relative_gap) == ("inaccurate", near(1))

    @pytest.mark.parametrize(("stray", "status"), [(1e-20, "certified"), (0.1, "inaccurate")])
    def test_an_alpha_of_rounding_noise_is_not_called_infeasible(self, stray, status):
        problem = Problem(X, [5, 5, 5, 5], task="regression")
        answer = Solution(weights=[0], intercept=5, alpha=[stray, 0, 0, 0])
        assert certify(problem, answer).status == status
