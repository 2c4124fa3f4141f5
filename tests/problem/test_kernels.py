"""Kernels against scikit-learn's, and against their definitions where rounding bites."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel

from svmbench import Gaussian, Polynomial
from svmbench._problem.kernels import Linear, expand

PAIRS = [
    (Linear(), linear_kernel),
    (Gaussian(sigma=2), lambda A, B: rbf_kernel(A, B, gamma=1 / 8)),
    (Polynomial(3, 0.5, 2), lambda A, B: polynomial_kernel(A, B, degree=3, gamma=0.5, coef0=2)),
]


def rows(n, layout):
    if layout == "dense":
        return np.random.default_rng(n).normal(size=(n, 4))
    return sparse.random_array((n, 400), density=layout, format="csr", rng=n)


@pytest.mark.parametrize("layout", ["dense", 0.2, 0.005])
@pytest.mark.parametrize(("kernel", "peer"), PAIRS)
def test_kernel_matches_scikit_learn(kernel, peer, layout):
    A, B = rows(30, layout), rows(20, layout)
    assert_allclose(kernel.matrix(A, B), peer(A, B), atol=1e-12)
    assert_allclose(kernel.diagonal(A), np.diag(peer(A, A)), atol=1e-12)


@pytest.mark.parametrize("layout", ["dense", 0.005])
@pytest.mark.parametrize(("kernel", "peer"), PAIRS)
def test_expansion_in_blocks_equals_the_whole_product(kernel, peer, layout):
    points, X = rows(600, layout), rows(900, layout)
    coef = np.sin(np.arange(900)) * (np.arange(900) % 5 > 0)
    assert_allclose(expand(kernel, points, X, coef), peer(points, X) @ coef, atol=1e-9)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_gaussian_is_accurate_far_from_the_origin(layout):
    X = rows(20, "dense") + 1e8
    exact = np.exp(-cdist(X, X, "sqeuclidean") / 2)
    assert_allclose(Gaussian(sigma=1).matrix(layout(X), layout(X)), exact, atol=1e-12)


def test_sigma_and_kernel_gamma_are_one_width():
    assert Gaussian(sigma=2) == Gaussian(kernel_gamma=0.125)
    assert Gaussian(kernel_gamma=0.125).sigma == 2


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_the_gaussian_keeps_its_digits_in_clusters_far_apart(layout):
    X = np.zeros((4, 300))
    X[:, 0] = [0, 1, 1e9, 1e9 + 1]
    pair = [[1, np.exp(-0.5)], [np.exp(-0.5), 1]]
    K = Gaussian(sigma=1).matrix(layout(X), layout(X))
    assert_allclose(K, np.kron(np.eye(2), pair), atol=1e-15)
