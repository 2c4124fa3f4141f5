"""Raising a budget that is written into a solver's code. A copy is changed, in memory."""

import __future__

import ast
import inspect
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from svmbench._problem import Problem, Settings, Solution, SolverInfo
from svmbench._problem.solver import Solve
from svmbench._registry import Address, solver_of
from svmbench._registry.loading import function_at

LONGER, TIGHTER = 10, 100
_COUNTS = re.compile(r"iter|steps|pass|epoch|sweep|round|^t$", re.IGNORECASE)
_TOLERANCES = re.compile(r"tol|eps", re.IGNORECASE)
_LONG_LOOP = 10

# For `solve` below, which stands in for any solver.
INFO = SolverInfo(
    tasks=("classification", "regression", "one-class"),
    kernels=("linear", "gaussian", "polynomial"),
    hard_margin=True,
    sample_weight=True,
)


def raised(name: str, value: float) -> float | None:
    """A larger budget, if by its name this number says when a solver stops."""
    if _COUNTS.search(name) and (value > 1 or (value == 1 and isinstance(value, int))):
        return value * LONGER
    if _TOLERANCES.search(name) and 0 < value < 1:
        return float(f"{value / TIGHTER:.6g}")
    return None


def raised_constants(file: Path | None) -> dict[str, float]:
    """What `with_raised_constants` changes in a function of that file."""
    return _raise_in(file)[1] if file and file.suffix == ".py" and file.is_file() else {}


def file_of(function: Solve) -> Path | None:
    """None unless it is a plain function at the top of its module, which can be defined again."""
    is_plain = inspect.isfunction(function) and not hasattr(function, "__wrapped__")
    if is_plain and function.__globals__.get(function.__name__) is function:
        return Path(function.__code__.co_filename)
    return None


def with_raised_constants(function: Solve) -> Solve:
    if not raised_constants(file := file_of(function)):
        return function
    assert file
    namespace = dict(function.__globals__)
    lazy_annotations = __future__.annotations.compiler_flag
    exec(compile(_raise_in(file)[0], file, "exec", lazy_annotations), namespace)
    again: Solve = namespace[function.__name__]
    return again


def in_a_worker(address: Address) -> Address:
    """The address of that plug-in with its constants raised."""
    original = quote(str(Address(address.place, address.function)))
    return Address(__name__, "solve", (("_original", original), *address.options))


def solve(problem: Problem, settings: Settings, _original: str, **options: Any) -> Solution:
    function = function_at(unquote(_original))
    return solver_of(partial(with_raised_constants(function), **options)).solve(problem, settings)


def _raise_in(file: Path) -> tuple[ast.Module, dict[str, float]]:
    """The definitions to run again, with their budgets raised; and the new values, by name."""
    again = ast.Module([], [])
    changed: dict[str, float] = {}
    body = ast.parse(file.read_bytes()).body
    # A decorator may compile, and cache the changed code; left out, it would keep the old values.
    if any(isinstance(each, ast.FunctionDef) and each.decorator_list for each in body):
        return again, changed
    for statement in filter(_is_definition, body):
        own = dict(_raise_within(statement))
        if own or isinstance(statement, ast.FunctionDef | ast.ClassDef):
            again.body.append(statement)
        changed |= own
    return again, changed


def _raise_within(statement: ast.stmt) -> Iterator[tuple[str, float]]:
    for name, node in _named_values(statement):
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            # 1 is where a counter starts, and an eps in the code is seldom a stopping rule.
            is_budget = node.value > 1 or (node.value < 1 and "tol" in name.lower())
            if is_budget and (value := raised(name, node.value)):
                node.value = value
                yield name, value


def _is_definition(statement: ast.stmt) -> bool:
    """Whether it can be run again, which a call or a decorator may not be."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return not statement.decorator_list
    is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
    return is_assignment and not any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _named_values(statement: ast.stmt) -> Iterator[tuple[str, ast.expr | None]]:
    for node in ast.walk(statement):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from zip(map(ast.unparse, targets), values, strict=False)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
                yield ast.unparse(target), value
            case ast.keyword(str(name), value):
                yield name, value
            case ast.arguments(args=arguments, defaults=defaults):
                yield from zip((a.arg for a in arguments[::-1]), defaults[::-1], strict=False)
            case ast.Dict(keys, values):
                names = (str(getattr(key, "value", "")) for key in keys)
                yield from zip(names, values, strict=True)
            case ast.For(iter=ast.Call(ast.Name("range"), [end] | [_, end])):
                if isinstance(rounds := getattr(end, "value", 0), int) and rounds >= _LONG_LOOP:
                    yield f"rounds_at_line_{end.lineno}", end
