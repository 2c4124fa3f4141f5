"""The rules of fair timing, against a worker whose runs take the times that a test dictates."""

import pytest

from svmbench import Problem, Settings, Solution
from svmbench._harness import Worker
from svmbench._harness.isolation.messages import Failure, Run
from svmbench._harness.recording import result_of
from svmbench._harness.timing import time_solver
from svmbench._records import Record

PAIR = Problem([[-1.0], [1.0]], [-1, 1])
BLANK = Record(
    problem_id="", dataset="", n_samples=2, n_features=1, solver="any", tol=1e-6, status="error"
)


class Scripted(Worker):
    def __init__(self, *runs):
        super().__init__()
        self.runs, self.asked = list(runs), []

    def run(self, problem, solver, settings, *, measure_memory=False, start=None):
        self.asked.append(settings)
        return self.runs.pop(0)

    def time(self, is_library=False, repeats=None, **settings):
        asked = Settings(time_limit=10, **settings)
        return time_solver(self, PAIR, "any", asked, is_library=is_library, repeats=repeats)


def run(seconds, weight=1.0, warmed_up=False, **more):
    solution = Solution(weights=[weight], intercept=0, alpha=[0.5, 0.5], **more)
    return Run(solution, seconds, 1.0, warmed_up)


@pytest.mark.parametrize(("seconds", "repeats"), [(0.001, 5), (0.4, 3), (3.0, 1)])
def test_repeats_adapt_to_the_time_of_a_run(seconds, repeats):
    assert len(Scripted(*[run(seconds)] * 9).time().times) == repeats


def test_repeats_can_be_fixed_but_a_time_out_is_never_repeated():
    assert len(Scripted(*[run(3.0)] * 9).time(repeats=7).times) == 7
    assert len(Scripted(*[run(10, 0.5, claim="time_limit")] * 9).time(repeats=7).times) == 1


def test_a_run_that_loaded_code_is_not_timed():
    assert Scripted(run(2.5, warmed_up=True), run(2.0)).time().times == (2.0,)


def test_a_library_is_timed_and_judged_at_the_setting_found_not_in_the_search():
    worker = Scripted(run(25.0, tuning={"eps": 0.1}), run(2.0, weight=0.5))
    timing = worker.time(is_library=True)
    assert [(s.time_limit, s.tuning) for s in worker.asked] == [(30, None), (10, {"eps": 0.1})]
    assert (timing.times, timing.attempt.status) == ((2.0,), "inaccurate")


def test_a_library_as_shipped_is_not_tuned():
    worker = Scripted(run(2.0))
    worker.time(is_library=True, tuning={})
    assert [settings.tuning for settings in worker.asked] == [{}]


def test_a_search_that_runs_out_is_a_time_out_that_shows_the_gap_reached():
    worker = Scripted(run(15.0, 0.5, claim="time_limit", tuning={"eps": 0.1}), run(0.1, 0.5))
    attempt = worker.time(is_library=True).attempt
    assert attempt.status == "time_limit"
    assert attempt.certificate.relative_gap > 0.1


@pytest.mark.parametrize(
    ("seconds", "claim", "status"),
    [(25, "time_limit", "time_limit"), (25, "solved", "inaccurate"), (29, "stalled", "time_limit")],
)
def test_a_long_search_that_finds_nothing_ends_the_cell_with_a_gap_and_no_time(
    seconds, claim, status
):
    worker = Scripted(run(seconds, 0.5, claim=claim, tuning={"eps": 0.1}))
    record = result_of(BLANK, PAIR, worker.time(is_library=True)).record
    assert len(worker.asked) == 1
    assert (record.status, record.seconds, record.repeats) == (status, None, 0)
    assert record.relative_gap == pytest.approx(5 / 9)


def test_a_setting_found_as_the_search_runs_out_is_still_timed():
    worker = Scripted(run(30.0, claim="time_limit", tuning={"eps": 0.1}), run(2.0))
    timing = worker.time(is_library=True)
    assert (timing.attempt.status, timing.times) == ("certified", (2.0,))


def test_using_up_the_limit_in_silence_is_a_time_out():
    assert Scripted(run(9.9, 0.5, claim="stalled")).time().attempt.status == "time_limit"
    assert Scripted(run(5.0, 0.5, claim="stalled")).time().attempt.status == "inaccurate"


def test_a_failure_in_a_later_repeat_is_not_hidden():
    timing = Scripted(run(0.001), Failure("error", "crashed")).time()
    assert (timing.attempt.status, timing.times) == ("error", ())


def test_a_single_attempt_that_uses_up_its_limit_is_a_time_out_and_keeps_its_claim():
    attempt = Scripted(run(9.9, 0.5)).attempt(PAIR, "any", Settings(time_limit=10))
    assert (attempt.status, attempt.solution.claim) == ("time_limit", "solved")


@pytest.mark.parametrize(
    ("weight", "reference", "status"),
    [
        (1.0, run(60, 2.0, claim="time_limit"), "certified"),  # its α was exact by then
        (1.0, Failure("time_limit", "stopped"), "time_limit"),
        (1.5, run(60, 2.0, claim="time_limit"), "time_limit"),
        (3.0, run(60, 2.0, claim="time_limit"), "inaccurate"),  # worse than the unfinished answer
        (1.5, run(1), "inaccurate"),
    ],
)
def test_a_solver_is_not_blamed_for_a_reference_that_ran_out_of_time(weight, reference, status):
    without_alpha = Run(Solution(weights=[weight], intercept=0), 1.0, 1.0, False)
    worker = Scripted(without_alpha, *[reference] * 9)
    assert worker.attempt(PAIR, "any", Settings()).status == status
