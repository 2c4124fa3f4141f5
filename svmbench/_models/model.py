"""A fitted model, and its predictions.

Several classes are one against one: a binary machine for each pair, and then a vote. The machines
share their support vectors, so each kernel value is computed once.

Source of the layout: Chang and Lin, "LIBSVM: a library for support vector machines" (2011).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmbench._judge import Certificate
from svmbench._models.preprocessing import Preprocessing
from svmbench._problem import Floats, Indices, Kernel, Matrix, Precomputed, Task
from svmbench._problem.kernels import expand

_VALUES_AT_ONCE = 2**22  # many classes have very many pairs, so rows vote in batches


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """
    Attributes:
        classes: the labels; none for regression and one-class, which count as one group of rows.
        class_weight: the factor that each class had on C.
        support: the support vectors' numbers among the training rows, class by class.
        n_support: how many each class has.
        support_vectors: those rows, after preprocessing; no columns for a precomputed kernel.
        dual_coef: a column for each support vector, and a row for each class but its own.
        intercept: γ for each machine. Of two classes, f > 0 is the second; of more, it is the
            first of the pair. Those are scikit-learn's signs.
        weights: ω for each machine, if the kernel is linear. This is what was certified.
        parameters: the arguments of the estimator that fits such a model.
    """

    task: Task
    kernel: Kernel
    classes: NDArray[Any]
    class_weight: Floats
    support: Indices
    n_support: Indices
    support_vectors: Matrix
    dual_coef: Floats
    intercept: Floats
    weights: Floats | None
    certificates: tuple[Certificate, ...]
    iterations: tuple[int, ...]
    n_rows: int
    preprocessing: Preprocessing
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def decision_values(self, X: Matrix) -> Floats:
        """f(x), with a column for each machine. X is already preprocessed."""
        if self.weights is not None:
            return np.asarray(X @ self.weights.T + self.intercept)
        if len(self.intercept) == 1:
            return self._expand(X, slice(None)) + self.intercept
        ends = np.cumsum(self.n_support)
        by_class = np.stack(
            [
                self._expand(X, slice(*span)).T
                for span in zip(ends - self.n_support, ends, strict=True)
            ]
        )
        first, second = pairs_of(len(self.classes))
        return np.asarray(
            (by_class[first, second - 1] + by_class[second, first]).T + self.intercept
        )

    def predict(self, X: Matrix) -> NDArray[Any]:
        """A label, a value, or ±1 for an inlier and an outlier. X is already preprocessed."""
        if self.task == "regression":
            return self.decision_values(X)[:, 0]
        if self.task == "one-class":
            return np.where(self.decision_values(X)[:, 0] >= 0, 1, -1)
        if len(self.classes) == 2:
            return self.classes.take(self.decision_values(X)[:, 0] >= 0)
        step = max(1, _VALUES_AT_ONCE // len(self.intercept))
        batches = (X[start : start + step] for start in range(0, X.shape[0], step))
        votes = [self.votes(self.decision_values(batch)) for batch in batches]
        winners: Indices = np.concatenate(votes).argmax(axis=1)  # the first wins a tie
        return self.classes[winners]

    def votes(self, values: Floats) -> Floats:
        """How many of its pairs each class wins."""
        return self.per_class(np.where(values > 0, 0.5, -0.5)) + (len(self.classes) - 1) / 2

    def per_class(self, values: Floats) -> Floats:
        """Add each pair's value to its first class, and take it from its second."""
        first, second = pairs_of(len(self.classes))
        identity = np.eye(len(self.classes))
        return np.asarray(values @ (identity[first] - identity[second]))

    @property
    def shortfall(self) -> str:
        """Which machines are not certified, and why; empty if all are."""
        failed = [m for m, each in enumerate(self.certificates) if each.status != "certified"]
        if not failed:
            return ""
        reason = self.certificates[failed[0]].reason
        if len(self.certificates) == 1:
            return f"the fit is not certified: {reason}"
        first, second = (self.classes[side[failed[0]]] for side in pairs_of(len(self.classes)))
        return (
            f"{len(failed)} of the {len(self.certificates)} pairs of classes "
            f"{'is' if len(failed) == 1 else 'are'} not certified; "
            f"for {first} against {second}, {reason}"
        )

    def _expand(self, X: Matrix, part: slice) -> Floats:
        coef = self.dual_coef[:, part].T
        if isinstance(self.kernel, Precomputed):
            return np.asarray(X[:, self.support[part]] @ coef)
        if len(coef) == 0:
            return np.zeros((X.shape[0], coef.shape[1]))
        return expand(self.kernel, X, self.support_vectors[part], coef)


def pairs_of(n_classes: int) -> tuple[Indices, Indices]:
    """The two classes of each machine: (0, 1), (0, 2), …, (1, 2), …"""
    first, second = np.triu_indices(n_classes, 1)
    return first, second
