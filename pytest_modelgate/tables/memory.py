"""Python objects as columns: data frames, arrays, records and lists of values. JSON is read through these too."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from itertools import chain, pairwise
from operator import itemgetter
from types import NoneType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import ModelgateError
from .combined import CombinedTable
from .dtypes import EXACT_IN_FLOAT, has_vector_fields, stack, with_plain_type
from .locations import File
from .mappings import MAPPING_FIELDS, is_id_to_numbers, is_kept_whole
from .readers import ColumnReader, by_number, check_lengths, flattened
from .reading import reporting_failures
from .table import VALUE, FileReader, Table

#: A field is sparse if fewer than one in so many records have it.
_SPARSE = 8
#: Fewer values than this take less room than a Polars series of them.
_FEW = 64

_BUILTIN_TYPES = {bool, int, float, str, list, dict}
#: The rows of each Arrow stream. It can be read only once, and several gate files may be given it.
_STREAMED: WeakKeyDictionary[object, object] = WeakKeyDictionary()
_SET_REFUSAL: ContextVar[ModelgateError | None] = ContextVar("_SET_REFUSAL", default=None)


@contextmanager
def refusing_sets(error: ModelgateError) -> Iterator[None]:
    """For reading a column whose order matters. Elsewhere a set becomes a list, in any order."""
    before = _SET_REFUSAL.set(error)
    try:
        yield
    finally:
        _SET_REFUSAL.reset(before)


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


@dataclass(frozen=True, slots=True)
class RecordField:
    """The values under one key of a list of records."""

    values: Sequence[Any] | pl.Series
    #: The row of each value, if the field is sparse.
    rows: Sequence[int] | None = None

    def packed(self) -> "RecordField":
        """The field as a Polars series, which takes far less memory than Python objects."""
        return self if self.rows is not None or len(self.values) < _FEW else RecordField(self._series())

    def column(self, height: int) -> pl.Series:
        """The field with one value for each of `height` rows, and null where a record lacks it."""
        if self.rows is None:
            return self._series()
        if not self.rows:
            return pl.Series([None]).clear(height)
        places = pl.repeat(None, height, dtype=pl.UInt32, eager=True).scatter(
            self.rows, range(len(self.rows))
        )
        return self._series().gather(places)

    def _series(self) -> pl.Series:
        return self.values if isinstance(self.values, pl.Series) else from_values(self.values)


#: The fields of a run of records, and how many records there are.
RecordBlock = tuple[Mapping[str, RecordField], int]


class RecordReader(ColumnReader):
    """Records as columns. Time and memory grow with the number of values, however many keys they have."""

    def __init__(
        self,
        name: str,
        blocks: Sequence[RecordBlock],
        *,
        unnamed: bool = False,
        place: Callable[[int], str] = by_number,
    ) -> None:
        self._blocks = blocks
        keys = dict.fromkeys(key for fields, _ in blocks for key in fields)
        super().__init__(
            name, [(key, partial(self._column, key)) for key in keys], unnamed=unnamed, place=place
        )

    def _column(self, key: str) -> pl.Series:
        absent = RecordField([], [])
        return stack([fields.get(key, absent).column(height) for fields, height in self._blocks])

    def fetch_rows(self, rows: pl.Series) -> list[pl.Series]:
        """Every column at these rows. Sparse fields are merged into one, null where none has a value."""
        dense: dict[str, None] = {}
        occupied, start = set[int](), 0
        for fields, height in self._blocks:
            for key, field in fields.items():
                if field.rows is None and all(key in others for others, _ in self._blocks):
                    dense[key] = None
                else:
                    cells = zip(
                        range(height) if field.rows is None else field.rows, field.values, strict=True
                    )
                    occupied.update(start + row for row, value in cells if not _is_blank(value))
            start += height
        columns = [self._column(key).gather(rows) for key in dense]
        if len(dense) < len(self.header):
            columns.append(pl.Series([row in occupied or None for row in rows], dtype=pl.Boolean))
        return columns


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def check_records(name: str, values: Sequence[Any], unit: str, places: Sequence[int]) -> None:
    """Refuse a value that is not a record. `unit` and `places` say where each is, such as line 7."""
    if set(map(type, values)) - {dict}:
        place = next(
            place for place, value in zip(places, values, strict=True) if not isinstance(value, dict)
        )
        raise ModelgateError(f"{name} has something other than a record at {unit} {place}; remove it")


def fields_of(records: Sequence[Any]) -> dict[str, RecordField]:
    """The columns of a list of mappings, with nested fields by dotted name."""
    fields: dict[str, RecordField] = {}
    for key, field in _nested_fields("", records, None):
        # A key with a dot in it may meet a nested field of the same name.
        fields[f"{key} " if key in fields else key] = field
    return fields


def unnested(name: str, field: RecordField) -> Iterator[tuple[str, RecordField]]:
    """The field itself or, if it holds objects, each of their fields under its dotted name."""
    values = field.values
    first = next((value for value in values if value is not None), None)
    are_objects = isinstance(first, dict) and not is_kept_whole(name) and types_of(values) == {dict}
    if are_objects and not has_vector_fields(keys_of(values)):
        yield from _nested_fields(f"{name}.", list(values), field.rows)
    else:
        yield name, field


def _nested_fields(
    prefix: str, records: Sequence[Any], rows: Sequence[int] | None
) -> Iterator[tuple[str, RecordField]]:
    keys = keys_of(records)
    # Looking up every key in every record is quickest, as long as most of them are there.
    if len(keys) * len(records) <= _SPARSE * sum(map(len, filter(None, records))):
        for key in keys:
            yield from unnested(f"{prefix}{key}", RecordField(values_at(records, key), rows))
    else:
        for key, field in _scattered(records, rows).items():
            yield from unnested(f"{prefix}{key}", field)


def _scattered(records: Sequence[Any], rows: Sequence[int] | None) -> dict[Any, RecordField]:
    """The fields of records that have few keys in common. A rare key keeps only the rows that have it."""
    holders: dict[Any, list[int]] = {}
    for place, record in enumerate(records):
        for key in record or ():
            holders.setdefault(key, []).append(place)
    return {
        key: RecordField(values_at(records, key), rows)
        if _SPARSE * len(places) >= len(records)
        else RecordField([records[at][key] for at in places], [rows[at] for at in places] if rows else places)
        for key, places in holders.items()
    }


def from_array(array: NDArray[Any]) -> pl.Series:
    """One value in each row, or one vector if the array is 2-D."""
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.dtype.kind in "OT" or np.ma.is_masked(array):
        return from_values(array.tolist())
    array = np.asarray(array, array.dtype.newbyteorder("="))
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8")
    elif array.dtype.kind == "f" and array.itemsize > 8:
        array = array.astype(np.float64)
    elif array.dtype.kind not in "biufUMm":
        return from_values(array.tolist())
    cells = pl.Series(array.reshape(-1))
    return cells.reshape(array.shape) if array.ndim > 1 and array.size else cells


def from_range(numbers: range) -> pl.Series:
    return pl.int_range(numbers.start, numbers.stop, numbers.step, eager=True)


def from_values(values: Sequence[Any]) -> pl.Series:
    """The values in a type that holds them all, which for a mixture is text."""
    types = types_of(values)
    if not types <= _BUILTIN_TYPES:
        if len(types) == 1 and types <= {date, datetime}:
            return pl.Series(values)
        if _are_alike_arrays(values, types):
            return from_array(np.array(values))
        values = [_builtin(value) for value in values]
        types = types_of(values)
    if types == {list}:
        return _from_lists(values)
    if types == {dict} and has_vector_fields(keys := keys_of(values)):
        fields = {key: from_values(values_at(values, key)) for key in keys}
        return pl.DataFrame(fields).to_struct()
    dtype = _scalar_type(values, types)
    if dtype is None:
        return pl.Series([_text(value) for value in values], dtype=pl.String)
    return pl.Series(values, dtype=dtype)


def types_of(values: Iterable[Any]) -> set[type]:
    return set(map(type, values)) - {NoneType}


def keys_of(records: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(filter(None, records))))


def values_at(records: Sequence[Any], key: object) -> list[Any]:
    with suppress(KeyError, TypeError):
        return list(map(itemgetter(key), records))
    return [record.get(key) if record else None for record in records]


def _are_alike_arrays(values: Sequence[Any], types: set[type]) -> bool:
    """Whether all are NumPy floats, or vectors of them, of one type and shape. Stacked, they keep that type."""
    return (
        all(issubclass(kind, np.number | np.ndarray) for kind in types)
        and len({(value.dtype, value.shape) if value is not None else None for value in values}) == 1
        and values[0].dtype.kind == "f"
        and (values[0].ndim == 0 or (values[0].ndim == 1 and values[0].size > 1))
    )


def _builtin(value: Any) -> Any:
    """The value as one of Python's built-in types."""
    if value is None or type(value) in _BUILTIN_TYPES:
        return value
    if isinstance(value, np.floating):
        # By way of its shortest spelling, so that a float32 0.7 stays 0.7.
        return float(str(value))
    if isinstance(value, set | frozenset) and len(value) > 1 and (refusal := _SET_REFUSAL.get()):
        raise refusal
    if isinstance(value, tuple | set | frozenset) or (isinstance(value, np.ndarray) and value.ndim):
        return list(value)
    if isinstance(value, bytes):
        return value.decode()
    if hasattr(value, "tolist"):
        return _builtin(value.tolist())
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    return str.__str__(value) if isinstance(value, str) else str(value)


