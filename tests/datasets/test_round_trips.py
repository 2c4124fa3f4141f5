"""Whatever is written is read back exactly."""

import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from svmbench.datasets import DataError

seeded = settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
values = st.one_of(st.floats(-1e100, 1e100), st.integers(-3, 3).map(float))
matrices = arrays(np.float64, st.tuples(st.integers(2, 8), st.integers(1, 4)), elements=values)
classes = st.sampled_from([("-1", "+1"), ("0", "1"), ("2", "4"), ("benign", "Malignant")])


def signs(X):
    return [1 if i % 3 else -1 for i in range(len(X))]


def labels(X, classes):
    return [classes[sign > 0] for sign in signs(X)]


@seeded
@given(
    X=matrices,
    classes=classes,
    style=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    header=st.booleans(),
)
def test_tables(read, X, classes, style, encoding, newline, quoting, header):
    delimiter, mark = style
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=quoting)
    if header:
        writer.writerow([*(f"é{j}" for j in range(X.shape[1])), "kind"])
    for row, label in zip(X.tolist(), labels(X, classes), strict=True):
        writer.writerow([*(repr(value).replace(".", mark) for value in row), label])
    dataset = read(text.getvalue().encode(encoding), label=str(X.shape[1] + 1))
    assert dataset.X.tolist() == X.tolist()
    assert (dataset.y.tolist(), dataset.classes) == (signs(X), classes)
    assert not header or dataset.feature_names[0] == "é0"


@seeded
@given(X=matrices, classes=classes, base=st.integers(0, 1), random=st.randoms())
def test_svmlight(read, X, classes, base, random):
    X[0, [0, -1]] = 1.0  # The format cannot show an empty first or last column.
    text = ""
    for row, label in zip(X.tolist(), labels(X, classes), strict=True):
        pairs = [f"{j + base}:{value!r}" for j, value in enumerate(row) if value]
        random.shuffle(pairs)
        words = [label, random.choice(["", "qid:3"]), *pairs, random.choice(["", "# 9:9"])]
        text += random.choice(" \t").join(words) + "\n"
    dataset = read(text)
    assert dataset.X.toarray().tolist() == X.tolist()
    assert (dataset.y.tolist(), dataset.classes) == (signs(X), classes)


@seeded
@given(X=matrices, classes=classes, sparse=st.booleans())
def test_arff(read, X, classes, sparse):
    lines = [f"@attribute a{j} numeric" for j in range(X.shape[1])]
    lines += [f"@attribute class {{{','.join(classes)}}}", "@data"]
    for row, label in zip(X.tolist(), labels(X, classes), strict=True):
        entries = [f"{j} {value}" for j, value in enumerate([*row, label]) if value]
        lines.append(f"{{{','.join(entries)}}}" if sparse else ",".join(map(str, [*row, label])))
    dataset = read("\n".join(lines))
    assert (dataset.X.tolist(), dataset.y.tolist()) == (X.tolist(), signs(X))


@pytest.mark.parametrize("task", ["classification", "regression", "one-class"])
@seeded
@given(
    pieces=st.lists(
        st.sampled_from([*'012,,;\t \n\n\n"#:?-.{é', "1.5", "a", "label", "1:2", "@data"]),
        max_size=40,
    )
)
def test_any_text_gives_finite_numbers_or_one_line(read, task, pieces):
    try:
        dataset = read("".join(pieces), task=task)
    except DataError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(dataset.X.sum())
        assert min(dataset.X.shape) > 0
