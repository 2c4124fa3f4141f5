"""What a run prints when it ends."""

from collections.abc import Sequence

from rich.console import Console

from svmbench._records import Record
from svmbench._report.contents import without_blank_columns
from svmbench._report.document import Table
from svmbench._report.findings import scope
from svmbench._report.formats import terminal
from svmbench._report.recommendation import failures, recommendation
from svmbench._report.results import Results
from svmbench._report.tables import accuracy, answers, speed, speedups

_MOST_ROWS = 160
_MOST_LARGE_ROWS = 64
_LARGE = 10_000  # rows; on small problems, memory and speed-ups measure little but overhead


def print_summary(records: Sequence[Record], console: Console) -> None:
    """Accuracy beside time, and then which solver to use."""
    results = Results(records)
    is_large = sum(instance.n >= _LARGE for instance in results.problems) > 1
    is_narrow = terminal.room(console) < terminal.WIDTH
    tables = [_accuracy_and_time(results, is_large, is_narrow), accuracy.defaults(results)]
    tables.append(answers.landmarks(results))
    if is_large:
        each = speedups.speedups(results)
        is_short = len(each.rows) <= _MOST_LARGE_ROWS
        tables.append(each if is_short else speedups.speedup_summary(results))
    for table in tables:
        if table.rows:
            terminal.print_table(console, without_blank_columns(table))
    terminal.print_paragraph(console, scope(results))
    terminal.print_bullets(console, "Recommendation", recommendation(results) + failures(results))


def _accuracy_and_time(results: Results, is_large: bool, is_narrow: bool) -> Table:
    """A row to a cell, to a solver on a problem, or to a solver: the finest that is short."""
    each_cell = speed.runtime(results)
    if is_large and len(each_cell.rows) <= _MOST_LARGE_ROWS:
        return each_cell
    table = each_cell
    if len(results.tols) <= speed.TARGETS_ACROSS:
        has_room = not is_narrow or len(results.tols) < speed.TARGETS_ACROSS
        table = speed.overview(results, with_objective=has_room)
    return table if len(table.rows) <= _MOST_ROWS else speed.summary(results)
