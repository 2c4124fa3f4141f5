"""What was done to the training rows before the solver saw them, to be done to new rows too."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from svmbench._problem import InputError, Matrix
from svmbench.datasets import Scaling, Schema, landmark_features, paraboloid_features
from svmbench.datasets.dataset import SourceColumn, listing


@dataclass(frozen=True, eq=False)
class Preprocessing:
    schema: Schema  # from a file's columns to features
    scaling: Scaling | None = None
    feature_map: Literal["landmarks", "paraboloid"] | None = None
    landmarks: Matrix | None = None
    landmark_gamma: float | None = None

    @property
    def n_features(self) -> int:
        return self.schema.n_features - len(self.schema.dropped)

    @property
    def named_columns(self) -> list[SourceColumn]:
        """The columns that gave features, if all of them have names."""
        columns = [column for column in self.schema.columns if column.role == "feature"]
        return columns if all(column.name for column in columns) else []

    def features_of(self, frame: Any) -> Any:
        """A DataFrame's features: found by name, and with categories as 0/1 columns."""
        names, present = [column.name for column in self.named_columns], list(frame.columns)
        if not names or not any(isinstance(name, str) for name in present):
            return frame
        if absent := [name for name in names if name not in present]:
            raise InputError(f"X has no column {listing(absent)}; give it the training data's")
        if not any(column.categories for column in self.named_columns):
            return frame if present == names else frame[names]
        return np.column_stack([_encoded(frame[c.name], c) for c in self.named_columns])

    def at_training_width(self, X: Any) -> Any:
        """A sparse file is as wide as its last feature in use, so two of them seldom agree."""
        if self.schema.dropped or self.schema.columns:  # then a column's number is not its place
            return X
        X = sparse.csr_array(X, copy=True)
        if (X.indices >= self.n_features).any():
            warnings.warn(
                f"X has {X.shape[1]:,} features, and those after the training data's "
                f"{self.n_features:,} are left out",
                stacklevel=4,
            )
        X.resize(X.shape[0], self.n_features)
        return X

    def apply(self, X: Matrix) -> Matrix:
        """From the features as they were read, to those that the kernel takes."""
        if self.schema.serials:
            return X[:, np.subtract(self.schema.serials, 1)]
        return self.map(X if self.scaling is None else self.scaling.apply(X))

    def map(self, scaled: Matrix) -> Matrix:
        if self.landmark_gamma is not None:
            return landmark_features(scaled, self.landmarks, self.landmark_gamma)
        return paraboloid_features(scaled) if self.feature_map == "paraboloid" else scaled


def _encoded(values: Any, column: SourceColumn) -> Any:
    """A value that the training data lacked counts as none of the categories, as in a file."""
    from svmbench.datasets.readers.spelling import index_of

    if not column.categories:
        return values
    if values.isna().any():
        raise InputError(f"X has a missing value in {column.name}; drop that row or fill it in")
    distinct, codes = np.unique(np.asarray(values, str), return_inverse=True)
    places = np.array([index_of(str(value), column.categories) for value in distinct], float)
    return places[codes, None] == np.arange(len(column.categories))
