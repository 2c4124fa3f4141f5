"""Bad input is refused with one line that names the cause, then the remedy."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmbench import (
    Gaussian,
    InputError,
    Polynomial,
    Problem,
    Settings,
    Solution,
    SolverInfo,
    certify,
    get_solver,
)

X = np.array([[0.0, 1.0], [1.0, 0.0], [2.0, 2.0], [3.0, 1.0]])
Y = [0, 0, 1, 1]
ANSWER = Solution(weights=[1, 0], intercept=0)


def with_entry(value):
    return np.where(X == 3, value, X)


def judge(**vectors):
    return certify(Problem(X, Y), Solution(intercept=0, **vectors))


REFUSALS = [
    ("X[3, 0] is NaN", lambda: Problem(with_entry(np.nan), Y)),
    ("X[3, 0] is NaN", lambda: Problem(sparse.csc_matrix(with_entry(np.nan)), Y)),
    ("X[3, 0] is -inf", lambda: Problem(with_entry(-np.inf), Y)),
    ("X[3, 0] is 1e+200", lambda: Problem(with_entry(1e200), Y)),
    ("complex", lambda: Problem(with_entry(1j), Y)),
    ("complex", lambda: Problem(sparse.csr_array(with_entry(1j)), Y)),
    ("no rows", lambda: Problem(np.empty((0, 2)), [])),
    ("no columns", lambda: Problem(np.empty((4, 0)), Y)),
    ("shape (4,)", lambda: Problem([1, 2, 3, 4], Y)),
    ("shape ()", lambda: Problem(None, Y)),
    ("not a rectangle", lambda: Problem([[1, 2], [3]], [0, 1])),
    ("not a rectangle", lambda: Problem(pd.DataFrame({"a": list("wxyz")}), Y)),
    ("4 rows but y has 3", lambda: Problem(X, [0, 1, 1])),
    ("shape (4, 2)", lambda: Problem(X, X)),
    ("needs y", lambda: Problem(X)),
    ("one class only", lambda: Problem(X, [1, 1, 1, 1])),
    ("3 classes", lambda: Problem(X, [0, 1, 2, 2])),
    ("missing label", lambda: Problem(X, [0, 0, 1, np.nan])),
    ("missing label", lambda: Problem(X, ["a", "a", None, None])),
    ("missing label", lambda: Problem(X, ["a", "a", np.nan, np.nan])),
    ("missing label", lambda: Problem(X, pd.array([True, True, None, None]))),
    ("y[1] is NaN", lambda: Problem(X, [0, np.nan, 1, 2], task="regression")),
    ("C is 0", lambda: Problem(X, Y, C=0)),
    ("C is -1", lambda: Problem(X, Y, C=-1)),
    ("C is nan", lambda: Problem(X, Y, C=math.nan)),
    ("C is '1'", lambda: Problem(X, Y, C="1")),
    ("unknown task", lambda: Problem(X, Y, task="ranking")),
    ("classification only", lambda: Problem(X, Y, C=math.inf, task="regression")),
    ("one-class has no C", lambda: Problem(X, C=2, task="one-class")),
    ("epsilon is -1", lambda: Problem(X, Y, task="regression", epsilon=-1)),
    ("nu is 0", lambda: Problem(X, task="one-class", nu=0)),
    ("nu is 1.5", lambda: Problem(X, task="one-class", nu=1.5)),
    ("sample_weight holds -1", lambda: Problem(X, Y, sample_weight=[1, -1, 1, 1])),
    ("sample_weight has 2", lambda: Problem(X, Y, sample_weight=[1, 1])),
    ("every row has weight 0", lambda: Problem(X, Y, sample_weight=[0, 0, 0, 0])),
    ("one class has weight 0", lambda: Problem(X, Y, sample_weight=[1, 1, 0, 0])),
    ("class_weight names 2", lambda: Problem(X, Y, class_weight={2: 1})),
    ("class_weight is 'even'", lambda: Problem(X, Y, class_weight="even")),
    ("has no classes", lambda: Problem(X, Y, task="regression", class_weight="balanced")),
    ("kernel is 'rbf'", lambda: Problem(X, Y, kernel="rbf")),
    ("overflow", lambda: Problem(X * 1e50, Y, kernel=Polynomial(degree=9))),
    ("one width", lambda: Gaussian()),
    ("one width", lambda: Gaussian(1, kernel_gamma=1)),
    ("sigma is 0", lambda: Gaussian(0)),
    ("kernel_gamma is -1", lambda: Gaussian(kernel_gamma=-1)),
    ("coef0 is -1, which can make K indefinite", lambda: Polynomial(coef0=-1)),
    ("degree is 2.5, which can make K indefinite", lambda: Polynomial(degree=2.5)),
    ("degree is -1, which can make K indefinite", lambda: Polynomial(degree=-1)),
    ("kernel_gamma is -1", lambda: Polynomial(kernel_gamma=-1)),
    ("tol is 0", lambda: Settings(tol=0)),
    ("tol is 1", lambda: Settings(tol=1)),
    ("time limit is -1", lambda: Settings(time_limit=-1)),
    ("threads is 0", lambda: Settings(threads=0)),
    ("seed is 0.5", lambda: Settings(seed=0.5)),
    ("tasks is 'regression'", lambda: SolverInfo(tasks="regression")),
    ("did you mean smo?", lambda: get_solver("smoo")),
    ("no solver file", lambda: get_solver("absent.py")),
    ("intercept cannot be read", lambda: Solution(weights=[1], intercept=[1, 2])),
    ("weights cannot be read", lambda: Solution(weights=["a"], intercept=0)),
    ("has no weights", lambda: judge()),
    ("weights has 3 values", lambda: judge(weights=[1, 2, 3])),
    ("alpha has 1 values", lambda: judge(weights=[1, 2], alpha=[1])),
    ("has no coef", lambda: certify(Problem(X, Y, kernel=Gaussian(1)), ANSWER)),
    ("lower_bound is nan", lambda: certify(Problem(X, Y), ANSWER, lower_bound=math.nan)),
    ("X has 1 columns", lambda: ANSWER.decision_function(Problem(X, Y), [[1.0]])),
]


@pytest.mark.parametrize(("cause", "call"), REFUSALS, ids=[cause for cause, _ in REFUSALS])
def test_refusal_is_one_line_with_cause_and_remedy(cause, call):
    with pytest.raises(InputError) as refusal:
        call()
    message = str(refusal.value)
    assert cause in message
    assert "; " in message
    assert "\n" not in message


@pytest.mark.parametrize("C", [1e308, 1e-320])
def test_a_C_whose_sums_overflow_or_vanish_is_refused(C):
    with pytest.raises(InputError, match="too extreme"):
        Problem([[0], [1]], [0, 1], C)


@pytest.mark.parametrize("convert", [lambda frame: frame, pd.DataFrame.convert_dtypes])
def test_a_gap_in_a_nullable_column_is_named_as_nan_is(convert):
    frame = convert(pd.read_csv(Path(__file__).parents[1] / "inputs" / "nullable_gap.csv"))
    with pytest.raises(InputError, match=r"X\[10, 1\] is NaN"):
        Problem(frame[["a", "b"]], frame["label"])
    with pytest.raises(InputError, match=r"y\[10\] is NaN"):
        Problem(frame[["a"]], frame["b"], task="regression")
