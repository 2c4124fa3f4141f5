"""The values that this package takes and returns."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Task = Literal["classification", "regression", "one-class"]
Scale = Literal["none", "standard", "minmax"]
Floats = NDArray[np.float64]
# A C-contiguous float64 array or a scipy.sparse.csr_array. SciPy ships no types.
Matrix: TypeAlias = Any


class DataError(ValueError):
    """The data cannot be used. The message is one line, with the cause and the remedy."""


class TooFewRowsError(DataError):
    """A subsample was asked for that is larger than the data, which has `n_rows` rows."""

    def __init__(self, message: str, n_rows: int = 0) -> None:
        super().__init__(message)
        self.n_rows = n_rows


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. A column is a name, or a number from 1 as counted in the file."""

    label: str | None = None
    drop: tuple[str, ...] = ()
    positive: str | None = None
    missing: Literal["error", "drop"] = "error"
    one_hot: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows ready to solve, and an account of where they came from.

    `y` holds ±1 for classification and values for regression, and is None for one-class.
    `classes` is (negative, positive), as the source spells them.
    """

    name: str
    X: Matrix
    y: Floats | None
    feature_names: tuple[str, ...] | None = None
    classes: tuple[str, str] | None = None
    summary: str = ""
    warnings: tuple[str, ...] = ()


def counted(count: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summarise(name: str, X: Matrix, *details: str) -> str:
    """The line that says what was read."""
    n, d = X.shape
    shape = f"{counted(n, 'row')}, {counted(d, 'feature')}"
    if not isinstance(X, np.ndarray):
        shape += " (sparse)"
    return "; ".join([f"{name}: {shape}", *details])


def describe_classes(classes: tuple[str, str], y: Floats) -> str:
    """Which class is positive, and how large each is."""
    positives = int(np.count_nonzero(y > 0))
    return (
        f"positive class {classes[1]} ({counted(positives, 'row')}), "
        f"negative {classes[0]} ({len(y) - positives:,})"
    )
