"""Weka's ARFF, with dense or sparse rows. SciPy's reader takes neither sparse rows nor strings."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from svmbench.datasets.dataset import DataError
from svmbench.datasets.readers import limits
from svmbench.datasets.readers.columns import Table, listing
from svmbench.datasets.readers.header import Layout, Row
from svmbench.datasets.readers.rows import Source, build_table
from svmbench.datasets.readers.spelling import kind_of, quote
from svmbench.datasets.readers.streams import Lines

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.I)
_CELL = re.compile(rf"(?:^|,)((?:{_QUOTED}|[^,])*)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")


@dataclass(frozen=True)
class _Attribute:
    """`values` is empty unless the attribute is nominal."""

    name: str
    values: tuple[str, ...]


def looks_like_arff(lines: Iterable[str]) -> bool:
    return any(re.match(r"\s*@(relation|attribute)\s", line, re.I) for line in lines)


def read_arff(lines: Lines, name: str, drop_ragged: bool) -> Table:
    content = ((number, text) for number, line in lines if (text := _uncommented(line)))
    attributes = _read_header(content, name)
    coded = [
        attribute.name
        for attribute in attributes[:-1]
        if len(attribute.values) > 2 and all(kind_of(v) == "number" for v in attribute.values)
    ]
    notes = (f"nominal but numeric, so not encoded without --one-hot: {listing(coded, 4)}",)
    layout = Layout([attribute.name for attribute in attributes], 0, notes if coded else ())
    return build_table(_rows(content, attributes, name), layout, Source(name, drop_ragged))


def _uncommented(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def _unquoted(text: str) -> str:
    text = text.strip()
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text


def _cells(text: str) -> list[str]:
    if "'" in text or '"' in text:
        return [_unquoted(cell) for cell in _CELL.findall(text)]
    return text.split(",") if "," in text else text.split()


def _read_header(content: Lines, name: str) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, text in content:
        if text.lower() == "@data" and attributes:
            return attributes
        if match := _ATTRIBUTE.fullmatch(text):
            kind = match[2]
            if kind.lower().startswith("relational"):
                raise DataError(f"{name}, line {number}: relational attributes nest; flatten them")
            values = _cells(kind.strip("{}")) if kind.startswith("{") else []
            attributes.append(_Attribute(_unquoted(match[1]), tuple(map(str.strip, values))))
            limits.check_columns(name, len(attributes))
        elif attributes:
            raise DataError(
                f"{name}, line {number}: {quote(text)} is neither `@attribute NAME TYPE` nor "
                "`@data`; correct it, or start it with % to skip it"
            )
    raise DataError(f"{name} has no @attribute lines followed by @data; add them, or save as CSV")


def _rows(content: Lines, attributes: list[_Attribute], name: str) -> Iterator[Row]:
    # What a sparse row leaves out is 0, which for a nominal attribute means its first value.
    zeros = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    for number, text in content:
        if re.search(r",\s*\{[^{}]*\}$", text):
            raise DataError(f"{name}, line {number}: row weights are not read; remove the {{…}}")
        if not text.startswith("{"):
            yield number, _cells(text)
            continue
        cells, seen = zeros.copy(), set()
        for entry in filter(str.strip, _CELL.findall(text.strip("{}"))):
            match = re.fullmatch(r"\s*(\d{1,9})\s+(\S.*)", entry)
            if not match or int(match[1]) >= len(cells) or int(match[1]) in seen:
                raise DataError(
                    f"{name}, line {number}: cannot use {quote(entry.strip())}; write `index "
                    f"value`, with each index from 0 to {len(cells) - 1} at most once"
                )
            seen.add(int(match[1]))
            cells[int(match[1])] = _unquoted(match[2])
        yield number, cells
