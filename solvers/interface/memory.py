"""Refusing, before allocating, what will not fit."""

import psutil

from svmbench.solvers.interface.errors import UnsupportedError

_USABLE_SHARE = 0.5


def fits(n_bytes: float) -> bool:
    return n_bytes <= _usable_bytes()


def require_memory(n_bytes: float, solver: str, purpose: str) -> None:
    if not fits(n_bytes):
        raise UnsupportedError(
            f"{solver} needs {n_bytes / 1e9:,.1f} GB for {purpose}, and may use "
            f"{_usable_bytes() / 1e9:,.1f} GB here; use smo, which holds no such matrix"
        )


def _usable_bytes() -> float:
    return _USABLE_SHARE * psutil.virtual_memory().total
