"""Tables and sentences within 100 columns. Text is never read as Rich's markup."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from svmbench._report.document import Table
from svmbench._report.text import printable

_WIDTH = 100
_GUTTER = 2
_STYLES = {"best": "bold green", "failed": "yellow", "aside": "dim", None: ""}


def print_table(console: Console, table: Table) -> None:
    """Rich cannot span columns, so each group is a grid of its own, and all have equal widths."""
    indent = [0] if table.group_header else []
    widths = _widths(table, _room(console) - _GUTTER * len(indent))

    def print_rows(rows: Sequence[Sequence[Text]], is_header: bool = False) -> None:
        columns = [
            Column(
                width=width,
                justify="left" if i < len(indent) + table.text_columns else "right",
                vertical="bottom" if is_header else "top",
                overflow="fold",
            )
            for i, width in enumerate([*indent, *widths])
        ]
        grid = Grid.grid(*columns, padding=(0, _GUTTER, 0, 0))
        for row in rows:
            grid.add_row(*(Text() for _ in indent), *row)
        console.print(grid)

    print_heading(console, table.title)
    print_rows([[Text(printable(header), "dim") for header in table.headers]], is_header=True)
    for group, rows in table.groups():
        if group:
            print_line(console, group, "cyan")
        print_rows([[Text(printable(c.text), _STYLES[c.tone]) for c in r.cells] for r in rows])


def print_bullets(console: Console, title: str, sentences: Sequence[str]) -> None:
    if sentences:
        print_heading(console, title)
        grid = Grid.grid(Column(width=2), Column(overflow="fold"))
        for sentence in sentences:
            grid.add_row("-", Text(printable(sentence)))
        console.print(grid, width=_room(console))


def print_heading(console: Console, title: str) -> None:
    console.print()
    print_line(console, title, "bold")


def print_line(console: Console, line: str, style: str = "") -> None:
    console.print(Text(printable(line), style), width=_room(console), soft_wrap=False)


def _room(console: Console) -> int:
    return min(console.width, _WIDTH)


def _widths(table: Table, room: int) -> list[int]:
    """Where the table is too wide its headers wrap first, and then its widest columns."""
    headers = [printable(header) for header in table.headers]
    bodies = [
        max(cell_len(printable(row.cells[i].text)) for row in table.rows)
        for i in range(len(headers))
    ]
    room -= _GUTTER * (len(headers) - 1)
    widths = [max(body, cell_len(header)) for body, header in zip(bodies, headers, strict=True)]
    if sum(widths) > room:
        words = [max(map(cell_len, header.split()), default=1) for header in headers]
        widths = [max(pair) for pair in zip(bodies, words, strict=True)]
    while sum(widths) > room and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    return widths
