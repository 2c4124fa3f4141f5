"""Which column holds the labels, and what they mean for the task."""

import shlex
from dataclasses import dataclass

import numpy as np

from svmbench.datasets.dataset import DataError, Floats, Task, describe_classes
from svmbench.datasets.readers.columns import Column, Origin, Table, listing
from svmbench.datasets.readers.spelling import fold, parse_number, quote

LABEL_NAMES = ("label", "class", "target")
# Too weak to choose a column by (y is also a coordinate), but enough to cast doubt on another.
_SUGGESTIVE_NAMES = ("y", "labels", "classes", "outcome", "response", "diagnosis", "species")
_MOST_CLASSES = 26


@dataclass(frozen=True)
class Labels:
    y: Floats | None
    classes: tuple[str, str] | None = None
    notes: tuple[str, ...] = ()


def find_label(
    table: Table, columns: list[Column], task: Task, positive: str | None
) -> Column | None:
    """The label among `columns`: by name, else by position and number of values."""
    for name in LABEL_NAMES:
        named = [column for column in columns if fold(column.name) == name]
        if len(named) > 1:
            raise _undecided(table, named)
        if named:
            return named[0]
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
    if positive is not None:
        holders = [c for c in two_valued + many_valued if _match(c.categories().names, positive)]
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


def _match(names: list[str], wanted: str) -> list[int]:
    """Which of a column's values the user means: "+1", "1" and "1.0" are all the same."""
    number = parse_number(wanted, ".")
    return [
        code
        for code, name in enumerate(names)
        if fold(name) == fold(wanted) or (number is not None and parse_number(name, ".") == number)
    ]


def encode(label: Column | None, origin: Origin, task: Task, positive: str | None) -> Labels:
    """The task's y, from a column with nothing missing."""
    if positive is not None and task != "classification":
        raise DataError(f"--positive picks a class, and --task {task} has none; leave one out")
    if label is None:
        return Labels(None)
    if task == "one-class":
        return Labels(None, notes=(f"{label} left out",))
    if task == "classification":
        return _two_classes(label, origin, positive)
    if label.words is not None and label.is_word.any():
        row = label.is_word.argmax()
        raise DataError(
            f"{origin.at(row)}, {label}: regression cannot predict {quote(label.words[row])}, "
            "which is not a number; correct it, choose another --label, or leave out --task"
        )
    return Labels(label.numbers, notes=(f"target is {label}",) if label.position else ())


def _two_classes(label: Column, origin: Origin, positive: str | None) -> Labels:
    categories = label.categories()
    names, codes = categories.names, categories.codes
    if len(names) == 1:
        other = "choose another --label, " if label.position else ""
        raise DataError(
            f"{origin.name}: {label} has only one class, {quote(names[0])}; add rows of a second "
            f"class, {other}or use --task one-class"
        )
    if positive is None and len(names) > 2:
        raise _too_many_classes(label, origin)
    chosen = [1] if positive is None else _match(names, positive)
    if not chosen:
        raise DataError(
            f"{origin.name}: {label} has no class {positive!r}; --positive takes one of "
            f"{listing(names)}"
        )
    negative = names[1 - chosen[0]] if len(names) == 2 else f"not {names[chosen[0]]}"
    classes = (negative, names[chosen[0]])
    y = np.where(codes == chosen[0], 1.0, -1.0)
    notes = (f"label is {label}",) if label.position else ()
    return Labels(y, classes, (*notes, describe_classes(classes, y)))


def _too_many_classes(label: Column, origin: Origin) -> DataError:
    categories = label.categories()
    names, codes = categories.names, categories.codes
    counts = np.bincount(codes)
    by_size = np.argsort(-counts, kind="stable")
    # Point outside the two largest classes: that is where a typing error would be.
    row = np.isin(codes, by_size[:2], invert=True).argmax()
    example = shlex.quote(names[by_size[0]])
    remedy = f"set one against the rest with --positive VALUE (such as --positive {example})"
    if not label.is_word.any():
        remedy += ", or add --task regression"
    if label.position:
        remedy += ", or choose another --label"
    return DataError(
        f"{origin.at(row)}, {label}: {quote(names[codes[row]])} is a third class, of "
        f"{len(names):,} ({listing(names, 8)}); {remedy}"
    )
