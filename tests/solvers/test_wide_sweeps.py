"""Linear SMO on wide data, where the terms move singly."""

import numpy as np
import pytest
from scipy import sparse

from svmbench import Problem, get_solver
from svmbench.solvers.smo import linear


def wide(rows, task="classification"):
    X, y = rows(task, n=150, d=400)
    kept = np.random.default_rng(1).random(X.shape) < 0.1
    return sparse.csr_array(X * kept), y


@pytest.mark.parametrize("task", ["classification", "regression", "one-class"])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_answer_is_certified_and_keeps_the_equality(rows, judged, task, weighted):
    X, y = wide(rows, task)
    weights = np.arange(150) % 4 if weighted else None
    problem = Problem(X, y, task=task, sample_weight=weights)
    solution, certificate = judged(get_solver("smo"), problem, 1e-9)
    assert certificate.status == "certified"
    if task == "classification":
        assert solution.alpha @ y == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("C", [1e-6, 1, 1e6])
def test_single_steps_reach_the_optimum_that_pairs_do(rows, judged, monkeypatch, C):
    problem = Problem(*wide(rows), C)
    singly, by_singles = judged(get_solver("smo"), problem, 1e-8)
    monkeypatch.setattr(linear, "_WIDE", 10_000)
    in_pairs, by_pairs = judged(get_solver("smo"), problem, 1e-8)
    assert by_singles.objective == pytest.approx(by_pairs.objective, rel=2e-8)
    assert singly.iterations != in_pairs.iterations
