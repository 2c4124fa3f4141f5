"""What a file holds, whatever its format: a sheet of columns, or a matrix and its labels."""

import difflib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from svmbench.datasets.dataset import DataError, Matrix, Origin, listing
from svmbench.datasets.readers.columns import Column
from svmbench.datasets.readers.spelling import fold


@dataclass(frozen=True, eq=False)
class LabelledMatrix:
    origin: Origin
    X: Matrix
    label: Column | None
    first_index: int = 1  # the file's number for X's first column
    lack: str = ""  # why it has no label


@dataclass(frozen=True, eq=False)
class Sheet:
    origin: Origin
    columns: list[Column]
    notes: tuple[str, ...] = ()  # for the summary
    warnings: tuple[str, ...] = ()
    n_ragged: int = 0  # rows that have been dropped already

    def named(self, wanted: str) -> list[Column]:
        """The columns of that name, or else of that name in another case or spacing."""
        alike = self._by_letters.get(_letters(wanted), [])
        exact = [column for column in alike if column.name == wanted.strip()]
        return exact or [column for column in alike if fold(column.name) == fold(wanted)] or alike

    @cached_property
    def _by_letters(self) -> dict[str, list[Column]]:
        found: dict[str, list[Column]] = {}
        for column in filter(lambda column: column.name, self.columns):
            found.setdefault(_letters(column.name), []).append(column)
        return found

    def find(self, wanted: str, option: str) -> Column:
        """The column that the user means. A number counts from 1, whatever the header says."""
        if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return self.columns[int(wanted) - 1]
        if len(matches := self.named(wanted)) == 1:
            return matches[0]
        names = [column.name for column in self.columns if column.name]
        remedy = f"give a number from 1 to {len(self.columns)}"
        if matches:
            remedy = f"give a number, as in {option} {matches[0].position}"
        elif "," in wanted:
            remedy = f"give {option} once for each column"
        elif nearest := difflib.get_close_matches(wanted, names, n=1):
            remedy = f"did you mean {option} {shlex.quote(nearest[0])}?"
        elif names:
            remedy += f", or one of {listing(names)}"
        found = f"{len(matches)} columns named" if matches else "no column"
        raise DataError(f"{self.origin.name} has {found} {wanted!r} for {option}; {remedy}")

    def option(self, option: str, column: Column) -> str:
        """The words to type so that `option` picks `column`."""
        plain = re.fullmatch(r"[^\W\d][\w.]*", column.name) and len(self.named(column.name)) == 1
        return f"{option} {column.name if plain else column.position}"

    @cached_property
    def index_columns(self) -> list[Column]:
        """The row labels that pandas and R write as leading columns without a name."""
        found = []
        for column in self.columns[:-1] if any(c.name for c in self.columns) else ():
            unnamed = re.fullmatch(r"|unnamed: 0(\.\d+)?", fold(column.name))
            varied = unnamed and column.n_distinct >= min(3, len(column.numbers))
            if (varied and column.is_whole) or (fold(column.name) == "index" and column.counts_up):
                found.append(column)
            elif not column.is_missing.all():
                break
        return found

    def without(self, dropped: Sequence[Column]) -> list[Column]:
        """The other columns, except blank ones."""
        return [c for c in self.columns if c not in dropped and (c.name or not c.is_missing.all())]


Contents = Sheet | LabelledMatrix


def _letters(name: str) -> str:
    return re.sub(r"[ _-]", "", fold(name))


def no_rows(name: str) -> DataError:
    return DataError(f"{name} has no rows of data; check that it was saved completely")
