"""NumPy, MATLAB, Parquet and Excel files. Nothing here unpickles."""

import importlib.util
import math
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np
from scipy import sparse

from svmbench.datasets.dataset import DataError, Origin, counted, listing
from svmbench.datasets.readers import limits
from svmbench.datasets.readers.columns import Column, ColumnBuilder, LabelledMatrix, Table, no_rows
from svmbench.datasets.readers.header import Row, extent, find_layout
from svmbench.datasets.readers.rows import TableBuilder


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
    limits.check_memory(name, sum(sizes.values()) // 8)
    stream.seek(0)
    if "xl/workbook.xml" in sizes:
        return _read_xlsx(stream, name, drop_ragged)
    if any(member.endswith(".npy") for member in sizes):
        return read_numpy(stream, name)
    raise DataError(f"{name} is a zip archive but not .npz or xlsx; unpack it, or save it as CSV")


def read_numpy(stream: IO[bytes], name: str) -> LabelledMatrix:
    """An .npz archive, or one .npy array."""
    with _reading(name, "a NumPy file"):
        variables: dict[str, Any] = {}
        try:
            archive = np.load(stream, allow_pickle=False)
            if isinstance(archive, np.ndarray):
                return _labelled({"y" if _is_vector(archive) else "X": archive}, name)
            if {"format", "indptr", "shape"} <= set(archive.files):
                stream.seek(0)
                return _labelled({"X": sparse.load_npz(stream)}, name)
            for variable in _wanted(archive.files):
                variables[variable] = archive[variable]
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise DataError(
                f"{name} holds pickled objects, which are never loaded; save X as a dense array "
                "of numbers and y as numbers or strings, or use svmlight for sparse data"
            ) from error
        return _labelled(variables, name)


def read_mat(stream: IO[bytes], name: str) -> LabelledMatrix:
    from scipy.io import loadmat, matlab, whosmat

    with _reading(name, "a MATLAB file"):
        if stream.read(10) == b"MATLAB 7.3":
            raise DataError(f"{name} is in MATLAB's HDF5 format; save it again with -v7")
        contents: dict[str, tuple[tuple[int, ...], str]] = {}
        for _, part in matlab.varmats_from_mat(stream):
            with suppress(TypeError):  # SciPy cannot describe an object, such as a string.
                contents |= {variable: (shape, kind) for variable, shape, kind in whosmat(part)}
        wanted = _wanted([variable for variable in contents if not variable.startswith("__")])
        n_values = sum(math.prod(contents[v][0]) for v in wanted if contents[v][1] != "sparse")
        limits.check_bytes(name, 8 * n_values)
        limits.check_memory(name, n_values)
        variables = loadmat(stream, variable_names=wanted, spmatrix=False)
        for variable in wanted:
            if contents[variable][1] == "cell":
                cells = variables[variable]
                texts = ["".join(map(str, cell.ravel())) for cell in cells.ravel()]
                variables[variable] = np.reshape(texts, cells.shape)
        return _labelled({variable: variables[variable] for variable in wanted}, name)


def _wanted(names: Sequence[str]) -> list[str]:
    """X and y, if they are called so. Otherwise any variable could be one of them."""
    named = [next((name for name in either if name in names), "") for either in ("Xx", "yY")]
    return named if all(named) else list(names)


def _is_vector(array: Any) -> bool:
    return array.dtype.kind in "biufSU" and 1 < math.prod(array.shape) == max(array.shape)


def _labelled(variables: dict[str, Any], name: str) -> LabelledMatrix:
    """X and y by their names, or else the only matrix and the only vector that fits it."""
    vectors = [array for array in variables.values() if _is_vector(array)]
    matrices = [a for a in variables.values() if a.dtype.kind in "biuf" and a.ndim == 2]
    matrices = [array for array in matrices if min(array.shape) > 1]
    X, y = (next((variables[v] for v in either if v in variables), None) for either in ("Xx", "yY"))
    lack = "has X but no y; save the labels as y"
    if X is None:
        lack = f"holds {listing(list(variables)) or 'nothing'}, but no X; save the features as X "
        lack += "and the labels as y"
        if len(variables) == len(vectors) == 1:
            X = np.empty((math.prod(vectors[0].shape), 0))  # It can serve for --labels.
        elif len(matrices) == 1:
            X = matrices[0]
        else:
            raise DataError(f"{name} {lack}")
    if X.dtype.kind not in "biuf" or X.ndim not in (1, 2):
        raise DataError(
            f"{name}: X has type {X.dtype} and shape {X.shape}; save it as a matrix of real "
            "numbers, a row for each sample"
        )
    fitting = [vector for vector in vectors if vector is not X and X.shape[0] in vector.shape]
    y = fitting[0] if y is None and len(fitting) == 1 else y
    return _checked(X[:, None] if X.ndim == 1 else X, y, name, lack)


def _checked(X: Any, y: Any, name: str, lack: str) -> LabelledMatrix:
    n, d = X.shape
    if n == 0:
        raise no_rows(name)
    limits.check_rows(name, n)
    limits.check_features(name, d)
    if sparse.issparse(X):
        X = X.tocsc() if X.format != "csr" else X
        X.check_format(full_check=True)
        X = sparse.csr_array(X, dtype=np.float64)
        X.sum_duplicates()
    else:
        limits.check_memory(name, n * d)
        X = np.ascontiguousarray(X, dtype=np.float64)
    origin = Origin(name, "row", np.arange(1, n + 1))
    if y is None:
        return LabelledMatrix(origin, X, None, lack=lack)

    if math.prod(y.shape) != n or n not in y.shape:
        remedy = "transpose X" if math.prod(y.shape) == d else "give y one label for each row of X"
        raise DataError(f"{name}: X has {counted(n, 'row')} but y has shape {y.shape}; {remedy}")
    y = (y.toarray() if sparse.issparse(y) else y).ravel()
    return LabelledMatrix(origin, X, _column(0, "y", y.astype(str) if y.dtype.kind == "S" else y))


def _column(position: int, title: str, values: np.ndarray, declared: Sequence[str] = ()) -> Column:
    if values.dtype.kind in "iuf":
        return Column(position, title, values.astype(np.float64))
    cells = list(map(_text, values.tolist()))
    return ColumnBuilder(position, title, declared).add(cells, None).finish()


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
        limits.check_memory(name, 2 * n * d)
        if n == 0 or d == 0:
            raise no_rows(name)
        data = file.read(use_threads=False)
        index = (data.schema.pandas_metadata or {}).get("index_columns", [])
        columns: list[Column] = []
        for title, values in zip(data.column_names, data.columns, strict=True):
            if title not in index:
                numeric = types.is_integer(values.type) or types.is_floating(values.type)
                cells = values.to_numpy() if numeric else np.fromiter(values.to_pylist(), object)
                # A categorical column declares its values, as in ARFF.
                declared = set(map(_text, cells)) if types.is_dictionary(values.type) else ()
                title = " ".join(title.split())
                columns.append(_column(len(columns) + 1, title, cells, tuple(declared)))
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
    rows = [(number, cells + [""] * (width - len(cells))) for number, cells in sheets.pop(title)]
    layout = find_layout(rows, name, "row")
    table = TableBuilder(layout, name, "row", drop_ragged).add_rows(rows).finish()
    if not any(sheets.values()):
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
