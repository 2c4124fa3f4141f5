"""From a path to bytes, from bytes to text, and from text to numbered lines."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from charset_normalizer import from_bytes

from svmbench.datasets.dataset import DataError
from svmbench.datasets.readers import limits

_CHUNK = 1 << 20
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_32"]
# Byte-order marks turn up mid-file when files are joined; DOS ends a file with ^Z.
_LINE_ENDS = {"\r\n": "\n", "\r": "\n", "\ufeff": "", "\x1a": ""}
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def open_bytes(path: Path) -> IO[bytes]:
    """The file's content, decompressed if need be."""
    with path.open("rb") as file:
        magic = file.read(8)
    openers = (opener for prefix, opener in _DECOMPRESSORS.items() if magic.startswith(prefix))
    stream: IO[bytes] = next(openers, lambda path: path.open("rb"))(path)
    return stream


def checked_size(stream: IO[bytes], name: str, is_text: bool) -> tuple[int, int]:
    """Count bytes and line ends in constant memory, and stop as soon as a limit is passed."""
    n_bytes = n_lines = line_length = 0
    while chunk := stream.read(min(_CHUNK, limits.MAX_LINE_LENGTH)):
        limits.check_bytes(name, n_bytes := n_bytes + len(chunk))
        if is_text:
            ends = [end for end in (chunk.find(b"\n"), chunk.find(b"\r")) if end >= 0]
            line_length += min(ends, default=len(chunk))
            limits.check_line(f"{name}, line {n_lines + 1}", line_length)
            if ends:
                line_length = len(chunk) - 1 - max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            n_lines += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            limits.check_rows(name, n_lines - 1)
    stream.seek(0)
    return n_bytes, n_lines


def read_text(stream: IO[bytes], name: str) -> str:
    """The whole content, with \\n for every line end."""
    size, n_lines = checked_size(stream, name, is_text=True)
    limits.check_memory(name, size // 8)
    match = from_bytes(stream.read(size), cp_isolation=_ENCODINGS, threshold=np.inf).best()
    if match is None or "\0" in (text := str(match)) or (n_lines and "\n" not in text):
        raise DataError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 (in Excel, "
            "as CSV UTF-8)"
        )
    del match  # It holds the bytes.
    for old, new in _LINE_ENDS.items():
        text = text.replace(old, new) if old[0] in text else text
    return text


class Block(NamedTuple):
    """Whole lines, without the last one's end."""

    numbers: range
    text: str


def blocks(text: str, start: int = 0) -> Iterator[Block]:
    """The text from `start` on, a few megabytes at a time."""
    number, size = text.count("\n", 0, start) + 1, _CHUNK
    while start < len(text):
        end = text.find("\n", start + size)
        block = text[start:end] if end >= 0 else text[start:].removesuffix("\n")
        numbers = range(number, number + block.count("\n") + 1)
        yield Block(numbers, block)
        start, number = start + len(block) + 1, numbers.stop
        # Each column of a block has a fixed cost, so long lines need large blocks.
        size = max(4 * _CHUNK, min(256 * len(block) // len(numbers), 64 * _CHUNK))


def lines(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """Each line with its number from 1."""
    for block in blocks(text, start):
        yield from zip(block.numbers, block.text.split("\n"), strict=True)
