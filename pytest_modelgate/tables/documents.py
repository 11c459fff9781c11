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

from ..errors import ModelgateError
from ..text import listing, one_line, suggestion
from .flat_lines import flat_reader
from .locations import File
from .mappings import is_id_to_numbers
from .memory import reader_of_columns, reader_of_values_by_id
from .readers import ColumnReader, check_lengths
from .reading import read_chunks
from .records import RecordBlock, RecordField, RecordReader, check_records, fields_of, unnested
from .series import from_values, keys_of
from .table import INDEX, VALUE, FileReader, Hints, LineIndex, fold

_FILLED_LINE = re.compile(r"\S.*")
_MOST_REPEATS = 20
#: How many characters show what the records of a large file are like.
_SAMPLE = 1 << 17

_ID = "id"
_SPLITS = {"train", "val", "valid", "validation", "dev", "test"}
#: An object with more keys holds data. Rows are not looked for below it, and its keys are not shown.
_MOST_SECTIONS = 20


def open_reader(file: File, hints: Hints) -> FileReader:
    chunks = (chunk.decode() for chunk in read_chunks(file, hints.encoding))
    # A document may be one very long line, so its start is read only once.
    start = list(islice(chunks, 2))
    lines = [line[0] for line in islice(chain.from_iterable(map(_FILLED_LINE.finditer, start)), 2)]
    # A document on one line may well be called JSON Lines.
    if not _is_json_lines(lines, hints.format) or (hints.records is not None and len(lines) == 1):
        return _of_document(file.name, _decode(file.name, "".join(chain(start, chunks))), hints)
    if hints.records is not None and lines:
        raise ModelgateError(
            f"{file.name} is JSON Lines, where each line is a row; remove `records`, "
            "and name nested fields by their dotted paths in `columns`",
        )
    if len(start) > 1 and hints.encoding is None:
        first = _decode_quickly(
            start[0][: start[0].rfind("\n", 0, _SAMPLE) + 1], msgspec.json.Decoder().decode_lines
        )
        if first and (reader := flat_reader(file, first)):
            return reader
    return _of_lines(file.name, chain(start, chunks))


