"""A column of cells, and the table that every format with named columns becomes."""

import difflib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svmbench.datasets.dataset import DataError, Floats, counted
from svmbench.datasets.readers.spelling import DecimalMark, fold, parse_number

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Words = NDArray[np.object_]

_SPELLINGS_KEPT = 32


@dataclass(frozen=True)
class Categories:
    """A column's distinct values, sorted, and each row's place among them (−1: missing)."""

    names: list[str]
    codes: Indices


@dataclass(frozen=True, eq=False)
class Column:
    """Each cell is a number, a word or missing.

    `numbers` is NaN where a cell is not a number. `words` is "" where it is not a word, and None
    if none is. `spellings` has the file's text for the first few distinct numbers.
    """

    position: int
    name: str
    numbers: Floats
    words: Words | None = None
    spellings: dict[float, str] = field(default_factory=dict)

    def __str__(self) -> str:
        if not self.position:
            return self.name
        return f"column {self.position}" + (f" ({self.name})" if self.name else "")

    @cached_property
    def is_word(self) -> Mask:
        if self.words is None:
            return np.zeros(len(self.numbers), dtype=bool)
        return np.asarray(self.words != "")

    @cached_property
    def is_missing(self) -> Mask:
        return ~np.isfinite(self.numbers) & ~self.is_word

    @cached_property
    def is_text(self) -> bool:
        """Whether words outnumber numbers."""
        return bool(self.is_word.sum() > np.isfinite(self.numbers).sum())

    @cached_property
    def is_whole(self) -> bool:
        return not np.any(self.numbers[np.isfinite(self.numbers)] % 1)

    @cached_property
    def n_distinct(self) -> int:
        numbers = np.unique(self.numbers[np.isfinite(self.numbers)])
        words = set() if self.words is None else set(self.words) - {""}
        return len(numbers) + len({fold(word) for word in words})

    def categories(self) -> Categories:
        """Numbers in numerical order, then words in case-folded order."""
        codes = np.full(len(self.numbers), -1)
        finite = np.isfinite(self.numbers)
        values, codes[finite] = np.unique(self.numbers[finite], return_inverse=True)
        names = [self.spellings.get(value) or f"{value:.15g}" for value in values.tolist()]
        if self.words is not None:
            words = self.words[self.is_word]
            folded = {word: fold(word) for word in dict.fromkeys(words)}
            first_spelling = {key: word for word, key in reversed(folded.items())}
            code_of = {key: len(names) + i for i, key in enumerate(sorted(first_spelling))}
            codes[self.is_word] = [code_of[folded[word]] for word in words]
            names += [first_spelling[key] for key in code_of]
        return Categories(names, codes)

    def take(self, rows: Mask) -> "Column":
        words = None if self.words is None else self.words[rows]
        return replace(self, numbers=self.numbers[rows], words=words)


class ColumnBuilder:
    """Turns text into a Column a block at a time, so that a large file is never all strings."""

    def __init__(self, position: int, name: str) -> None:
        self._position, self._name = position, name
        self._numbers: list[Floats] = []
        self._words: dict[int, Words] = {}
        self._spellings: dict[float, str] = {}

    def add(self, cells: Sequence[str], mark: DecimalMark) -> None:
        try:
            numbers = _plain_numbers(cells, mark)
        except ValueError:
            value_of = {cell: parse_number(cell, mark) for cell in set(cells)}
            numbers = np.array([value_of[cell] for cell in cells], dtype=np.float64)
            word_of = {c: " ".join(c.split()) for c, value in value_of.items() if value is None}
            if word_of:
                words = np.array([word_of.get(cell, "") for cell in cells], dtype=object)
                self._words[len(self._numbers)] = words
        if len(self._spellings) < _SPELLINGS_KEPT:
            values, rows = np.unique(numbers, return_index=True)
            for value, row in zip(values[:_SPELLINGS_KEPT].tolist(), rows, strict=False):
                self._spellings.setdefault(value, cells[row].strip())
        self._numbers.append(numbers)

    def finish(self) -> Column:
        blocks, self._numbers = self._numbers, []
        words = None
        if self._words:
            blank = np.full(max(map(len, blocks)), "", dtype=object)
            parts = [self._words.get(i, blank[: len(block)]) for i, block in enumerate(blocks)]
            words = np.concatenate(parts)
        return Column(self._position, self._name, np.concatenate(blocks), words, self._spellings)


def _plain_numbers(cells: Sequence[str], mark: DecimalMark) -> Floats:
    """The fast path. Raises ValueError unless `float` reads every cell correctly."""
    text = "\0".join(cells)
    if "_" in text or (mark == "," and "." in text):
        raise ValueError("float would misread 2024_01, or 1.234 beside decimal commas")
    if mark == ",":
        cells = text.replace(",", ".").split("\0")
    return np.fromiter(map(float, cells), dtype=np.float64, count=len(cells))


@dataclass(frozen=True, eq=False)
class Origin:
    """Where each row stands in its file, for messages. `unit` is "line" or "row"."""

    name: str
    unit: str
    numbers: Indices

    def at(self, row: int | np.integer) -> str:
        return f"{self.name}, {self.unit} {self.numbers[row]}"

    def take(self, rows: Mask) -> "Origin":
        return replace(self, numbers=self.numbers[rows])


@dataclass(frozen=True, eq=False)
class Table:
    """`notes` join the summary. `n_ragged` rows have been dropped already."""

    origin: Origin
    columns: list[Column]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    n_ragged: int = 0

    def find(self, wanted: str, option: str) -> Column:
        """The column that the user means. A number counts from 1, whatever the header says."""
        if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return self.columns[int(wanted) - 1]
        for normal in (str.strip, fold, _letters):
            matches = [c for c in self.columns if c.name and normal(c.name) == normal(wanted)]
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise DataError(
                    f"{self.origin.name} has {counted(len(matches), 'column')} named {wanted!r}; "
                    f"give a number, as in {option} {matches[0].position}"
                )
        names = [column.name for column in self.columns if column.name]
        remedy = f"give a number from 1 to {len(self.columns)}"
        if "," in wanted:
            remedy = f"give {option} once for each column"
        elif nearest := difflib.get_close_matches(wanted, names, n=1):
            remedy = f"did you mean {option} {shlex.quote(nearest[0])}?"
        elif names:
            remedy += f", or one of {listing(names)}"
        raise DataError(f"{self.origin.name} has no column {wanted!r} for {option}; {remedy}")

    def option(self, option: str, column: Column) -> str:
        """The words to type so that `option` picks `column`."""
        plain = re.fullmatch(r"[^\W\d][\w.]*", column.name)
        unique = sum(other.name == column.name for other in self.columns) == 1
        return f"{option} {column.name if plain and unique else column.position}"


def _letters(name: str) -> str:
    return re.sub(r"[ _-]", "", fold(name))


def listing(items: Sequence[object], most: int = 6) -> str:
    """'a, b, c and 4 more'."""
    texts = (str(item)[:60] for item in items[:most])
    shown = ", ".join(text if text.isprintable() else repr(text) for text in texts)
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
