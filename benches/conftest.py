"""Running the suite in the harness before its cells are benched, and showing what it found."""

from dataclasses import replace

import pytest

from svmbench import InputError
from svmbench._cli.run_progress import showing_progress
from svmbench._cli.terminal import console, say
from svmbench._harness import (
    Cell,
    Grid,
    Progress,
    Study,
    describe_recipe,
    load_study,
    open_store,
    preview,
    run_into,
)
from svmbench._records import Record
from svmbench._report import print_summary, write_report
from svmbench.datasets import DataError

RECORDS = pytest.StashKey[list[Record]]()


def pytest_generate_tests(metafunc):
    if "cell" in metafunc.fixturenames:
        try:
            cells = preview(load_study(metafunc.config.option.suite), Progress())
        except (InputError, DataError) as error:
            raise pytest.Collector.CollectError(str(error)) from None
        metafunc.parametrize("cell", cells, ids=_name)


@pytest.fixture(scope="session")
def records(request) -> dict[Cell, Record]:
    """The harness's record of each selected cell. It can stop a solver; this process cannot."""
    config = request.config
    items = (item for item in request.session.items if "cell" in item.fixturenames)
    grids = tuple(_grid(item.callspec.params["cell"]) for item in items)
    with config.pluginmanager.get_plugin("capturemanager").global_and_fixture_disabled():
        try:
            return _run(replace(load_study(config.option.suite), grids=grids), config)
        except (InputError, DataError) as error:
            pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    if RECORDS in config.stash:
        terminalreporter.section("svmbench")
        terminalreporter.flush()
        print_summary(config.stash[RECORDS], console())
        terminalreporter.write_line(f"\nThe records and the report are in {config.option.out}")


def _run(study: Study, config: pytest.Config) -> dict[Cell, Record]:
    out = config.option.out
    say("\nThe cells run in the harness first, and then again under pytest-benchmark.")
    with open_store(out) as store:
        # A benchmark measures afresh, where `svmbench run` would reuse these.
        moved, aside = store.keep_only(())
    if moved:
        say(f"moved the last run's records to {aside}")
    with open_store(out) as store, showing_progress(every_summary=not study.built_in) as progress:
        found = run_into(store, study, progress=progress)
        config.stash[RECORDS] = list(store.records.values())
        progress.working_on("writing the report")
        write_report(config.stash[RECORDS], out)
    return found


def _name(cell: Cell) -> str:
    """Without spaces or equals signs, so that `-k` can select by it."""
    return f"{describe_recipe(cell.recipe)} {cell.label}".replace(" ", "-").replace("=", "")


def _grid(cell: Cell) -> Grid:
    return Grid(
        recipes=(cell.recipe,),
        solvers=(cell.solver,),
        targets=(cell.settings.tol,),
        threads=(cell.settings.threads,),
        time_limit=cell.settings.time_limit,
        repeats=cell.repeats,
        as_shipped=cell.as_shipped,
        trace=cell.trace,
        warm_start=cell.warm_start,
    )
