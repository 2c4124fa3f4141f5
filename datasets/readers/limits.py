"""How large a file may be. Past a limit it is refused before it can fill the memory."""

from svmbench._problem.memory import require_memory
from svmbench.datasets.dataset import DataError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 50_000_000
MAX_COLUMNS = 250_000
MAX_FEATURE_INDEX = 100_000_000
MAX_LINE_LENGTH = 50_000_000

_FEWER_ROWS = "save a sample of its rows"


def _check(where: str, count: float, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise DataError(f"{where}: past the limit of {limit:,} {what}; {remedy}")


def check_bytes(name: str, size: int) -> None:
    _check(name, size, MAX_BYTES, "bytes, uncompressed", _FEWER_ROWS)


def check_rows(name: str, n_rows: int) -> None:
    _check(name, n_rows, MAX_ROWS, "rows", _FEWER_ROWS)


def check_columns(name: str, n_columns: int) -> None:
    _check(name, n_columns, MAX_COLUMNS, "columns in a table", "save it as svmlight or .npz")


def check_features(where: str, index: float) -> None:
    _check(where, index, MAX_FEATURE_INDEX, "features", "number them consecutively from 1")


def check_line(where: str, length: int) -> None:
    _check(where, length, MAX_LINE_LENGTH, "bytes in a line", "give each row a line of its own")


def check_memory(name: str, n_values: int, remedy: str = _FEWER_ROWS) -> None:
    require_memory(8 * n_values, name, remedy, DataError)
