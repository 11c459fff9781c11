"""Cells that each hold all of a query's items: lists and mappings, typed or as text."""

import ast
import json
import re
from contextlib import suppress

import numpy as np
import polars as pl

from ...data import SourceColumns
from ...data.vocabulary import missing_like
from ...tables.dtypes import is_text
from ...tables.series import refusing_sets
from .lists import flat

#: Each item with its number, which is None in a list.
_Entries = list[tuple[str | None, str | None]]

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WORD = re.compile(rf"""{_QUOTED}|[^\s,]+""")
_PAIR = re.compile(rf"""\s*({_QUOTED}|[^\s,:]+)\s*:\s*([^\s,]+)\s*(?:,|$)""")
# Since NumPy 2, a list of its scalars prints as `[np.int64(3)]`.
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_QUOTED}|[^()]*)\)")
_CALL = re.compile(r"(?:array|tensor|list)\((\[.*\])[^\]]*\)|(?:frozen)?set\((.*)\)", re.DOTALL)
_BRACKETS = ("[]", "()", "{}")
_NESTED = "holds lists of lists or of records; save only the id of each item"
_UNORDERED = "holds a set, which has no order; save a list, best first"
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=tuple)


class _Unreadable(Exception):
    """What is wrong with a cell."""


def holds_lists(column: pl.Series) -> bool:
    """By its type, or by its first cell that is not blank."""
    if not is_text(column.dtype):
        return column.dtype.is_nested()
    first = next((cell.strip() for cell in column if cell and cell.strip()), "")
    return bool(_CALL.fullmatch(first)) or first[:1] + first[-1:] in _BRACKETS


def read_cells(source: SourceColumns, name: str, is_ordered: bool) -> tuple[pl.DataFrame, pl.Series]:
    """A frame of `query`, `item` and, from mappings, `number`; and whether each cell is blank."""
    column = source.column(name)
    if is_ordered and source.spec.path is None:
        # Sets in memory are lists by now, so only reading them again shows them.
        with refusing_sets(source.error(f"column {name} {_UNORDERED}")):
            source.table.read({name: "feature"})
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if isinstance(column.dtype, pl.Struct):
        # A struct has every item of any query as a field.
        cells = column.struct.unnest()
        fields = [
            pl.DataFrame({"query": field.is_not_null().arg_true(), "number": field.drop_nulls()})
            .cast({"number": pl.String})
            .with_columns(item=pl.lit(field.name))
            for field in cells
        ]
        return pl.concat(fields).sort("query"), column.is_null()
    if isinstance(column.dtype, pl.List):
        return _of_lists(source, name, column), column.is_null()
    if column.dtype.is_float():
        column = column.fill_nan(None)
    return _of_text(source, name, column, is_ordered)


def _of_lists(source: SourceColumns, name: str, column: pl.Series) -> pl.DataFrame:
    frame = flat(column)
    # Parquet saves a mapping as a list of keys and values.
    if frame.columns in (["key", "value", "query"], ["item", "grade", "query"]):
        return frame.select(query="query", item=pl.nth(0), number=pl.nth(1))
    first = frame.to_series().head(1)
    # Records that were read from JSON are text by now.
    are_records = is_text(first.dtype) and first.cast(pl.String).str.starts_with('{"').any()
    if frame.columns != ["item", "query"] or first.dtype.is_nested() or are_records:
        raise source.error(f"column {name} {_NESTED}")
    return frame


def _of_text(
    source: SourceColumns, name: str, column: pl.Series, is_ordered: bool
) -> tuple[pl.DataFrame, pl.Series]:
    cells = column.cast(pl.String).str.strip_chars().fill_null("")
    is_blank = cells.is_in(["", *missing_like(cells.filter(cells.str.len_bytes() < 8).unique())])
    parsed: list[_Entries] = []
    for row, (cell, blank) in enumerate(zip(cells, is_blank, strict=True)):
        try:
            parsed.append([] if blank else _entries(cell, source.spec.separator, is_ordered))
        except _Unreadable as fault:
            raise source.error(f"at {source.name_rows(np.array([row]), 1)}, column {name} {fault}") from None
    entries = [entry for each in parsed for entry in each]
    frame = pl.DataFrame(
        {
            "query": np.arange(len(parsed), dtype=np.uint32).repeat(list(map(len, parsed))),
            "item": pl.Series([item for item, _ in entries], dtype=pl.String),
            "number": pl.Series([number for _, number in entries], dtype=pl.String),
        }
    )
    return frame if frame["number"].count() else frame.drop("number"), is_blank


def _entries(cell: str, separator: str | None, is_ordered: bool) -> _Entries:
    """As JSON, Python, NumPy or a person writes them: `{"a": 2}`, `['a', 'b']`, `[1 2]`, `a;b`."""
    if called := _CALL.fullmatch(cell):
        cell = called[1] or called[2] or "[]"
    if cell[0] + cell[-1] not in _BRACKETS:
        return [(item, None) for item in _parted(cell, separator)]
    with suppress(ValueError, RecursionError):
        return _of_json(_JSON.decode(cell))
    inside = _NUMPY_SCALAR.sub(r"\1", cell[1:-1]).strip().removesuffix(",")
    if cell[0] == "{":
        if not _PAIR.sub("", inside):
            return [(_unquoted(item), number) for item, number in _PAIR.findall(inside)]
        if is_ordered:
            raise _Unreadable(_UNORDERED)
    if inside.startswith(("[", "(", "{")):
        raise _Unreadable(_NESTED)
    if "'" in inside or '"' in inside:
        words = _WORD.findall(inside)
    else:
        words = [word.strip() for word in inside.split("," if "," in inside else separator)] if inside else []
    if "..." in words:
        raise _Unreadable(
            "was shortened by `...`; turn each array into a list with `.tolist()` before saving"
        )
    return [(None if word in ("None", "nan") else _unquoted(word), None) for word in words]


def _of_json(value: list[object] | tuple[tuple[str, object], ...]) -> _Entries:
    if isinstance(value, tuple):
        return [(item, str(number)) for item, number in value]
    if any(isinstance(item, list | tuple) for item in value):
        raise _Unreadable(_NESTED)
    return [(item if isinstance(item, str) else None, None) for item in value]


def _parted(cell: str, separator: str | None) -> list[str]:
    if cell[0] in "[{":
        raise _Unreadable("holds a list that does not close; it may have been cut off, so save it again")
    if separator:
        return cell.split(separator.strip() or None)
    if mark := re.search(r"[,;|]", cell) or re.search(r"\s", cell):
        raise _Unreadable(
            f"may hold one item or several; if several, give the source separator: {mark[0]!r}, "
            "and if one, a separator that no item has"
        )
    return [cell]


def _unquoted(word: str) -> str:
    if not re.fullmatch(_QUOTED, word, re.DOTALL):
        return word
    with suppress(SyntaxError, ValueError):
        return str(ast.literal_eval(word)) if "\\" in word else word[1:-1]
    return word[1:-1]
