import io

import pytest
from rich.console import Console

from svmbench._report import print_summary, write_report

from .fabricated import awkward_study, study


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """The folder of a report with one of each kind of figure, and names that invite trouble."""
    folder = tmp_path_factory.mktemp("report")
    write_report(awkward_study(), folder)
    return folder


@pytest.fixture(scope="session")
def full_size():
    """As many records as the standard suite makes, and more."""
    sizes = (100, 300, 1_000, 3_000, 10_000, 30_000, 100_000)
    costs = tuple(10.0**power for power in range(-5, 7))
    return study(sizes, (2, 20, 200, 2_000, 20_000), costs)


@pytest.fixture
def printed():
    """What `print_summary` shows in a pipe, or on a terminal so many columns wide."""

    def show(records, width=None):
        screen = Console(
            file=io.StringIO(), width=width, force_terminal=bool(width), color_system=None
        )
        print_summary(records, screen)
        return screen.file.getvalue()

    return show
