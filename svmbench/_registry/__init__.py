"""Finding solvers: the built-in ones by name, and plug-ins by a file, a module or a function."""

from svmbench._registry.address import (
    Address,
    check_command,
    is_plugin,
    resolved,
    shown_name,
    source_file,
)
from svmbench._registry.built_in import declared, is_installed, solver_names
from svmbench._registry.loading import get_solver, solver_of
from svmbench.solvers import DEFAULT_SOLVER

__all__ = [
    "DEFAULT_SOLVER",
    "Address",
    "check_command",
    "declared",
    "get_solver",
    "is_installed",
    "is_plugin",
    "resolved",
    "shown_name",
    "solver_names",
    "solver_of",
    "source_file",
]
