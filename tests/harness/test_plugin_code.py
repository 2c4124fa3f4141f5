"""A change to any code that a plug-in imports is noticed, wherever that code lives."""

import importlib.util
import json
import sys
from types import SimpleNamespace

import pytest

from svmbench._harness import Grid, Study, run_study
from svmbench._harness.plugin_code import forget_installations, plugin_code
from svmbench._recipe import Recipe


@pytest.fixture
def write(tmp_path, monkeypatch):
    # Other tests leave the folders of their own mine.py on the path.
    kept = [folder for folder in sys.path if not folder.startswith(str(tmp_path.parent))]
    monkeypatch.setattr(sys, "path", kept)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        forget_installations()
        return str(tmp_path / "mine.py")

    return write


def installed(name, version, *, requires="", origin=None, checksum="a"):
    info = f"site/{name}.dist-info"
    metadata = f"Name: {name}\nVersion: {version}\n" + (requires and f"Requires-Dist: {requires}\n")
    files = {f"{info}/METADATA": metadata, f"{info}/RECORD": ""}
    if origin is not None:
        files[f"{info}/direct_url.json"] = json.dumps({"dir_info": origin})
    if not origin:
        files |= {f"site/{name}.py": "", f"{info}/RECORD": f"{name}.py,sha256={checksum},0\n"}
    return files


def test_its_files_are_those_that_it_imports_in_any_way(write):
    files = {
        "mine.py": "import numpy as np, first\ndef solve():\n    from parts.inner import step",
        "first.py": "try: import second\nexcept ImportError: pass",
        "second.py": "import importlib; importlib.import_module('loose.leaf')",
        "loose/leaf.py": "import mine",
        "parts/__init__.py": "",
        "parts/inner.py": "from . import fast",
        "parts/fast.so": "",
    }
    solver = write(files | {"unrelated.py": "", "parts/notes.txt": ""})
    assert plugin_code(solver).contents() == {name: text.encode() for name, text in files.items()}
    assert next(iter(plugin_code(solver).paths)) == "mine.py"


@pytest.mark.parametrize("named", ["by file", "by module"])
def test_an_edit_behind_an_editable_install_on_the_path(write, tmp_path, monkeypatch, named):
    def find_spec(name, *_):
        file = tmp_path / "checkout" / "src" / "__init__.py"
        return importlib.util.spec_from_file_location(name, file) if name == "engine" else None

    solver = write({"mine.py": "import front", "lib/front/__init__.py": "from engine import x"})
    solver = solver if named == "by file" else "front:solve"
    write({"checkout/src/__init__.py": "", "checkout/src/deep/step.py": "x = 1"})
    write({"lib/front.egg-info/top_level.txt": "front", "lib/front.egg-info/PKG-INFO": "Name: f"})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, SimpleNamespace(find_spec=find_spec)])
    before = plugin_code(solver)
    assert before.is_still_that_of(solver)
    write({"checkout/src/deep/step.py": "x = -1"})
    assert not before.is_still_that_of(solver)


@pytest.mark.parametrize(
    "change",
    [
        installed("outer", "1.1", requires="inner>=1"),
        installed("inner", "2.1", requires="edited", origin={}),
        installed("inner", "2.0", requires="edited", origin={}, checksum="b"),
        {"site/edited.py": "x = 2"},
    ],
    ids=["a version", "a requirement's", "a reinstall from a folder", "an editable requirement"],
)
def test_installed_distributions(write, tmp_path, monkeypatch, change):
    write(installed("outer", "1.0", requires="inner>=1"))
    write(installed("inner", "2.0", requires="edited", origin={}))
    write(installed("edited", "3.0", origin={"editable": True}) | {"site/edited.py": ""})
    solver = write({"mine.py": "import outer"})
    monkeypatch.syspath_prepend(tmp_path / "site")
    before = plugin_code(solver)
    assert set(before.paths) == {"mine.py", "edited.py"}
    write(change)
    assert not before.is_still_that_of(solver)


def test_a_real_library_counts_by_version_and_is_not_read(write):
    code = plugin_code(write({"mine.py": "from sklearn.svm import SVC"}))
    assert set(code.paths) == {"mine.py"}
    assert {"scikit_learn", "joblib"} <= set(code.versions)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_measures_again_after_an_edit_in_a_folder_that_the_plugin_adds(write, tmp_path, jobs):
    if jobs > 1:
        pytest.importorskip("distributed")
    plugin = f"""
import sys
sys.path.insert(0, {str(tmp_path / "src")!r})
from engine.core import SIGN
from svmbench import Solution

def solve(problem, settings):
    return Solution(weights=[1], intercept=2 * SIGN, alpha=[0.5, 0.5])
"""
    files = {"src/engine/__init__.py": "", "src/engine/core.py": "SIGN = -1", "mine.py": plugin}
    solver = write(files | {"rows.csv": "x,label\n1,0\n3,1\n"})
    recipes = (Recipe(source=str(tmp_path / "rows.csv")),)
    study = Study((Grid(recipes=recipes, solvers=(solver,), targets=(1e-6,), repeats=1),))
    (first,) = run_study(study, tmp_path / "out")
    write({"src/engine/core.py": "SIGN = 1"})
    (second,) = run_study(study, tmp_path / "out", jobs=jobs)
    assert (first.status, second.status) == ("certified", "inaccurate")
