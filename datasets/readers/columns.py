"""A column of cells, and the table or matrix that every format becomes."""

import difflib
import math
import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svmbench._problem.labels import in_order
from svmbench.datasets.dataset import (
    DataError,
    Floats,
    Indices,
    Mask,
    Matrix,
    Origin,
    ReadOptions,
    counted,
    listing,
)
from svmbench.datasets.readers.spelling import DecimalMark, fold, parse_number

Words = NDArray[np.object_]

_SPELLINGS_KEPT = 32


@dataclass(frozen=True, eq=False)
class Column:
    """Each cell is a number, a word or missing.

    `numbers` is NaN where a cell is not a number. `words` is "" where it is not a word, and None
    if none is. `spellings` has the file's text for the first few distinct numbers. `declared`
    has the values that the file lists for the column, which are all distinct and none missing.
    """

    position: int
    name: str
    numbers: Floats
    words: Words | None = None
    spellings: dict[float, str] = field(default_factory=dict)
    declared: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.position:
            return self.name
        return f"column {self.position}" + (f" ({self.name})" if self.name else "")

    @cached_property
    def is_word(self) -> Mask:
        return np.zeros(len(self.numbers), bool) if self.words is None else self.words != ""

    @cached_property
    def is_missing(self) -> Mask:
        return ~(np.isfinite(self.numbers) | self.is_word)

    @cached_property
    def is_text(self) -> bool:
        """Whether words outnumber numbers."""
        return bool(self.is_word.sum() > np.isfinite(self.numbers).sum())

    @cached_property
    def is_whole(self) -> bool:
        return not np.any(np.floor(self.numbers) < self.numbers)

    @cached_property
    def n_distinct(self) -> int:
        numbers = np.unique(self.numbers[np.isfinite(self.numbers)])
        return len(numbers) + len(set(self._keys.values()))

    @cached_property
    def first_word(self) -> tuple[int, str]:
        assert self.words is not None
        return (row := int(self.is_word.argmax())), self.words[row]

    @cached_property
    def _keys(self) -> dict[str, str]:
        """Words with one key are one value. Case counts only between values that are declared."""
        folds = Counter(map(fold, self.declared))
        cased = {word for word in self.declared if folds[fold(word)] > 1}
        words = dict.fromkeys(() if self.words is None else self.words)
        return {word: word if word in cased else fold(word) for word in words if word}

    def categories(self) -> tuple[tuple[str, ...], Indices]:
        """The distinct values, numbers before words, and each row's place among them or −1."""
        codes = np.full(len(self.numbers), -1)
        finite = np.isfinite(self.numbers)
        values = np.unique(self.numbers[finite])
        codes[finite] = np.searchsorted(values, self.numbers[finite])
        names = [self.spellings.get(value) or f"{value:.15g}" for value in values.tolist()]
        if self.words is not None:
            first_spelling = {key: word for word, key in reversed(self._keys.items())}
            code_of = {key: len(names) + i for i, key in enumerate(in_order(first_spelling))}
            codes[self.is_word] = [code_of[self._keys[word]] for word in self.words[self.is_word]]
            names += [first_spelling[key] for key in code_of]
        return tuple(names), codes

    def take(self, rows: Mask) -> "Column":
        words = None if self.words is None else self.words[rows]
        return replace(self, numbers=self.numbers[rows], words=words)


class ColumnBuilder:
    """Turns text into a Column a block at a time, so that a large file is never all strings."""

    def __init__(self, position: int, name: str, declared: Sequence[str] = ()) -> None:
        self._column = Column(position, name, np.empty(0), declared=tuple(declared))
        self._blocks: list[tuple[Floats, Words | None]] = []
        # A declared NA is a word. So are 1 and 01, if both are declared.
        values = {cell: parse_number(cell, None) for cell in declared if cell}
        counts = Counter(values.values())
        self._literal = {
            cell: None
            for cell, value in values.items()
            if value is not None and (counts[value] > 1 or not math.isfinite(value))
        }

    def add(
        self,
        cells: Sequence[str] | Floats,
        mark: DecimalMark,
        row: Callable[[int], list[str]] | None = None,
    ) -> "ColumnBuilder":
        """`row` gives a row of the table as it was written."""
        words, spellings = None, self._column.spellings
        if isinstance(cells, np.ndarray):
            numbers = cells
        else:
            value_of = {cell: parse_number(cell, mark) for cell in set(cells)} | self._literal
            numbers = np.array([value_of[cell] for cell in cells], dtype=np.float64)
            word_of = {c: " ".join(c.split()) for c, value in value_of.items() if value is None}
            if word_of and not word_of.keys().isdisjoint(cells):
                words = np.array([word_of.get(cell, "") for cell in cells], dtype=object)
        if len(spellings) < _SPELLINGS_KEPT:
            new = np.flatnonzero(np.isfinite(numbers) & ~np.isin(numbers, list(spellings)))
            for i in new[np.unique(numbers[new], return_index=True)[1][:_SPELLINGS_KEPT]].tolist():
                cell = row(i)[self._column.position - 1] if row else str(cells[i])
                spellings[float(numbers[i])] = cell.strip()
        self._blocks.append((numbers, words))
        return self

    def finish(self) -> Column:
        blocks, self._blocks, words = self._blocks, [], None
        if any(block is not None for _, block in blocks):
            words = np.concatenate(
                [np.full(len(n), "", object) if w is None else w for n, w in blocks]
            )
        return replace(self._column, numbers=np.concatenate([n for n, _ in blocks]), words=words)


