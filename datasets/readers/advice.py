"""What to tell the user about a table's columns: the refusals with their flags, and warnings."""

import re

import numpy as np

from svmbench.datasets.dataset import DataError, ReadOptions, Task, listing
from svmbench.datasets.readers.columns import Column, Table, counts_up
from svmbench.datasets.readers.spelling import kind_of, quote

_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*|index|idx|row|#|no\.?)|.*[a-z]I[dD]")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_COLUMNS_NAMED = 40
_FEW_VALUES = 10


def first_word(table: Table, column: Column) -> str:
    row, word = column.first_word
    return f"{table.origin.at(row)}, {column}: {quote(word)}"


def is_categorical(column: Column) -> bool:
    """Whether `--one-hot all` takes it: it holds text, or the file declares three or more codes."""
    if column.words is None:
        return len(column.declared) > 2
    return bool(column.declared) or kind_of(column.first_word[1]) != "number"


def _is_mostly_numbers(column: Column) -> bool:
    """Whether its words may be slips or units, as in "3.5 kg", and not names of categories."""
    if column.words is None or column.declared:
        return False
    words = column.words[column.is_word][:100]
    has_units = all(re.fullmatch(r"-?[\d.,]+ ?\D+", word) for word in words)
    return not column.is_text or (has_units and column.n_distinct > _FEW_VALUES)


def _has_few_values(column: Column) -> bool:
    """Names, dates and remarks tell a model nothing as categories."""
    n = len(column.numbers)
    return 1 < column.n_distinct <= max(_FEW_VALUES, n / 2) and (column.n_distinct < n or n < 5)


def refuse_empty(table: Table, columns: list[Column]) -> None:
    if empty := [column for column in columns if column.is_missing.all()]:
        drops = " ".join(table.option("--drop", column) for column in empty)
        raise DataError(
            f"{table.origin.name}: there are no values in {listing(empty)}; "
            f"fill them in, or add {drops}"
        )


def require_numbers(
    table: Table,
    features: list[Column],
    one_hot: list[Column],
    label: Column | None,
    options: ReadOptions,
) -> None:
    """Refuse in one message every feature that is text or empty, with flags that settle all."""
    worded = [c for c in features if c.words is not None and c not in one_hot]
    empty = [column for column in features if column.is_missing.all()]
    if not worded:
        return refuse_empty(table, empty)
    if ambiguous := [column for column in worded if not is_categorical(column)]:
        raise DataError(
            f"{first_word(table, ambiguous[0])} is ambiguous, as the file does not keep to one "
            "clear decimal mark; save it with decimal points and no thousands separators"
        )
    mixed = [column for column in worded if _is_mostly_numbers(column)]
    useful = [
        column
        for column in worded
        if _has_few_values(column) and not (column in mixed and column.n_distinct > _FEW_VALUES)
    ]
    useless = [column for column in (*worded, *empty) if column not in useful]
    flags = [table.option("--drop", column) for column in useless]
    flags += (
        ["--one-hot all"] if len(useful) > 2 else [table.option("--one-hot", c) for c in useful]
    )
    kept = [column for column in (*features, label) if column and column not in useless]
    if options.missing != "drop" and any(column.is_missing.any() for column in kept):
        flags.append("--missing drop")

    column, remedy = worded[0], " ".join(flags)
    other = table.option("--drop" if useful else "--one-hot", column)
    if len(worded) + len(empty) > 1:
        faults = [f"{first_word(table, column)} is text"]
        faults += [f"so is some of {listing(worded[1:], _COLUMNS_NAMED)}"] if worded[1:] else []
        faults += [f"{listing(mixed)} may be numbers with slips to correct"] if mixed else []
        faults += [f"there are no values in {listing(empty)}"] if empty else []
        message = f"{'; '.join(faults)}; --one-hot or --drop each, as in {remedy}"
    elif mixed:
        message = (
            f"{first_word(table, column)} is not a plain number; if it is a slip, correct it, or "
            f"empty it and add --missing drop; if the column holds codes, add {remedy} (or {other})"
        )
    else:
        message = f"{first_word(table, column)} is text, not a number; add {remedy} (or {other})"
        if options.label is None and options.labels is None and column.n_distinct == 2:
            message += f", or {table.option('--label', column)} if it is the label"
    error = DataError(message)
    error.flags = remedy if len(flags) > 1 or len(worded) > 1 else ""
    raise error


def require_weights(table: Table, weight: Column) -> None:
    if (bad := weight.is_word | (weight.numbers < 0)).any():
        raise DataError(
            f"{table.origin.at(bad.argmax())}, {weight}: a weight is a number from 0 up; "
            "correct it, or give --weight another column"
        )


def category_doubts(table: Table, encoded: list[Column]) -> list[str]:
    """Warnings about columns that `--one-hot all` took, and that are likely no categories."""
    return [
        f"{first_word(table, column)} made it a category of {column.n_distinct:,} values; if it "
        f"is none, correct it, or add {table.option('--drop', column)}"
        for column in encoded
        if column.words is not None
        and not column.declared
        and (_is_mostly_numbers(column) or (column.n_distinct > 1 and not _has_few_values(column)))
    ]


def id_warnings(table: Table, features: list[Column]) -> list[str]:
    def looks_like_id(column: Column) -> bool:
        n = len(column.numbers)
        if _ID_NAME.fullmatch(column.name):
            return column.is_whole and column.n_distinct > n / 2
        if n >= 20 and column.position == 1:
            return column.is_whole and column.n_distinct >= 0.9 * n
        return n >= 20 and counts_up(column)

    return [
        f"{table.origin.name}: {column} looks like an id, not a feature; "
        f"leave it out with {table.option('--drop', column)}"
        for column in features
        if looks_like_id(column)
    ][:3]


def total_warnings(table: Table) -> list[str]:
    for column in table.columns:
        word = "" if column.words is None else column.words[-1]
        if _TOTAL.fullmatch(word) and np.count_nonzero(column.words == word) == 1:
            where = table.origin.at(-1)
            return [f"{where}: {quote(word)} looks like a summary of the rows; if so, delete it"]
    return []


def label_doubts(
    table: Table, label: Column | None, features: list[Column], task: Task
) -> list[str]:
    """A warning if a column that is read as a feature stands where labels usually do."""
    if task == "one-class" and features[-1].n_distinct == 2 < len(features[-1].numbers):
        suspect = features[-1]
    elif task == "classification" and label and not label.is_text and features[0].n_distinct == 2:
        suspect = features[0]
    else:
        return []
    return [
        f"{table.origin.name}: {suspect} has two values and was read as a feature; "
        f"if it is the label, add {table.option('--label', suspect)}"
    ]
