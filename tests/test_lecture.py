"""examples/lecture.py runs, and what it shows is what it says."""

import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from svmbench import InputError, Problem, Solution, certify, load_dataset


def test_the_lecture(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "lecture.py"))
    plt.close(names["figure"])
    printed = capsys.readouterr().out
    np.testing.assert_allclose(names["primal"].weights, names["dual"].weights, atol=1e-2)
    assert 2 <= names["support"].sum() <= 3
    assert "outside the margin: α from 0.00 to 0.00" in printed
    assert "inside the margin: α from 1.00 to 1.00" in printed
    counts = [int(count) for count in re.findall(r"(\d+) support vectors", printed)]
    assert len(counts) == 3 and counts == sorted(counts, reverse=True)
    assert (tmp_path / "lecture.png").stat().st_size > 0


def test_each_row_has_its_region():
    problem = Problem([[-3], [-1], [0.5], [1], [9]], [0, 0, 1, 1, 1], sample_weight=[1, 1, 1, 1, 0])
    regions = certify(problem, Solution(weights=[1.0], intercept=0.0)).regions
    assert list(regions) == ["outside", "on", "inside", "on", "unused"]


def test_named_sets_load_with_their_own_task():
    X, y = load_dataset("blobs", 50, n_features=3, seed=1)
    assert X.shape == (50, 3) and set(y) == {-1, 1}
    assert len(set(load_dataset("diabetes")[1])) > 100
    with pytest.raises(InputError, match="moons"):
        load_dataset("monos")
