"""Large JSON Lines files whose records are flat and alike, which Polars can then read without bending a value."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from .locations import File
from .readers import ScanReader
from .reading import is_gzipped
from .series import types_of, values_at

_INTEGER = r"-?(?:0|[1-9][0-9]{0,14})"
_ESCAPE = (
    r'\\["\\/bfnrt]|\\u(?i:[0-9a-ce-f][0-9a-f]{3}|d[0-7][0-9a-f]{2}|d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})'
)
_TEXT = pl.String, rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'
_FLOAT = pl.Float64, rf"{_INTEGER}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{{1,2}})?"
#: By the types that a field has in the first records, its column's type and the JSON that this holds exactly.
_FIELDS: dict[frozenset[type], tuple[type[pl.DataType], str]] = {
    frozenset(): _TEXT,
    frozenset({str}): _TEXT,
    frozenset({bool}): (pl.Boolean, "true|false"),
    frozenset({int}): (pl.Int64, _INTEGER),
    frozenset({float}): _FLOAT,
    frozenset({int, float}): _FLOAT,
}
_MOST_FIELDS = 50


def flat_reader(file: File, first: Sequence[Any]) -> ScanReader | None:
    """None unless every line has just the keys of the `first` records, in their order and with their types."""
    path = file.address
    if (
        not isinstance(path, Path)
        or glob.has_magic(str(path))
        or is_gzipped(path)
        or types_of(first) != {dict}
    ):
        return None
    keys = list(first[0] or ())
    fields = [_FIELDS.get(frozenset(types_of(values_at(first, key)))) for key in keys[:_MOST_FIELDS]]
    plain = {
        key: field for key, field in zip(keys, fields, strict=False) if field and re.fullmatch(r"\w+", key)
    }
    if not keys or len(plain) < len(keys) or any(list(record or ()) != keys for record in first):
        return None
    line = ", ?".join(f'"{key}": ?(?:{pattern}|null)' for key, (_, pattern) in plain.items())
    is_alike = pl.scan_lines(path).select(pl.first().str.contains(rf"^\{{{line}\}}\r?$").all())
    try:
        if not is_alike.collect(engine="streaming").item():
            return None
    except pl.exceptions.PolarsError:
        # The usual reader says what is wrong.
        return None
    schema = {key: dtype for key, (dtype, _) in plain.items()}
    return ScanReader(file.name, pl.scan_ndjson(path, schema=schema), lambda row: f"line {row + 1}")
