"""How large a file may be. Past a limit it is refused before it can fill the memory."""

from svmbench.datasets.dataset import DataError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 50_000_000
MAX_COLUMNS = 250_000
MAX_FEATURE_INDEX = 100_000_000
MAX_LINE_LENGTH = 50_000_000

FEWER_ROWS = "save a sample of its rows"


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"{name} holds more than the limit of {MAX_BYTES / 2**30:g} GiB, uncompressed; "
            f"{FEWER_ROWS}"
        )


def check_rows(name: str, n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise DataError(f"{name} has more than the limit of {MAX_ROWS:,} rows; {FEWER_ROWS}")


def check_columns(name: str, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise DataError(
            f"{name} has more than a table's limit of {MAX_COLUMNS:,} columns; "
            "save it as svmlight or .npz"
        )


def check_features(where: str, n_features: float) -> None:
    if n_features > MAX_FEATURE_INDEX:
        raise DataError(
            f"{where}: feature {n_features:,.0f} is past the limit of {MAX_FEATURE_INDEX:,}; "
            "number the features consecutively from 1"
        )
