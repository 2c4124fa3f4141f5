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
from svmbench._report.tables import accuracy, speed, speedups

_MOST_ROWS = 160
_MOST_SPEEDUPS = 48
_LARGE = 10_000  # rows; on small problems a speed-up measures little but overhead


def print_summary(records: Sequence[Record], console: Console) -> None:
    """Accuracy beside time, and then which solver to use."""
    results = Results(records)
    for table in _tables(results):
        if table.rows:
            terminal.print_table(console, without_blank_columns(table))
    console.print()
    terminal.print_line(console, scope(results))
    terminal.print_bullets(console, "Recommendation", recommendation(results) + failures(results))


def _tables(results: Results) -> list[Table]:
    overview = speed.overview(results)
    tables = [overview if len(overview.rows) <= _MOST_ROWS else speed.summary(results)]
    tables.append(accuracy.defaults(results))
    if sum(case.n >= _LARGE for case in results.problems) > 1:
        each = speedups.speedups(results)
        tables.append(
            each if len(each.rows) <= _MOST_SPEEDUPS else speedups.speedup_summary(results)
        )
    return tables
