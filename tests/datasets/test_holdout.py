"""Held-out rows have no say in the scaling, and are scaled as the training rows were."""

import numpy as np
import pytest
from scipy.sparse import csr_array, issparse
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from svmbench.datasets import Scaling, load_split


@pytest.mark.parametrize("size", [None, 60])
@pytest.mark.parametrize(
    ("source", "scale", "scaler"),
    [
        ("breast_cancer", None, StandardScaler),
        ("iris", "standard", StandardScaler),
        ("blobs", "minmax", MinMaxScaler),
        ("digits", None, MinMaxScaler),  # some columns are constant in the training rows alone
    ],
)
def test_scaling_is_fitted_on_the_training_rows(source, scale, scaler, size):
    raw = load_split(source, size=size, holdout=0.5, scale="none")
    scaled = load_split(source, size=size, holdout=0.5, scale=scale)
    fitted = scaler().fit(raw.training.X)
    assert raw.scaling is None
    assert np.allclose(scaled.training.X, fitted.transform(raw.training.X))
    assert np.allclose(scaled.heldout.X, fitted.transform(raw.heldout.X))
    assert np.array_equal(scaled.heldout.y, raw.heldout.y)


def test_sparse_rows_are_only_divided():
    raw = load_split("sparse", size=80, n_features=400, holdout=0.25)
    scaled = load_split("sparse", size=80, n_features=400, holdout=0.25, scale="standard")
    expected = StandardScaler(with_mean=False).fit(raw.training.X).transform(raw.heldout.X)
    assert issparse(scaled.heldout.X)
    assert np.allclose(scaled.heldout.X.toarray(), expected.toarray())


@pytest.mark.parametrize("fitted_on", [np.array, csr_array])
@pytest.mark.parametrize("applied_to", [np.array, csr_array])
def test_later_rows_get_the_same_scaling_in_either_layout(fitted_on, applied_to):
    scaling = Scaling.fit(fitted_on([[1.0, 5.0], [3.0, 5.0]]), "standard")
    rows = applied_to([[0.0, 7.0]])
    assert scaling.apply(rows).tolist() == [[-2, 2]]
    assert rows.sum() == 7


def test_the_scaling_that_is_returned_is_the_one_applied():
    raw, scaled = load_split("breast_cancer", scale="none"), load_split("breast_cancer")
    assert scaled.heldout is None
    assert np.array_equal(scaled.scaling.apply(raw.training.X), scaled.training.X)
