"""Generators, named data sets and file readers. Everything here returns arrays."""

from svmbench.datasets.dataset import DataError, Dataset, ReadOptions, Scale, Task, TooFewRowsError
from svmbench.datasets.feature_maps import landmark_features, paraboloid_features
from svmbench.datasets.loading import Entry, catalogue, load
from svmbench.datasets.sampling import split

__all__ = [
    "DataError",
    "Dataset",
    "Entry",
    "ReadOptions",
    "Scale",
    "Task",
    "TooFewRowsError",
    "catalogue",
    "landmark_features",
    "load",
    "paraboloid_features",
    "split",
]
