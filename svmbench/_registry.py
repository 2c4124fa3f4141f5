"""Finding solvers: by name in this folder, or by the path of a file."""

import difflib
import hashlib
import importlib
import importlib.util
import os
import pkgutil
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from svmbench import solvers
from svmbench._problem import InputError, Solver, SolverInfo

# Solvers that come with an extra of the same name, and the package that each needs.
_OPTIONAL = {"intelex": "sklearnex"}


def solver_names(*, installed_only: bool = True) -> list[str]:
    """The built-in solvers, found without importing them."""
    return [name for name in _modules() if not installed_only or is_installed(name)]


def _modules() -> dict[str, str]:
    folder = Path(solvers.__file__).parent
    return {
        module.name.replace("_", "-"): f"{solvers.__name__}{prefix}.{module.name}"
        for prefix, place in (("", folder), (".peers", folder / "peers"))
        for module in pkgutil.iter_modules([str(place)])
        if not module.name.startswith("_") and module.name != "peers"
    }


def is_installed(name: str) -> bool:
    return name not in _OPTIONAL or importlib.util.find_spec(_OPTIONAL[name]) is not None


def is_plugin(name: str) -> bool:
    return name.endswith(".py")


def get_solver(name: str | os.PathLike[str]) -> Solver:
    """A built-in solver by its name, or your own by the path of its .py file."""
    name = os.fspath(name)
    if is_plugin(name):
        path = Path(name).expanduser().resolve()
        if not path.is_file():
            raise InputError(f"there is no solver file {name!r}; check the path")
        return _load_plugin(path, path.read_bytes())
    return _load_built_in(name.replace("_", "-"))


@cache
def _load_built_in(name: str) -> Solver:
    known = solver_names(installed_only=False)
    if name not in known:
        nearest = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"did you mean {nearest[0]}? C" if nearest else "c"
        raise InputError(
            f"unknown solver {name!r}; {hint}hoose from {', '.join(known)}, or give a .py file"
        )
    if not is_installed(name):
        raise InputError(f"{name} is not installed; in the clone, run: pip install '.[{name}]'")
    module = importlib.import_module(_modules()[name])
    source = Path(str(module.__file__))
    return _solver(name, module, source.parent if source.stem == "__init__" else source, False)


@cache
def _load_plugin(path: Path, code: bytes) -> Solver:
    # A name of its own, so that a file called numpy.py or smo.py shadows nothing.
    module = ModuleType(f"_svmbench_plugin_{hashlib.sha256(bytes(path) + code).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # it may import its neighbours, as a script can
    try:
        exec(compile(code, path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{path.name} fails on import ({cause}); fix that first") from error
    return _solver(path.name, module, path, True)


def _solver(name: str, module: ModuleType, source: Path, is_plugin: bool) -> Solver:
    solve, info = getattr(module, "solve", None), getattr(module, "INFO", SolverInfo())
    if not callable(solve):
        raise InputError(f"{name} has no function solve; define solve(problem, settings)")
    if not isinstance(info, SolverInfo):
        raise InputError(f"{name} sets INFO to {type(info).__name__}; use svmbench.SolverInfo(...)")
    return Solver(name, info, solve, source, is_plugin)
