"""Plain `pytest` runs the tests, and `pytest --benchmark-only` runs the suite in benches/."""

from pathlib import Path

import pytest

from svmbench._pytest_plugin import HAS_OWN_BENCHES

ROOT = Path(__file__).parent


def pytest_addoption(parser, pluginmanager):
    if not pluginmanager.has_plugin("svmbench"):  # an editable install can predate the entry point
        pluginmanager.import_plugin("svmbench._pytest_plugin")
    group = parser.getgroup("svmbench")
    group.addoption(
        "--suite", default="quick", help="with --benchmark-only: a suite's name, or a study file"
    )
    group.addoption(
        "--out",
        type=Path,
        default=ROOT / "results" / "latest",
        help="with --benchmark-only: where the records and the report go",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    option = config.option
    config.stash[HAS_OWN_BENCHES] = True
    if option.benchmark_only:
        option.svmbench = option.svmbench or option.suite
        option.svmbench_out = option.svmbench_out or option.out
    # pytest-benchmark's table has a row per cell and no accuracy, so it is shown only to those
    # who use that plug-in's other options.
    flags = {flag for flag in map(str, config.invocation_params.args) if "--benchmark-" in flag}
    if flags == {"--benchmark-only"}:
        option.benchmark_quiet = True


def pytest_ignore_collect(collection_path, config):
    """Leave out what would only be listed as skipped."""
    other_half = "tests" if config.option.benchmark_only else "benches/bench_suite.py"
    return collection_path.is_relative_to(ROOT / other_half) or None
