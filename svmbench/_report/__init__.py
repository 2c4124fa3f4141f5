"""Tables, figures and findings. Each is a pure function of the records."""

import csv
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from svmbench._records import Record
from svmbench._report.solution_plot import check_plottable, plot_solution

__all__ = ["check_plottable", "plot_solution", "print_summary", "write_report"]

_FIELDS = ("dataset", "n_samples", "solver", "tol", "status", "relative_gap", "seconds")


def _rows(records: Sequence[Record]) -> list[list[str]]:
    values = ([getattr(record, name) for name in _FIELDS] for record in records)
    return [[f"{v:.3g}" if isinstance(v, float) else str(v) for v in row] for row in values]


def write_report(records: Sequence[Record], out: Path) -> None:
    (out / "tables").mkdir(parents=True, exist_ok=True)
    rows = [list(_FIELDS), *_rows(records)]
    with (out / "tables" / "accuracy.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    rows.insert(1, ["---"] * len(_FIELDS))
    (out / "report.md").write_text("".join(f"|{'|'.join(row)}|\n" for row in rows), "utf-8")


def print_summary(records: Sequence[Record], console: Console) -> None:
    table = Table(*_FIELDS)
    for row in _rows(records):
        table.add_row(*map(Text, row))
    console.print(table)
