"""Generators, named data sets and file readers. Everything here returns arrays."""

from svmbench.datasets.dataset import (
    DataError,
    Dataset,
    Labels,
    ReadOptions,
    Scale,
    Schema,
    Task,
    TooFewRowsError,
)
from svmbench.datasets.feature_maps import landmark_features, paraboloid_features
from svmbench.datasets.loading import Entry, catalogue, load, load_like, load_split
from svmbench.datasets.scaling import Scaling

__all__ = [
    "DataError",
    "Dataset",
    "Entry",
    "Labels",
    "ReadOptions",
    "Scale",
    "Scaling",
    "Schema",
    "Task",
    "TooFewRowsError",
    "catalogue",
    "landmark_features",
    "load",
    "load_like",
    "load_split",
    "paraboloid_features",
]
