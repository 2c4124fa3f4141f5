"""The one way in which hot loops are compiled."""

import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from svmbench._problem import clock

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, and keep the machine code on disk where possible.

    Numba renews that cache only when the function's own file changes. After editing a callee
    in another file, delete the `__pycache__` folders.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a small helper into the loops that call it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def pasted(function: Function) -> Function:
    """Like `inlined`, but before any optimisation, for a loop that vectorises only in place."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def implements(stub: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give `stub` a body in compiled code. The decorated function picks it by argument types."""
    decorator = overload(stub, strict=False, jit_options={"forceinline": True, **_OPTIONS})
    return cast(Callable[[Function], Function], decorator)


class _CompileTimer(event.Listener):  # type: ignore[misc]
    """Takes the time spent compiling, or loading compiled code, off the solvers' clock."""

    def __init__(self) -> None:
        self._depth = 0
        self._started = 0.0

    def on_start(self, _: Any) -> None:
        if self._depth == 0:
            self._started = time.perf_counter()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            clock.discount(time.perf_counter() - self._started)


event.register("numba:compiler_lock", _CompileTimer())
