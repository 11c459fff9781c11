"""Plain text with one row on each line, taken as it stands: no header, quotes or comments."""

import re

import polars as pl

from .locations import File
from .readers import ColumnReader
from .reading import first_lines, read_chunks, undecodable
from .table import VALUE, FileReader, Hints, fold


def open_reader(file: File, hints: Hints) -> FileReader:
    """In the format `kaldi`, a line's first word is its id."""
    content = b"".join(read_chunks(file, hints.encoding)).decode()
    if "\0" in content:
        raise undecodable(file.name)
    lines = pl.Series(content.split("\n")[:-1], dtype=pl.String)
    numbers, columns = pl.int_range(1, len(lines) + 1, eager=True), {VALUE: lines}
    if hints.format == "kaldi":
        ids = lines.str.extract(r"(\S+)")
        numbers = numbers.filter(ids.is_not_null())
        columns = {
            VALUE: lines.filter(ids.is_not_null()).str.replace(r"\s*\S+\s*", ""),
            "id": ids.drop_nulls(),
        }
    makers = [(name, column.clone) for name, column in columns.items()]
    return ColumnReader(file.name, makers, unnamed=True, place=lambda row: f"line {numbers[row]}")


def names_columns(file: File, hints: Hints) -> bool:
    """Whether the first line is the header of a table. `id` alone could be a word."""
    first = first_lines(file, hints.encoding, 0).get(1, "")
    cells = {fold(cell.strip().strip('"')) for cell in re.split(r"[\t,;|]", first)}
    return any(name in cells for name in hints.expected if name != "id")
