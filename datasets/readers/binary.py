"""NumPy, MATLAB, Parquet and Excel files. Nothing here unpickles."""

import importlib.util
import math
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np

from svmbench._problem.memory import require_memory
from svmbench.datasets.dataset import DataError, Matrix, counted
from svmbench.datasets.readers import limits
from svmbench.datasets.readers.columns import Column, ColumnBuilder, Origin, Table, listing
from svmbench.datasets.readers.header import Row, extent
from svmbench.datasets.readers.matrices import LabelledMatrix
from svmbench.datasets.readers.rows import Source, no_rows, read_rows


@contextmanager
def _reading(name: str, kind: str) -> Iterator[None]:
    """On a damaged file these libraries raise almost anything, and warn about the rest."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except DataError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise DataError(f"{name} cannot be read as {kind} ({cause}); save it again") from error


def _require_extra(module: str, extra: str, name: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise DataError(f"reading {name} needs {module}; run pip install 'svmbench[{extra}]'")


def read_zip(stream: IO[bytes], name: str, drop_ragged: bool) -> Table | LabelledMatrix:
    """Both .npz and .xlsx files are zip archives."""
    with _reading(name, ".npz or xlsx"), zipfile.ZipFile(stream) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
    limits.check_bytes(name, sum(sizes.values()))
    require_memory(sum(sizes.values()), name, limits.FEWER_ROWS, DataError)
    stream.seek(0)
    if "xl/workbook.xml" in sizes:
        return _read_xlsx(stream, name, drop_ragged)
    if any(member.endswith(".npy") for member in sizes):
        return _read_npz(stream, name)
    raise DataError(f"{name} is a zip archive but not .npz or xlsx; unpack it, or save it as CSV")


def _read_npz(stream: IO[bytes], name: str) -> LabelledMatrix:
    with _reading(name, ".npz"), np.load(stream, allow_pickle=False) as archive:
        X_name, y_name = _variable_names(archive.files, name)
        try:
            return _labelled(archive[X_name], archive[y_name] if y_name else None, name)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise DataError(
                f"{name} holds pickled objects, which are never loaded; save X as a dense array "
                "of numbers and y as numbers or strings, or use svmlight for sparse data"
            ) from error


def read_mat(stream: IO[bytes], name: str) -> LabelledMatrix:
    from scipy.io import loadmat, whosmat

    with _reading(name, "a MATLAB file"):
        if stream.read(10) == b"MATLAB 7.3":
            raise DataError(f"{name} is in MATLAB's HDF5 format; save it again with -v7")
        contents = {variable: (shape, kind) for variable, shape, kind in whosmat(stream)}
        X_name, y_name = _variable_names(list(contents), name)
        wanted = [X_name, y_name] if y_name else [X_name]
        for shape, kind in map(contents.__getitem__, wanted):
            limits.check_rows(name, shape[0])
            limits.check_features(name, shape[-1])
            if kind != "sparse":
                limits.check_bytes(name, 8 * math.prod(shape))
                require_memory(8 * math.prod(shape), name, limits.FEWER_ROWS, DataError)
        variables = loadmat(stream, variable_names=wanted, spmatrix=False)
        y = variables.get(y_name)
        if y_name and contents[y_name][1] == "cell":
            y = np.array(["".join(map(str, cell.ravel())) for cell in variables[y_name].ravel()])
        return _labelled(variables[X_name], y, name)


def _variable_names(names: Sequence[str], name: str) -> tuple[str, str | None]:
    X_name = next((candidate for candidate in "Xx" if candidate in names), None)
    if X_name is None:
        raise DataError(
            f"{name} holds {listing(names) or 'nothing'}, but no X; save the features as X and "
            "the labels as y"
        )
    return X_name, next((candidate for candidate in "yY" if candidate in names), None)


def _labelled(X: Matrix, y: Any, name: str) -> LabelledMatrix:
    from scipy.sparse import csr_array, issparse

    if X.dtype.kind not in "biuf" or X.ndim not in (1, 2):
        raise DataError(
            f"{name}: X has type {X.dtype} and shape {X.shape}; save it as a matrix of real "
            "numbers, a row for each sample"
        )
    X = X[:, None] if X.ndim == 1 else X
    n, d = X.shape
    if n == 0:
        raise no_rows(name)
    limits.check_rows(name, n)
    limits.check_features(name, d)
    if issparse(X):
        X = X.tocsc()
        X.check_format(full_check=True)
        X = csr_array(X, dtype=np.float64)
        X.sum_duplicates()
    else:
        require_memory(8 * n * d, name, limits.FEWER_ROWS, DataError)
        X = np.ascontiguousarray(X, dtype=np.float64)
    origin = Origin(name, "row", np.arange(1, n + 1))
    if y is None:
        return LabelledMatrix(origin, X, None)

    if math.prod(y.shape) != n or n not in y.shape:
        remedy = "transpose X" if math.prod(y.shape) == d else "give y one label for each row of X"
        raise DataError(f"{name}: X has {counted(n, 'row')} but y has shape {y.shape}; {remedy}")
    y = (y.toarray() if issparse(y) else y).ravel()
    return LabelledMatrix(origin, X, _column(0, "y", y.astype(str) if y.dtype.kind == "S" else y))


def _column(position: int, title: str, values: np.ndarray) -> Column:
    if values.dtype.kind in "iuf":
        return Column(position, title, values.astype(np.float64))
    builder = ColumnBuilder(position, title)
    builder.add([_text(value) for value in values.tolist()], None)
    return builder.finish()


def _text(value: object) -> str:
    return "" if value is None else str(value)


def read_parquet(stream: IO[bytes], name: str) -> Table:
    _require_extra("pyarrow", "parquet", name)
    from pyarrow import parquet, types

    with _reading(name, "Parquet"):
        file = parquet.ParquetFile(stream)
        n, d = file.metadata.num_rows, file.metadata.num_columns
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_rows(name, n)
        limits.check_columns(name, d)
        limits.check_bytes(name, max(8 * n * d, sum(group.total_byte_size for group in groups)))
        require_memory(8 * 2 * n * d, name, limits.FEWER_ROWS, DataError)
        if n == 0 or d == 0:
            raise no_rows(name)
        data = file.read(use_threads=False)
        index = (data.schema.pandas_metadata or {}).get("index_columns", [])
        columns: list[Column] = []
        for title, values in zip(data.column_names, data.columns, strict=True):
            if title not in index:
                numeric = types.is_integer(values.type) or types.is_floating(values.type)
                cells = values.to_numpy() if numeric else np.fromiter(values.to_pylist(), object)
                columns.append(_column(len(columns) + 1, " ".join(title.split()), cells))
    notes = ("left out the pandas index",) if len(columns) < data.num_columns else ()
    return Table(Origin(name, "row", np.arange(1, n + 1)), columns, notes)


def _read_xlsx(stream: IO[bytes], name: str, drop_ragged: bool) -> Table:
    """The fullest sheet: the others tend to be covers, notes and summaries."""
    _require_extra("openpyxl", "xlsx", name)
    from openpyxl import load_workbook

    with _reading(name, "xlsx"):
        workbook = load_workbook(stream, read_only=True, data_only=True)
        sheets = {sheet.title: list(_sheet_rows(sheet, name)) for sheet in workbook.worksheets}
        title = max(sheets, key=lambda title: sum(len(cells) for _, cells in sheets[title]))
    width = max((len(cells) for _, cells in sheets[title]), default=0)
    padded = ((number, cells + [""] * (width - len(cells))) for number, cells in sheets[title])
    table = read_rows(padded, Source(name, drop_ragged, unit="row"))
    if sum(map(bool, sheets.values())) == 1:
        return table
    warning = f"{name}: read only its fullest sheet, {title!r}; to read another, save that alone"
    return replace(table, warnings=(*table.warnings, warning))


def _sheet_rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some writers record wrong ones, which would cut rows off.
    n_cells = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        limits.check_rows(name, number)
        limits.check_bytes(name, 8 * (n_cells := n_cells + len(values)))
        cells = list(map(_text, values))
        if filled := extent(cells):
            yield number, cells[:filled]
