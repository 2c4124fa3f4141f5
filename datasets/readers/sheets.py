"""From a Sheet to a Dataset: give each column its role, and stack the features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svmbench.datasets.dataset import (
    DataError,
    Dataset,
    Mask,
    ReadOptions,
    Schema,
    SourceColumn,
    Task,
    counted,
    listing,
)
from svmbench.datasets.readers import advice, limits
from svmbench.datasets.readers.columns import Column, complete_rows
from svmbench.datasets.readers.contents import Sheet
from svmbench.datasets.readers.label_column import LABEL_NAMES, find_label, labelled, named_label
from svmbench.datasets.readers.spelling import PLACEHOLDERS, fold, index_of

_ROWS_AT_ONCE = 2_000  # so that the rows being filled stay in the processor's cache


@dataclass(frozen=True)
class _Roles:
    """`categories` has the one-hot columns, with their values if a schema fixes those."""

    features: list[Column]
    categories: dict[Column, tuple[str, ...]]
    label: Column | None
    weight: Column | None = None
    dropped: Sequence[Column] = ()
    warnings: Sequence[str] = ()


def sheet_to_dataset(
    sheet: Sheet, label: Column | None, task: Task, options: ReadOptions, schema: Schema | None
) -> Dataset:
    """`label` is from a second file."""
    origin = sheet.origin
    roles = _stored(sheet, schema) if schema else _chosen(sheet, task, options, label is not None)
    label = roles.label or label
    needed = [*roles.features, roles.weight, None if task == "one-class" else label]
    keep = complete_rows(list(filter(None, needed)), len(origin.numbers), options.missing == "drop")

    warnings, encoded = [*sheet.warnings, *roles.warnings], {}
    for column, known in roles.categories.items():
        names, codes = column.take(keep).categories()
        if known:
            places = [index_of(name, known) for name in names]
            codes = np.array([-1 if place is None else place for place in places])[codes]
            if unseen := [names[i] for i, place in enumerate(places) if place is None]:
                warnings.append(
                    f"{origin.name}, {column}: {listing(unseen, 4)} did not occur in the training "
                    "data, and so counts as none of its categories"
                )
        encoded[column] = (known or names, codes)
    X, feature_names = _stack(roles, encoded, keep, origin.name)

    notes = [*sheet.notes, *([f"weights are {roles.weight}"] if roles.weight else [])]
    notes += [f"left out {listing(roles.dropped, 4)}"] if roles.dropped else []
    features = {column.position: encoded.get(column, ((),))[0] for column in roles.features}
    columns = tuple(
        SourceColumn(column.name, "feature", features[column.position])
        if column.position in features
        else SourceColumn(column.name, "label" if column is roles.label else "unused")
        for column in sheet.without(())
    )
    return replace(
        labelled(origin.name, X, label, keep, task, notes, sheet.n_ragged),
        feature_names=feature_names,
        warnings=tuple(warnings),
        sample_weight=roles.weight.numbers[keep] if roles.weight else None,
        schema=schema or Schema(X.shape[1], columns),
    )


def _chosen(sheet: Sheet, task: Task, options: ReadOptions, has_labels: bool) -> _Roles:
    """The roles that the options give, and the likely ones for the other columns."""
    name = sheet.origin.name
    has_column_all = any(fold(column.name) == "all" for column in sheet.columns)
    named = [wanted for wanted in options.one_hot if fold(wanted) != "all" or has_column_all]
    one_hot = list(dict.fromkeys(sheet.find(wanted, "--one-hot") for wanted in named))
    dropped = list(dict.fromkeys(sheet.find(wanted, "--drop") for wanted in options.drop))
    label = None if options.label is None or has_labels else sheet.find(options.label, "--label")
    weight = None if options.weight is None else sheet.find(options.weight, "--weight")
    chosen = [column for column in (*dropped, *one_hot, label, weight) if column]
    if twice := [column for column in chosen if chosen.count(column) > 1]:
        flags = "--label, --weight, --drop and --one-hot"
        raise DataError(f"{name}: give {twice[0]} to only one of {flags}")

    dropped += [column for column in sheet.index_columns if column not in chosen]
    columns = [column for column in sheet.without(dropped) if column is not weight]
    guessed = label is None and not has_labels
    free = [column for column in columns if column not in one_hot]
    # An empty column is a feature to drop, unless the labels should be in it.
    suspects = [c for c in free if c is free[-1] or fold(c.name) in LABEL_NAMES] if guessed else []
    advice.refuse_empty(sheet, [label] if label and task != "one-class" else suspects)
    if guessed and free and len(columns) > 1:
        hint = options.classes[0] if options.classes else options.positive
        label = find_label(sheet, [c for c in free if not c.is_missing.all()], task, hint)
    features = [column for column in columns if column is not label]
    if not features or not (label or has_labels or task == "one-class"):
        raise DataError(
            f"{name} has {counted(len(columns), 'usable column')}, but needs features and a "
            "label; separate the cells with commas, semicolons, tabs or spaces, and check --drop"
        )

    warnings = list(advice.data_doubts(sheet, [c for c in features if c not in one_hot]))
    if guessed and not (label and label.name):
        warnings += advice.label_doubts(sheet, label, features, task)
    features = [column if column in one_hot else _as_numbers(column) for column in features]
    if len(named) < len(options.one_hot):
        found = [c for c in features if c not in one_hot and advice.is_categorical(c)]
        warnings += advice.category_doubts(sheet, found)
        one_hot += found
    others = [*one_hot, label] if label and task != "one-class" else one_hot
    advice.require_numbers(sheet, [c for c in features if c not in one_hot], others, options)
    weight = weight and _as_numbers(weight)
    if weight and (bad := weight.is_word | (weight.numbers < 0)).any():
        remedy = "correct it, or give --weight another column"
        raise DataError(f"{weight.at(bad.argmax())}: a weight is a number from 0 up; {remedy}")
    return _Roles(features, dict.fromkeys(one_hot, ()), label, weight, dropped, warnings)


def _stored(sheet: Sheet, schema: Schema) -> _Roles:
    """The schema's roles: by name if both sides have names, and otherwise by position."""
    name, wanted, columns = sheet.origin.name, list(schema.columns), sheet.without(())
    if not wanted:
        columns = sheet.without(sheet.index_columns)
        numbers = range(schema.first_index, schema.first_index + schema.n_features)
        wanted = [SourceColumn("", "unused" if j in schema.dropped else "feature") for j in numbers]
        if (label := named_label(sheet, columns)) or len(columns) > len(wanted):
            label = label or columns[-1]
            columns = [*(column for column in columns if column is not label), label]
            wanted.append(SourceColumn("", "label"))

    features = [source for source in wanted if source.role == "feature"]
    same_names = [column.name for column in columns] == [source.name for source in wanted]
    if all(s.name for s in features) and any(c.name for c in columns) and not same_names:
        pairs = [(source, sheet.named(source.name)) for source in wanted if source.role != "unused"]
        if absent := [s.name for s, found in pairs if s.role == "feature" and len(found) != 1]:
            raise DataError(
                f"{name} needs one column for each feature of the training data, but has none or "
                f"several named {listing(absent)}; correct its header"
            )
        matched = {found[0]: source for source, found in pairs if len(found) == 1}
        unnamed = SourceColumn("", "label")  # as a bare y is, in Python
        if unnamed in wanted and (label := named_label(sheet, sheet.without(list(matched)))):
            matched[label] = unnamed
    else:
        layouts = (wanted, [source for source in wanted if source.role != "label"], features)
        layout = next((layout for layout in layouts if len(layout) == len(columns)), None)
        if layout is None:
            raise DataError(
                f"{name} has {counted(len(columns), 'column')}, but the training data had "
                f"{len(layouts[1]):,} besides the label; give it the same ones, in the same order"
            )
        matched = dict(zip(columns, layout, strict=True))

    labels = [c for c, s in matched.items() if s.role == "label" and not c.is_missing.all()]
    categories = {c: s.categories for c, s in matched.items() if s.categories}
    found = [column for column, source in matched.items() if source.role == "feature"]
    found = [column if column in categories else _as_numbers(column) for column in found]
    if worded := [column for column in found if column.vocabulary and column not in categories]:
        fault = "is not a number, as this column's values were in the training data"
        raise DataError(f"{worded[0].at_first_word()} {fault}; correct it")
    return _Roles(found, categories, labels[0] if labels else None)


