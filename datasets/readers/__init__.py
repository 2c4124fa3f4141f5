"""Files to Datasets."""

from pathlib import Path

import numpy as np

from ..dataset import DataError, Dataset, ReadOptions, Task, describe_classes, summarise


def read(path: Path, name: str, task: Task, options: ReadOptions) -> Dataset:
    """Read a CSV file with a header and the label last, or an svmlight file."""
    import pandas as pd
    from scipy.sparse import csr_array
    from sklearn.datasets import load_svmlight_file

    try:
        if path.suffix == ".csv":
            values = pd.read_csv(path, float_precision="round_trip").to_numpy(dtype=float)
            X, y = np.ascontiguousarray(values[:, :-1]), values[:, -1].copy()
        else:
            X, y = load_svmlight_file(str(path))
            X = csr_array((X.data, X.indices.astype("i4"), X.indptr.astype("i4")), shape=X.shape)
    except ValueError as error:
        raise DataError(f"{name}: {error}") from error
    if task != "classification":
        return Dataset(name, X, y if task == "regression" else None, summary=summarise(name, X))
    labels = np.unique(y)
    if len(labels) != 2:
        raise DataError(f"{name} has {len(labels)} classes, not two")
    classes = (f"{labels[0]:g}", f"{labels[1]:g}")
    y = np.where(y == labels[1], 1.0, -1.0)
    return Dataset(name, X, y, None, classes, summarise(name, X, describe_classes(classes, y)))
