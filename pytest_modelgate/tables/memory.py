"""Data frames, arrays and other Python objects as tables."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from ..errors import ModelgateError
from .combined import CombinedTable
from .dtypes import with_plain_type
from .locations import File
from .mappings import MAPPING_FIELDS, is_id_to_numbers
from .readers import ColumnReader, check_lengths, flattened
from .reading import reporting_failures
from .records import RecordField, RecordReader, fields_of, unnested
from .series import from_array, from_values
from .table import VALUE, FileReader, Table

#: The rows of each Arrow stream. It can be read only once, and several gate files may be given it.
_STREAMED: WeakKeyDictionary[object, object] = WeakKeyDictionary()


def wrap_table(data: object, name: str, free_text: bool = False) -> Table:
    """A data frame, a mapping of column to array, a list of records or a bare array, as a table."""
    with reporting_failures(name):
        return CombinedTable(name, [(File(name, ""), reader_of(data, name))], free_text=free_text)


def reader_of(data: Any, name: str) -> FileReader:
    """The reader for any object that `wrap_table` takes."""
    if isinstance(data, pl.LazyFrame):
        # Run once: a query may give its rows in another order each time.
        data = data.collect()
    if _is_instance(data, "pyarrow", "RecordBatchReader"):
        if data not in _STREAMED:
            _STREAMED[data] = data.read_all()
        data = _STREAMED[data]
    if _is_instance(data, "pyarrow", "Table", "RecordBatch"):
        data = pl.from_arrow(data)
    if isinstance(data, pl.DataFrame):
        return reader_of_columns(name, list(data.to_dict().items()))
    if _is_pandas(data, "DataFrame"):
        levels = [level for level in data.index.names if level is not None and level not in data.columns]
        index = [(level, data.index.get_level_values(level)) for level in levels]
        return _with_unnamed_index(reader_of_columns(name, [*index, *data.items()]), data.index)
    if isinstance(data, Mapping) and is_id_to_numbers(data, MAPPING_FIELDS.get()):
        return reader_of_values_by_id(name, data)
    if isinstance(data, Mapping):
        shared = _shared_index(name, data)
        reader = reader_of_columns(name, list(data.items()))
        return reader if shared is None else _with_unnamed_index(reader, shared)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return reader_of_columns(name, [(field, data[field]) for field in data.dtype.names])
    if isinstance(data, list | tuple) and data and all(isinstance(row, dict) for row in data):
        return RecordReader(name, [(fields_of(data), len(data))])
    columns = [(VALUE, partial(_series, _sized(data, name, "is")))]
    if not _is_pandas(data, "Series"):
        return ColumnReader(name, columns, unnamed=True)
    # A series keeps its role whatever its index is called, so the index is no id until it is named as one.
    level = "" if data.index.name in (None, VALUE) else str(data.index.name)
    reader = ColumnReader(
        name, [*columns, (level, partial(_series, data.index.get_level_values(-1)))], unnamed=True
    )
    reader.marked_index = 1
    return reader


def reader_of_columns(name: str, items: Sequence[tuple[object, Any]]) -> ColumnReader:
    """The reader for (name, values) pairs, which must be of one length."""
    columns = [(str(key), _sized(values, name, f"has a column {key} that is")) for key, values in items]
    check_lengths(name, [(key, len(values)) for key, values in columns])
    return ColumnReader(name, [field for key, values in columns for field in _fields(key, values)])


def reader_of_values_by_id(name: str, values: Mapping[Any, Any]) -> ColumnReader:
    columns = [(VALUE, list(values.values())), ("id", list(values))]
    return ColumnReader(name, [(key, partial(from_values, cells)) for key, cells in columns], unnamed=True)


def _with_unnamed_index(reader: ColumnReader, index: Any) -> FileReader:
    if None not in index.names:
        return reader
    return reader.with_index(lambda: _series(index.get_level_values(list(index.names).index(None))))


def _shared_index(name: str, columns: Mapping[Any, Any]) -> Any:
    """The index of the pandas series among the columns, if they have one and the same.

    Columns are paired by position, which is not what pandas would do with a shuffled index.
    """
    indexes = [(key, values.index) for key, values in columns.items() if _is_pandas(values, "Series")]
    shared = indexes[0][1] if indexes else None
    for (first, one), (second, other) in pairwise(indexes):
        if one.equals(other):
            continue
        if one.symmetric_difference(other).empty:
            raise ModelgateError(
                f"{name} has {first} and {second} with the same index in different orders; "
                "pair them by index in a data frame, or by position with `.to_numpy()`"
            )
        shared = None
    return shared


def _sized(values: Any, name: str, subject: str) -> Any:
    """The values as a sequence with one item for each row. `subject` words the error for anything else."""
    if isinstance(values, pl.Series | list | tuple | range) or _is_pandas(
        values, "Series", "Index", "Categorical"
    ):
        return values
    if _is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return pl.from_arrow(values)
    if isinstance(values, pl.DataFrame):
        values = values.to_numpy()
    described = f"of type {type(values).__name__}"
    if hasattr(values, "__array__"):
        array = np.asanyarray(values)
        if array.ndim in (1, 2):
            return array
        described = f"an array of shape {array.shape}"
    raise ModelgateError(
        f"{name} {subject} {described}; give a data frame, or arrays with one value or vector per row"
    )


def _fields(name: str, values: Any) -> Iterator[tuple[str, Callable[[], pl.Series]]]:
    """A column, or each of its nested fields, as a name and a function that makes the series."""
    if isinstance(values, pl.Series):
        for field, column, _ in flattened(name, pl.first(), values.dtype):
            yield field, partial(_selected, values, column)
    elif isinstance(next(iter(values), None), dict):
        for field, cells in unnested(name, RecordField(list(values))):
            yield field, partial(cells.column, len(values))
    else:
        yield name, partial(_series, values)


def _selected(values: pl.Series, column: pl.Expr) -> pl.Series:
    return _series(values.to_frame().select(column).to_series())


def _series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return from_values(values.to_list()) if values.dtype == pl.Object else with_plain_type(values)
    if isinstance(values, np.ndarray):
        return from_array(values)
    if isinstance(values, list | tuple | range):
        return from_values(list(values))
    return _from_pandas(sys.modules["pandas"].Series(values, copy=False))


def _from_pandas(values: Any) -> pl.Series:
    """Convert a pandas series. `pl.from_pandas` would need pyarrow, and fails on mixed objects."""
    dtype = values.dtype
    if dtype.name == "category":
        codes = pl.Series(values.cat.codes.to_numpy())
        return _series(dtype.categories).gather(codes.set(codes < 0, None))
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(values.to_numpy())
    if getattr(dtype, "storage", None) == "pyarrow":
        return with_plain_type(pl.Series(pl.from_arrow(values.array.__arrow_array__())))
    missing = values.isna().to_numpy()
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return from_array(filled).set(pl.Series(missing), None)
    return from_values(np.where(missing, np.array(None), values.to_numpy(object)).tolist())


def _is_pandas(value: object, *classes: str) -> bool:
    return _is_instance(value, "pandas", *classes)


def _is_instance(value: object, library: str, *classes: str) -> bool:
    # Whoever holds an object of a library has imported it already.
    module = sys.modules.get(library)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))