def _scalar_type(values: Iterable[Any], types: set[type]) -> type[pl.DataType] | None:
    """The Polars type that holds all these values exactly, if there is one."""
    if int in types and types <= {int, float}:
        integers = list(
            filter(None, values) if types == {int} else (each for each in values if type(each) is int)
        )
        largest = max(max(integers, default=0), -min(integers, default=0))
        if types == {int}:
            return pl.Int64 if largest < 2**63 else None
        return pl.Float64 if largest <= EXACT_IN_FLOAT else None
    if len(types) > 1:
        return None
    dtypes = {NoneType: pl.Null, bool: pl.Boolean, float: pl.Float64, str: pl.String}
    return dtypes.get(next(iter(types), NoneType))


def _from_lists(rows: Sequence[list[Any] | None]) -> pl.Series:
    # Slicing one flat column is far quicker than having Polars build a series for each row.
    items = from_values(list(chain.from_iterable(filter(None, rows))))
    lengths = pl.Series([None if row is None else len(row) for row in rows], dtype=pl.Int64)
    if lengths.n_unique() == 1 and len(items):
        return items.reshape((len(rows), -1)).arr.to_list()
    owners = np.repeat(np.arange(len(rows)), lengths.fill_null(0).to_numpy())
    grouped = pl.DataFrame({"row": owners, "items": items}).group_by("row").agg("items")
    lists = pl.DataFrame({"row": np.arange(len(rows))}).join(grouped, "row", "left", maintain_order="left")
    return lists.select(pl.when(lengths.is_not_null()).then(pl.col("items").fill_null([]))).to_series()


def _text(value: Any) -> str | None:
    if isinstance(value, dict):
        value = {_builtin(key) if isinstance(key, np.generic) else key: cell for key, cell in value.items()}
    return value if value is None or isinstance(value, str) else json.dumps(value, default=_builtin)
