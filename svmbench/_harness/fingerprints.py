"""Digests of data, settings and code. A stored record is reused only if all three still match."""

import ast
import hashlib
import re
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

import numpy as np
from scipy import sparse

from svmbench import _duality, _judge, _numerics, _problem, solvers
from svmbench._harness.machine import versions
from svmbench._harness.study import Cell
from svmbench._problem import Matrix, SolverInfo
from svmbench._recipe import Prepared
from svmbench._registry import Address, is_plugin, solver_names, source_file


def problem_id(prepared: Prepared) -> str:
    problem, recipe, heldout = prepared.problem, prepared.recipe, prepared.heldout
    parts = [*_arrays(problem.X), problem.y, problem.sample_weight]
    if heldout is not None:
        parts += [*_arrays(heldout.X), [] if heldout.y is None else heldout.y]
    names = (prepared.dataset.name, recipe.seed, recipe.scale, recipe.features, problem.task)
    numbers = (problem.X.shape, problem.C, problem.kernel, problem.epsilon, problem.nu)
    return _digest(
        repr((names, numbers)).encode(), *(np.ascontiguousarray(part).data for part in parts)
    )


def cell_id(
    cell: Cell, problem: str, code: str, info: SolverInfo, memory_limit_mb: float | None
) -> str:
    request = (cell.solver_name, astuple(cell.settings), cell.as_shipped, cell.repeats)
    return _digest(
        repr((problem, code, request, memory_limit_mb, versions(info.packages))).encode()
    )


def code_id(solver: str) -> str:
    """The solver's source, that of the solvers it may call, the shared code and the judge's."""
    if is_plugin(solver):
        return _digest(*plugin_files(solver).values(), *_sources(without=set()))
    others = {name.replace("-", "_") for name in solver_names(installed_only=False)}
    called = {Address.of(solver).place.replace("-", "_")}
    while called:
        others -= called
        code = b"".join(_sources(without=others)).decode()
        imports = re.findall(r"svmbench\.solvers(?:\.| import )([\w, ]+)", code)
        called = others & set(re.findall(r"\w+", " ".join(imports)))
    return _digest(*_sources(without=others))


def plugin_files(solver: str) -> dict[str, bytes]:
    """A plug-in and the neighbours that it imports, by their paths from its folder."""
    if (file := source_file(solver)) is None:
        return {}
    address = Address.of(solver)
    depth = 0 if address.is_file else address.place.count(".") + (file.stem == "__init__")
    folder, waiting = file.parents[depth], [file]
    files: dict[str, bytes] = {}
    while waiting:
        path = waiting.pop()
        if path.is_file() and (name := path.relative_to(folder).as_posix()) not in files:
            files[name] = path.read_bytes()
            waiting += _imported_paths(files[name], path, folder)
    return files


def _imported_paths(code: bytes, path: Path, folder: Path) -> Iterator[Path]:
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        prefix = []
        if isinstance(node, ast.ImportFrom):
            package = path.relative_to(folder).parts[: -node.level] if node.level else ()
            prefix = [*package, *(node.module.split(".") if node.module else ())]
        for alias in node.names:
            parts = [*prefix, *alias.name.split(".")]
            for end in range(len(parts) if parts[0] != "svmbench" else 0):
                yield folder.joinpath(*parts[:end], f"{parts[end]}.py")
                yield folder.joinpath(*parts[: end + 1], "__init__.py")


def _sources(without: set[str]) -> Iterator[bytes]:
    for package in (_problem, _numerics, _duality, _judge, solvers):
        folder = Path(str(package.__file__)).parent
        for path in sorted(folder.rglob("*.py")):
            if without.isdisjoint(path.relative_to(folder).with_suffix("").parts):
                yield path.read_bytes()


def _arrays(X: Matrix) -> tuple[Matrix, ...]:
    return (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)


def _digest(*parts: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:16]
