"""A solver: a function `solve(problem, settings)`, with a name and a note of what it can take."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

from threadpoolctl import ThreadpoolController

from svmbench._problem.errors import InputError, UnsupportedError
from svmbench._problem.problem import TASKS, Problem
from svmbench._problem.settings import Settings
from svmbench._problem.solution import Solution

Solve: TypeAlias = Callable[[Problem, Settings], Solution]

KERNELS = ("linear", "gaussian", "polynomial")


@dataclass(frozen=True, kw_only=True)
class SolverInfo:
    """What a solver's module may declare, as `INFO`. The defaults ask the least of it.

    Attributes:
        description: one line for `svmbench list`.
        formulation: the problem that it works on.
        tasks, kernels, hard_margin, sample_weight: what it can take.
        tol: the gap that it promises on ordinary data.
        library: it wraps a library, and so obeys `Settings.tuning`.
        note: a caveat that tables show beside its rows.
    """

    description: str = ""
    formulation: Literal["primal", "dual", "primal-dual"] | None = None
    tasks: tuple[str, ...] = ("classification",)
    kernels: tuple[str, ...] = ("linear",)
    hard_margin: bool = False
    sample_weight: bool = False
    tol: float = 1e-4
    library: bool = False
    note: str = ""

    def __post_init__(self) -> None:
        for name, known in (("tasks", TASKS), ("kernels", KERNELS)):
            declared = getattr(self, name)
            if isinstance(declared, str) or not set(declared) <= set(known):
                raise InputError(f"{name} is {declared!r}; give a tuple drawn from {known}")


@dataclass(frozen=True)
class Solver:
    """Made by `get_solver`."""

    name: str
    info: SolverInfo
    _function: Solve
    _source: Path  # the module's file, or the package's folder
    _is_plugin: bool = False

    def solve(self, problem: Problem, settings: Settings | None = None) -> Solution:
        """Solve from a cold start. Raises `UnsupportedError` for a problem that it cannot take."""
        settings = settings or Settings()
        if refusal := self._refusal(problem):
            raise UnsupportedError(f"{self.name} does not support {refusal}; use smo, which does")
        if self._is_plugin:
            problem = copy.deepcopy(problem)  # it may write to the arrays that it is given
        with self._thread_pools.limit(limits=settings.threads):
            solution = self._function(problem, settings)
        if not isinstance(solution, Solution):
            raise InputError(
                f"{self.name} returned {type(solution).__name__}; "
                "return svmbench.Solution(weights=..., intercept=...)"
            )
        return solution

    def _refusal(self, problem: Problem) -> str | None:
        if problem.task not in self.info.tasks:
            return f"the {problem.task} task"
        if problem.kernel.name not in self.info.kernels:
            return f"the {problem.kernel.name} kernel"
        if problem.is_hard_margin and not self.info.hard_margin:
            return "the hard margin"
        if not self.info.sample_weight and (problem.sample_weight != 1).any():
            return "sample or class weights"
        return None

    @cached_property
    def _thread_pools(self) -> Any:
        # Finding the loaded libraries takes milliseconds, which is longer than a small solve.
        return ThreadpoolController()
