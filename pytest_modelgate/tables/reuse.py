"""Tables that several datasets read in turn, such as one file with the rows of many models."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from ..files import sha256, stamp
from .formats import open_table
from .locations import local_files
from .mappings import MAPPING_FIELDS
from .table import Kind, Table, fold


class ReusedTables:
    """Opens tables as `open_table` does, and reads a column only once while consecutive datasets need it."""

    def __init__(self, columns: Collection[str] = ()) -> None:
        """`columns` will be needed later, and so are read in a table's first pass."""
        self._later = set(map(fold, columns))
        self._previous: dict[object, Table] = {}
        self._current: dict[object, Table] = {}
        self._digests: dict[object, str] = {}

    def sha256(self, file: Path) -> str:
        if (key := (file, stamp(file))) not in self._digests:
            self._digests[key] = sha256(file)
        return self._digests[key]

    def start_dataset(self) -> None:
        """Free the tables that the last dataset did not need."""
        self._previous, self._current = self._current, {}

    def open(self, path: str, folder: Path, **hints: Any) -> Table:
        stamps = [stamp(file) for file in local_files(path, folder)]
        parsing = [value for key, value in hints.items() if key not in ("expected", "labels")]
        key = repr((os.path.normpath(folder / path), stamps, parsing, sorted(MAPPING_FIELDS.get())))
        table = self._current.get(key) or self._previous.get(key)
        # Other expected names may show that the first line is a header after all.
        if table is None or table.assumed_headerless:
            table = _Remembering(open_table(path, folder, **hints), self._later)
        self._current[key] = table
        return table


class _Remembering(Table):
    def __init__(self, table: Table, later: Collection[str]) -> None:
        for attribute in Table.__annotations__:
            setattr(self, attribute, getattr(table, attribute))
        self._table = table
        self._later: dict[str, Kind] = {name: "feature" for name in table.columns if fold(name) in later}
        self._columns: dict[tuple[str, Kind], pl.Series] = {}

    def read(self, wanted: Mapping[str, Kind]) -> pl.DataFrame:
        if unread := {name: kind for name, kind in wanted.items() if self._find(name, kind) is None}:
            unread, self._later = unread | self._later, {}
            self._columns |= {(each.name, unread[each.name]): each for each in self._table.read(unread)}
        return pl.DataFrame([self._find(name, kind) for name, kind in wanted.items()])

    def _find(self, name: str, kind: Kind) -> pl.Series | None:
        """A column that was read as a feature has kept its text, and so serves any use."""
        return self._columns.get((name, kind), self._columns.get((name, "feature")))

    def locate(self, row: int) -> str:
        return self._table.locate(row)

    def has_blank_rows(self) -> bool:
        return self._table.has_blank_rows()
