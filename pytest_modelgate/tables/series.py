"""Python and NumPy values as one Polars series, with no value changed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date, datetime
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import ModelgateError
from .dtypes import EXACT_IN_FLOAT, has_vector_fields

_BUILTIN_TYPES = {bool, int, float, str, list, dict}
_SET_REFUSAL: ContextVar[ModelgateError | None] = ContextVar("_SET_REFUSAL", default=None)


@contextmanager
def refusing_sets(error: ModelgateError) -> Iterator[None]:
    """For reading a column whose order matters. Elsewhere a set becomes a list, in any order."""
    before = _SET_REFUSAL.set(error)
    try:
        yield
    finally:
        _SET_REFUSAL.reset(before)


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
