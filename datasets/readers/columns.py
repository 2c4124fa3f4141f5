"""A column of cells, and how text becomes one."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from svmbench._problem.labels import in_order
from svmbench.datasets.dataset import DataError, Floats, Indices, Mask, Origin, counted
from svmbench.datasets.readers.spelling import DecimalMark, fold, parse_number, quote

_SPELLINGS_KEPT = 32


class Texts(NamedTuple):
    """Cells as places in a list of the distinct ones, so that each is looked at only once."""

    distinct: list[str]
    codes: Indices

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Texts":
        code_of: dict[str, int] = {}
        codes = [code_of.setdefault(cell, len(code_of)) for cell in cells]
        return cls(list(code_of), np.array(codes))

    def at(self, row: int | np.integer) -> str:
        return self.distinct[int(self.codes[row])]


@dataclass(frozen=True, eq=False)
class Column:
    """Each cell is a number, a word or missing."""

    origin: Origin
    position: int  # from 1 in a table, and 0 elsewhere
    name: str
    numbers: Floats  # NaN where a cell is not a number
    words: Texts | None = None  # code 0, for "", where a cell is not a word; None if none is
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
        if self.words is None:
            return []
        return [self.words.distinct[c] for c in dict.fromkeys(self.words.codes.tolist()) if c]

    @cached_property
    def is_word(self) -> Mask:
        return np.zeros(len(self.numbers), bool) if self.words is None else self.words.codes > 0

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
            places = [code_of.get(self._keys.get(word, ""), -1) for word in self.words.distinct]
            codes = np.where(self.is_word, np.array(places)[self.words.codes], codes)
            names += [first_spelling[key] for key in code_of]
        return tuple(names), codes

    def take(self, rows: Mask) -> "Column":
        words = self.words and Texts(self.words.distinct, self.words.codes[rows])
        return replace(self, origin=self.origin.take(rows), numbers=self.numbers[rows], words=words)


class ColumnBuilder:
    """Turns text into a Column a block at a time, so that a large file is never all strings."""

    def __init__(self, position: int, name: str, declared: Collection[str] = ()) -> None:
        self._position, self._name, self._declared = position, name, declared
        self._blocks: list[tuple[Floats, Indices]] = []
        self._code_of = {"": 0}
        self._spellings: dict[float, str] = {}
        # A declared NA is a word. So are 1 and 01, if both are declared.
        values = {cell: v for cell in declared if cell and (v := parse_number(cell)) is not None}
        counts = Counter(values.values())
        self._literal = {c for c, v in values.items() if counts[v] > 1 or not math.isfinite(v)}

    def add(
        self,
        cells: Texts | Floats,
        mark: DecimalMark = None,
        row: Callable[[int], list[str]] | None = None,
    ) -> "ColumnBuilder":
        """The cells may have been parsed already, so `row` gives a row as it was written."""
        if isinstance(cells, Texts):
            values = [None if c in self._literal else parse_number(c, mark) for c in cells.distinct]
            numbers = np.array(values, dtype=np.float64)[cells.codes]
            places = list(map(self._word_code, cells.distinct, values))
            codes = np.array(places)[cells.codes]
        else:
            numbers, codes = cells, np.broadcast_to(0, len(cells))
        if len(self._spellings) < _SPELLINGS_KEPT:
            new = np.flatnonzero(np.isfinite(numbers) & ~np.isin(numbers, list(self._spellings)))
            for i in new[np.unique(numbers[new], return_index=True)[1][:_SPELLINGS_KEPT]].tolist():
                cell = row(i)[self._position - 1] if row else cast(Texts, cells).at(i)
                self._spellings[float(numbers[i])] = cell.strip()
        self._blocks.append((numbers, codes))
        return self

    def _word_code(self, cell: str, value: float | None) -> int:
        word = " ".join(cell.split()) if value is None else ""
        return self._code_of.setdefault(word, len(self._code_of))

    def finish(self, origin: Origin) -> Column:
        blocks, self._blocks, words = self._blocks, [], None
        numbers = np.concatenate([n for n, _ in blocks])
        if len(self._code_of) > 1:
            words = Texts(list(self._code_of), np.concatenate([codes for _, codes in blocks]))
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
