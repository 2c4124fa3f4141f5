"""Counting support vectors, and rows by their side of the margin."""

from dataclasses import replace

import numpy as np

from svmbench._judge.certificate import MARGIN_THRESHOLD, SUPPORT_THRESHOLD, Certificate
from svmbench._problem import Floats, Problem, hinges_of


def support_masks(problem: Problem, alpha: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are support vectors, and which of those have α at its bound C."""
    size, weight = np.abs(alpha), problem.sample_weight
    support = size > SUPPORT_THRESHOLD * size.max()
    cost = np.where(weight > 0, problem.C, 0.0) * weight
    return support, support & (size >= (1 - SUPPORT_THRESHOLD) * cost)


def with_support_counts(certificate: Certificate, problem: Problem, alpha: Floats) -> Certificate:
    support, bounded = support_masks(problem, alpha)
    return replace(
        certificate,
        n_nonzero=int(np.count_nonzero(alpha)),
        n_support=int(support.sum()),
        n_free=int(support.sum() - bounded.sum()),
        n_bounded=int(bounded.sum()),
    )


def margin_sides(problem: Problem, scores: Floats, intercept: float) -> Floats:
    """Per row: −1 outside the margin (no loss), 0 on it, +1 inside it; NaN at weight 0."""
    hinges = hinges_of(problem)
    violation = np.full(problem.n_samples, np.nan)
    np.fmax.at(violation, hinges.row, hinges.violations(scores, intercept))
    unit = {
        "classification": 1.0,
        "regression": problem.epsilon or float(problem.y.std()),
        "one-class": abs(intercept),
    }[problem.task]
    return np.where(np.abs(violation) <= MARGIN_THRESHOLD * unit, 0.0, np.sign(violation))


def with_margin_counts(
    certificate: Certificate, problem: Problem, scores: Floats, intercept: float
) -> Certificate:
    sides = margin_sides(problem, scores, intercept)
    wrong = (problem.y * (scores + intercept) < 0) & (problem.sample_weight > 0)
    return replace(
        certificate,
        _sides=sides,
        n_outside=int(np.sum(sides < 0)),
        n_on=int(np.sum(sides == 0)),
        n_inside=int(np.sum(sides > 0)),
        n_misclassified=int(wrong.sum()) if problem.task == "classification" else None,
    )
