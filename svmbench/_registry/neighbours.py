"""Letting a plug-in import the files beside it, as a script can, and not another plug-in's.

Two versions of one solver, in two folders, have neighbours of the same name.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder

_VARIABLE = "_SVMBENCH_PLUGIN_FOLDERS"

# The entries of `sys.path` that are there only for a plug-in, in this process or in its parent.
_folders = set(filter(None, os.environ.get(_VARIABLE, "").split(os.pathsep)))
_folder_of: dict[str, str] = {}  # for each neighbour that has been imported


def import_environment() -> dict[str, str]:
    """The variables with which a new process imports what this one would."""
    return {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), _VARIABLE: os.pathsep.join(_folders)}


@contextmanager
def neighbours_in(folder: str) -> Iterator[None]:
    """The folder comes after what is installed, and before any other plug-in's."""
    if folder in _folders or folder not in sys.path:
        _folders.add(folder)
        path = [entry for entry in sys.path if entry != folder]
        path.insert(next((i for i, each in enumerate(path) if each in _folders), len(path)), folder)
        sys.path[:] = path
    for name, other in list(_folder_of.items()):
        if other != folder and _file_of(name.partition(".")[0], folder):
            sys.modules.pop(name, None)  # the plug-in that imported it keeps its own reference
            del _folder_of[name]

    before = set(sys.modules)
    try:
        yield
    finally:
        for name in sys.modules.keys() - before:
            top = name.partition(".")[0]
            file = getattr(sys.modules.get(top), "__file__", None)
            if file and file == _file_of(top, folder):
                _folder_of[name] = folder


def _file_of(module: str, folder: str) -> str | None:
    spec = PathFinder.find_spec(module, [folder])
    return spec.origin if spec else None
