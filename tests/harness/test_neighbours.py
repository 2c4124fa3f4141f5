"""Two versions of one solver, whose neighbours have the same names."""

import sys

import pytest

from svmbench import Problem, compare, get_solver
from svmbench._harness import Grid, Study, run_study
from svmbench._recipe import Recipe

PROBLEM = Problem([[0.0], [1.0]], [-1, 1])
PLUGIN = """
{top}
from svmbench import Solution

def solve(problem, settings):
    {inside}
    return Solution(weights=problem.X[0], intercept=0, alpha=0 * problem.y, iterations=VERSION)
"""


@pytest.fixture
def versions(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(module, is_late=False):
        line = f"from {module} import VERSION"
        for version in (1, 2):
            file = tmp_path / f"v{version}" / f"{module.replace('.', '/')}.py"
            file.parent.mkdir(parents=True)
            file.write_text(f"VERSION = {version}")
            if "." in module:
                file.with_name("__init__.py").touch()
            mine = tmp_path / f"v{version}" / f"mine{version}.py"
            mine.write_text(PLUGIN.format(top="" if is_late else line, inside=line * is_late))
            yield str(mine)

    return write


@pytest.mark.parametrize("module", ["twin_helper", "twin_package.steps"])
def test_each_version_gets_its_own_neighbour_in_this_process(versions, module):
    solvers = [get_solver(file) for file in versions(module)]
    assert [solver.solve(PROBLEM).iterations for solver in solvers] == [1, 2]


@pytest.mark.parametrize("is_late", [False, True])
def test_a_version_that_was_loaded_here_does_not_reach_anothers_race(versions, is_late):
    first, second = versions("raced_helper", is_late)
    get_solver(first)
    assert list(compare(PROBLEM, [second, first])["iterations"]) == [2, 1]


def test_a_neighbour_does_not_shadow_what_is_installed(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "colorsys.py").write_text("ONE_THIRD = 0")
    top = "import colorsys; VERSION = round(3 * colorsys.ONE_THIRD)"
    (tmp_path / "mine.py").write_text(PLUGIN.format(top=top, inside=""))
    assert list(compare(PROBLEM, [str(tmp_path / "mine.py")])["iterations"]) == [1]


def test_a_version_that_was_loaded_here_does_not_reach_a_local_cluster(versions, tmp_path):
    pytest.importorskip("svmbench._harness.cluster", reason="needs the dask extra")
    first, second = versions("spread_helper")
    get_solver(first)
    grid = Grid(recipes=(Recipe(source="blobs", size=30),), solvers=(second,), targets=(1e-2,))
    (record,) = run_study(Study((grid,)), tmp_path / "out", jobs=2)
    assert record.iterations == 2
