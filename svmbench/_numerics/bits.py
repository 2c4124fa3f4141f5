"""Floats as their bit patterns, which lets a search use vector instructions."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from svmbench._numerics.jit import inlined

_INDEX_MASK = 1023  # so a search covers at most 1,024 values


def _reinterpretation(source: Any, target: Any) -> Any:
    def typer(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(target))

        return target(source), generate

    return intrinsic(typer)


bits_of_float32 = _reinterpretation(types.float32, types.int32)
float32_of_bits = _reinterpretation(types.int32, types.float32)
bits_of_float64 = _reinterpretation(types.float64, types.int64)
float64_of_bits = _reinterpretation(types.int64, types.float64)


@inlined
def keyed(value: float, index: int) -> np.int32:
    """A value with its index in the last bits. Positive floats order as their bit patterns do,
    so an integer maximum, which vectorises, finds both at once."""
    return np.int32((bits_of_float32(np.float32(value)) & ~_INDEX_MASK) | index)


@inlined
def index_of(key: np.int32) -> int:
    return int(key & _INDEX_MASK)
