"""The sparse format of SVMlight, LIBSVM and LIBLINEAR: `label index:value index:value …`.

scikit-learn's loader is not used, because it refuses unsorted indices and names no line.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from svmbench._problem.memory import require_memory
from svmbench.datasets.dataset import DataError, Floats
from svmbench.datasets.readers import limits
from svmbench.datasets.readers.columns import ColumnBuilder, Origin
from svmbench.datasets.readers.matrices import LabelledMatrix
from svmbench.datasets.readers.rows import no_rows
from svmbench.datasets.readers.spelling import quote

_BLOCK_LINES = 2_000
_LINE = re.compile(
    r"(?:(?P<label>[^\s:,]++)(?:\s++|$))?(?:qid:\S++\s*+)?(?P<pairs>(?:\d++:[^\s:_]++\s*+)*+)"
)
_PAIR = r"(?:qid|-?\d+):(?:[-+−.\deE]+(?:,\d+)?|nan|\?)"
_TYPICAL_LINE = re.compile(rf"(?:(?:[^\s,;:]+|\d+(?:,\d+)+)\s+)?{_PAIR}(?:\s+\S*:\S*)*+", re.I)


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    label: str
    pairs: str


def _content(line: str) -> str:
    return line.partition("#")[0].strip().replace("−", "-")


def looks_like_svmlight(lines: Iterable[str]) -> bool:
    """Whether at least half of the lines that have more than a label are index:value pairs."""
    telling = [text for text in map(_content, lines) if re.search(r"[\s,;:]", text)]
    typical = sum(bool(_TYPICAL_LINE.fullmatch(text)) for text in telling)
    return typical > 0 and 2 * typical >= len(telling)


def read_svmlight(lines: Iterable[tuple[int, str]], name: str) -> LabelledMatrix:
    """Indices count from 1, unless a 0 occurs."""
    label = ColumnBuilder(0, "the label")
    numbers: list[int] = []
    lengths: list[int] = []
    index_blocks, value_blocks, n_entries = [], [], 0
    parsed = _parse(lines, name)
    while block := list(islice(parsed, _BLOCK_LINES)):
        label.add([line.label for line in block], ".")
        numbers += [line.number for line in block]
        lengths += [line.pairs.count(":") for line in block]
        pairs = _pairs(block, name)
        index_blocks.append(pairs[:, 0].astype(np.int32))
        value_blocks.append(pairs[:, 1].copy())
        n_entries += len(pairs)
        limits.check_rows(name, len(numbers))
        require_memory(8 * 2 * n_entries, name, limits.FEWER_ROWS, DataError)
    if not numbers:
        raise no_rows(name)

    origin = Origin(name, "line", np.array(numbers))
    indices = np.concatenate(index_blocks)
    first_index = int(indices.min(initial=1))
    shape = (len(numbers), int(indices.max(initial=0)) + 1 - first_index)
    starts = np.cumsum([0, *lengths], dtype=np.int32)
    X = csr_array((np.concatenate(value_blocks), indices - first_index, starts), shape=shape)
    X.sort_indices()
    _refuse_repeats(X, origin, first_index)
    X.eliminate_zeros()
    return LabelledMatrix(origin, X, label.finish(), first_index)


def _parse(lines: Iterable[tuple[int, str]], name: str) -> Iterator[_Line]:
    for number, line in lines:
        text = _content(line)
        if not text or text.startswith("```"):
            continue
        if match := _LINE.fullmatch(text):
            yield _Line(number, match["label"] or "", match["pairs"].replace("?", "nan"))
            continue
        first, *others = text.split()
        if "," in first and ":" not in first:
            raise DataError(
                f"{name}, line {number}: the label {quote(first)} has a comma; give each row one "
                "label, with a point for decimals"
            )
        odd = (token for token in others if not re.fullmatch(r"qid:\S+|\d+:[^:_]+", token))
        raise DataError(
            f"{name}, line {number}: {quote(next(odd, first))} is not index:value; write the "
            "line like `1 3:0.5 7:2`, or start it with # to skip it"
        )


def _pairs(block: list[_Line], name: str) -> Floats:
    """An (index, value) row for each entry."""
    tokens = " ".join([line.pairs for line in block]).replace(":", " ").split()
    try:
        pairs = np.fromiter(map(float, tokens), np.float64, len(tokens)).reshape(-1, 2)
        limits.check_features(name, pairs[:, 0].max(initial=0))
    except ValueError:
        _blame_line(block, name)
        raise
    return pairs


def _blame_line(block: list[_Line], name: str) -> None:
    for line in block:
        for pair in line.pairs.split():
            index, _, value = pair.partition(":")
            limits.check_features(f"{name}, line {line.number}", float(index))
            try:
                float(value)
            except ValueError:
                raise DataError(
                    f"{name}, line {line.number}, feature {index}: {quote(value)} is not a "
                    "number; write it like 0.5, with spaces between the features"
                ) from None


def _refuse_repeats(X: csr_array, origin: Origin, first_index: int) -> None:
    repeats = np.flatnonzero(np.diff(X.indices) == 0) + 1
    repeats = repeats[np.isin(repeats, X.indptr, invert=True)]
    if len(repeats):
        row = np.searchsorted(X.indptr, repeats[0], side="right") - 1
        raise DataError(
            f"{origin.at(row)}: feature index {X.indices[repeats[0]] + first_index} is repeated; "
            "keep one of its values"
        )
