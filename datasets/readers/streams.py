"""From a path to bytes, and from bytes to numbered lines."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from svmbench.datasets.dataset import DataError
from svmbench.datasets.readers import limits

Lines = Iterator[tuple[int, str]]

_CHUNK = 1 << 23
_ENCODING_SAMPLE = 1 << 18
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_32"]
_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def peek(stream: IO[bytes], size: int) -> bytes:
    """The stream's first bytes."""
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def open_bytes(path: Path) -> IO[bytes]:
    """The file's content, decompressed if need be."""
    with path.open("rb") as file:
        magic = file.read(8)
    for prefix, decompress in _DECOMPRESSORS.items():
        if magic.startswith(prefix):
            # Content is read more than once, so keep it if it is small.
            with decompress(path) as stream:
                if len(content := stream.read(_CHUNK)) < _CHUNK:
                    return io.BytesIO(content)
            return io.BufferedReader(decompress(path))
    return path.open("rb")


def check_size(stream: IO[bytes], name: str, is_text: bool = False) -> None:
    """Read through in constant memory, and stop as soon as a limit is passed."""
    n_bytes = n_lines = 0
    while chunk := stream.read(_CHUNK):
        n_bytes += len(chunk)
        n_lines += chunk.count(b"\n") if is_text else 0
        limits.check_bytes(name, n_bytes)
        limits.check_rows(name, n_lines - 1)
    stream.seek(0)


def text_lines(stream: IO[bytes], name: str) -> Lines:
    """Each line with its number from 1, whatever the encoding and the line ends."""
    encoding = _encoding(stream, name)
    check_size(stream, name, is_text=True)
    text = io.TextIOWrapper(stream, encoding, errors="backslashreplace")
    for number, line in enumerate(iter(partial(text.readline, limits.MAX_LINE_LENGTH), ""), 1):
        if len(line) == limits.MAX_LINE_LENGTH:
            raise DataError(
                f"{name}, line {number}: longer than the limit of {len(line):,} characters; "
                "put each row on a line of its own"
            )
        # Byte-order marks turn up mid-file when files are joined; DOS ends a file with ^Z.
        yield number, line.lstrip("\ufeff\x1a")


def _encoding(stream: IO[bytes], name: str) -> str:
    sample = peek(stream, _ENCODING_SAMPLE)
    while len(sample) > _ENCODING_SAMPLE - 1024 and sample[-1] >= 0x80:
        sample = sample[:-2]  # Do not end the sample in the middle of a character.
    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf")).best()
    if match is None or "\0" in str(match):
        raise DataError(
            f"{name} holds bytes that are not text (such as NUL), and is not .npz, .mat, Parquet "
            "or xlsx; save it as CSV in UTF-8"
        )
    return match.encoding
