"""What to tell the user about a sheet's columns: the refusal with its flags, and warnings."""

import re
from collections.abc import Iterator
from itertools import islice

from svmbench.datasets.dataset import DataError, ReadOptions, Task, listing
from svmbench.datasets.readers.columns import Column
from svmbench.datasets.readers.contents import Sheet
from svmbench.datasets.readers.spelling import kind_of, quote

_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*|index|idx|row|#|no\.?)|.*[a-z]I[dD]")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_COLUMNS_NAMED = 40
_FEW_VALUES = 10


def is_categorical(column: Column) -> bool:
    """Whether `--one-hot all` takes it: it holds text, or the file declares three or more codes."""
    if not column.vocabulary:
        return len(column.declared) > 2
    return bool(column.declared) or kind_of(column.vocabulary[0]) != "number"


def _is_mostly_numbers(column: Column) -> bool:
    """Whether its words may be slips or units, as in "3.5 kg", and not names of categories."""
    if not column.vocabulary or column.declared:
        return False
    has_units = all(re.fullmatch(r"-?[\d.,]+ ?\D+", word) for word in column.vocabulary)
    return not column.is_text or (has_units and column.n_distinct > _FEW_VALUES)


def _has_few_values(column: Column) -> bool:
    """Names, dates and remarks tell a model nothing as categories."""
    n = len(column.numbers)
    most = _FEW_VALUES if _is_mostly_numbers(column) else max(_FEW_VALUES, n / 2)
    return 1 < column.n_distinct <= most and (column.n_distinct < n or n < 5)


def refuse_empty(sheet: Sheet, columns: list[Column]) -> None:
    if empty := [column for column in columns if column.is_missing.all()]:
        drops = " ".join(sheet.option("--drop", column) for column in empty)
        fault = f"there are no values in {listing(empty)}"
        raise DataError(f"{sheet.origin.name}: {fault}; fill them in, or add {drops}")


def require_numbers(
    sheet: Sheet, features: list[Column], others: list[Column], options: ReadOptions
) -> None:
    """Refuse in one message every feature that is text or empty, with flags that settle all."""
    worded = [column for column in features if column.vocabulary]
    empty = [column for column in (*features, *others) if column.is_missing.all()]
    if not worded:
        return refuse_empty(sheet, empty)
    if ambiguous := [column for column in worded if not is_categorical(column)]:
        raise DataError(
            f"{ambiguous[0].at_first_word()} is ambiguous, as the file does not keep to one "
            "clear decimal mark; save it with decimal points and no thousands separators"
        )
    useful = list(filter(_has_few_values, worded))
    useless = [column for column in (*worded, *empty) if column not in useful]
    encode = ["--one-hot all"] if useful[2:] else [sheet.option("--one-hot", c) for c in useful]
    flags = [*(sheet.option("--drop", column) for column in useless), *encode]
    has_gaps = any(c.is_missing.any() for c in (*features, *others) if c not in useless)
    flags += ["--missing drop"] if has_gaps and options.missing != "drop" else []

    first, remedy = worded[0], " ".join(flags)
    faults = [f"{first.at_first_word()} is text, not a number"]
    faults += [f"so is some of {listing(worded[1:], _COLUMNS_NAMED)}"] if worded[1:] else []
    faults += [f"there are no values in {listing(empty)}"] if empty else []
    if mixed := list(filter(_is_mostly_numbers, worded)):
        faults.append(f"{listing(mixed)} may hold codes, or numbers with slips to mend in the file")
    other = sheet.option("--drop" if useful else "--one-hot", first)
    advice = f"--one-hot or --drop each, as in {remedy}" if worded[1:] else f"add {remedy}"
    advice += "" if flags[1:] or worded[1:] else f" (or {other})"
    if options.label is None and options.labels is None and first.n_distinct == 2:
        advice += f", or {sheet.option('--label', first)} if it is the label"
    error = DataError("; ".join([*faults, advice]))
    error.flags = remedy if len(flags) > 1 or len(worded) > 1 else ""
    raise error


def category_doubts(sheet: Sheet, encoded: list[Column]) -> Iterator[str]:
    """Warnings about columns that `--one-hot all` took, and that are likely no categories."""
    for column in filter(lambda column: not column.declared, encoded):
        if _is_mostly_numbers(column) or (column.n_distinct > 1 and not _has_few_values(column)):
            yield (
                f"{column.at_first_word()} made it a category of {column.n_distinct:,} values; "
                f"if it is none, correct it, or add {sheet.option('--drop', column)}"
            )


def _looks_like_id(column: Column) -> bool:
    n = len(column.numbers)
    if _ID_NAME.fullmatch(column.name):
        return column.is_whole and column.n_distinct > n / 2
    if n >= 20 and column.position == 1:
        return column.is_whole and column.n_distinct >= 0.9 * n
    return n >= 20 and column.counts_up


def data_doubts(sheet: Sheet, features: list[Column]) -> Iterator[str]:
    """Warnings about columns of ids, and a last row of totals."""
    for column in islice(filter(_looks_like_id, features), 3):
        remedy = f"leave it out with {sheet.option('--drop', column)}"
        yield f"{sheet.origin.name}: {column} looks like an id, not a feature; {remedy}"
    for words in (column.words for column in sheet.columns if column.words is not None):
        if _TOTAL.fullmatch(words.at(-1)) and words.codes[-1] not in words.codes[:-1]:
            last = f"{sheet.origin.at(-1)}: {quote(words.at(-1))}"
            yield f"{last} looks like a summary of the rows; if so, delete it"
            return


def label_doubts(
    sheet: Sheet, label: Column | None, features: list[Column], task: Task
) -> Iterator[str]:
    """A warning if a column that is read as a feature stands where labels usually do."""
    suspect = features[-1 if task == "one-class" else 0]
    if task == "one-class":
        is_open = len(suspect.numbers) > 2
    else:
        is_open = task == "classification" and label is not None and not label.is_text
    if is_open and suspect.n_distinct == 2:
        remedy = f"if it is the label, add {sheet.option('--label', suspect)}"
        yield f"{sheet.origin.name}: {suspect} has two values and was read as a feature; {remedy}"
