"""From rows of text cells to a Table: the part that CSV, xlsx and ARFF share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from svmbench._problem.memory import require_memory
from svmbench.datasets.dataset import DataError, counted
from svmbench.datasets.readers import limits
from svmbench.datasets.readers.columns import Column, ColumnBuilder, Origin, Table
from svmbench.datasets.readers.header import (
    Layout,
    Row,
    extent,
    find_layout,
    is_comment,
    is_set_off,
)
from svmbench.datasets.readers.spelling import DecimalMark, decimal_mark

_HEAD_ROWS = 200
_HEAD_CELLS = 1_000_000
_BLOCK_CELLS = 50_000
_MIN_BLOCK_ROWS = 64
_THREE_DECIMALS = re.compile(r"^ *-?[1-9]\d{0,2}\.\d{3} *$", re.M)


@dataclass(frozen=True)
class Source:
    """`unit` is what messages call a row. `european`: decimal commas would be no surprise."""

    name: str
    drop_ragged: bool
    unit: str = "line"
    european: bool = False


def read_rows(rows: Iterable[Row], source: Source) -> Table:
    """A table whose header, if it has one, is still to be found."""
    filled = (row for row in rows if any(map(str.strip, row[1])))
    head = []
    n_telling = n_cells = 0
    for number, cells in filled:
        limits.check_columns(source.name, len(cells))
        head.append((number, cells))
        n_telling += not is_comment(cells)
        n_cells += len(cells)
        if n_telling == _HEAD_ROWS or (n_cells > _HEAD_CELLS and len(head) >= 10):
            break
    if not head:
        raise no_rows(source.name)
    layout = find_layout(head, f"{source.name}, {source.unit}")
    return build_table(chain(head[layout.start :], filled), layout, source)


def build_table(rows: Iterable[Row], layout: Layout, source: Source) -> Table:
    """A table of `rows`, which are all data."""
    width = len(layout.names)
    builders = [ColumnBuilder(j, name) for j, name in enumerate(layout.names, 1)]
    ragged: list[int] = []
    even = _even_rows(rows, layout.names, source, ragged)
    numbers, n_rows = [], 0
    mark: DecimalMark = None
    doubtful = None
    while block := list(islice(even, max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // width))):
        n_rows += len(block)
        limits.check_rows(source.name, n_rows)
        require_memory(8 * n_rows * width, source.name, limits.FEWER_ROWS, DataError)
        numbers.append(np.array([number for number, _ in block]))
        text = "\n".join(["\n".join(cells) for _, cells in block])
        mark = decimal_mark(text, mark)
        if source.european and mark is None:
            doubtful = doubtful or _THREE_DECIMALS.search(text)
        columns = zip(*(cells for _, cells in block), strict=True)
        for builder, cells in zip(builders, columns, strict=True):
            builder.add(cells, mark)
    if not n_rows:
        raise no_rows(source.name)

    notes = layout.notes + (("decimal commas",) if mark == "," else ())
    warnings: tuple[str, ...] = ()
    if doubtful and mark != ".":
        warnings = (
            f"{source.name}: the point in {doubtful[0].strip()} was read as a decimal point; "
            "if it marks thousands, save the file without thousands separators",
        )
    finished = [builder.finish() for builder in builders]
    if mark == ",":
        warnings += _comma_doubts(finished, source.name)
    origin = Origin(source.name, source.unit, np.concatenate(numbers))
    return Table(origin, finished, notes, warnings, len(ragged))


def _comma_doubts(columns: list[Column], name: str) -> tuple[str, ...]:
    """A warning if only other columns show that the commas in this one mark decimals."""
    for column in columns:
        cells = [cell for cell in column.spellings.values() if "," in cell]
        if cells and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in cells):
            return (
                f"{name}, {column}: the comma in {cells[0]} was read as a decimal comma, as in "
                "other columns; if it marks thousands, save the file without thousands separators",
            )
    return ()


def no_rows(name: str) -> DataError:
    return DataError(f"{name} has no rows of data; check that it was saved completely")


def _even_rows(
    rows: Iterable[Row], names: list[str], source: Source, ragged: list[int]
) -> Iterator[Row]:
    """The rows that have one cell for each column. Those dropped are noted in `ragged`."""
    width = len(names)
    for number, cells in rows:
        if len(cells) > width >= extent(cells):
            cells = cells[:width]
        if len(cells) == width:
            # Files that were joined repeat their header.
            if cells != names and not is_set_off(cells):
                yield number, cells
        elif is_comment(cells):
            continue
        elif source.drop_ragged:
            ragged.append(number)
        else:
            fault = "is absent" if len(cells) < width else "is extra"
            raise DataError(
                f"{source.name}, {source.unit} {number}: {counted(len(cells), 'cell')} where the "
                f"table has {width} (column {min(len(cells), width) + 1} {fault}); correct the "
                f"{source.unit}, or add --missing drop to leave such rows out"
            )
