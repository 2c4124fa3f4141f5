"""`compare`: every solver on one problem, as a table."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from svmbench._harness.plan import info_of
from svmbench._harness.recording import result_of, with_agreement
from svmbench._harness.timing import time_solver
from svmbench._harness.worker import Worker, resolved
from svmbench._problem import InputError, Problem, Settings, Solver
from svmbench._records import Record
from svmbench._registry import solver_names

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "str": "solver status",
    "float64": "seconds relative_gap objective lower_bound intercept weight_distance weight_angle "
    "intercept_distance prediction_agreement seconds_spread peak_memory_mb",
    "Int64": "n_support n_free n_bounded n_misclassified iterations",
    "object": "claim reason",
}


def compare(
    problem: Problem,
    solvers: Iterable[str | os.PathLike[str] | Solver] | str | None = None,
    settings: Settings | None = None,
) -> "pd.DataFrame":
    """Time and judge each solver on one problem, and return a row for each.

    Solvers run in another process. One that fails, hangs or crashes still has its row, with a
    `status` and a `reason`. The columns are fields of a record (see docs/records.md).

    Args:
        solvers: names, or paths of .py files; by default, every installed solver.
        settings: the target gap and the time limit, among others.
    """
    import pandas as pd

    if not isinstance(problem, Problem):
        raise InputError(f"problem is {type(problem).__name__}; give svmbench.Problem(X, y)")
    if not isinstance(settings := settings or Settings(), Settings):
        raise InputError(f"settings is {settings!r}; give svmbench.Settings(tol=...)")
    if isinstance(solvers, str | os.PathLike | Solver):
        solvers = [solvers]
    names = dict.fromkeys(map(_name, solver_names() if solvers is None else solvers))
    if not names:
        raise InputError("solvers is empty; name some, or leave it out to compare them all")

    results = []
    with Worker() as worker:
        for name, info in [(name, info_of(name, worker)) for name in names]:
            timing = time_solver(worker, problem, name, settings, is_library=info.library)
            blank = Record(
                problem_id="",
                dataset="",
                n_samples=problem.n_samples,
                n_features=problem.n_features,
                solver=os.path.basename(name),
                tol=settings.tol,
                status="error",
            )
            results.append(result_of(blank, problem, timing))
    types = {column: dtype for dtype, columns in _COLUMNS.items() for column in columns.split()}
    table = pd.DataFrame(map(vars, with_agreement(problem, results)))
    return table[list(types)].astype(types)


def _name(solver: str | os.PathLike[str] | Solver) -> str:
    if isinstance(solver, Solver):
        return str(solver._source) if solver._is_plugin else solver.name
    return resolved(os.fspath(solver))
