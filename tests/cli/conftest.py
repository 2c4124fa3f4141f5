import json
from contextlib import nullcontext

import pytest

from svmbench import _harness


@pytest.fixture(scope="session")
def _worker():
    with _harness.Worker() as worker:
        yield worker


@pytest.fixture
def solve(svmbench_command, _worker, monkeypatch):
    """Run `svmbench solve`, in one worker process for all tests, since each start takes seconds."""
    monkeypatch.setattr(_harness, "Worker", lambda: nullcontext(_worker))
    return lambda *arguments: svmbench_command("solve", *arguments)


@pytest.fixture
def solve_json(solve):
    """The object that `solve --json` prints, which must be strict JSON and alone on stdout."""

    def parsed(*arguments):
        ran = solve(*arguments, "--json")
        answer = json.loads(ran.out, parse_constant=pytest.fail)
        assert ran.code == (0 if answer["status"] == "certified" else 1), ran.err
        return answer

    return parsed
