"""Reading a model file: JSON, or the text that LIBSVM's and LIBLINEAR's `train` write."""

import codecs
import json
from pathlib import Path

import numpy as np
from scipy import sparse

from svmbench._models.foreign.model import ForeignModel, kernel_named
from svmbench._problem import InputError, Linear, Matrix, Solution, Task

_LIBSVM_TASKS: dict[str, Task] = {
    "c_svc": "classification",
    "nu_svc": "classification",
    "epsilon_svr": "regression",
    "nu_svr": "regression",
    "one_class": "one-class",
}
_FORMATS = "give JSON with weights and intercept, or a LIBSVM or LIBLINEAR model file"


def read_model(path: Path) -> ForeignModel:
    """The format is told from the content, not from the name."""
    text = _text(path).strip()
    if not text:
        raise InputError(f"{path.name} is empty; save the model again")
    if text.startswith("{"):
        return _read_json(path.name, text)
    if not text.startswith(("svm_type", "solver_type")):
        raise InputError(f"{path.name} is not a model (the data comes first); {_FORMATS}")
    lines = [words for line in text.splitlines() if (words := line.split())]
    try:
        return _read_libsvm(lines) if lines[0][0] == "svm_type" else _read_liblinear(lines)
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError) as error:
        cause = f"it has no {error.args[0]}" if isinstance(error, KeyError) else error
        raise InputError(f"{path.name} is damaged ({cause}); save the model again") from None


def _text(path: Path) -> str:
    try:
        content = path.expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); check the path") from None
    # PowerShell's > writes UTF-16.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "utf-8-sig", errors="replace")


def _read_json(name: str, text: str) -> ForeignModel:
    try:
        values = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}); save the model again") from None
    if values.get("status") == "infeasible" and isinstance(values.get("alpha"), list):
        # There is no hyperplane to judge, only the α that is offered as proof of that.
        values |= {"coef": [0.0] * len(values["alpha"]), "intercept": 0.0}
    if values.get("weights") is None and values.get("coef") is None:
        raise InputError(f'{name} has no "weights"; give them, or "coef" for a kernel model')
    if values.get("intercept") is None:
        raise InputError(f'{name} has no "intercept"; give it, as 0 if the model has none')
    # Any objective or bound in the file is a claim, and is left unread.
    read = Solution(**{key: values.get(key) for key in ("weights", "coef", "intercept", "alpha")})
    return ForeignModel(
        origin="JSON",
        weights=read.weights,
        coef=read.coef,
        intercept=read.intercept,
        alpha=read.alpha,
    )


def _read_libsvm(lines: list[list[str]]) -> ForeignModel:
    header, body = _split(lines, "SV")
    if (kind := header["svm_type"][0]) not in _LIBSVM_TASKS:
        raise ValueError(f"unknown svm_type {kind}")
    labels = _labels(header, _LIBSVM_TASKS[kind])
    kernel = kernel_named(
        header["kernel_type"][0],
        *(float(header.get(name, ["nan"])[0]) for name in ("degree", "gamma", "coef0")),
    )
    if len(body) != int(header["total_sv"][0]):
        raise ValueError(f"it lists {len(body)} of its {header['total_sv'][0]} support vectors")
    return ForeignModel(
        origin="LIBSVM",
        task=_LIBSVM_TASKS[kind],
        kernel=kernel,
        labels=labels,
        intercept=-float(header["rho"][0]),
        coef=np.array([float(words[0]) for words in body]),
        support_vectors=_sparse_rows([words[1:] for words in body]),
    )


def _read_liblinear(lines: list[list[str]]) -> ForeignModel:
    header, body = _split(lines, "w")
    kind, bias = header["solver_type"][0], float(header["bias"][0])
    task: Task = "regression" if "SVR" in kind else "classification"
    if kind == "ONECLASS_SVM":
        task = "one-class"
    labels = _labels(header, task)
    n_features = int(header["nr_feature"][0])
    if len(body) != n_features + (bias >= 0):
        raise ValueError(f"it lists {len(body)} of its {n_features + (bias >= 0)} weights")
    table = np.array(body, dtype=np.float64)
    # Crammer and Singer's form keeps a column for each class.
    weights = table[:, 0] - table[:, 1] if kind == "MCSVM_CS" else table[:, 0]
    intercept = bias * float(weights[-1]) if bias >= 0 else 0.0
    differences = _differences(kind, bias)
    if task == "one-class":
        intercept, differences = -float(header["rho"][0]), ()
    return ForeignModel(
        origin="LIBLINEAR",
        task=task,
        kernel=Linear(),
        labels=labels,
        intercept=intercept,
        weights=weights[:n_features],
        bias=bias if bias > 0 else 1.0,
        differences=differences,
        advice=f"LIBLINEAR comes nearest to the SVM with -s {13 if 'SVR' in kind else 3}, "
        "a large -B and a small -e",
    )


def _differences(kind: str, bias: float) -> tuple[str, ...]:
    differences = [
        words
        for mark, words in (
            ("L2LOSS", "the squared hinge"),
            ("_LR", "the logistic loss"),
            ("L1R", "a 1-norm penalty"),
            ("MCSVM", "Crammer and Singer's loss"),
        )
        if mark in kind
    ]
    differences.append("a penalised intercept" if bias > 0 else "no intercept")
    return tuple(differences)


def _split(lines: list[list[str]], marker: str) -> tuple[dict[str, list[str]], list[list[str]]]:
    """The header's values by name, and the lines after the marker."""
    if [marker] not in lines:
        raise KeyError(f"line {marker}")
    end = lines.index([marker])
    return {words[0]: words[1:] for words in lines[:end]}, lines[end + 1 :]


def _labels(header: dict[str, list[str]], task: Task) -> tuple[int, int] | None:
    if (count := int(header["nr_class"][0])) != 2:
        raise InputError(f"the model's number of classes is {count}; train it on two classes")
    if task != "classification":
        return None
    # Both libraries predict the first label where f is positive.
    positive, negative = map(int, header["label"])
    return negative, positive


def _sparse_rows(rows: list[list[str]]) -> Matrix:
    pairs = [entry.split(":") for row in rows for entry in row]
    columns = np.array([int(index) for index, _ in pairs], dtype=np.int32)
    values = np.array([float(value) for _, value in pairs])
    if not np.isfinite(values).all() or (columns < 0).any():
        raise ValueError("a support vector has a negative index or a value that is not finite")
    columns -= columns.min(initial=1)  # indices count from 1, unless there is a 0
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array(
        (values, columns, starts), shape=(len(rows), columns.max(initial=0) + 1)
    )
