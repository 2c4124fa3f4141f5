"""From a matrix and its labels, as svmlight, .mat and .npz files hold them, to a Dataset."""

from dataclasses import dataclass

import numpy as np

from svmbench.datasets.dataset import DataError, Dataset, Matrix, ReadOptions, Task, summarise
from svmbench.datasets.readers.columns import Column, Origin
from svmbench.datasets.readers.labels import encode
from svmbench.datasets.readers.tables import complete_rows, dropped_rows


@dataclass(frozen=True, eq=False)
class LabelledMatrix:
    """`first_index` is the file's number for X's first column."""

    origin: Origin
    X: Matrix
    label: Column | None
    first_index: int = 1


def matrix_to_dataset(matrix: LabelledMatrix, task: Task, options: ReadOptions) -> Dataset:
    X, label, origin = matrix.X, matrix.label, matrix.origin
    name = origin.name
    if options.label is not None or options.one_hot:
        raise DataError(
            f"{name} keeps its labels apart from its numeric features; leave out --label and "
            "--one-hot, which are for tables"
        )
    if label is None and task != "one-class":
        raise DataError(f"{name} has X but no y; save the labels as y, or add --task one-class")

    notes = ["features numbered from 0"] if matrix.first_index == 0 else []
    numbers = None
    if options.drop:
        numbers = _remaining_features(matrix, options.drop)
        notes.append(f"left out feature {', '.join(options.drop)}")
        X = X[:, numbers - matrix.first_index]
    if X.shape[1] == 0:
        raise DataError(f"{name} has no features; check that it was saved completely, and --drop")

    needed = _faulty_features(X, matrix.first_index, numbers)
    if label is not None and task != "one-class":
        needed.append(label)
    keep = complete_rows(needed, origin, options)
    labels = encode(label and label.take(keep), origin.take(keep), task, options.positive)
    X = X if keep.all() else X[keep]
    X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
    summary = summarise(name, X, *labels.notes, *notes, *dropped_rows(keep))
    names = None if numbers is None else tuple(f"feature {number}" for number in numbers)
    return Dataset(name, X, labels.y, names, labels.classes, summary)


def _remaining_features(matrix: LabelledMatrix, drop: tuple[str, ...]) -> np.ndarray:
    first, last = matrix.first_index, matrix.first_index + matrix.X.shape[1] - 1
    for wanted in drop:
        if not (wanted.isdecimal() and first <= int(wanted) <= last):
            raise DataError(
                f"{matrix.origin.name} has no feature {wanted!r}; --drop takes a number from "
                f"{first} to {last}"
            )
    return np.delete(np.arange(first, last + 1), [int(wanted) - first for wanted in drop])


def _faulty_features(X: Matrix, first_index: int, numbers: np.ndarray | None) -> list[Column]:
    """X's NaNs and infinities, gathered in one column that is named after the first of them."""
    if isinstance(X, np.ndarray):
        rows, columns = np.nonzero(~np.isfinite(X))
    else:
        entries = np.flatnonzero(~np.isfinite(X.data))
        rows, columns = np.searchsorted(X.indptr, entries, side="right") - 1, X.indices[entries]
    if not len(rows):
        return []
    faults = np.zeros(X.shape[0])
    faults[rows] = np.nan
    faults[rows[0]] = X[rows[0], columns[0]]
    number = first_index + columns[0] if numbers is None else numbers[columns[0]]
    return [Column(0, f"feature {number}", faults)]
