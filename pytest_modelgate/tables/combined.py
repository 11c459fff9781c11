"""A table made of one file or more, whose columns are aligned by name."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

import polars as pl

from ..errors import ModelgateError
from ..text import listing, one_line
from .dtypes import as_text, stack
from .headers import check_lone_column
from .locations import File
from .lookalikes import check_not_shortened
from .reading import reporting_failures
from .table import INDEX, VALUE, FileReader, Kind, Table, fold

_VALUES: Mapping[str, Kind] = {VALUE: "feature"}


class CombinedTable(Table):
    """The rows of several readers, one after another, with the columns that partition folders add."""

    def __init__(
        self,
        name: str,
        readers: Sequence[tuple[File, FileReader]],
        expected: Collection[str] = (),
        free_text: bool = False,
    ) -> None:
        for _, reader in readers:
            reader.keeps_blank_rows = free_text
        self.name = name
        self.parts = len(readers)
        # Spark leaves files without even a header for its empty partitions.
        self._readers = [(file, reader) for file, reader in readers if reader.header]
        self._heights: list[int] = []
        self._read_ahead: pl.DataFrame | None = None
        self._stamps: list[tuple[int, int, int]] | None = None
        if not self._readers:
            raise self._without_rows()
        self.unnamed = all(reader.unnamed for _, reader in self._readers)
        self.assumed_headerless = all(reader.assumed_headerless for _, reader in self._readers)
        self.may_start_with_header = all(reader.may_start_with_header for _, reader in self._readers)
        self.roles = self._readers[0][1].roles
        spellings: dict[str, str] = {}
        for file, reader in self._readers:
            names = _names(reader, "", expected)
            for column in (*names, *(() if self.unnamed else file.partition)):
                spellings.setdefault(fold(column), column.strip())
        self.columns = [column for column in spellings.values() if column]
        self._expected = expected
        self._spare_name = next(name for name in _index_names() if name not in spellings)
        indexes = {
            None if reader.index is None else self._header(reader)[reader.index].strip()
            for _, reader in self._readers
        }
        self.index = indexes.pop() if len(indexes) == 1 else None
        if self.index == self._spare_name:
            self.columns.append(self._spare_name)

    def _header(self, reader: FileReader) -> list[str]:
        return _names(reader, self._spare_name, self._expected)

    def check_first_line(self, labels: Collection[str]) -> None:
        """Refuse a header that was read as a row. It takes the whole column, which is kept for the next read."""
        if self.assumed_headerless:
            self._read_ahead = self.read(_VALUES)
            check_lone_column(self.name, self._read_ahead.to_series(), labels)

    def read(self, wanted: Mapping[str, Kind]) -> pl.DataFrame:
        self._check_unchanged()
        ahead, self._read_ahead = self._read_ahead, None
        if ahead is not None and wanted == _VALUES:
            return ahead
        pieces, heights = [], []
        for file, reader in self._readers:
            with reporting_failures(file.name, file.address):
                height, columns = _read_file(reader, self._header(reader), file.partition, wanted)
            heights.append(height)
            if height:
                pieces.append(columns)
        if not pieces:
            raise self._without_rows()
        self._heights = heights
        with reporting_failures(self.name):
            whole = [stack([piece[name] for piece in pieces]).alias(name) for name in wanted]
            return pl.DataFrame(whole) if whole else pl.DataFrame(height=sum(heights))

    def _check_unchanged(self) -> None:
        """Refuse files that changed since the last read, whose columns would no longer line up."""
        with reporting_failures(self.name):
            stats = [file.address.stat() for file, _ in self._readers if isinstance(file.address, Path)]
        stamps = [(each.st_ino, each.st_size, each.st_mtime_ns) for each in stats]
        if self._stamps not in (None, stamps):
            raise ModelgateError(
                f"{self.name} has changed since it was loaded: load it again, or save to another file"
            )
        self._stamps = stamps

    def locate(self, row: int) -> str:
        if not self._heights:
            self.read({})
        for (file, reader), height in zip(self._readers, self._heights, strict=True):
            if row < height:
                return reader.locate(row) + (f" of {file.within.as_posix()}" if self.parts > 1 else "")
            row -= height
        raise IndexError(row)

    def has_blank_rows(self) -> bool:
        return any(reader.has_blank_rows for _, reader in self._readers)

    def _without_rows(self) -> ModelgateError:
        return ModelgateError(f"{self.name} has no rows; check the job that saves it")


def _index_names() -> Iterator[str]:
    yield INDEX
    yield from (f"{INDEX}_{number}" for number in count(1))


def _names(reader: FileReader, index: str, expected: Collection[str]) -> list[str]:
    """The reader's header, with its index column named `index` if it has no real name.

    A placeholder such as `Unnamed: 0` is kept if the gate file uses it.
    """
    names, at = list(reader.header), reader.index
    if at is not None:
        own = fold("".join(names[at : at + 1]))
        if not own or (own.startswith(("unnamed: ", "__index_level_")) and own not in expected):
            names[at : at + 1] = [index]
    return names


def _read_file(
    reader: FileReader, header: Sequence[str], partition: Mapping[str, str | None], wanted: Mapping[str, Kind]
) -> tuple[int, dict[str, pl.Series]]:
    """The number of rows in one file, and its wanted columns."""
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(header):
        positions.setdefault(fold(name), []).append(position)
    kinds = {position: kind for name, kind in wanted.items() for position in positions.get(fold(name), [])}
    # Even when no column of the file is wanted, its rows must be counted.
    kinds = kinds or {0: "feature"}
    found = dict(zip(kinds, reader.read(kinds), strict=True))
    height = len(next(iter(found.values())))
    constants = {fold(name): value for name, value in partition.items()}
    columns = {}
    for name in wanted if height else ():
        if fold(name) in positions:
            columns[name] = _only_copy(reader, name, [found[position] for position in positions[fold(name)]])
            if (reader.unnamed and not reader.keeps_blank_rows) or wanted[name] in ("label", "number"):
                check_not_shortened(reader.name, name, columns[name])
        elif fold(name) in constants:
            columns[name] = pl.repeat(constants[fold(name)], height, dtype=pl.String, eager=True)
        else:
            raise ModelgateError(
                one_line(
                    f"{reader.name} has no column {name}, only {listing(reader.header)}; "
                    "every part of a source needs the columns in use"
                )
            )
    return height, columns


def _only_copy(reader: FileReader, name: str, copies: list[pl.Series]) -> pl.Series:
    """The column that a header names more than once, if all its copies agree."""
    first, *others = copies
    for other in others:
        pair = stack([first, other])
        if pair.dtype == pl.String:
            pair = as_text(pair).str.strip_chars()
        differences = pair.head(len(first)).ne_missing(pair.tail(len(first))).arg_true()
        if len(differences):
            raise ModelgateError(
                f"{reader.name} has {len(copies)} columns called {name}, which differ at "
                f"{reader.locate(differences[0])}; rename or remove all but one"
            )
    return first
