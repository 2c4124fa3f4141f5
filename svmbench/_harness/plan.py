"""Checking a study's solvers and data before any time is spent, and naming each cell."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from svmbench import datasets
from svmbench._harness.fingerprints import cell_id, code_id, problem_id
from svmbench._harness.isolation.memory import MIB, data_bytes
from svmbench._harness.progress import Progress
from svmbench._harness.study import Cell, Study, describe_recipe, describe_solvers, list_cells
from svmbench._harness.worker import Worker
from svmbench._recipe import Prepared, Recipe, prepare
from svmbench.datasets import DataError, TooFewRowsError
from svmbench.solvers._registry import is_installed, is_plugin, solver_names
from svmbench.solvers.interface import InputError, SolverInfo

_KEPT_BYTES = 256 * MIB  # problems past this total are loaded again when their turn comes


@dataclass(eq=False)
class PlannedProblem:
    problem_id: str
    recipe: Recipe
    n_samples: int
    kept: Prepared | None
    cells: dict[str, Cell] = field(default_factory=dict)

    def load(self) -> Prepared:
        if self.kept is not None:
            return self.kept
        prepared = prepare(self.recipe)
        if problem_id(prepared) != self.problem_id:
            raise changed_meanwhile(prepared.dataset.name)
        return prepared


@dataclass(frozen=True, eq=False)
class Plan:
    series: list[list[PlannedProblem]]  # each differs only in size, and starts with the smallest
    cell_ids: Mapping[Cell, str]
    infos: Mapping[str, SolverInfo]
    code_ids: Mapping[str, str]


def make_plan(study: Study, worker: Worker, progress: Progress) -> Plan:
    cells, infos = _cells_and_infos(study, worker, progress)
    code_ids = {solver: code_id(solver) for solver in infos}
    problems = _survey(list(dict.fromkeys(cell.recipe for cell in cells)), study, progress)

    cell_ids = {}
    for cell in cells:
        if problem := problems.get(cell.recipe):
            name = cell_id(cell, problem.problem_id, code_ids[cell.solver], study.memory_limit_mb)
            cell_ids[cell], problem.cells[name] = name, cell
    series: dict[Recipe, list[PlannedProblem]] = {}
    for problem in dict.fromkeys(problems.values()):
        series.setdefault(replace(problem.recipe, size=None), []).append(problem)
    ordered = [sorted(sizes, key=lambda problem: problem.n_samples) for sizes in series.values()]
    return Plan(ordered, cell_ids, infos, code_ids)


def preview(study: Study, progress: Progress) -> list[Cell]:
    """The cells, with every name checked but no data read or downloaded."""
    with Worker() as worker:
        cells, _ = _cells_and_infos(study, worker, progress)
    named = {entry.name for entry in datasets.catalogue()}
    for source in dict.fromkeys(cell.recipe.source for cell in cells):
        if not os.path.isfile(source) and source.casefold().replace("-", "_") not in named:
            datasets.load(source, task="one-class")  # it knows the aliases, and what was meant
    return cells


def changed_meanwhile(name: str) -> InputError:
    return InputError(f"{name} changed during the run; run the same command again to go on")


def _cells_and_infos(
    study: Study, worker: Worker, progress: Progress
) -> tuple[list[Cell], dict[str, SolverInfo]]:
    progress.working_on("loading the solvers")
    if study.built_in:
        study = _without_missing_solvers(study, progress)
    infos = describe_solvers(study, lambda solver: info_of(solver, worker))
    if not (cells := list_cells(study, infos)):
        raise InputError("the study has no solver left to run; name one that is installed")
    return cells, infos


def info_of(solver: str, worker: Worker) -> SolverInfo:
    try:
        return worker.describe(solver)
    except InputError:
        if is_plugin(solver) or solver not in solver_names():
            raise
        return SolverInfo()  # a library that will not load: its rows will say why


def _without_missing_solvers(study: Study, progress: Progress) -> Study:
    missing = {name for grid in study.grids for name in grid.solvers if not is_installed(name)}
    for name in sorted(missing):
        progress.notice(f"skipped {name}; to get it, run in the clone: pip install '.[{name}]'")
    grids = (
        replace(grid, solvers=tuple(name for name in grid.solvers if name not in missing))
        for grid in study.grids
    )
    return replace(study, grids=tuple(grids))


def _survey(
    recipes: list[Recipe], study: Study, progress: Progress
) -> dict[Recipe, PlannedProblem]:
    """Load each problem once. Recipes that come to the same problem share one entry."""
    by_id: dict[str, PlannedProblem] = {}
    problems: dict[Recipe, PlannedProblem] = {}
    skipped: dict[str, ValueError] = {}
    room = _KEPT_BYTES
    for recipe in recipes:
        if recipe.source in skipped:
            continue
        progress.working_on(f"reading {describe_recipe(recipe)}")
        try:
            prepared = _prepare_at_most(recipe, progress)
        except (DataError, InputError) as error:
            if not study.built_in:
                raise
            offline = any(e.name == recipe.source and not e.available for e in datasets.catalogue())
            skipped[recipe.source if offline else describe_recipe(recipe)] = error
            continue
        progress.read(prepared.dataset)
        name, size = problem_id(prepared), data_bytes(prepared.problem)
        if name not in by_id:
            kept = prepared if size <= room else None
            room -= size if kept else 0
            by_id[name] = PlannedProblem(name, prepared.recipe, prepared.problem.n_samples, kept)
        problems[recipe] = by_id[name]
    if not problems:
        raise next(iter(skipped.values()))
    for what, why in skipped.items():
        progress.notice(f"skipped {what}: {why}")
    return problems


def _prepare_at_most(recipe: Recipe, progress: Progress) -> Prepared:
    try:
        return prepare(recipe)
    except TooFewRowsError as error:
        prepared = prepare(replace(recipe, size=None))
        name = prepared.dataset.name
        progress.notice(
            f"{name} has only {error.n_rows:,} rows; larger sizes use all of them, once"
        )
        return prepared
