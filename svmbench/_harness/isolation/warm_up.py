"""Loading, before the clock starts, the modules that a plug-in would load in mid-solve."""

import ast
import importlib
from contextlib import suppress

from svmbench._registry import source_file


def import_ahead(solver: str) -> None:
    """Import what the plug-in's functions import. A run that still loads code is made again."""
    file = source_file(solver)
    if file is None or file.suffix != ".py":
        return
    nodes = ast.walk(ast.parse(file.read_bytes()))
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
    for node in (node for function in functions for node in ast.walk(function)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and not node.level:
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for name in names:
            with suppress(Exception):  # if it matters, the solve will raise it again
                importlib.import_module(name)
