"""From rows of text cells to a Sheet: the part that CSV, xlsx and ARFF share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice, repeat

import numpy as np

from svmbench.datasets.dataset import DataError, Floats, Indices, Origin, counted
from svmbench.datasets.readers import limits
from svmbench.datasets.readers.columns import Column, ColumnBuilder, Texts
from svmbench.datasets.readers.contents import Sheet, no_rows
from svmbench.datasets.readers.header import Layout, Row, extent, is_comment, is_set_off
from svmbench.datasets.readers.spelling import DecimalMark, decimal_mark

_BATCH_CELLS = 50_000
_MIN_BATCH_ROWS = 64
_THREE_DECIMALS = re.compile(r"^ *-?[1-9]\d{0,2}\.\d{3} *$", re.M)


class SheetBuilder:
    """`european`: decimal commas would be no surprise."""

    def __init__(self, layout: Layout, name: str, drop_ragged: bool, european: bool = False):
        self.layout, self._name, self.n_rows = layout, name, 0
        self._drop_ragged, self._european, self._n_ragged = drop_ragged, european, 0
        self.mark: DecimalMark = None
        self._doubtful_point: re.Match[str] | None = None
        self._numbers: list[Indices] = []
        declared = layout.declared or repeat(())
        self._columns = list(map(ColumnBuilder, count(1), layout.names, declared))

    def add_rows(self, rows: Iterable[Row]) -> "SheetBuilder":
        even, size = self._even(rows), max(_MIN_BATCH_ROWS, _BATCH_CELLS // len(self._columns))
        while batch := list(islice(even, size)):
            numbers, cells = zip(*batch, strict=True)
            columns = list(map(Texts.of, zip(*cells, strict=True)))
            self.add_columns(np.array(numbers), columns, cells.__getitem__)
        return self

    def add_columns(
        self, numbers: Indices, columns: Sequence[Texts | Floats], row: Callable[[int], list[str]]
    ) -> None:
        self.n_rows += len(numbers)
        limits.check(self._name, rows=self.n_rows)
        limits.check_memory(self._name, self.n_rows * len(self._columns))
        self._numbers.append(numbers)
        if self.mark is None:
            cells = "\n".join(chain(*(c.distinct for c in columns if isinstance(c, Texts))))
            self.mark = decimal_mark(cells)
            if self._european and self.mark is None:
                self._doubtful_point = self._doubtful_point or _THREE_DECIMALS.search(cells)
        for builder, column in zip(self._columns, columns, strict=False):
            builder.add(column, self.mark, row)

    def finish(self) -> Sheet:
        if not self.n_rows:
            raise no_rows(self._name)
        origin = Origin(self._name, self.layout.unit, np.concatenate(self._numbers))
        columns = [builder.finish(origin) for builder in self._columns]
        notes = self.layout.notes + (("decimal commas",) if self.mark == "," else ())
        remedy = "if it marks thousands, save the file without thousands separators"
        doubts = tuple(f"{doubt}; {remedy}" for doubt in islice(self._doubts(columns), 2))
        return Sheet(origin, columns, notes, doubts, self._n_ragged)

    def _doubts(self, columns: list[Column]) -> Iterator[str]:
        if self._doubtful_point and self.mark != ".":
            cell = self._doubtful_point[0].strip()
            yield f"{self._name}: the point in {cell} was read as a decimal point"
        for column in columns if self.mark == "," else ():
            cells = [cell for cell in column.spellings.values() if "," in cell]
            if cells and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in cells):
                yield f"{self._name}, {column}: the comma in {cells[0]} was read as a decimal comma"

    def _even(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows of data, each with one cell for each column."""
        names, width, unit = self.layout.names, len(self.layout.names), self.layout.unit
        for number, cells in rows:
            if number < self.layout.start or not (self.layout.declared or extent(cells)):
                continue
            if len(cells) > width >= extent(cells):
                cells = cells[:width]
            if len(cells) == width:
                # Files that were joined repeat their header.
                if self.layout.declared or (cells != names and not is_set_off(cells)):
                    yield number, cells
            elif is_comment(cells):
                continue
            elif self._drop_ragged:
                self._n_ragged += 1
            else:
                fault = "is absent" if len(cells) < width else "is extra"
                raise DataError(
                    f"{self._name}, {unit} {number}: {counted(len(cells), 'cell')} where the "
                    f"table has {width} (column {min(len(cells), width) + 1} {fault}); correct the "
                    f"{unit}, or add --missing drop to leave such rows out"
                )
