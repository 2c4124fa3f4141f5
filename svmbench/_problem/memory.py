"""Refusing, before allocating, what will not fit."""

import psutil

from svmbench._problem.errors import UnsupportedError

_USABLE_SHARE = 0.5  # as much again is left for working copies


def fits(n_bytes: float) -> bool:
    return n_bytes <= _usable_bytes()


def require_memory(
    n_bytes: float,
    what: str,
    remedy: str = "use smo, which holds no such matrix",
    error: type[ValueError] = UnsupportedError,
) -> None:
    if not fits(n_bytes):
        raise error(
            f"{what} needs {n_bytes / 1e9:,.1f} GB of memory, and may use "
            f"{_usable_bytes() / 1e9:,.1f} GB here; {remedy}"
        )


def _usable_bytes() -> float:
    return _USABLE_SHARE * psutil.virtual_memory().total
