"""From a run's trace to the few points that a record keeps and a figure draws."""

import math

import numpy as np

from svmbench._harness.isolation.messages import Failure, Run
from svmbench._problem import Floats
from svmbench._records import TracePoint

_MOST_POINTS = 40


def curve_of(run: Run | Failure, is_library: bool) -> tuple[TracePoint, ...]:
    """Points spread evenly over the logarithm of time, with None for what is not finite."""
    if isinstance(run, Failure) or run.solution.trace is None or run.solution.trace.empty:
        return ()
    table = run.solution.trace.to_numpy(np.float64, copy=True)
    if is_library:
        table = _unbeaten_runs(table)
    times = np.maximum(table[:, 1], 1e-6)
    kept = np.searchsorted(times, np.geomspace(times[0], times[-1], _MOST_POINTS))
    return tuple(
        TracePoint(
            int(iteration),
            float(f"{seconds:.3g}"),
            *(bound if math.isfinite(bound) else None for bound in bounds),
        )
        for iteration, seconds, *bounds in table[np.unique(kept.clip(max=len(table) - 1))].tolist()
    )


def _unbeaten_runs(table: Floats) -> Floats:
    """The runs of a search, each with its own time, less those that a faster one outdid."""
    table[:, 1] = np.diff(table[:, 1], prepend=0.0)
    table = table[np.argsort(table[:, 1])]
    gaps = np.nan_to_num(table[:, 2] - np.nan_to_num(table[:, 3], neginf=0.0), nan=math.inf)
    unbeaten: Floats = table[gaps <= np.minimum.accumulate(gaps)]
    return unbeaten
