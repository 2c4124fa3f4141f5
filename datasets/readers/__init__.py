"""Files to Datasets. A format is told by a file's content, so any file name will do.

bytes ─┬─ text ─┬─ delimited, arff ─ rows ─ Table ─────────┬─ Dataset
       │        └─ svmlight ─────────────── LabelledMatrix ┘
       └─ binary ────────────────────────── either
"""

import hashlib
import lzma
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO

from svmbench.datasets.dataset import DataError, Dataset, ReadOptions, Task
from svmbench.datasets.readers import limits
from svmbench.datasets.readers.arff import looks_like_arff, read_arff
from svmbench.datasets.readers.binary import read_mat, read_parquet, read_zip
from svmbench.datasets.readers.columns import Table
from svmbench.datasets.readers.delimited import read_delimited
from svmbench.datasets.readers.matrices import LabelledMatrix, matrix_to_dataset
from svmbench.datasets.readers.streams import Lines, check_size, open_bytes, peek, text_lines
from svmbench.datasets.readers.svmlight import looks_like_svmlight, read_svmlight
from svmbench.datasets.readers.tables import table_to_dataset

_HEAD_LINES = 100
_HEAD_CHARACTERS = 1_000_000
_OTHER_FORMATS = {
    b"\x93NUMPY": "a single .npy array; save X and y together with numpy.savez",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file; save it as xlsx or CSV",
    b"\x89HDF": "an HDF5 file; save it as .npz or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; decompress it",
    b"# Created by Octave": "in Octave's text format; save it again with -v7",
    b"version https://git-lfs": "a Git LFS pointer, not the data; run git lfs pull",
    **dict.fromkeys(
        (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"),
        "a pickle, which is never loaded; save the data as .npz or CSV",
    ),
    **dict.fromkeys((b'{"', b"{\n", b"[{", b"[[", b"[\n"), "JSON; save it as CSV"),
    **dict.fromkeys(
        (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"),
        "a web page or XML; download the raw data file, or save the table as CSV",
    ),
}


def read(path: Path, name: str, task: Task, options: ReadOptions) -> Dataset:
    """The file as a Dataset. Its arrays are shared with a cache, so do not change them."""
    if options.missing not in ("error", "drop"):
        raise DataError(f"--missing takes error or drop, not {options.missing!r}")
    try:
        limits.check_bytes(name, path.stat().st_size)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        return _read_cached(path, digest, name, task, options)
    except PermissionError as error:
        raise DataError(f"{name} may not be read; check its permissions, or close it") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"{name} is damaged or cut short ({error}); copy it again") from error


@lru_cache(maxsize=1)
def _read_cached(path: Path, digest: bytes, name: str, task: Task, options: ReadOptions) -> Dataset:
    """`digest` is there so that an edited file is read again."""
    with open_bytes(path) as stream:
        content = _parse(stream, name, drop_ragged=options.missing == "drop")
    if isinstance(content, Table):
        return table_to_dataset(content, task, options)
    return matrix_to_dataset(content, task, options)


def _parse(stream: IO[bytes], name: str, drop_ragged: bool) -> Table | LabelledMatrix:
    magic = peek(stream, 512)
    if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        check_size(stream, name)
        return read_zip(stream, name, drop_ragged)
    if magic.startswith(b"MATLAB") and magic[126:128] in (b"IM", b"MI"):
        check_size(stream, name)
        return read_mat(stream, name)
    if magic.startswith(b"PAR1\x15"):
        check_size(stream, name)
        return read_parquet(stream, name)
    for prefix, description in _OTHER_FORMATS.items():
        if magic.lstrip().startswith(prefix):
            raise DataError(f"{name} is {description}")

    lines = text_lines(stream, name)
    head = list(_head(lines))
    texts = [text for _, text in head]
    if looks_like_arff(texts):
        return read_arff(chain(head, lines), name, drop_ragged)
    if looks_like_svmlight(texts):
        return read_svmlight(chain(head, lines), name)
    return read_delimited(head, lines, name, drop_ragged)


def _head(lines: Lines) -> Iterator[tuple[int, str]]:
    """Enough lines to tell the format by. Comments and bare labels tell nothing."""
    telling = characters = 0
    for number, text in lines:
        yield number, text
        telling += len(text.strip()) > 4 and not text.lstrip().startswith(("#", "%"))
        characters += len(text)
        if telling == _HEAD_LINES or (characters > _HEAD_CHARACTERS and number > 4):
            return
