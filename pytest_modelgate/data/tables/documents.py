"""JSON and JSON Lines.

Polars would settle each field's type from the first records and bend later values to it, so values are
decoded to Python first and typed once all are known.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import msgspec
import polars as pl

from ...errors import ModelgateError
from ...text import listing
from .dtypes import stack
from .frames import Columns
from .locations import File
from .memory import part_of_columns
from .part import VALUE, Hints, LineIndex, Part
from .streams import read_chunks
from .table import fold
from .values import fields_of, from_values

_FILLED_LINE = re.compile(r"\S.*")


def open_part(file: File, hints: Hints) -> Part:
    chunks = (chunk.decode() for chunk in read_chunks(file, hints.encoding))
    # A document may be one very long line, so its start is read only once.
    start = list(islice(chunks, 2))
    lines = [line[0] for line in islice(chain.from_iterable(map(_FILLED_LINE.finditer, start)), 2)]
    if _is_json_lines(lines, hints.format):
        return _of_lines(file.name, chain(start, chunks))
    return _of_document(file.name, _decode(file.name, "".join(chain(start, chunks))), hints.expected)


def _is_json_lines(lines: Sequence[str], format: str) -> bool:
    """By the first lines rather than the name: Spark, for one, writes JSON Lines as `.json`."""
    if len(lines) < 2:
        return not lines or (format == "jsonl" and not re.match(r"\s*\[\s*\{", lines[0]))
    with suppress(ValueError):
        json.loads(lines[0])
        return True
    return format == "jsonl" and lines[0].strip() != "["


def _decode(name: str, text: str, line: int = 1) -> Any:
    values = _decode_quickly(text, msgspec.json.decode)
    try:
        return _CAREFUL.decode(text.rstrip()) if values is None else values
    except json.JSONDecodeError as error:
        raise ModelgateError(
            f"{name} is not valid JSON at line {line + error.lineno - 1}, column {error.colno} "
            f"({error.msg}); correct it, or save it again if it was cut off"
        ) from None


def _decode_quickly(text: str, decode: Callable[[str], Any]) -> Any:
    """None if the text needs the careful decoder: it has a NaN, a fault, or a key twice in one object."""
    with suppress(msgspec.MsgspecError):
        values = decode(text)
        if msgspec.json.encode(values).count(b":") == text.count(":"):
            return values
    return None


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key gains a space, and so becomes a second column of that name."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        while key in record:
            key += " "
        record[key] = value
    return record


_CAREFUL = json.JSONDecoder(object_pairs_hook=_keeping_repeats)


def _of_lines(name: str, chunks: Iterable[str]) -> Part:
    blocks: list[dict[str, pl.Series]] = []
    index = LineIndex()
    are_records = None
    for values, lines in _blocks(name, chunks):
        are_records = isinstance(values[0], dict) if are_records is None else are_records
        if are_records:
            _check_records(name, values, "line", lines)
        elif lines[-1] != len(index) + len(lines):
            blank = next(number for number, line in enumerate(lines, len(index) + 1) if number != line)
            raise ModelgateError(f"{name} has no value at line {blank}; fill it in, or remove the line")
        fields = fields_of(values) if are_records else [(VALUE, values)]
        columns: dict[str, pl.Series] = {}
        for key, cells in fields:
            # A key with a dot in it may meet a nested field of the same name.
            columns[f"{key} " if key in columns else key] = from_values(cells)
        blocks.append(columns)
        index.add(lines)

    def column(key: str) -> pl.Series:
        pairs = zip(blocks, index.blocks, strict=True)
        return stack([block.get(key, pl.Series([None]).clear(len(lines))) for block, lines in pairs])

    keys = dict.fromkeys(key for block in blocks for key in block)
    makers = [(key, partial(column, key)) for key in keys]
    return Columns(name, makers, unnamed=not are_records, place=index.locate)


def _blocks(name: str, chunks: Iterable[str]) -> Iterator[tuple[list[Any], Sequence[int]]]:
    """Values a block at a time, with the line of each."""
    start = 1
    for block in chunks:
        lines: Sequence[int] = range(start, start := start + block.count("\n"))
        values = _decode_quickly(block, msgspec.json.Decoder().decode_lines)
        if values is None or len(values) != len(lines):
            filled = {line: row for line, row in zip(lines, block.split("\n"), strict=False) if row.strip()}
            values, lines = [_decode(name, row, line) for line, row in filled.items()], list(filled)
        if values:
            yield values, lines


def _check_records(name: str, values: list[Any], unit: str, places: Sequence[int]) -> None:
    if set(map(type, values)) != {dict}:
        place = next(
            place for place, value in zip(places, values, strict=True) if not isinstance(value, dict)
        )
        raise ModelgateError(f"{name} has something other than a record at {unit} {place}; remove it")


def _of_document(name: str, document: Any, expected: Collection[str]) -> Part:
    if isinstance(document, dict):
        return part_of_columns(name, _columns(name, document, expected))
    if not isinstance(document, list):
        raise ModelgateError(f"{name} holds a single value; save a list of records, or an object of columns")
    if not any(isinstance(value, dict) for value in document[:1]):
        return Columns(name, [(VALUE, partial(from_values, document))], unnamed=True)
    return part_of_columns(name, _record_columns(name, document))


def _record_columns(name: str, records: list[Any]) -> list[tuple[str, Any]]:
    _check_records(name, records, "row", range(1, len(records) + 1))
    return list(fields_of(records))


def _columns(name: str, document: dict[str, Any], expected: Collection[str]) -> list[tuple[str, Any]]:
    """The columns of an object, in each of the shapes that pandas and people give it."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    named = [key for key in document if fold(key) in expected]
    if {"columns", "data"} <= lists.keys() <= {"columns", "index", "data"}:
        return _split_columns(name, lists["columns"], lists["data"])
    if document and all(isinstance(value, dict) for value in document.values()):
        return _indexed_columns(name, document, expected)
    tables = [key for key, rows in lists.items() if rows and isinstance(rows[0], dict)]
    if tables and not set(named) - set(tables):
        if len(tables) > 1:
            raise ModelgateError(
                f"{name} has several lists of records ({listing(tables)}); save one on its own"
            )
        return _record_columns(name, lists[tables[0]])
    # A single value under a column's name marks one record, unless it is a note beside several columns.
    if not lists or (set(named) - set(lists) and len(lists.keys() & named) < 2):
        return _record_columns(name, [document])
    return list(lists.items())


def _split_columns(name: str, header: list[Any], rows: list[Any]) -> list[tuple[str, Any]]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(header):
            raise ModelgateError(f"{name} lacks one value for each column at row {number}; save it again")
    return [(str(key), [row[position] for row in rows]) for position, key in enumerate(header)]


def _indexed_columns(name: str, document: dict[str, Any], expected: Collection[str]) -> list[tuple[str, Any]]:
    """Column to index to value, or index to column to value."""
    inner = dict.fromkeys(key for value in document.values() for key in value)

    def evidence(keys: Collection[str]) -> tuple[int, bool]:
        return sum(fold(key) in expected for key in keys), not all(map(str.isdigit, keys))

    if evidence(inner) > evidence(document):
        index, columns = list(document), _record_columns(name, list(document.values()))
    else:
        index, columns = list(inner), [(key, list(map(cells.get, inner))) for key, cells in document.items()]
    if repeated := next((key for key in index if key.endswith(" ")), None):
        raise ModelgateError(f"{name} has the index {repeated.strip()!r} twice; save it as a list of records")
    is_plain = index == [str(row) for row in range(len(index))] or "index" in (
        fold(key) for key, _ in columns
    )
    return columns if is_plain else [("index", index), *columns]