@dataclass(frozen=True, eq=False)
class LabelledMatrix:
    """`first_index` is the file's number for X's first column. `lack` says why it has no label."""

    origin: Origin
    X: Matrix
    label: Column | None
    first_index: int = 1
    are_sets: bool = False
    lack: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """`notes` join the summary. `n_ragged` rows have been dropped already."""

    origin: Origin
    columns: list[Column]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    n_ragged: int = 0

    def named(self, wanted: str) -> list[Column]:
        """The columns of that name, or else of that name in another case or spacing."""
        return next(filter(None, (names.get(form(wanted)) for form, names in self._names)), [])

    @cached_property
    def _names(self) -> list[tuple[Callable[[str], str], dict[str, list[Column]]]]:
        found: list[tuple[Callable[[str], str], dict[str, list[Column]]]] = []
        for form in (str.strip, fold, _letters):
            names: dict[str, list[Column]] = {}
            found.append((form, names))
            for column in filter(lambda column: column.name, self.columns):
                names.setdefault(form(column.name), []).append(column)
        return found

    def find(self, wanted: str, option: str) -> Column:
        """The column that the user means. A number counts from 1, whatever the header says."""
        if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return self.columns[int(wanted) - 1]
        if len(matches := self.named(wanted)) == 1:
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

    @cached_property
    def index_columns(self) -> list[Column]:
        """The row labels that pandas and R write as leading columns without a name."""
        found = []
        for column in self.columns[:-1] if any(c.name for c in self.columns) else ():
            unnamed = re.fullmatch(r"|unnamed: 0(\.\d+)?", fold(column.name))
            if (
                unnamed and column.is_whole and column.n_distinct >= min(3, len(column.numbers))
            ) or (fold(column.name) == "index" and counts_up(column)):
                found.append(column)
            elif not column.is_missing.all():
                break
        return found

    def without(self, dropped: Sequence[Column]) -> list[Column]:
        """The other columns, except blank ones."""
        return [c for c in self.columns if c not in dropped and (c.name or not c.is_missing.all())]


def _letters(name: str) -> str:
    return re.sub(r"[ _-]", "", fold(name))


def counts_up(column: Column) -> bool:
    numbers = column.numbers
    return bool(numbers[-1] - numbers[0] == len(numbers) - 1 and np.all(np.diff(numbers) == 1))


def no_rows(name: str) -> DataError:
    return DataError(f"{name} has no rows of data; check that it was saved completely")


def complete_rows(needed: list[tuple[Column, Origin]], n: int, options: ReadOptions) -> Mask:
    """The rows with a finite value in every column. Others are an error, unless dropped."""
    incomplete = np.zeros(n, dtype=bool)
    for column, _ in needed:
        incomplete |= column.is_missing
    if not incomplete.any() or (options.missing == "drop" and not incomplete.all()):
        return ~incomplete
    row = incomplete.argmax()
    column, origin = next(pair for pair in needed if pair[0].is_missing[row])
    fault = "infinite" if np.isinf(column.numbers[row]) else "missing"
    remedy = f"add --missing drop to leave out {counted(int(incomplete.sum()), 'such row')}"
    if incomplete.all():
        worst = max((column for column, _ in needed), key=lambda c: int(c.is_missing.sum()))
        remedy = "since no row is complete, --drop the emptiest columns"
        remedy += f", starting with --drop {worst.position}" if worst.position else ""
    raise DataError(f"{origin.at(row)}, {column}: the value is {fault}; correct it, or {remedy}")
