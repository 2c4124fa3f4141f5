"""Each cell of the suite: timed by pytest-benchmark, then held to its accuracy, never its time."""

import math
from functools import lru_cache

import pytest

from svmbench import get_solver
from svmbench._harness import DEFAULT_SUITE
from svmbench._harness.worker import noting_time_out
from svmbench._judge import certify
from svmbench._problem import clock
from svmbench._recipe import prepare

SECONDS_PER_CELL = 0.1  # quick cells are repeated until they have taken about this long
MOST_ROUNDS = 5
WARM_UP_BELOW = 1.0  # seconds: loading compiled code would show in a shorter run
ROUNDING = 1e-9

problem_of = lru_cache(maxsize=1)(lambda recipe: prepare(recipe).problem)
warmed_up = set()


def solve(solver, problem, settings):
    started = clock.now()
    solution = solver.solve(problem, settings)
    return noting_time_out(solution, clock.now() - started, settings.time_limit)


def test_cell(benchmark, cell, records, pytestconfig):
    if (record := records.get(cell)) is None:
        pytest.skip("its data set is not available")
    assert record.status != "error", record.reason
    if record.status in ("time_limit", "unsupported") or not record.repeats:
        pytest.skip(f"{record.status}; the report has the reason")

    problem, solver = problem_of(cell.recipe), get_solver(cell.solver)
    pair = cell.solver, cell.recipe
    solution = benchmark.pedantic(
        solve,
        (solver, problem, cell.timed_settings(record)),
        rounds=min(math.ceil(SECONDS_PER_CELL / record.seconds), MOST_ROUNDS),
        warmup_rounds=int(record.seconds < WARM_UP_BELOW and pair not in warmed_up),
    )
    warmed_up.add(pair)

    rivals = [other for other in records.values() if other.problem_id == record.problem_id]
    borrowed = record.lower_bound if solution.alpha is None else None
    verdict = certify(problem, solution, cell.settings.tol, lower_bound=borrowed)
    benchmark.group = f"{record.dataset}, {record.n_samples} rows"
    benchmark.extra_info.update(status=verdict.status, relative_gap=record.relative_gap)
    if verdict.status == "time_limit":
        pytest.skip("time_limit on the second run")

    # A solver promises its `tol` on ordinary data, which is all that the default suite holds.
    is_ordinary = pytestconfig.option.suite == DEFAULT_SUITE
    promised = is_ordinary and cell.settings.tol >= solver.info.tol and not cell.as_shipped
    if promised or record.status in ("certified", "infeasible"):
        assert verdict.status in ("certified", "infeasible"), verdict.reason
    rounding = ROUNDING * (verdict.gap_scale or abs(verdict.objective))
    for other in rivals:
        if other.lower_bound is not None and math.isfinite(verdict.objective):
            assert other.lower_bound <= verdict.objective + rounding, (
                f"the objective is below the lower bound that {other.solver} proved"
            )
