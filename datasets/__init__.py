"""Generators, named data sets and file readers. Everything here returns arrays."""

from .dataset import DataError, Dataset, ReadOptions, Scale, Task, TooFewRowsError
from .feature_maps import landmark_features, paraboloid_features
from .loading import Entry, catalogue, load
from .sampling import split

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
