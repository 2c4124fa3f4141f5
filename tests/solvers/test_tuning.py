"""The search for a library's loosest tolerance, and the footing that each library is given."""

import importlib

import numpy as np
import pytest
from scipy import sparse

from svmbench import Gaussian, Problem, Settings, Solution, UnsupportedError, get_solver
from svmbench._judge import certify
from svmbench._problem import Deadline, clock
from svmbench._registry import is_installed
from svmbench.solvers.peers import _scikit, _search, _svc
from svmbench.solvers.peers._search import Ladder, search, tolerances

TWO_POINTS = Problem([[1.0], [-1.0]], [1, -1])
RUNGS = [{"tol": tol} for tol in tolerances(1.0, 1e-12)]
needs_intelex = pytest.mark.skipif(not is_installed("intelex"), reason="intelex is not installed")


def climb(gap_at, ladder, target=1e-6):
    """Search a made-up library whose gap at each tolerance is known."""
    tried = []

    def run(options, _):
        tried.append(options["tol"])
        # Around the optimum ω = 1, the relative gap is 1 − 1/ω².
        weight = (1 - min(gap_at(options["tol"]), 0.9)) ** -0.5
        return Solution(weights=[weight], intercept=0.0, alpha=[0.5, 0.5])

    return search(TWO_POINTS, Settings(target), run, ladder, Deadline(60)), tried


@pytest.mark.parametrize("first", [0, 9, 24])
@pytest.mark.parametrize("power", [0.75, 1, 2])
def test_the_search_ends_on_the_loosest_rung_that_passes(first, power):
    found, tried = climb(lambda tol: 0.2 * tol**power, Ladder(RUNGS, first))
    assert found.solution.tuning == next(r for r in RUNGS if 0.2 * r["tol"] ** power <= 0.95e-6)
    assert len(tried) == len(set(tried)) <= 8


def test_a_good_first_guess_costs_two_runs():
    assert climb(lambda tol: tol / 20, Ladder(RUNGS, 10))[1] == [1e-5, 3.2e-5]


def test_the_search_gives_up_on_a_floor_and_keeps_its_nearest_run():
    found, tried = climb(lambda tol: max(tol, 1e-3), Ladder(RUNGS, patience=4))
    assert not found.passed and min(tried) > 1e-8
    assert certify(TWO_POINTS, found.solution).relative_gap == pytest.approx(1e-3)


def test_a_run_without_end_is_capped_to_fit_its_deadline(monkeypatch):
    elapsed = [0.0]
    monkeypatch.setattr(clock, "now", lambda: elapsed[0])

    def run(options, _):
        done = int(options["max_iter"])
        elapsed[0] += 0.5 + 1e-3 * done
        return Solution(intercept=0.0, claim="iteration_limit", iterations=done)

    solution = _scikit.Paced(run, trial_iterations=100)({}, Deadline(60))
    assert solution.claim == "time_limit"
    assert 30 < elapsed[0] <= 60


def test_found_options_repeat_the_answer_with_no_search(library_solver, rows, monkeypatch):
    X, y = rows(n=150)
    problem = Problem(sparse.csr_array(X), y)
    found = library_solver.solve(problem, Settings(1e-3))
    assert found.tuning and all(type(value) is float for value in found.tuning.values())

    monkeypatch.setattr(_search, "measure", lambda *_: pytest.fail("a repeat measured its gap"))
    again = library_solver.solve(problem, Settings(1e-12, tuning=found.tuning))
    assert np.array_equal(again.weights, found.weights) and again.intercept == found.intercept
    assert (again.claim, again.iterations) == (found.claim, found.iterations)
    assert again.tuning == found.tuning


def test_as_shipped_takes_no_notice_of_the_target(library_solver, rows):
    problem = Problem(*rows(), C=0.1)
    loose, tight = (library_solver.solve(problem, Settings(t, tuning={})) for t in (0.5, 1e-12))
    assert np.array_equal(loose.weights, tight.weights)
    assert (loose.claim, loose.tuning) == ("solved", {})


