"""`svmbench report`: tables and figures from stored records."""

from pathlib import Path
from typing import Annotated

import typer

from svmbench._cli.terminal import console, say


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder that `svmbench run --out` wrote.")
    ],
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="OLD",
            help="Show what changed since this earlier run; exit 1 if accuracy was lost.",
        ),
    ] = None,
) -> None:
    """Make findings, tables and figures from stored records."""
    from svmbench._problem import InputError
    from svmbench._records import Record, read_records
    from svmbench._report import print_changes, print_summary, write_report

    def records_in(path: Path) -> list[Record]:
        if records := read_records(path):
            return records
        raise InputError(f"{path} holds no records; make some with `svmbench run --out`")

    records = records_in(folder)
    lost_accuracy = False
    if against is None:
        print_summary(records, console())
    else:
        lost_accuracy = print_changes(records, records_in(against), console())
    out = folder if folder.is_dir() else folder.parent
    write_report(records, out)
    say(f"wrote {out / 'report.md'} and {out / 'report.html'}")
    if lost_accuracy:
        raise typer.Exit(1)
