"""A loose gap leaves α on rows that will lose it, and those are not support vectors."""

import numpy as np
import pytest

from svmbench import Gaussian, Problem, Settings, certify, get_solver
from svmbench._judge.certificate import SETTLES_SUPPORT
from svmbench._report.tables import cells
from svmbench.datasets.downloads import data_folder

from ..report.fabricated import cell

X, NOISE = np.split(np.random.default_rng(0).normal(size=(500, 11)), [10], axis=1)
SIGNAL = X[:, 0] + 0.3 * NOISE[:, 0]


def solved_to(problem, tol):
    return certify(problem, get_solver("interior-point").solve(problem, Settings(tol=tol)), tol)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(X, SIGNAL > 0),
        Problem(X, SIGNAL > 0, C=10, kernel=Gaussian(3)),
        Problem(X, SIGNAL, task="regression", epsilon=0.5),
    ],
)
def test_a_loose_gap_gives_about_the_count_of_the_optimum(problem):
    loose, tight = solved_to(problem, 1e-2), solved_to(problem, 1e-9)
    assert loose.n_nonzero > 2 * tight.n_support
    assert loose.n_support == pytest.approx(tight.n_support, rel=0.1)


@pytest.mark.parametrize("sigma", [3, 10])
def test_a_count_that_is_not_hedged_is_that_of_the_optimum(sigma):
    """One-class is the last to settle."""
    problem = Problem(X, task="one-class", nu=0.2, kernel=Gaussian(sigma))
    settled = solved_to(problem, SETTLES_SUPPORT).n_support
    assert settled == pytest.approx(solved_to(problem, 1e-10).n_support, abs=2)


@pytest.mark.parametrize(("gap", "shown"), [(1e-3, "about 1,019"), (1e-7, "1,019")])
def test_a_table_says_when_the_gap_does_not_settle_the_count(gap, shown):
    assert cells.support(cell(n_support=1019, relative_gap=gap)).text == shown


def test_standardised_spambase():
    path = data_folder() / "tables" / "spambase.data"
    if not path.is_file():
        pytest.skip("tables/spambase.data is not in $SVMBENCH_DATA")
    X, y = np.split(np.loadtxt(path, delimiter=","), [-1], axis=1)
    problem = Problem((X - X.mean(axis=0)) / X.std(axis=0), y[:, 0])
    assert solved_to(problem, 1e-2).n_support == pytest.approx(960, rel=0.1)


@pytest.mark.parametrize(("tol", "hedged"), [(0.1, True), (1e-6, False)])
def test_the_terminal_says_when_the_gap_does_not_settle_the_count(svmbench_command, tol, hedged):
    out = svmbench_command("solve", "blobs", "--solver", "interior-point", "--tol", tol).out
    (line,) = (line for line in out.splitlines() if "support vectors" in line)
    assert ("about" in line) == ("does not settle" in line) == hedged
