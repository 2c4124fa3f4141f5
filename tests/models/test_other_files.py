"""Models that state more than was read from them, and things that are no model."""

import gzip
import pickle
from pathlib import Path

import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, OneClassSVM

from svmbench import Gaussian, InputError, Problem, certify
from svmbench.datasets import load

INPUTS = Path(__file__).parents[1] / "inputs"
FILES = Path(__file__).parent / "files"


@pytest.mark.parametrize(
    ("name", "options", "objective"),
    [("regression", ["--epsilon", "0.25"], 0.7951388889), ("zero_based_rare_column", [], 54 / 13)],
)
def test_certified(svmbench_command, name, options, objective):
    ran = svmbench_command(
        "certify", INPUTS / f"{name}.svmlight", INPUTS / f"{name}.model", *options
    )
    lines = {line[:13].strip(): line[13:] for line in ran.out.splitlines()}
    assert (ran.code, lines["status"]) == (0, "certified")
    assert float(lines["objective"]) == pytest.approx(objective, rel=1e-8)


def test_the_task_comes_from_the_model(svmbench_command):
    data = FILES / "high_first.svm"
    assert svmbench_command("certify", data, FILES / "one_class.libsvm", "--nu", "0.2").code == 0
    assert svmbench_command("certify", data, FILES / "high_first.libsvm", "--nu", "0.2").code == 2


@pytest.mark.parametrize("nu", [0.1, 0.499, 0.8])
@pytest.mark.parametrize("tol", [0.1, 1e-3])
def test_another_nu_is_named_however_early_the_model_stopped(nu, tol):
    X = load("blobs", size=100).X
    problem = Problem(X, task="one-class", kernel=Gaussian(kernel_gamma=0.3))
    model = OneClassSVM(gamma=0.3, nu=nu, tol=tol).fit(X)
    assert f"ν = {nu}, not 0.5" in certify(problem, model).reason


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ((INPUTS / "svmlight_format.model").read_bytes(), "an SVM-light model, which is not read"),
        (pickle.dumps(SVC()), "a pickle"),
        (b"tree\nversion=v4\nnum_class=1\n", "in no model format that is read"),
        (b"\xfd7zXZ\0" + b"damaged" * 9, "not a model in plain text"),
        (b"PK\x03\x04\0\0\0\0", "not a model in plain text"),
        ((INPUTS / "ten_rows.csv").read_bytes(), "the data comes first"),
        ((INPUTS / "regression.model").read_bytes().replace(b"1:4 ", b"1;4 "), "(line 11: '1;4'"),
    ],
    ids=range(7),
)
def test_what_is_not_read_is_named(svmbench_command, tmp_path, content, words):
    (tmp_path / "model").write_bytes(content)
    ran = svmbench_command("certify", INPUTS / "two_points.svmlight", tmp_path / "model")
    assert ran.code == 2
    assert words in ran.err
    assert ("comes first" in ran.err) == ("comes first" in words)


def test_a_model_is_decoded_as_data_is(svmbench_command, tmp_path):
    text = (FILES / "high_first.libsvm").read_text().replace("\n", "\r\n")
    (tmp_path / "model").write_bytes(gzip.compress(text.encode("utf-16-le")))
    assert svmbench_command("certify", FILES / "high_first.svm", tmp_path / "model").code == 0


@pytest.mark.parametrize(
    "wrap",
    [
        lambda svc: GridSearchCV(svc, {"C": [1]}, cv=2),
        lambda svc: make_pipeline(StandardScaler(), svc),
        lambda svc: GridSearchCV(make_pipeline(StandardScaler(), svc), {"svc__C": [1]}, cv=2),
        lambda svc: make_pipeline(StandardScaler(), GridSearchCV(svc, {"C": [1]}, cv=2)),
    ],
)
def test_a_search_or_a_pipeline_is_told_what_to_give(wrap):
    data = load("blobs", size=40, n_features=3)
    model = wrap(SVC(kernel="linear", tol=1e-9)).fit(data.X, data.y)
    with pytest.raises(InputError) as caught:
        certify(Problem(data.X, data.y), model)
    inner, _, rows = str(caught.value).partition("; give ")[2].partition(", and a Problem")
    names = {"model": model, "X": data.X}
    problem = Problem(eval(rows.partition("the rows ")[2], names), data.y)
    assert certify(problem, eval(inner, names), tol=1e-4).status == "certified"
