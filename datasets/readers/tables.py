"""From a Table to a Dataset: choose the label and the features, and refuse what is not numbers."""

import re
from dataclasses import replace

import numpy as np

from svmbench._problem.memory import require_memory
from svmbench.datasets.dataset import (
    DataError,
    Dataset,
    Floats,
    ReadOptions,
    Task,
    counted,
    summarise,
)
from svmbench.datasets.readers.columns import Column, Mask, Origin, Table, listing
from svmbench.datasets.readers.labels import encode, find_label
from svmbench.datasets.readers.spelling import PLACEHOLDERS, fold, kind_of, quote

_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*|index|idx|row|#|no\.?)|.*[a-z]I[dD]")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_OPTIONS_SUGGESTED = 30


def table_to_dataset(table: Table, task: Task, options: ReadOptions) -> Dataset:
    name = table.origin.name
    dropped = [table.find(wanted, "--drop") for wanted in options.drop]
    one_hot = [table.find(wanted, "--one-hot") for wanted in options.one_hot]
    label = None if options.label is None else table.find(options.label, "--label")
    chosen = [*dict.fromkeys(dropped), *dict.fromkeys(one_hot), *([label] if label else [])]
    if twice := [column for column in chosen if chosen.count(column) > 1]:
        raise DataError(f"{name}: give {twice[0]} to only one of --label, --drop and --one-hot")

    dropped += [column for column in _index_columns(table) if column not in chosen]
    columns = [c for c in table.columns if c not in dropped and (c.name or not c.is_missing.all())]
    _refuse_empty(table, [c for c in columns if c is not label or task != "one-class"])
    guessed = label is None
    free = [column for column in columns if column not in one_hot]
    if guessed and free and len(columns) > 1:
        label = find_label(table, free, task, options.positive)
    features = [column for column in columns if column is not label]
    if not features or (label is None and task != "one-class"):
        raise DataError(
            f"{name} has {counted(len(columns), 'usable column')}, but needs features and a "
            "label; separate the cells with commas, semicolons, tabs or spaces, and check --drop"
        )

    warnings = (*table.warnings, *_id_warnings(table, [c for c in features if c not in one_hot]))
    warnings += _total_warnings(table)
    if guessed and not (label and label.name):
        warnings += _label_doubts(table, label, features, task)
    features = [column if column in one_hot else _as_numbers(column) for column in features]
    _refuse_text(table, [column for column in features if column not in one_hot], guessed)
    needed = features if label is None or task == "one-class" else [*features, label]
    keep = complete_rows(needed, table.origin, options)
    labels = encode(label and label.take(keep), table.origin.take(keep), task, options.positive)
    X, feature_names = _stack(features, one_hot, keep, name)

    notes = [*labels.notes, *table.notes, *dropped_rows(keep, table.n_ragged)]
    if dropped:
        notes.append(f"left out {listing(list(dict.fromkeys(dropped)), 4)}")
    summary = summarise(name, X, *notes)
    return Dataset(name, X, labels.y, feature_names, labels.classes, summary, warnings)


def complete_rows(columns: list[Column], origin: Origin, options: ReadOptions) -> Mask:
    """The rows with a finite value in every column. Others are an error, unless dropped."""
    incomplete = np.zeros(len(origin.numbers), dtype=bool)
    for column in columns:
        incomplete |= column.is_missing
    if not incomplete.any() or (options.missing == "drop" and not incomplete.all()):
        return ~incomplete
    row = incomplete.argmax()
    column = next(column for column in columns if column.is_missing[row])
    fault = "infinite" if np.isinf(column.numbers[row]) else "missing"
    remedy = f"add --missing drop to leave out {counted(int(incomplete.sum()), 'such row')}"
    if incomplete.all():
        worst = max(columns, key=lambda column: int(column.is_missing.sum()))
        remedy = "since no row is complete, --drop the emptiest columns"
        remedy += f", starting with --drop {worst.position}" if worst.position else ""
    raise DataError(f"{origin.at(row)}, {column}: the value is {fault}; correct it, or {remedy}")


def dropped_rows(keep: Mask, n_ragged: int = 0) -> list[str]:
    """A note for the summary, if rows were dropped."""
    n_dropped = int(np.count_nonzero(~keep)) + n_ragged
    return [f"dropped {counted(n_dropped, 'incomplete row')}"] if n_dropped else []


def _index_columns(table: Table) -> list[Column]:
    """The row labels that pandas and R write as leading columns without a name."""
    found = []
    if any(column.name for column in table.columns):
        for column in table.columns[:-1]:
            unnamed = re.fullmatch(r"|unnamed: 0(\.\d+)?", fold(column.name))
            labels = column.is_whole and column.n_distinct >= min(3, len(column.numbers))
            if (unnamed and labels) or (fold(column.name) == "index" and _counts_up(column)):
                found.append(column)
            elif not column.is_missing.all():
                break
    return found


def _counts_up(column: Column) -> bool:
    return bool(np.all(np.diff(column.numbers) == 1))


