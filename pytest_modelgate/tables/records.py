"""A list of records as columns. JSON is read through this too."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from ..errors import ModelgateError
from .dtypes import has_vector_fields, stack
from .mappings import is_kept_whole
from .readers import ColumnReader, by_number
from .series import from_values, keys_of, types_of, values_at

#: A field is sparse if fewer than one in so many records have it.
_SPARSE = 8
#: Fewer values than this take less room than a Polars series of them.
_FEW = 64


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
