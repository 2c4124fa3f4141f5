"""What the test folders share."""

from typing import NamedTuple

import pytest
from hypothesis import settings

from svmbench._cli import main

# The same examples on every run, and no deadline, since a first call may compile.
settings.register_profile("svmbench", derandomize=True, deadline=None, database=None)
settings.load_profile("svmbench")


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def svmbench_command(capfd):
    """Run the command line in this process: `svmbench_command("solve", "iris").code`."""

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return Ran(code, *capfd.readouterr())

    return run
