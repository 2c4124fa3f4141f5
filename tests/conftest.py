"""What the test folders share."""

from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from svmbench._cli import main

# The same examples on every run, and nothing that depends on the clock.
settings.register_profile(
    "svmbench",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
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