def _id_warnings(table: Table, features: list[Column]) -> list[str]:
    def looks_like_id(column: Column) -> bool:
        n = len(column.numbers)
        if _ID_NAME.fullmatch(column.name):
            return column.is_whole and column.n_distinct > n / 2
        if n >= 20 and column.position == 1:
            return column.is_whole and column.n_distinct >= 0.9 * n
        return n >= 20 and _counts_up(column)

    return [
        f"{table.origin.name}: {column} looks like an id, not a feature; "
        f"leave it out with {table.option('--drop', column)}"
        for column in features
        if looks_like_id(column)
    ][:3]


def _total_warnings(table: Table) -> tuple[str, ...]:
    for column in table.columns:
        word = "" if column.words is None else column.words[-1]
        if _TOTAL.fullmatch(word) and np.count_nonzero(column.words == word) == 1:
            where = table.origin.at(-1)
            return (f"{where}: {quote(word)} looks like a summary of the rows; if so, delete it",)
    return ()


def _label_doubts(
    table: Table, label: Column | None, features: list[Column], task: Task
) -> tuple[str, ...]:
    """A warning if a column that is read as a feature stands where labels usually do."""
    if task == "one-class" and features[-1].n_distinct == 2 < len(features[-1].numbers):
        suspect = features[-1]
    elif task == "classification" and label and not label.is_text and features[0].n_distinct == 2:
        suspect = features[0]
    else:
        return ()
    return (
        f"{table.origin.name}: {suspect} has two values and was read as a feature; "
        f"if it is the label, add {table.option('--label', suspect)}",
    )


def _as_numbers(column: Column) -> Column:
    """The column, with dashes and the like as missing values if they are its only words."""
    if column.words is None or not np.isfinite(column.numbers).any():
        return column
    placeholders = all(fold(word) in PLACEHOLDERS for word in set(column.words) - {""})
    return replace(column, words=None) if placeholders else column


def _refuse_empty(table: Table, columns: list[Column]) -> None:
    if empty := [column for column in columns if column.is_missing.all()]:
        drops = " ".join(table.option("--drop", column) for column in empty[:_OPTIONS_SUGGESTED])
        raise DataError(
            f"{table.origin.name}: there are no values in {listing(empty, 4)}; "
            f"fill them in, or add {drops}"
        )


def _refuse_text(table: Table, features: list[Column], label_was_guessed: bool) -> None:
    worded = [column for column in features if column.words is not None]
    if not worded:
        return
    column = next((column for column in worded if not _is_categorical(column)), worded[0])
    assert column.words is not None
    row = column.is_word.argmax()
    word, drop = column.words[row], table.option("--drop", column)
    where = f"{table.origin.at(row)}, {column}: {quote(word)}"
    if kind_of(word) == "number":
        raise DataError(
            f"{where} is ambiguous, as the file does not keep to one clear decimal mark; "
            "save it with decimal points and no thousands separators"
        )
    if not _is_categorical(column) or _has_units(column):
        raise DataError(
            f"{where} is not a plain number; correct it, or empty it and add --missing drop, "
            f"or add {drop} or {table.option('--one-hot', column)}"
        )

    # Names, dates and remarks tell a model nothing as categories.
    def remedy(column: Column) -> str:
        useful = 1 < column.n_distinct <= max(10, len(column.numbers) / 2)
        return table.option("--one-hot" if useful else "--drop", column)

    remedies = " ".join(map(remedy, worded[:_OPTIONS_SUGGESTED]))
    if len(worded) > 1:
        others = f"like {counted(len(worded) - 1, 'other column')}"
        raise DataError(f"{where} is text, {others}; --one-hot or --drop each, as in {remedies}")
    other = table.option("--one-hot", column) if remedies == drop else drop
    could_be_label = label_was_guessed and column.n_distinct == 2
    as_label = f", or {table.option('--label', column)} if it is the label" * could_be_label
    raise DataError(f"{where} is text, not a number; add {remedies} (or {other}){as_label}")


def _has_units(column: Column) -> bool:
    """Whether the cells are like "3.5 kg", which --one-hot would turn into nonsense."""
    assert column.words is not None
    words = column.words[column.is_word][:100]
    return column.n_distinct > 10 and all(re.fullmatch(r"-?[\d.,]+ ?\D+", w) for w in words)


def _is_categorical(column: Column) -> bool:
    assert column.words is not None
    return column.is_text and kind_of(column.words[column.is_word.argmax()]) == "word"


def _stack(
    features: list[Column], one_hot: list[Column], keep: Mask, name: str
) -> tuple[Floats, tuple[str, ...]]:
    """X and the names of its columns. Each --one-hot column becomes a 0/1 column per value."""
    categories = {column: column.take(keep).categories() for column in one_hot}
    n = int(keep.sum())
    d = sum(len(categories[column].names) if column in categories else 1 for column in features)
    require_memory(
        8 * n * d, f"{name} at {n:,} × {d:,}", "--drop columns, or save fewer rows", DataError
    )
    X = np.zeros((n, d))
    names: list[str] = []
    for column in features:
        title = column.name or f"column {column.position}"
        if column in categories:
            X[np.arange(n), len(names) + categories[column].codes] = 1.0
            names += [f"{title}={value}" for value in categories[column].names]
        else:
            X[:, len(names)] = column.numbers[keep]
            names.append(title)
    return X, tuple(names)
