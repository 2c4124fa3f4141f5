"""The problem that every solver is given."""

import copy
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from svmbench._problem.arrays import (
    Floats,
    Matrix,
    as_matrix,
    as_vector,
    require_positive,
)
from svmbench._problem.errors import InputError
from svmbench._problem.hinges import Hinges
from svmbench._problem.kernels import Kernel, Linear
from svmbench._problem.labels import class_weight_per_row, encode_labels

Task: TypeAlias = Literal["classification", "regression", "one-class"]
TASKS: tuple[Task, ...] = get_args(Task)


class Problem:
    """Minimise ½‖ω‖² + C Σ max(0, 1 − y·f(x)) over f(x) = ωᵀφ(x) + γ, or another task's loss.

    Args:
        X: an array, a DataFrame or a SciPy sparse matrix, with a row per sample. It is not
            copied if it is already float64 in row order, so do not change it afterwards.
        y: two labels of any type, of which the last in order becomes +1; numbers for
            regression; nothing for one-class.
        C: the cost of a unit of slack; `math.inf` is the hard margin.
        kernel: `Gaussian` or `Polynomial`; linear by default.
        sample_weight, class_weight: factors on each row's C, as in scikit-learn.
        epsilon: the half-width of regression's tube.
        nu: one-class's bound on the share of outliers.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        C: float = 1.0,
        *,
        kernel: Kernel | None = None,
        task: Task = "classification",
        sample_weight: Any = None,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        epsilon: float = 0.1,
        nu: float = 0.5,
    ) -> None:
        _check_parameters(task, C, epsilon, nu)
        self.X: Matrix = as_matrix(X)
        self.C, self.epsilon, self.nu = float(C), float(epsilon), float(nu)
        self.task: Task = task
        self.kernel = _checked_kernel(kernel, self.X)
        self.y, self.classes = _read_targets(y, task, self.n_samples)
        self.sample_weight = self._row_weights(sample_weight, class_weight)
        self._hinges = self._build_hinges()

    @property
    def n_samples(self) -> int:
        return int(self.X.shape[0])

    @property
    def n_features(self) -> int:
        return int(self.X.shape[1])

    @property
    def is_linear(self) -> bool:
        return isinstance(self.kernel, Linear)

    @property
    def is_hard_margin(self) -> bool:
        return math.isinf(self.C)

    def __repr__(self) -> str:
        shape = f"{self.n_samples} × {self.n_features}"
        return f"Problem({shape}, {self.task}, C={self.C:g}, kernel={self.kernel})"

    def _row_weights(self, sample_weight: Any, class_weight: Any) -> Floats:
        n = self.n_samples
        weights = np.ones(n)
        if sample_weight is not None:
            weights *= _non_negative(sample_weight, "sample_weight", n)
        if class_weight is not None:
            if self.classes is None:
                raise InputError(f"{self.task} has no classes; leave out class_weight")
            per_row = class_weight_per_row(class_weight, self.y, self.classes)
            weights *= _non_negative(per_row, "class_weight", n)
        if not weights.any():
            raise InputError("every row has weight 0; give some a positive weight")
        if self.classes is not None and np.ptp(self.y[weights > 0]) == 0:
            raise InputError("one class has weight 0 throughout; give both a positive weight")
        return weights

    def _build_hinges(self) -> Hinges:
        cost = np.where(self.sample_weight > 0, self.C, 0.0) * self.sample_weight
        if self.task == "classification":
            return Hinges.classification(self.y, cost)
        if self.task == "regression":
            return Hinges.regression(self.y, cost, self.epsilon)
        return Hinges.one_class(cost, self.nu)


def hinges_of(problem: Problem) -> Hinges:
    """The problem as a sum of hinges, which is all that solvers and the judge need of its task."""
    return problem._hinges


def with_features(problem: Problem, X: Matrix) -> Problem:
    """The same problem on other coordinates for the same rows."""
    moved = copy.copy(problem)
    moved.X = X
    return moved


def with_terms(problem: Problem, X: Matrix, hinges: Hinges) -> Problem:
    """A problem of the same kind with other hinges, for a solver's own subproblems."""
    changed = with_features(problem, X)
    changed._hinges = hinges
    return changed


def alpha_per_row(problem: Problem, alpha: Floats) -> Floats:
    """From an α per term to the α per row that a Solution holds: α⁺ − α⁻ for regression."""
    hinges = hinges_of(problem)
    return hinges.coefficients(alpha) if problem.task == "regression" else hinges.per_row(alpha)


def alpha_per_term(problem: Problem, alpha: Floats) -> Floats:
    """The inverse of `alpha_per_row`."""
    hinges = hinges_of(problem)
    picked: Floats = hinges.per_term(alpha)
    return np.maximum(hinges.sign * picked, 0.0) if problem.task == "regression" else picked


def _check_parameters(task: Any, C: Any, epsilon: Any, nu: Any) -> None:
    if task not in TASKS:
        raise InputError(f"unknown task {task!r}; choose from {', '.join(TASKS)}")
    require_positive(C, "C", allow_inf=True)
    if not (1e-100 <= float(C) <= 1e100 or math.isinf(C)):
        raise InputError(f"C is {C:g}, too extreme for float64; give 1e-100 to 1e100, or inf")
    if task == "regression" and math.isinf(C):
        raise InputError("the hard margin is for classification only; give regression a finite C")
    if task == "one-class" and C != 1:
        raise InputError("one-class has no C to set; leave it at 1 and set nu")
    if not (isinstance(epsilon, Real) and 0 <= float(epsilon) < math.inf):
        raise InputError(f"epsilon is {epsilon!r}; give a finite number from 0")
    if not (isinstance(nu, Real) and 0 < float(nu) <= 1):
        raise InputError(f"nu is {nu!r}; give a number above 0 and at most 1")


def _checked_kernel(kernel: Any, X: Matrix) -> Kernel:
    if kernel is None or isinstance(kernel, Linear):
        return Linear()
    if not isinstance(kernel, Kernel):
        raise InputError(f"kernel is {kernel!r}; give Gaussian(sigma=...), Polynomial(...) or None")
    with np.errstate(over="ignore"):
        if kernel.diagonal(X).max() > 1e200:
            raise InputError("the kernel's values overflow; scale X, or lower the degree")
    return kernel


def _read_targets(y: Any, task: Task, n_rows: int) -> tuple[Floats, tuple[Any, Any] | None]:
    if task == "one-class":
        return np.ones(n_rows), None
    if y is None:
        raise InputError(f"{task} needs y; give it, or choose the one-class task")
    return (as_vector(y, "y", n_rows), None) if task == "regression" else encode_labels(y, n_rows)


def _non_negative(values: Any, name: str, n_rows: int) -> Floats:
    weights = as_vector(values, name, n_rows)
    if weights.min() < 0:
        raise InputError(f"{name} holds {weights.min():g}; give weights from 0 up")
    return weights
