"""CSV, TSV and tables aligned with spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from svmbench.datasets.dataset import DataError
from svmbench.datasets.readers.columns import Table
from svmbench.datasets.readers.header import Row, is_comment
from svmbench.datasets.readers.rows import Source, read_rows
from svmbench.datasets.readers.spelling import kind_of
from svmbench.datasets.readers.streams import Lines

# In order of preference. A space must win clearly, because text cells contain spaces too.
_DELIMITERS = {"\t": 1.0, ";": 1.0, ",": 1.0, "|": 1.0, " ": 0.75}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.I)
_SAMPLE_CHARACTERS = 2_000


def read_delimited(head: list[tuple[int, str]], rest: Lines, name: str, drop_ragged: bool) -> Table:
    """`head` is the file's first lines, and `rest` the others."""
    if head and (hint := _EXCEL_HINT.fullmatch(head[0][1])):
        delimiter, head = hint[1], head[1:]
    else:
        lines = [line for _, line in head if line.strip()]
        lines = [line for line in lines if not is_comment([line])] or lines
        delimiter = max(_DELIMITERS, key=lambda d: _DELIMITERS[d] * _plausibility(lines, d))
    rows = _records(chain(head, rest), delimiter, name, first=head[0][0] if head else 1)
    return read_rows(rows, Source(name, drop_ragged, european=delimiter == ";"))


def _split(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _plausibility(lines: list[str], delimiter: str) -> float:
    """High if the rows come out equally long, with their digits in cells that are numbers.

    The second half tells "1,5;2,5" from "1,5,2,5", which csv.Sniffer cannot.
    """
    first, lines = lines[:1], lines[len(lines) // 2 :]
    try:
        widths = Counter(len(next(_split([line], delimiter))) for line in lines)
    except csv.Error:
        return 0.0
    if not widths or widths.most_common(1)[0][0] == 1:
        return 0.0
    digits: Counter[bool] = Counter()
    for line in lines[-10:]:
        for cell in next(_split([line[:_SAMPLE_CHARACTERS]], delimiter)):
            digits[kind_of(cell) == "number"] += sum(map(str.isdigit, cell))
    score = max(widths.values()) / len(lines) * (digits[True] + 1) / (digits.total() + 1)
    # Spaces that split the rows differently from the header lie inside cells, as in "3 kg".
    return score / 2 if delimiter == " " and len(first[0].split()) not in widths else score


def _records(lines: Lines, delimiter: str, name: str, first: int) -> Iterator[Row]:
    """Each record with the line that it starts on. A quoted cell may span lines."""
    reader = _split((line for _, line in lines), delimiter)
    number = first
    try:
        for cells in reader:
            following = first + reader.line_num
            if following > number + 1 and _swallows_rows(cells, delimiter):
                raise _open_quote(name, number)
            yield number, cells
            number = following
    except csv.Error as error:
        raise _open_quote(name, number) from error


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell that spans lines holds what looks like a row of the table."""
    inner = (line.split(delimiter) for cell in cells for line in cell.split("\n")[1:])
    return any(len(row) >= max(2, len(cells)) and "number" in map(kind_of, row) for row in inner)


def _open_quote(name: str, number: int) -> DataError:
    return DataError(
        f'{name}, line {number}: a cell runs on and on, as when a quote (") is never closed; '
        "close or remove the quote"
    )
