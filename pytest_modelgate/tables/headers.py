"""Whether a text file or a sheet has a header, which row it is, and what columns without one are called.

Messages and column names go into shared outputs. So no message here quotes a cell, and a row counts as a
header only on evidence.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

import polars as pl

from ..errors import ModelgateError
from .numbers import to_numbers
from .table import VALUE, FileReader, Hints, Kind, Row, fold

#: How many rows are looked at to learn a file's layout.
SAMPLE_ROWS = 100
_COMMON_NAMES = {"label", "labels", "class", "target", "truth", "actual", "y", "x", "value", "score"}
_COMMON_NAMES |= {"prediction", "predictions", "predicted", "pred", "preds"}
_NUMBER = re.compile(r"\s*+[+-]?(?:(?:\d++[.,]?\d*+|[.,]\d++)(?:e[+-]?\d+)?|nan|inf)\s*", re.IGNORECASE)
_EMAIL_OR_URL = re.compile(r"\w@[\w-]+\.[a-z]|\w://", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/.](?:\d\d?|[a-z]{3})[-/.]\d\d|\d\d? [a-z]{3,9}\.? \d{4}", re.IGNORECASE)
#: With this many labels, a first one that never recurs while all others do is no accident.
_ENOUGH_LABELS = 50
_MISSING = {"na", "n/a", "#n/a", "none", "null", "?"}


def filled(row: Row) -> list[str]:
    """The cells that are not blank."""
    return [cell for cell in row if cell.strip()]


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_whole(cell: str) -> bool:
    """Whether it is written as an integer."""
    return cell.strip().lstrip("+-").isdigit()


def is_numeric(row: Row) -> bool:
    """Whether the row holds numbers and nothing else but blanks."""
    return any(row) and all(map(is_number, filled(row)))


def is_numbering(row: Row) -> bool:
    """Whether this is the `0,1,2` that pandas writes above columns without names."""
    return bool(row) and all(cell.strip() == str(number) for number, cell in enumerate(row))


def shape(cell: str) -> str:
    """The cell with each number replaced by 0, so that `doc-1` equals `doc-27`."""
    return "0" if is_number(cell) else re.sub(r"\d+", "0", cell.strip())


def columns_of(rows: Sequence[Row], width: int) -> list[list[str]]:
    """The cells of each column that are not blank."""
    return [filled(cells) for cells in zip_longest([""] * width, *rows, fillvalue="")][:width]


def matches(row: Row, expected: Collection[str]) -> int:
    """How many expected names the row holds. The count stops at two, so a later row cannot beat a clear header."""
    return min(2, len({fold(cell) for cell in row if fold(cell) in expected}))


def known_names(row: Row, expected: Collection[str]) -> int:
    """As `matches`, but without names that are numbers, since a data row may hold those too."""
    return matches([cell for cell in row if not is_number(cell)], expected)


def starts_with_numbers(rows: Sequence[Row]) -> bool:
    """Whether the first rows are numbers, and not a header of pandas' above them."""
    if not rows or not all(map(is_numeric, rows[:2])):
        return False
    return not (is_numbering(filled(rows[0])) and is_header(rows[0], rows[1:], ()))


def find_header(name: str, rows: Sequence[Row], hints: Hints, comments: Collection[int] = ()) -> int:
    """The index of the row most likely to be the header. Rows above it are titles, and must not look like data."""
    widths = [len(filled(row)) for row in rows]
    scores = [matches(row, hints.expected) for row in rows]
    usual = Counter(filter(None, reversed(widths))).most_common(1)[0][0]
    # An index column has no name, so a header may be one cell short.
    enough = max(usual - 1, min(usual, 2))
    first = next(index for index, width in enumerate(widths) if width >= enough)
    has_names = any(known_names(row, hints.expected) for row in rows[: first + 1])
    if hints.header and not has_names:
        return next(index for index, width in enumerate(widths) if width and len(rows[index]) >= enough)
    if first and not has_names and _has_blank_names(rows[first - 1 :], hints.expected):
        return first - 1
    if not any(scores):
        return first
    header = max(range(len(rows)), key=lambda index: (scores[index], scores[index] > 1 or widths[index] > 1))
    above = [index for index in range(header) if index not in comments]
    numeric = [index for index in above if widths[index] > 1 and is_numeric(rows[index])]
    wide = [index for index in above if widths[index] >= widths[header]]
    if wide and 0 in widths[wide[-1] : header] and 0 not in widths[header : header + 2]:
        # An empty row sets them apart, as with `Model,v2` above the table.
        wide = []
    doubtful = wide + numeric
    is_weak = scores[first] or known_names(rows[header], hints.expected) < 2
    if first < header and is_weak and (doubtful or not rows[first][0]):
        # Cells of data happen to read like the names of columns.
        return first
    if doubtful:
        raise ModelgateError(
            f"{name} has a row above its header that could be data or a second line of names; "
            "remove it, or move it below"
        )
    return header


