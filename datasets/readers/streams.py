"""From a path to bytes, from bytes to text, and from text to numbered lines."""

import bz2
import gzip
import io
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet
import numpy as np

from svmbench.datasets.dataset import DataError
from svmbench.datasets.readers import limits

# For pandas' parser: no header, no guess at what is missing, and one type for a whole column.
AS_WRITTEN: dict[str, Any] = {"header": None, "na_filter": False, "low_memory": False}
_CHUNK = 1 << 20
# Characters in a block. The first is small, since a table's is parsed in Python.
_FIRST_BLOCK, _BLOCK, _LARGEST_BLOCK = 1 << 18, 1 << 22, 1 << 26
# What Excel, R and PowerShell write. With more to choose from, Western accents are mistaken.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "cp932"]
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}


def open_bytes(path: Path) -> IO[bytes]:
    """The file's content, decompressed if need be."""
    with path.open("rb") as file:
        stream: IO[bytes] = _OPENERS.get(file.read(3), open)(path, "rb")
    return stream


def checked_size(stream: IO[bytes], name: str, is_rows: bool) -> int:
    """Count the bytes in constant memory, and stop as soon as a limit is passed."""
    n_bytes = n_lines = line_length = 0
    while chunk := stream.read(min(_CHUNK, limits.MAX_LINE_LENGTH)):
        limits.check(name, size=(n_bytes := n_bytes + len(chunk)), rows=n_lines - 1)
        if is_rows:
            ends = [end for end in (chunk.find(b"\n"), chunk.find(b"\r")) if end >= 0]
            line_length += min(ends, default=len(chunk))
            limits.check(f"{name}, line {n_lines + 1}", line=line_length)
            if ends:
                line_length = len(chunk) - 1 - max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            n_lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
    limits.check_memory(name, n_bytes // 8)
    stream.seek(0)
    return n_bytes


def open_text(stream: IO[bytes], name: str, is_rows: bool = True) -> IO[str]:
    """The content as text, in the encoding that all of it is in. Read it by way of `blocks`."""
    size = checked_size(stream, name, is_rows)
    content = stream.read(size)
    # Shift-JIS is named twice, because chardet passes it over where it is a small share of a file.
    found = chardet.detect(
        content, max_bytes=size + 1, include_encodings=_ENCODINGS, no_match_encoding="cp932"
    )
    return io.TextIOWrapper(io.BytesIO(content), found["encoding"])


class Block(NamedTuple):
    """Whole lines, without the last one's end."""

    numbers: range
    text: str


def blocks(text: IO[str], name: str, skip: int = 0) -> Iterator[Block]:
    """The text after its first `skip` lines, a few megabytes at a time."""
    refusal = DataError(f"{name} is not text in a known encoding; save it as UTF-8")
    text.seek(0)
    number, size = skip + 1, _FIRST_BLOCK
    try:
        for _ in range(skip):
            text.readline()
        while block := text.read(size) + text.readline():
            if "\0" in block:
                raise refusal
            # Byte-order marks turn up mid-file when files are joined; DOS ends a file with ^Z.
            if "\ufeff" in block or "\x1a" in block:
                block = block.replace("\ufeff", "").replace("\x1a", "")
            block = block.removesuffix("\n")
            numbers = range(number, number := number + block.count("\n") + 1)
            yield Block(numbers, block)
            # Each column of a block has a fixed cost, so long lines need large blocks.
            size = min(max(_BLOCK, 256 * len(block) // len(numbers)), _LARGEST_BLOCK)
    except UnicodeError:
        raise refusal from None


def lines(text: IO[str], name: str) -> Iterator[tuple[int, str]]:
    """Each line with its number from 1."""
    for block in blocks(text, name):
        yield from zip(block.numbers, block.text.split("\n"), strict=True)