def _as_numbers(column: Column) -> Column:
    """The column, with dashes and the like as missing values if they are its only words."""
    if column.words is None or column.declared or not np.isfinite(column.numbers).any():
        return column
    placeholders = all(fold(word) in PLACEHOLDERS for word in column.vocabulary)
    return replace(column, words=None) if placeholders else column


def _stack(
    roles: _Roles, encoded: dict[Column, tuple[tuple[str, ...], np.ndarray]], keep: Mask, name: str
) -> tuple[np.ndarray, tuple[str, ...]]:
    """X and the names of its columns. Each encoded column becomes a 0/1 column per value."""
    names: list[str] = []
    for column in roles.features:
        title = column.name or f"column {column.position}"
        names += [f"{title}={v}" for v in encoded[column][0]] if column in encoded else [title]
    n, d = int(keep.sum()), len(names)
    limits.check_memory(f"{name} at {n:,} × {d:,}", n * d, "--drop columns, or save fewer rows")
    parts = {c: codes[:, None] == np.arange(len(values)) for c, (values, codes) in encoded.items()}
    rows = slice(None) if n == len(keep) else keep  # A slice copies nothing.
    blocks = [parts[c] if c in parts else c.numbers[rows, None] for c in roles.features]
    X = np.empty((n, d))
    for band in (slice(i, i + _ROWS_AT_ONCE) for i in range(0, n, _ROWS_AT_ONCE)):
        np.concatenate([block[band] for block in blocks], axis=1, out=X[band])
    return X, tuple(names)
