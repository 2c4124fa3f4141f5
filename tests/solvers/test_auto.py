"""What `auto` picks, and how it hands a solve from one method to the next."""

from dataclasses import replace

import numpy as np
import pytest

from svmbench import (
    Gaussian,
    Problem,
    Settings,
    UnsupportedError,
    certify,
    get_solver,
    load_dataset,
)
from svmbench._problem import clock
from svmbench.solvers import active_set, auto, primal_newton, smo


@pytest.mark.parametrize(
    ("data", "options", "method"),
    [
        (("sparse", 1000, 10_000), {"C": 100.0}, smo),
        (("blobs", 200, 500), {"C": 1e4}, smo),
        (("blobs", 5000, 20), {"C": 1e-3}, smo),
        (("blobs", 5000, 20), {"C": 1.0}, primal_newton),
        (("ill_conditioned", 500, 20), {"C": 0.1}, primal_newton),
        (("moons", 300, 2), {"kernel": Gaussian(1.0)}, active_set),
    ],
)
def test_the_first_method_suits_the_problem(data, options, method):
    name, size, n_features = data
    problem = Problem(*load_dataset(name, size, n_features=n_features), **options)
    assert next(auto.turns_for(problem, 1e-4)).solve is method.solve


def test_smo_is_cut_short_where_it_crawls_and_the_trace_goes_on():
    # Few enough rows for smo to be picked, but copies with the other label make it crawl.
    X, y = load_dataset("blobs", 60, n_features=40)
    problem = Problem(np.vstack([X, X[:30] + 1e-3 * X[30:]]), np.append(y, -y[:30]), C=1e4)
    first = next(auto.turns_for(problem, 1e-6))
    assert first.solve is smo.solve

    solution = get_solver("auto").solve(problem, Settings(trace=True))
    assert certify(problem, solution).status == "certified"
    alone = smo.solve(problem, Settings(_max_iterations=first.max_iterations))
    assert alone.claim == "iteration_limit"
    assert alone.iterations < solution.iterations < alone.iterations + 200
    assert solution.trace.iteration.is_monotonic_increasing
    assert solution.trace.iteration.iloc[-1] == solution.iterations
    assert solution.trace.iteration.gt(alone.iterations).sum() > 2


def plan(monkeypatch, *methods):
    monkeypatch.setattr(auto, "turns_for", lambda *_: map(auto.Turn, methods))


def test_the_next_method_starts_where_the_last_stalled_with_the_time_left(rows, monkeypatch):
    problem, seen = Problem(*rows()), []
    rough = replace(smo.solve(problem, Settings(0.1)), claim="stalled")

    def declines(problem, settings, start):
        raise UnsupportedError("too large")

    def stalls(problem, settings, start):
        clock.discount(-400)
        return rough

    def finishes(problem, settings, start):
        seen.append((start, settings.time_limit))
        return smo.solve(problem, settings, start=start)

    plan(monkeypatch, declines, stalls, finishes)
    solution = get_solver("auto").solve(problem, Settings(time_limit=1000))
    assert certify(problem, solution).status == "certified"
    assert seen[0][0] is rough and seen[0][1] <= 600


def test_a_later_method_that_runs_out_of_time_loses_no_earlier_answer(rows, monkeypatch):
    problem = Problem(*rows())
    good = replace(smo.solve(problem, Settings(1e-3)), claim="stalled")
    poor = replace(good, weights=0 * good.weights, claim="time_limit")
    plan(monkeypatch, lambda *_, start: good, lambda *_, start: poor)
    solution = get_solver("auto").solve(problem)
    assert solution.claim == "time_limit" and np.array_equal(solution.weights, good.weights)
