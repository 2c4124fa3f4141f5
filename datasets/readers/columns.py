"""A column of cells, and how text becomes one."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svmbench._problem.labels import in_order
from svmbench.datasets.dataset import DataError, Floats, Indices, Mask, Origin, counted
from svmbench.datasets.readers.spelling import DecimalMark, fold, parse_number, quote

_SPELLINGS_KEPT = 32


@dataclass(frozen=True, eq=False)
class Column:
    """Each cell is a number, a word or missing."""

    origin: Origin
    position: int  # from 1 in a table, and 0 elsewhere
    name: str
    numbers: Floats  # NaN where a cell is not a number
    words: NDArray[np.object_] | None = None  # "" where a cell is not a word; None if none is
    spellings: dict[float, str] = field(default_factory=dict)  # of the first few numbers
    declared: Collection[str] = ()  # the values that the file lists: all distinct, none missing
    are_sets: bool = False  # as in "1,3", a row with two labels

    def __str__(self) -> str:
        if not self.position:
            return self.name
        return f"column {self.position}" + (f" ({self.name})" if self.name else "")

    def at(self, row: int | np.integer) -> str:
        return f"{self.origin.at(row)}, {self}"

    def at_first_word(self) -> str:
        return f"{self.at(self.is_word.argmax())}: {quote(self.vocabulary[0])}"

    @cached_property
    def vocabulary(self) -> list[str]:
        """The distinct words, in the order in which they appear."""
        return [] if self.words is None else list(filter(None, dict.fromkeys(self.words)))

    @cached_property
    def is_word(self) -> Mask:
        return np.zeros(len(self.numbers), bool) if self.words is None else self.words != ""

    @cached_property
    def is_missing(self) -> Mask:
        return ~(np.isfinite(self.numbers) | self.is_word)

    @cached_property
    def is_text(self) -> bool:
        return bool(self.is_word.sum() > np.isfinite(self.numbers).sum())

    @cached_property
    def is_whole(self) -> bool:
        return not np.any(np.floor(self.numbers) < self.numbers)

    @cached_property
    def counts_up(self) -> bool:
        return bool(np.all(np.diff(self.numbers) == 1))

    @cached_property
    def n_distinct(self) -> int:
        numbers = np.unique(self.numbers[np.isfinite(self.numbers)])
        return len(numbers) + len(set(self._keys.values()))

    @cached_property
    def _keys(self) -> dict[str, str]:
        """Words with one key are one value. Case counts only between values that are declared."""
        folds = Counter(map(fold, self.declared))
        cased = {word for word in self.declared if folds[fold(word)] > 1}
        return {word: word if word in cased else fold(word) for word in self.vocabulary}

    def categories(self) -> tuple[tuple[str, ...], Indices]:
        """The distinct values, numbers before words, and each row's place among them or −1."""
        values = np.unique(self.numbers[finite := np.isfinite(self.numbers)])
        codes = np.where(finite, np.searchsorted(values, self.numbers), -1)
        names = [self.spellings.get(value) or f"{value:.15g}" for value in values.tolist()]
        if self.words is not None:
            first_spelling = {key: word for word, key in reversed(self._keys.items())}
            code_of = {key: len(names) + i for i, key in enumerate(in_order(first_spelling))}
            codes[self.is_word] = [code_of[self._keys[word]] for word in self.words[self.is_word]]
            names += [first_spelling[key] for key in code_of]
        return tuple(names), codes

    def take(self, rows: Mask) -> "Column":
        words = None if self.words is None else self.words[rows]
        return replace(self, origin=self.origin.take(rows), numbers=self.numbers[rows], words=words)


class ColumnBuilder:
    """Turns text into a Column a block at a time, so that a large file is never all strings."""

    def __init__(self, position: int, name: str, declared: Collection[str] = ()) -> None:
        self._position, self._name, self._declared = position, name, declared
        self._blocks: list[tuple[Floats, NDArray[np.object_] | None]] = []
        self._spellings: dict[float, str] = {}
        # A declared NA is a word. So are 1 and 01, if both are declared.
        values = {cell: v for cell in declared if cell and (v := parse_number(cell)) is not None}
        counts = Counter(values.values())
        self._literal = {
            c: None for c, v in values.items() if counts[v] > 1 or not math.isfinite(v)
        }

    def add(
        self,
        cells: Sequence[str] | Floats,
        mark: DecimalMark = None,
        row: Callable[[int], list[str]] | None = None,
    ) -> "ColumnBuilder":
        """The cells may have been parsed already, so `row` gives a row as it was written."""
        words = None
        if isinstance(cells, np.ndarray):
            numbers = cells
        else:
            value_of = {cell: parse_number(cell, mark) for cell in set(cells)} | self._literal
            numbers = np.array([value_of[cell] for cell in cells], dtype=np.float64)
            word_of = {c: " ".join(c.split()) for c, value in value_of.items() if value is None}
            if word_of and not word_of.keys().isdisjoint(cells):
                words = np.array([word_of.get(cell, "") for cell in cells], dtype=object)
        if len(self._spellings) < _SPELLINGS_KEPT:
            new = np.flatnonzero(np.isfinite(numbers) & ~np.isin(numbers, list(self._spellings)))
            for i in new[np.unique(numbers[new], return_index=True)[1][:_SPELLINGS_KEPT]].tolist():
                cell = row(i)[self._position - 1] if row else str(cells[i])
                self._spellings[float(numbers[i])] = cell.strip()
        self._blocks.append((numbers, words))
        return self

    def finish(self, origin: Origin) -> Column:
        blocks, self._blocks, words = self._blocks, [], None
        numbers = np.concatenate([n for n, _ in blocks])
        if any(w is not None for _, w in blocks):
            words = np.concatenate([np.full(len(n), "") if w is None else w for n, w in blocks])
        written = (words, self._spellings, self._declared)
        return Column(origin, self._position, self._name, numbers, *written)


def complete_rows(needed: list[Column], n: int, may_drop: bool) -> Mask:
    """The rows with a finite value in every column."""
    incomplete = np.zeros(n, dtype=bool)
    for column in needed:
        incomplete |= column.is_missing
    if not incomplete.any() or (may_drop and not incomplete.all()):
        return ~incomplete
    row = incomplete.argmax()
    column = next(column for column in needed if column.is_missing[row])
    fault = "infinite" if np.isinf(column.numbers[row]) else "missing"
    remedy = f"add --missing drop to leave out {counted(int(incomplete.sum()), 'such row')}"
    if incomplete.all():
        worst = max(needed, key=lambda column: int(column.is_missing.sum()))
        remedy = f"since no row is complete, --drop the emptiest columns, starting with {worst}"
    raise DataError(f"{column.at(row)}: the value is {fault}; correct it, or {remedy}")