def _has_blank_names(rows: Sequence[Row], expected: Collection[str]) -> bool:
    """Whether the first row is a header with several names left blank, and not a title above one."""
    short, full = rows[:2]
    return (
        bool(filled(short))
        and len(short) == len(full)
        and is_header(short, rows[1:], expected)
        and not is_header(full, rows[2:], expected)
    )


def find_lone_header(rows: Sequence[Row], candidates: Sequence[int], hints: Hints) -> int | None:
    """The index of the header of a file with one column, or None if it is read without one.

    `candidates` are the comments at the top, and then the first row. Unless the source sets `header`, only an
    expected name is a header, and `check_lone_column` later refuses any other that looks like one.
    """
    named = [index for index in candidates if matches(rows[index][:1], hints.expected)]
    if hints.header is False:
        return None
    return min(named, default=candidates[-1] if hints.header else None)


def check_lone_column(name: str, column: pl.Series, labels: Collection[str]) -> None:
    """Refuse a column that was read without a header, if its first value looks like one and is no known label."""
    if column.dtype != pl.String or len(column) < 2:
        return
    first = (column[0] or "").strip()
    if first and first not in labels and _is_unlike_the_rest(first, column):
        raise ModelgateError(
            f"{name}: its first line looks like a header and not a value; "
            "give the source `header: true` or, if it is a value, `header: false`",
            "header: true",
            "header: false",
        )


def _is_unlike_the_rest(first: str, column: pl.Series) -> bool:
    numbers, rest = to_numbers(column), column[1:]
    if numbers.dtype.is_nested():
        return False
    if numbers[0] is not None:
        # pandas calls a column without a name 0, and writes every float below it with a point or an exponent.
        return first == "0" and not numbers.has_nulls() and bool(rest.str.contains("[.e]").all())
    if not numbers[1:].has_nulls():
        return True
    if (rest == first).any():
        return False
    return first.casefold() in _COMMON_NAMES or (len(rest) >= _ENOUGH_LABELS and rest.is_duplicated().all())


def check_header(name: str, header: Row, rows: Sequence[Row], hints: Hints) -> None:
    """Refuse a supposed header that could be data, unless the user has said that it is one."""
    if not hints.header and not is_header(header, rows, hints.expected):
        raise ModelgateError(
            f"{name} seems to have no header, as its first row could be data; give the source `header: false` "
            "and name its columns by number, as in columns: {truth: 1, predicted: 2}, or `header: true` if "
            "that row names them",
            "header: false",
            "columns by number",
            "header: true",
        )


def is_header(row: Row, below: Sequence[Row], expected: Collection[str]) -> bool:
    """Whether the row names the columns: it holds expected names, or is unlike the rows below it."""
    names = known_names(row, expected)
    if names > 1:
        return True
    # Files that were joined repeat their header, which is a fault of its own.
    below = [other for other in below if sorted(other) != sorted(row) or is_numeric(row)]
    pairs = [pair for pair in zip(row, columns_of(below, len(row)), strict=True) if pair[0].strip()]
    if any(_EMAIL_OR_URL.search(cell) for cell in row):
        return False
    words = [(cell, column) for cell, column in pairs if not is_number(cell)]
    if names:
        # One name may be a label, such as `id` for Indonesian. Whole numbers beside it may be classes.
        alike = [cell for cell, column in pairs if fold(cell) not in expected and is_like_data(cell, column)]
        recurs = any(cell in column for cell, column in words if fold(cell) in expected)
        return not recurs and (len(alike) < 2 or all(map(is_whole, alike)) or matches(row, expected) > 1)
    if any(is_like_data(cell, column) for cell, column in words):
        return False
    if numbers := [(cell, column) for cell, column in pairs if is_number(cell)]:
        # A blank above pandas' index, or a gate file that names the column 0, shows that 0 is a name.
        by_pandas = is_numbering(row[1:]) if not row[0].strip() else is_numbering(row) and "0" in expected
        return by_pandas or _are_classes(numbers)
    counts = Counter(cell for other in below for cell in other)
    return any(_stands_out(cell, column, counts) for cell, column in words)


