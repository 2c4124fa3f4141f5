"""Put columns on one scale, or warn that they are not."""

from dataclasses import replace

import numpy as np

from svmbench.datasets.dataset import Dataset, Floats, Matrix, Scale

# First-order solvers slow down with the square of these.
_STALLING_RATIO = 1_000
_STALLING_SPREAD = 1_000


def rescale(dataset: Dataset, scale: Scale) -> Dataset:
    """Mean 0 and variance 1 ("standard"), or the range [0, 1] ("minmax").

    Shifting would fill in every zero, so data that is mostly zeros is only divided.
    """
    if scale == "none":
        return dataset
    X = dataset.X
    if not isinstance(X, np.ndarray) and 2 * X.nnz >= X.shape[0] * X.shape[1]:
        X = X.toarray()
    low, high = _extremes(X)
    # The range goes first in either case, so that the variance cannot overflow or underflow.
    X = _divided(X - low if isinstance(X, np.ndarray) else X.copy(), high - low)
    if scale == "standard":
        X = _divided(X, np.where(low < high, _deviation(X), 0.0))

    if not isinstance(X, np.ndarray):
        unit = "variance" if scale == "standard" else "range"
        done = f"scaled to unit {unit}, but not shifted, so that it stays sparse"
    elif scale == "standard":
        X -= X.mean(axis=0)
        done = "standardised"
    else:
        done = "scaled to [0, 1]"
    return replace(dataset, X=X, summary=f"{dataset.summary}; {done}")


def scale_warnings(dataset: Dataset) -> tuple[str, ...]:
    """A warning if the columns' scales will stall solvers."""
    X, columns = _used_columns(dataset.X)
    if not len(columns):
        return ()
    low, high = _extremes(X)
    spread = high - low
    varying = np.flatnonzero(spread)
    if not len(varying):
        return ()

    def spans(used: int) -> str:
        column = columns[used]
        name = dataset.feature_names[column] if dataset.feature_names else f"feature {column + 1}"
        rounded = float(f"{spread[used]:.3g}")
        return f"{name} spans {rounded:,.12g}"

    widest = int(spread.argmax())
    narrowest = int(varying[spread[varying].argmin()])
    # A narrow column alone is harmless: it only gets little weight.
    if spread[widest] > 100 and spread[widest] > _STALLING_RATIO * spread[narrowest]:
        cause = f"{spans(widest)} but {spans(narrowest)}"
    elif spread[widest] > _STALLING_SPREAD:
        cause = spans(widest)
    else:
        return ()
    return (f"{dataset.name}: {cause}, which can stall solvers; try --scale standard",)


def _divided(X: Matrix, spread: Floats) -> Matrix:
    """X, with each column divided in place by its spread. Constant columns are left alone."""
    spread = np.where(spread > 0, spread, 1.0)
    if isinstance(X, np.ndarray):
        X /= spread
    else:
        X.data /= spread[X.indices]
    return X


def _used_columns(X: Matrix) -> tuple[Matrix, np.ndarray]:
    """X without its empty columns if they are most of it, and the numbers of those kept."""
    if isinstance(X, np.ndarray) or X.shape[1] <= X.nnz:
        return X, np.arange(X.shape[1])
    columns, indices = np.unique(X.indices, return_inverse=True)
    return type(X)((X.data, indices, X.indptr), shape=(X.shape[0], len(columns))), columns


def _extremes(X: Matrix) -> tuple[Floats, Floats]:
    if isinstance(X, np.ndarray):
        return X.min(axis=0), X.max(axis=0)
    columns = X.tocsc()
    return columns.min(axis=0).toarray().ravel(), columns.max(axis=0).toarray().ravel()


def _deviation(X: Matrix) -> Floats:
    if isinstance(X, np.ndarray):
        variance = X.var(axis=0)
    else:
        from sklearn.utils.sparsefuncs import mean_variance_axis

        variance = mean_variance_axis(X, axis=0)[1]
    return np.asarray(np.sqrt(variance), dtype=np.float64)
