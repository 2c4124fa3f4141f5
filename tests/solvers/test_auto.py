"""How `auto` hands a solve from one method to the next."""

from dataclasses import replace

from svmbench import Problem, Settings, UnsupportedError, certify, get_solver
from svmbench._problem import clock
from svmbench.solvers import auto, smo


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

    monkeypatch.setattr(auto, "methods_for", lambda _: [declines, stalls, finishes])
    solution = get_solver("auto").solve(problem, Settings(time_limit=1000))
    assert certify(problem, solution).status == "certified"
    assert seen[0][0] is rough and seen[0][1] <= 600
