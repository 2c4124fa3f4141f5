"""Floats as their bit patterns, which lets a search or an exponential use vector instructions."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from svmbench._numerics.jit import implements, inlined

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


def exp2(x: Any) -> Any:
    """2ˣ for x ≤ 0, in x's own precision. The C library's takes one value at a time."""
    raise TypeError("exp2 is for compiled code")


@implements(exp2)
def _exp2(x: Any) -> Any:
    # 2ˣ = 2ⁿ·2ᶠ with |f| ≤ ½: n goes into the exponent's bits, and 2ᶠ is a Taylor series.
    single = x == types.float32
    real, n_terms = (np.float32, 7) if single else (np.float64, 13)
    of_bits, bias, shift = (float32_of_bits, 127, 23) if single else (float64_of_bits, 1023, 52)
    series = tuple(real(math.log(2) ** k / math.factorial(k)) for k in reversed(range(n_terms)))
    least = real(-80 if single else -600)  # far enough above the slow subnormal numbers

    def power(x: Any) -> Any:
        x = min(max(x, least), real(0))
        whole = np.rint(x)
        value = series[0]
        for k in range(1, n_terms):
            value = value * (x - whole) + series[k]
        return value * of_bits((np.int32(whole) + bias) << shift)

    return power