def test_libsvm_as_shipped_is_scikit_learns_own_answer(rows):
    from sklearn.svm import SVC

    X, y = rows()
    solution = get_solver("libsvm").solve(Problem(X, y), Settings(tuning={}))
    model = SVC(kernel="linear").fit(X, y)
    assert solution.weights == pytest.approx(model.coef_[0], abs=1e-12)
    assert solution.intercept == model.intercept_[0]


def test_rows_that_will_not_fit_are_never_made_dense(rows, monkeypatch):
    X, y = rows()
    problem = Problem(sparse.csr_array(X), y)
    assert _scikit.DENSE in _scikit.layouts(problem)
    monkeypatch.setattr(_scikit, "fits", lambda _: False)
    assert _scikit.layouts(problem) == [_scikit.SPARSE]


def test_liblinear_is_given_a_larger_constant_when_the_intercept_needs_one(judged):
    X = np.r_[np.linspace(-1, 1, 30), 1.5, 1.6][:, None]
    solution, certificate = judged(get_solver("liblinear"), Problem(X, X[:, 0] > 1.2), 1e-4)
    assert certificate.status == "certified"
    assert solution.alpha is None and solution.tuning["intercept_scaling"] > 1


@pytest.mark.parametrize("name", ["libsvm", pytest.param("intelex", marks=needs_intelex)])
def test_the_cache_size_and_shrinking_reach_the_library(name, rows, monkeypatch):
    module, seen = importlib.import_module(f"svmbench.solvers.peers.{name}"), []
    make = module._estimator
    monkeypatch.setattr(module, "_estimator", lambda *a: seen.append(make(*a)) or seen[-1])
    get_solver(name).solve(Problem(*rows()), Settings(1e-3, cache_mb=37))
    assert {(model.cache_size, model.shrinking) for model in seen} == {(37, True)}


@needs_intelex
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("dense", [0.0, 1.0])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_intelex_runs_onedal_on_the_threads_asked_for(task, dense, threads, rows, monkeypatch):
    import daal4py
    from onedal.svm.svm import BaseSVM

    fit, seen = BaseSVM.fit, []
    monkeypatch.setattr(
        BaseSVM, "fit", lambda *a, **k: seen.append(daal4py.num_threads()) or fit(*a, **k)
    )
    X, y = rows(task)
    problem = Problem(X, y, task=task, kernel=Gaussian(1.0), sample_weight=np.arange(len(y)) % 3)
    settings = Settings(threads=threads, tuning={"tol": 1e-3, "dense": dense})
    get_solver("intelex").solve(problem, settings)
    assert seen == [threads]


def test_ctrl_c_inside_osqp_is_raised_again(rows, monkeypatch):
    from types import SimpleNamespace

    import osqp

    interrupted = SimpleNamespace(info=SimpleNamespace(status="interrupted"))
    monkeypatch.setattr(osqp.OSQP, "solve", lambda *_, **__: interrupted)
    with pytest.raises(KeyboardInterrupt):
        get_solver("dual-qp").solve(Problem(*rows()))


def test_no_library_prints(library_solver, rows, capfd):
    library_solver.solve(Problem(*rows()), Settings(1e-3))
    assert capfd.readouterr() == ("", "")


def test_an_answer_that_is_not_finite_is_judged_an_error(monkeypatch):
    def withhold(*_):
        raise ValueError("The dual coefficients or intercepts are not finite.")

    monkeypatch.setattr(_svc, "fit", withhold)
    assert certify(TWO_POINTS, get_solver("libsvm").solve(TWO_POINTS)).status == "error"


def test_libsvm_is_not_run_where_it_can_corrupt_memory():
    with pytest.raises(UnsupportedError, match="nu = 1"):
        get_solver("libsvm").solve(Problem([[1], [2]], task="one-class", nu=1))


def test_a_matrix_that_osqp_refuses_is_a_stall(monkeypatch):
    monkeypatch.setattr(Gaussian, "matrix", lambda _, A, B: -np.eye(len(A), len(B)))
    problem = Problem([[1], [2]], [0, 1], kernel=Gaussian(sigma=1))
    assert get_solver("dual-qp").solve(problem, Settings(tuning={})).claim == "stalled"
