"""`pytest --benchmark-only` on a tiny study, with a solver that must make it fail."""

import subprocess
import sys
from pathlib import Path

from svmbench._records import read_records

ROOT = Path(__file__).parents[2]
STUDY = """
datasets = ["iris"]
solvers = ["interior-point", "fickle.py", "broken.py", "subgradient"]
targets = [1e-6]
"""
# Right in the harness's worker, and wrong when pytest-benchmark times it.
FICKLE = """
import sys
from dataclasses import replace
from svmbench import get_solver

def solve(problem, settings):
    solution = get_solver("interior-point").solve(problem, settings)
    return replace(solution, intercept=0) if "pytest" in sys.modules else solution
"""


def test_the_benches_judge_what_they_time_and_write_a_report(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    (tmp_path / "fickle.py").write_text(FICKLE)
    (tmp_path / "broken.py").write_text("def solve(problem, settings): return 1 / 0")
    command = [sys.executable, "-m", "pytest", "--benchmark-only", "benches/bench_suite.py"]
    command += [f"--suite={tmp_path / 'study.toml'}", f"--out={tmp_path}", "-k", "not subgradient"]
    ran = subprocess.run(
        [*command, "-p", "no:cacheprovider"], cwd=ROOT, capture_output=True, text=True
    )

    assert "2 failed, 1 passed, 1 deselected" in ran.stdout, ran.stdout + ran.stderr
    assert "ZeroDivisionError" in ran.stdout
    assert "15.7598" in ran.stdout.partition("= svmbench =")[2]
    assert {record.solver: record.status for record in read_records(tmp_path)} == {
        "interior-point": "certified",
        "fickle.py": "certified",
        "broken.py": "error",
    }
    assert (tmp_path / "report.md").is_file()
    assert list(tmp_path.rglob("*.csv"))
