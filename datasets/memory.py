"""Refuse an array that cannot fit, before the operating system kills the process for it."""

from svmbench.datasets.dataset import DataError


def require_memory(n_values: int, what: str, remedy: str) -> None:
    """Raise unless `n_values` float64 numbers fit, with as much again left to solve in."""
    import psutil

    needed, free = 8 * n_values, psutil.virtual_memory().available
    if 2 * needed > free:
        raise DataError(
            f"{what} would take {needed / 1e9:,.1f} GB, over half of the {free / 1e9:,.1f} GB "
            f"of free memory; {remedy}"
        )
