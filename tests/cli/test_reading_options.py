"""Files that need an option, or a rule of their format, solved to optima known from cvxpy."""

import shlex
from pathlib import Path

import pytest

from svmbench._harness.study_file import read_study
from svmbench._recipe import prepare

INPUTS = Path(__file__).parents[1] / "inputs"
TEN_ROWS = 54 / 13


@pytest.fixture(autouse=True)
def _among_the_inputs(monkeypatch):
    monkeypatch.chdir(INPUTS)


@pytest.mark.parametrize(
    ("arguments", "objective"),
    [
        ("other_names.mat", TEN_ROWS),
        ("nominal.arff --one-hot all", 4.125),
        ("split_x.csv --labels split_y.csv", TEN_ROWS),
        ("multilabel.svmlight --positive 1", TEN_ROWS),
        ("three_classes.csv --classes elm,fir", 2.5),
        ("three_classes.csv --classes oak,ELM", 1),
        ("three_classes.csv --classes 'fir, oak' --positive fir", 0.25),
        ("weighted_rows.csv --weight weight --class-weight balanced", 4.25),
    ],
)
def test_objectives(solve_json, arguments, objective):
    answer = solve_json(*shlex.split(arguments), "--tol", "1e-8")
    assert answer["status"] == "certified"
    assert answer["objective"] == pytest.approx(objective, rel=1e-7)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("case.arff --positive hid", "positive class hid (2 rows), negative not hid (4)"),
        ("case.arff --classes hid,hId --class-weight hId=2", "hid (2 rows), negative hId (2)"),
        ("xy_and_a_string.mat", "12 rows, 2 features"),
    ],
)
def test_what_is_read(solve, arguments, words):
    ran = solve(*arguments.split())
    assert ran.code == 0
    assert words in ran.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("precomputed.svmlight", "add --kernel precomputed"),
        ("multilabel.svmlight", "line 3: the label '0,2'"),
        ("case.arff --positive HID", "one of had, hId, hid"),
        ("three_classes.csv", "--classes elm,fir"),
        ("three_classes.csv --classes elm", "two different classes"),
        ("three_classes.csv --classes elm,ash", "no class 'ash'"),
        ("three_classes.csv --classes elm,fir --task one-class", "drop --classes"),
        ("split_x.csv --labels absent.csv", "check the path"),
        ("split_x.csv --labels nominal.arff", "has 8 rows, but split_x.csv has 10"),
        ("ten_rows.csv --weight label", "line 2, column 3 (label): a weight is a number from 0"),
    ],
)
def test_refusals(solve, arguments, words):
    ran = solve(*arguments.split())
    assert ran.code == 2
    assert words in ran.err


@pytest.mark.parametrize(
    ("file", "names"),
    [("mixed_codes.csv", ["owner", "voucher"]), ("nominal.arff", ["sail", "spar", "tail"])],
)
def test_one_message_names_every_column_and_a_command_that_works(
    solve, svmbench_command, file, names
):
    message, _, command = solve(file, "-C", "2").err.partition("the whole command is: svmbench ")
    assert all(f"({name})" in message for name in names)
    assert "correct" not in message
    assert command.startswith(f"solve {file} -C 2 --")
    assert svmbench_command(*shlex.split(command)).code == 0


def test_a_study_has_the_same_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    (tmp_path / "x.csv").write_text("a,site,w\n1,n,2\n2,s,3\n3,n,4\n4,s,5\n")
    (tmp_path / "y.txt").write_text("1\n2\n3\n1\n")
    for classes in ("[1, 3]", '"1,3"'):
        keys = f'labels = "y.txt"\nweight = "w"\none_hot = "all"\nclasses = {classes}'
        (tmp_path / "study.toml").write_text(f'datasets = "x.csv"\n{keys}')
        problem = prepare(read_study(tmp_path / "study.toml").grids[0].recipes[0]).problem
        assert problem.X.tolist() == [[1, 1, 0], [3, 1, 0], [4, 0, 1]]
        assert (problem.y.tolist(), problem.sample_weight.tolist()) == ([-1, 1, -1], [2, 4, 5])


def test_an_encoding_is_given_on_the_command_line_or_in_a_study(solve_json, tmp_path):
    data, study = tmp_path / "data.csv", tmp_path / "study.toml"
    data.write_text("рост;класс\n-1,0;да\n1,0;нет\n", "cp1251")
    answer = solve_json(str(data), "--encoding", "cp1251", "--positive", "да")
    assert answer["weights"] == pytest.approx([-1], rel=1e-3)
    study.write_text('datasets = "data.csv"\nencoding = "cp1251"\n')
    assert prepare(read_study(study).grids[0].recipes[0]).dataset.classes == ("да", "нет")
