"""What a run prints when it ends: the front page, without its figures."""

from collections.abc import Sequence

from rich.console import Console

from svmbench._records import Record
from svmbench._report.contents import front_of, without_blank_columns
from svmbench._report.document import Table
from svmbench._report.findings import scope
from svmbench._report.formats import terminal
from svmbench._report.recommendation import failures
from svmbench._report.results import Results
from svmbench._report.tables import answers, speed, speedups
from svmbench._report.verdict import verdict

_FEW_PROBLEMS = 2  # so few have room for every target
_MOST_ROWS = 40


def print_summary(records: Sequence[Record], console: Console) -> None:
    """The verdict comes last, where it stays on the screen."""
    results = Results(records)
    for table in _tables(results, is_narrow=terminal.room(console) < terminal.WIDTH):
        if table.rows:
            terminal.print_table(console, without_blank_columns(table))
    terminal.print_bullets(console, "Failures", failures(results))
    terminal.print_paragraph(console, scope(results))
    terminal.print_bullets(console, "Verdict", verdict(results))


def _tables(results: Results, is_narrow: bool) -> list[Table]:
    if len(results.instances) > _FEW_PROBLEMS:
        made = (make(results) for make in front_of(results).values())
        tables = [table for table in made if isinstance(table, Table)]
    elif len(results.tols) > speed.TARGETS_ACROSS:
        tables = [speed.runtime(results)]
    else:
        has_room = not is_narrow or len(results.tols) < speed.TARGETS_ACROSS
        tables = [speed.overview(results, with_objective=has_room)]
    # A study of C and σ, or one with a baseline, was run for these.
    if len(results.solvers) <= 2:
        tables.append(answers.landmarks(results))
    if results.has_baseline and len((each := speedups.speedups(results)).rows) <= _MOST_ROWS:
        tables.append(each)
    return tables
