"""Which column holds the labels, and what they are for the task."""

from typing import NamedTuple

import numpy as np

from svmbench.datasets.dataset import (
    DataError,
    Dataset,
    Labels,
    Mask,
    Matrix,
    Origin,
    Task,
    counted,
    listing,
    summarise,
)
from svmbench.datasets.readers.columns import Column, LabelledMatrix, Table
from svmbench.datasets.readers.spelling import fold, index_of, quote

LABEL_NAMES = ("label", "class", "target")
# Too weak to choose a column by (y is also a coordinate), but enough to cast doubt on another.
_SUGGESTIVE_NAMES = ("y", "labels", "classes", "outcome", "response", "diagnosis", "species")
_MOST_CLASSES = 26


class Label(NamedTuple):
    """A column of labels, and the file that it is in."""

    column: Column
    origin: Origin
    are_sets: bool = False


def named_label(table: Table, columns: list[Column]) -> Column | None:
    for name in LABEL_NAMES:
        named = [column for column in columns if fold(column.name) == name]
        if len(named) > 1:
            raise _undecided(table, named)
        if named:
            return named[0]
    return None


def find_label(table: Table, columns: list[Column], task: Task, hint: str | None) -> Column | None:
    """The label: by name, else by position and number of values. `hint` is one of its values."""
    if named := named_label(table, columns):
        return named
    if task == "one-class":
        return None
    last = columns[-1]
    if task == "regression":
        return last

    if last.n_distinct == 2:
        if rivals := [column for column in columns[:-1] if _outranks(column, last)]:
            raise _undecided(table, [*rivals, last])
        return last
    two_valued = [column for column in columns if column.n_distinct == 2]
    many_valued = [c for c in columns if _could_be_classes(c, c in (columns[0], last))]
    if hint is not None:
        candidates = two_valued + many_valued
        holders = [c for c in candidates if index_of(hint, c.categories()[0]) is not None]
        if len(holders) == 1 and (holders[0] is last or holders[0].is_text):
            return holders[0]
    if not two_valued and (last in many_valued or last.n_distinct == 1):
        return last
    # A last column with one value may be the label of a file that holds only one class.
    candidates = two_valued + many_valued + ([last] if last.n_distinct == 1 else [])
    if len(two_valued) == len(candidates) == 1:
        return two_valued[0]
    if two_valued:
        raise _undecided(table, candidates)
    example = f" (such as {table.option('--label', candidates[0])})" if candidates else ""
    raise DataError(
        f"{table.origin.name}: no column is named label, class or target, or has just two "
        f"values; name the label with --label COL{example}, or add --task regression to predict "
        f"{last}"
    )


def _outranks(column: Column, last: Column) -> bool:
    """Whether `column` could as well be the label as the two-valued last column."""
    if fold(last.name) in _SUGGESTIVE_NAMES and fold(last.name) != "y":
        return fold(column.name) in _SUGGESTIVE_NAMES and column.n_distinct == 2
    if fold(column.name) in _SUGGESTIVE_NAMES:
        return column.n_distinct == 2 or (not last.is_text and _could_be_classes(column, False))
    return column.position == 1 and _is_signs(column) and not (last.is_text or _is_signs(last))


def _is_signs(column: Column) -> bool:
    return column.n_distinct == 2 and bool(np.all(np.abs(column.numbers[~column.is_missing]) == 1))


def _could_be_classes(column: Column, at_edge: bool) -> bool:
    """Whether the column could hold three or more classes. Labels seldom stand mid-table."""
    n, distinct = len(column.numbers), column.n_distinct
    if column.is_text:
        return 2 < distinct <= _MOST_CLASSES and (distinct < n or n == 3)
    return 2 < distinct <= min(12 if at_edge else 4, 0.75 * n) and column.is_whole


def _undecided(table: Table, candidates: list[Column]) -> DataError:
    candidates = sorted(candidates, key=lambda column: column.position)
    shown = candidates if len(candidates) <= 4 else [*candidates[:3], candidates[-1]]
    choices = " or ".join(table.option("--label", column) for column in shown)
    return DataError(
        f"{table.origin.name}: the label could be any of {listing(candidates, 4)}; "
        f"choose with {choices}"
    )


def label_from(
    second: Table | LabelledMatrix, rows: Table | LabelledMatrix, wanted: str | None
) -> Label:
    """The labels that the file `second` holds for the file `rows`, in the same order."""
    origin, n = second.origin, len(rows.origin.numbers)
    if len(origin.numbers) != n:
        raise DataError(
            f"{origin.name} has {counted(len(origin.numbers), 'row')}, but {rows.origin.name} has "
            f"{n:,}; give --labels a file with one label for each row, each on its own line"
        )
    if isinstance(second, LabelledMatrix):
        if second.label is None:
            raise DataError(f"{origin.name} holds no vector of labels; save them alone, or as y")
        return Label(second.label, origin, second.are_sets)
    columns = second.without(second.index_columns) or second.columns
    label = second.find(wanted, "--label") if wanted else named_label(second, columns)
    if label is None and len(columns) > 1:
        raise _undecided(second, columns)
    label = label or columns[0]
    # An id that both files have would show that they are sorted differently.
    ids = {c.name: c for c in reversed(second.columns) if c is not label and c.n_distinct == n}
    for ours in rows.columns if isinstance(rows, Table) else ():
        if (theirs := ids.get(ours.name)) and ours.n_distinct == n:
            (names, codes), (their_names, their_codes) = ours.categories(), theirs.categories()
            if names == their_names and (differs := codes != their_codes).any():
                raise DataError(
                    f"{origin.at(differs.argmax())}, {theirs}: the rows are not in the order of "
                    f"{rows.origin.name}; sort both files by that column"
                )
    return Label(label, origin)


def labelled(
    name: str,
    X: Matrix,
    label: Label | None,
    keep: Mask,
    task: Task,
    notes: list[str],
    n_ragged: int = 0,
) -> Dataset:
    """X, which has only the rows in `keep`, with their labels as the task takes them."""
    y, labels = None, None
    if label is not None:
        column, origin = label.column.take(keep), label.origin.take(keep)
        title = f"{column}" if origin.name == name else f"{column} of {origin.name}"
        if task == "one-class":
            notes = [f"{title} left out", *notes]
        elif column.position or origin.name != name:
            notes = [f"{'target' if task == 'regression' else 'label'} is {title}", *notes]
        if task == "classification":
            kinds = (bool(column.position), not column.is_word.any(), label.are_sets)
            labels = Labels(*column.categories(), origin, str(column), *kinds)
        elif task == "regression":
            if column.is_word.any():
                row, word = column.first_word
                raise DataError(
                    f"{origin.at(row)}, {column}: regression cannot predict {quote(word)}, which "
                    "is not a number; correct it, choose another --label, or leave out --task"
                )
            y = column.numbers
    if n_dropped := int(np.count_nonzero(~keep)) + n_ragged:
        notes = [*notes, f"dropped {counted(n_dropped, 'incomplete row')}"]
    return Dataset(name, X, y, summary=summarise(name, X, *notes), labels=labels)