def _is_json_lines(lines: Sequence[str], format: str) -> bool:
    """Judged by the first lines and not the extension, since Spark writes JSON Lines as `.json`."""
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
    """Decode with msgspec. None if the text needs the slow decoder: it has a NaN, an error or a repeated key."""
    with suppress(msgspec.MsgspecError):
        values = decode(text)
        if msgspec.json.encode(values).count(b":") == text.count(":"):
            return values
    return None


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keep every value of a repeated key, by adding spaces to it. They become columns of the same name."""
    record: dict[str, Any] = {}
    for key, value in pairs:
        while key in record:
            key += " "
            if key.endswith(" " * _MOST_REPEATS):
                raise ValueError(f"an object has one key over {_MOST_REPEATS} times")
        record[key] = value
    return record


_CAREFUL = json.JSONDecoder(object_pairs_hook=_keeping_repeats)


def _of_lines(name: str, chunks: Iterable[str]) -> FileReader:
    blocks: list[RecordBlock] = []
    index = LineIndex()
    are_records = None
    for values, lines in _blocks(name, chunks):
        are_records = isinstance(values[0], dict) if are_records is None else are_records
        if are_records:
            check_records(name, values, "line", lines)
        elif lines[-1] != len(index) + len(lines):
            blank = next(number for number, line in enumerate(lines, len(index) + 1) if number != line)
            raise ModelgateError(f"{name} has no value at line {blank}; fill it in, or remove the line")
        fields = fields_of(values) if are_records else {VALUE: RecordField(values)}
        blocks.append(({key: field.packed() for key, field in fields.items()}, len(values)))
        index.add(lines)
    return RecordReader(name, blocks, unnamed=not are_records, place=index.locate)


def _blocks(name: str, chunks: Iterable[str]) -> Iterator[tuple[list[Any], Sequence[int]]]:
    """The decoded values of each chunk, and their line numbers."""
    start = 1
    for block in chunks:
        lines: Sequence[int] = range(start, start := start + block.count("\n"))
        values = _decode_quickly(block, msgspec.json.Decoder().decode_lines)
        if values is None or len(values) != len(lines):
            filled = {line: row for line, row in zip(lines, block.split("\n"), strict=False) if row.strip()}
            values, lines = [_decode(name, row, line) for line, row in filled.items()], list(filled)
        if values:
            yield values, lines


def _of_document(name: str, document: Any, hints: Hints) -> FileReader:
    """Find the rows of a JSON document, in any of the layouts that pandas and people give it."""
    if hints.records is not None:
        document = _descend(name, document, hints.records)
    if isinstance(document, list):
        return _of_list(name, document)
    if isinstance(document, dict):
        return _of_object(name, document, hints)
    place = "" if hints.records is None else f" at `records` {hints.records}"
    raise ModelgateError(
        f"{name} holds a single value{place}; save a list of records, or an object of columns"
    )


def _descend(name: str, document: Any, path: str) -> Any:
    """The value at a dotted path."""
    inner, steps = document, path.split(".")
    while steps:
        children = dict(_children(inner))
        # A key may have dots in it.
        taken = next((n for n in range(len(steps), 0, -1) if ".".join(steps[:n]) in children), 0)
        if not taken:
            paths = list(_paths_of_rows(document))
            problem = f"{name} has nothing at `records` {path}{suggestion(path, paths)}"
            if not paths:
                raise ModelgateError(one_line(f"{problem}; remove `records`"))
            raise ModelgateError(one_line(f"{problem}; rows could be at {listing(paths)}"), "records")
        inner, steps = children[".".join(steps[:taken])], steps[taken:]
    return inner


def _children(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from ((str(place), item) for place, item in enumerate(value))


def _paths_of_rows(value: Any, prefix: str = "", depth: int = 5) -> Iterator[str]:
    """The dotted paths of the lists and innermost objects."""
    if not isinstance(value, dict) or len(value) > _MOST_SECTIONS or not depth:
        return
    for key, child in value.items():
        if isinstance(child, list | dict) and child:
            below = list(_paths_of_rows(child, f"{prefix}{key}.", depth - 1))
            yield from below or [prefix + key]


def _paths_of_records(value: Any, prefix: str = "", depth: int = 5) -> Iterator[str]:
    """The dotted paths of the lists of records."""
    for key, child in value.items() if depth else ():
        if _is_records(child):
            yield prefix + key
        elif isinstance(child, dict) and len(child) <= _MOST_SECTIONS:
            yield from _paths_of_records(child, f"{prefix}{key}.", depth - 1)


def _paths_with_fields(value: Any, fields: set[str], prefix: str = "", depth: int = 5) -> Iterator[str]:
    """The dotted paths of the records, and of the objects of columns, that have all these fields."""
    for key, child in value.items() if depth else ():
        if _is_records(child) and fields <= set(map(fold, child[0])):
            yield prefix + key
        elif isinstance(child, dict) and len(child) <= _MOST_SECTIONS:
            if fields <= {fold(inner) for inner, cells in child.items() if isinstance(cells, list)}:
                yield prefix + key
            yield from _paths_with_fields(child, fields, f"{prefix}{key}.", depth - 1)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _of_list(name: str, rows: list[Any]) -> ColumnReader:
    if not _is_records(rows):
        return ColumnReader(name, [(VALUE, partial(from_values, rows))], unnamed=True)
    check_records(name, rows, "row", range(1, len(rows) + 1))
    return RecordReader(name, [(fields_of(rows), len(rows))])


def _of_object(name: str, document: dict[str, Any], hints: Hints) -> FileReader:
    """Tell the layout of a JSON object from its keys and the types of its values."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    objects = [key for key, value in document.items() if isinstance(value, dict)]
    named = [key for key in document if fold(key) in hints.expected]
    if {"columns", "data"} <= lists.keys() <= {"columns", "index", "data"}:
        return _with_index(_of_split(name, lists["columns"], lists["data"]), lists)
    if document.keys() == {"name", "index", "data"} and len(lists) == 2 and "data" not in named:
        title = str(document["name"])
        reader = reader_of_columns(name, [(title, lists["data"])]) if fold(title) in hints.expected else None
        return _with_index(reader or _of_list(name, lists["data"]), lists)
    if document.keys() == {"schema", "data"} and objects == ["schema"] and lists:
        return _of_table_schema(name, document)
    tables = [key for key in lists if _is_records(lists[key])]
    if not document:
        return ColumnReader(name, [])
    if is_id_to_numbers(document, hints.expected):
        return reader_of_values_by_id(name, document)
    if len(objects) == len(document) and not _holds_rows_further_down(document, hints.expected):
        return _of_objects(name, document, hints)
    if len(tables) == 1 and not set(named) - set(tables):
        fields = set(map(fold, lists[tables[0]][0]))
        paths = list(_paths_with_fields(document, fields.intersection(hints.expected) or fields))
        if len(paths) > 1:
            raise _ask_for_path(name, "rows in several places", paths)
        return _of_list(name, lists[tables[0]])
    if (
        (tables or objects)
        and not set(named) - set(tables)
        and not _names_a_nested_field(document, hints.expected)
    ):
        raise _rows_are_elsewhere(name, document)
    if not named and _is_id_to_value(document, lists):
        return reader_of_values_by_id(name, document)
    # A single value under a column's name marks one record, unless it is a note beside several columns.
    if not lists or (set(named) - set(lists) and len(lists.keys() & named) < 2):
        return _of_list(name, [document])
    return reader_of_columns(name, list(lists.items()))


def _names_a_nested_field(keys: Iterable[str], expected: Collection[str]) -> bool:
    return not {column.partition(".")[0] for column in expected if "." in column}.isdisjoint(map(fold, keys))


