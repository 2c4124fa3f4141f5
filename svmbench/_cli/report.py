"""`svmbench report`: tables and figures from stored records."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder that `svmbench run --out` wrote.")
    ],
) -> None:
    """Write the tables and figures of stored records."""
    from rich.console import Console

    from svmbench._records import read_records
    from svmbench._report import print_summary, write_report

    records = read_records(folder)
    write_report(records, folder if folder.is_dir() else folder.parent)
    print_summary(records, Console())
