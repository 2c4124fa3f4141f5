"""Programs that were written against a release still run. Each folder here is frozen."""

import runpy
from pathlib import Path

import pytest

PROGRAMS = {
    path.parent.name: runpy.run_path(str(path))
    for path in sorted(Path(__file__).parent.glob("*/program.py"))
}


@pytest.mark.parametrize(
    ("run", "part"),
    [
        pytest.param(program["run"], part, id=f"{release}-{part.__name__}")
        for release, program in PROGRAMS.items()
        for part in program["PARTS"]
    ],
)
def test_a_released_program_still_runs(run, part, tmp_path):
    run(part, tmp_path)