def _holds_rows_further_down(document: dict[str, Any], expected: Collection[str]) -> bool:
    """Whether an object of objects is made of sections, such as `train` and `test`, and not of rows or columns."""
    if len(document) > _MOST_SECTIONS or any(fold(key) in expected for key in document):
        return False
    cells = [(key, cell) for inner in document.values() for key, cell in inner.items()]
    if known := [cell for key, cell in cells if fold(key) in expected]:
        # As in `{"test": {"y_true": [...], "y_pred": [...]}}`. But a row may hold lists too.
        are_sections = len(document) == 1 or bool(_SPLITS.intersection(map(fold, document)))
        return are_sections and all(isinstance(cell, list | dict) for cell in known)
    if _names_a_nested_field([*document, *dict(cells)], expected):
        return False
    return any(
        _is_records(cell) or (isinstance(cell, dict) and any(fold(key) in expected for key in cell))
        for _, cell in cells
    )


def _rows_are_elsewhere(name: str, document: dict[str, Any]) -> ModelgateError:
    tables = list(_paths_of_records(document)) if len(document) <= _MOST_SECTIONS else []
    paths = tables or list(
        dict.fromkeys(path.rpartition(".")[0] or path for path in _paths_of_rows(document))
    )
    if not paths:
        return ModelgateError(f"{name} is an object with values of several kinds; save a list of records")
    return _ask_for_path(
        name, "several lists of records" if len(tables) > 1 else "its rows further down", paths
    )


def _ask_for_path(name: str, what: str, paths: list[str]) -> ModelgateError:
    # The first of several is often the training split, so it is no example to copy.
    example = paths[0] if len(paths) == 1 else "PATH"
    return ModelgateError(
        one_line(
            f"{name} has {what} ({listing(paths)}); give the source their path, as in `records: {example}`"
        ),
        "records",
    )


def _is_id_to_value(document: dict[str, Any], lists: dict[str, list[Any]]) -> bool:
    """Whether an object maps ids to values, and not column names to columns.

    Lists count as values if their lengths differ, if there are more lists than items in one, or if every key
    has a digit.
    """
    if not lists:
        return True
    if any(value is not None for key, value in document.items() if key not in lists):
        return False
    lengths = set(map(len, lists.values()))
    return len(lengths) > 1 or len(lists) > max(lengths) or all(any(map(str.isdigit, key)) for key in lists)


def _of_split(name: str, header: list[Any], rows: list[Any]) -> ColumnReader:
    """pandas' `orient="split"`."""
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(header):
            raise ModelgateError(f"{name} lacks one value for each column at row {number}; save it again")
    return reader_of_columns(
        name, [(key, [row[position] for row in rows]) for position, key in enumerate(header)]
    )


def _with_index(reader: ColumnReader, lists: dict[str, list[Any]]) -> FileReader:
    if INDEX not in lists:
        return reader
    check_lengths(reader.name, [(key, len(lists[key])) for key in (INDEX, "data")])
    return reader.with_index(partial(from_values, lists[INDEX]))


def _of_table_schema(name: str, document: dict[str, Any]) -> FileReader:
    """pandas' `orient="table"`."""
    reader = _of_list(name, document["data"])
    if document["schema"].get("primaryKey") == [INDEX] and INDEX in reader.header:
        reader.marked_index = reader.header.index(INDEX)
    return reader


def _of_objects(name: str, document: dict[str, Any], hints: Hints) -> FileReader:
    """pandas' `orient="columns"` or `orient="index"`, by which level's keys look more like column names."""
    inner = keys_of(document.values())

    def evidence(keys: Collection[str]) -> tuple[int, bool, int]:
        """A score for these keys being the names of columns."""
        known = sum(fold(key) in hints.expected for key in keys) + _names_a_nested_field(keys, hints.expected)
        return known, not all(map(str.isdigit, keys)), -len(keys)

    if evidence(inner) > evidence(document):
        index, fields = list(document), fields_of(list(document.values()))
        # Numbers are most likely pandas' index, but words are ids.
        are_ids = hints.records is not None or not all(map(str.isdigit, index))
        if are_ids and _ID not in map(fold, fields):
            fields[_ID] = RecordField(index)
    else:
        index, fields = inner, _transposed(document, inner)
    if repeated := next((key for key in index if key.endswith(" ")), None):
        raise ModelgateError(f"{name} has the index {repeated.strip()!r} twice; save it as a list of records")
    return RecordReader(name, [(fields, len(index))]).with_index(partial(from_values, index))


def _transposed(columns: dict[str, Any], index: list[str]) -> dict[str, RecordField]:
    rows = {key: row for row, key in enumerate(index)}
    fields = (
        (
            name,
            RecordField(list(cells.values()), None if list(cells) == index else [rows[key] for key in cells]),
        )
        for name, cells in columns.items()
    )
    return dict(pair for name, field in fields for pair in unnested(name, field))