def is_like_data(cell: str, column: Sequence[str]) -> bool:
    """Whether the cell is a date, a missing value, or of the same shape as a cell of the column."""
    return bool(_DATE.search(cell)) or fold(cell) in _MISSING or shape(cell) in map(shape, column)


def _are_classes(numbers: Sequence[tuple[str, Sequence[str]]]) -> bool:
    """Whether these are distinct whole numbers, each above a column of floats."""
    return len({cell for cell, _ in numbers}) == len(numbers) and all(
        cell.strip().isdigit() and is_numeric(column) and not any(map(is_whole, column))
        for cell, column in numbers
    )


def _stands_out(cell: str, column: Sequence[str], counts: Counter[str]) -> bool:
    """Whether a word is a usual name, or is unlike every cell below it."""
    if len(cell) > 1 and _COMMON_NAMES.intersection(re.split(r"[_.]", fold(cell))):
        return True
    lacks_their_mark = any(
        not re.search(mark, cell.strip()) and all(re.search(mark, other.strip()) for other in column)
        for mark in (r"\d", r"\s")
    )
    is_the_only_single = cell not in counts and all(counts[other] > 1 for other in column)
    return bool(column) and (is_numeric(column) or lacks_their_mark or is_the_only_single)


def with_names(reader: FileReader, sample: Sequence[Row], hints: Hints) -> FileReader:
    """Name the columns of a file without a header `1`, `2` and so on, or present them as one bare array.

    A file with an ordinary header keeps its reader. Without a header, `reader.header` is all blank.
    """
    rows = [row for row in sample if filled(row)]
    if not any(reader.header):
        return _without_header(reader, rows, hints)
    has_index = reader.index == 0 and len(reader.header) > 1
    names = reader.header[has_index:]
    if matches(names, hints.expected):
        return reader
    if hints.header:
        is_bare = len(names) == 1 or (
            is_numbering(names) and all(is_numeric(row[has_index:]) for row in rows)
        )
    else:
        is_bare = has_index and list(names) == ["0"]
    return _BareArrayReader(reader, has_index) if is_bare else reader


def _without_header(reader: FileReader, rows: Sequence[Row], hints: Hints) -> FileReader:
    bare = _BareArrayReader(reader, has_index=False)
    if hints.header is None:
        bare.assumed_headerless = True
        bare.may_start_with_header = bool(rows) and is_numbering(rows[0])
        return bare
    if rows and known_names(rows[0], hints.expected) > 1:
        raise ModelgateError(f"{reader.name} starts with the names of its columns; remove `header: false`")
    numbers = [str(position + 1) for position in range(len(reader.header))]
    if not matches(numbers, hints.expected) and (len(numbers) == 1 or all(map(is_numeric, rows))):
        return bare
    reader.header = numbers
    return reader


class _BareArrayReader(FileReader):
    """Presents a file as one unnamed column: of its values or, if it has several columns, of vectors."""

    unnamed = True

    def __init__(self, reader: FileReader, has_index: bool) -> None:
        self.name = reader.name
        self.header = [VALUE, *reader.header[:has_index]]
        self._reader = reader
        self._values = range(has_index, len(reader.header))

    @property
    def index(self) -> int | None:
        return 1 if len(self.header) > 1 else None

    def read(self, wanted: Mapping[int, Kind]) -> list[pl.Series]:
        is_matrix = len(self._values) > 1
        kinds: dict[int, Kind] = {0: wanted[1]} if 1 in wanted else {}
        if 0 in wanted:
            kinds |= dict.fromkeys(self._values, "number" if is_matrix else wanted[0])
        self._reader.keeps_blank_rows = self.keeps_blank_rows
        columns = self._reader.read(kinds)
        found = {1: columns.pop(0)} if 1 in wanted else {}
        if columns and is_matrix:
            numbers = [column.cast(pl.Float64, strict=False) for column in columns]
            found[0] = pl.select(pl.concat_arr(numbers)).to_series()
        elif columns:
            found[0] = columns[0]
        return [found[position] for position in wanted]

    def locate(self, row: int) -> str:
        return self._reader.locate(row)
