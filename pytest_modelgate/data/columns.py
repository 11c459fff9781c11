"""One source, read: its columns as checked arrays, and names for its rows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from ..errors import ModelgateError, Remedy
from ..spec import Source, Where
from ..stats import Array
from ..tables import Kind, Table, to_float_array
from ..text import listing, unless_prose
from . import ids as row_ids
from .roles import Binding, Named, find_column, no_such_column
from .spelling import Coded, encode

NAMED_ROWS = 5
LARGEST = 1e30
TOTALS = ("total", "totals", "grand total", "subtotal", "sum", "average", "mean")
_DESCRIBING = ("truth", "predictions")
_EXCUSES: dict[str, tuple[str, list[Remedy]]] = {
    "predicted": ("; to count these as misses, set invalid_predictions: wrong", ["invalid_predictions"]),
    "labels": (", such as 0, or [] for a list without labels", []),
    "truth": ('; to leave out rows without one, give the source where: {COLUMN: {not: ""}}', ["where: not"]),
    "id": ("; to pair rows by position instead, set id: []", ["id: []"]),
}


@dataclass(eq=False)
class SourceColumns:
    name: str
    spec: Source
    table: Table
    #: Equal for two sources that are the same files or object and, once `where` is applied, the same rows.
    origin: object
    named: dict[str, Named]
    roles: dict[str, Binding]
    ids: pl.DataFrame | None = None
    #: The number of rows that are kept, once they are read.
    length: int = 0
    #: Each row's place in the source, or -1 if it is absent. None while the rows are as they were saved.
    places: Array | None = None
    #: Where it holds only some of the test set, the classes of all of it. Otherwise None.
    known_classes: Sequence[str] | None = None
    #: Once rows are merged into examples, the place of each and that of the first row of its example.
    _merged: tuple[Array, Array] | None = None
    #: Columns of which every saved row counts, even once the rows are merged.
    _measured: dict[str, pl.Series] = field(default_factory=dict)
    _columns: dict[str, pl.Series] = field(default_factory=dict)
    _kept: set[str] = field(default_factory=set)

    def read(self, kinds: dict[str, Kind], extras: Iterable[str], measured: Iterable[str] = ()) -> None:
        """Read the columns of the roles in `kinds`, and those of `extras` and `measured` that are here, in one pass."""
        self._kept = {found for name in extras for _, found in holders_of(name, [self])}
        wanted: dict[str, Kind] = dict.fromkeys([*sorted(self._kept), *self.where_by_column], "feature")
        for role, binding in self.roles.items():
            for column in binding.columns:
                # A column with two uses must keep its text.
                wanted[column] = kinds[role] if wanted.get(column, kinds[role]) == kinds[role] else "feature"
        numbers = list(filter(None, (find_column(self.table, name) for name in measured)))
        for column in numbers:
            wanted[column] = "number" if wanted.get(column, "number") == "number" else "feature"
        frame = self.table.read(wanted)
        errors = self.roles["error"].columns if "error" in self.roles else ()
        self._measured = {name: frame[name] for name in (*numbers, *errors)}
        others = {name for role, binding in self.roles.items() if role != "error" for name in binding.columns}
        unshared = set(self._measured) - others - self._kept - set(self.where_by_column)
        self._columns = {column.name: column for column in frame if column.name not in unshared}
        self.length = frame.height

    @property
    def where_by_column(self) -> Where:
        """The source's `where`, under the names that the table has for its columns."""
        where = self.spec.where or {}
        for name in where:
            if not find_column(self.table, name):
                raise no_such_column(name, f"where of {self.name}", [self.table])
        return {find_column(self.table, name) or name: kept for name, kept in where.items()}

    def read_ids(self) -> None:
        if "id" in self.roles:
            self.ids = self._unique_ids()
            self.release("id")

    def _unique_ids(self) -> pl.DataFrame:
        ids = pl.DataFrame([self.identifiers(column, "id") for column in self.roles["id"].columns])
        if str(last := ids[-1, 0]).casefold().rstrip(":") in TOTALS:
            raise self.error(
                f"the last row has the id {last}, so it looks like a footer and not data: remove it"
            )
        if row_ids.has_repeats(ids):
            repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
            examples = row_ids.as_text(repeated, np.arange(min(NAMED_ROWS, repeated.height)))
            raise self.error(
                f"column {listing(ids.columns)} repeats {listing(examples, total=repeated.height)}; remove the "
                "repeated rows, keep one model or split with where, or name columns that identify a row with id "
                "(id: [] if none does)",
                "where",
                "id",
                "id: []",
            )
        return ids

    def take(self, rows: Array, ids: pl.DataFrame | None = None) -> None:
        """Keep these rows, in this order. `ids` are theirs, if ids have been read."""
        self.places = rows if self.places is None else self.places[rows]
        self.ids, self.length = ids, len(rows)
        self._columns = {name: column.rechunk().gather(rows) for name, column in self._columns.items()}

    def part(self, rows: Array | None = None) -> Self:
        """A copy, with these rows or with all. Decoding uses a source up, so each dataset needs its own."""
        copy = replace(self, roles=dict(self.roles), _columns=dict(self._columns))
        if rows is not None:
            copy.take(rows, None if self.ids is None else self.ids[rows])
        return copy

    def reduce(self, keys: Sequence[str], values: Sequence[pl.Series], *summaries: pl.Expr) -> None:
        """Keep one row for each distinct key. `summaries` of `values` replace their columns; all others must agree."""
        frame = pl.DataFrame(self._columns).with_columns(*values)
        summarised = frame.group_by(keys, maintain_order=True).agg(*summaries).drop(keys)
        self.merge(row_ids.first_rows(frame.select(keys)), varying=[*keys, *summarised.columns])
        self._columns |= summarised.to_dict()

    def merge(self, first: Array, varying: Collection[str] = ()) -> None:
        """Keep the first row of each example, which `first` gives for every row. Only `varying` columns may differ."""
        for name in list(self._columns):
            if name not in self._kept and not self.has_role(name):
                del self._columns[name]
            elif name not in varying:
                self._check_same_within(self._columns[name], first, self.places)
        rows = np.arange(self.length, dtype=np.uint32)
        self._merged = (rows, first) if self.places is None else (self.places, self.places[first])
        self.take(np.flatnonzero(first == rows))

    def put(self, name: str, column: pl.Series) -> None:
        """Replace a column by what a task has made of it."""
        self._columns[name] = column.alias(name)

    @property
    def has_absent(self) -> bool:
        return self.places is not None and bool((self.places < 0).any())

    def _check_same_within(self, column: pl.Series, first: Array, places: Array | None) -> None:
        for row in column.ne_missing(column.gather(first)).arg_true().head(1):
            where = self.table.locate(row if places is None else int(places[row]))
            raise self.error(
                f"column {column.name} differs between the rows of one {listing(self.roles['id'].columns)}, at {where}"
            )

    def add_absent(self, ids: pl.DataFrame) -> None:
        """Before ids are read, add examples that were not saved. All their columns but the id's are null."""
        places = np.arange(self.length) if self.places is None else self.places.astype(np.int64)
        self.places, self.length = np.append(places, np.full(ids.height, -1)), self.length + ids.height
        added = dict(zip(self.roles["id"].columns, ids, strict=True))
        self._columns = {
            name: pl.concat([column.cast(pl.String), added[name].cast(pl.String)])
            if name in added
            else column.extend_constant(None, ids.height)
            for name, column in self._columns.items()
        }

    def saved_rows(self) -> tuple[Array, Array]:
        """The place of every saved row that belongs to an example, and the number of that example."""
        if self.places is None:
            return np.arange(self.length), np.arange(self.length)
        present = np.flatnonzero(self.places >= 0)
        if self._merged is None:
            return self.places[present], present
        places, firsts = self._merged
        example_at = np.full(int(places.max()) + 1, -1)
        example_at[self.places[present]] = present
        examples = example_at[firsts]
        return places[examples >= 0], examples[examples >= 0]

    def measured(self, name: str, kind: Kind = "number") -> pl.Series:
        """A column as it was saved, to be indexed by `saved_rows`."""
        if name not in self._measured:
            self._measured[name] = self.table.read({name: kind}).to_series()
        return self._measured[name]

    def is_measured(self, name: str) -> bool:
        return name in self._measured

    def column(self, name: str) -> pl.Series:
        if name not in self._columns:
            if self._merged is not None:
                places, firsts = self._merged
                saved = self.table.read({name: "feature"}).to_series()
                self._check_same_within(saved.gather(places), np.searchsorted(places, firsts), places)
            (self._columns[name],) = self.peek([name])
        return self._columns[name]

    def peek(self, names: Sequence[str]) -> list[pl.Series]:
        """Some columns, in one pass and without holding on to them."""
        unread: dict[str, Kind] = {name: "feature" for name in names if name not in self._columns}
        frame = self.table.read(unread) if unread else pl.DataFrame()
        if unread and self.places is not None:
            rows = pl.Series(self.places).cast(pl.UInt32, strict=False)
            frame = pl.DataFrame([column.gather(rows) for column in frame])
        found = self._columns | frame.to_dict()
        return [found[name] for name in names]

    def release(self, role: str) -> None:
        """Free the columns of a role once they are arrays."""
        still_used = {
            column for other, binding in self.roles.items() if other != role for column in binding.columns
        }
        for column in set(self.roles[role].columns) - still_used - self._kept:
            self._columns.pop(column, None)

    def scalars(self, name: str, role: str) -> pl.Series:
        column = self.column(name)
        if not is_scalar(column):
            advice = "; for one-hot rows, save their argmax" * (
                role in ("truth", "predicted") and column.dtype.is_nested()
            )
            raise self.error(
                f"column {name} ({role}) must hold one value in each row, not {column.dtype}{advice}"
            )
        return column

    def identifiers(self, name: str, role: str) -> pl.Series:
        keys = row_ids.clean(self.scalars(name, role))
        if keys.has_nulls():
            raise self._blank(name, role, keys.is_null().to_numpy())
        return keys

    def labels(self, name: str, role: str, blanks_allowed: bool = False) -> Coded:
        coded = encode(self.scalars(name, role))
        if "" in coded.labels and not blanks_allowed:
            raise self._blank(name, role, coded.rows_with([""]))
        return coded

    def numbers(self, name: str) -> Array:
        """Finite floats: one for each row, or a vector for each row."""
        column = self.column(name)
        values = to_float_array(column)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        # A sum is finite only if its terms are, and takes no memory to find.
        with np.errstate(all="ignore"):
            is_finite = np.isfinite(values.sum(dtype=np.float64))
        if not is_finite and (bad := ~np.isfinite(values).reshape(len(values), -1).all(axis=1)).any():
            first = column[int(bad.argmax())]
            first = first.to_list() if isinstance(first, pl.Series) else first
            wanted = "a number" if values.ndim == 1 else f"a list of {values.shape[1]} numbers"
            found = (
                "is blank"
                if first in (None, "")
                else f"holds {unless_prose(str(first))}, which is not {wanted},"
            )
            raise self.error(f"column {name} {found} at {self.where(bad)}; every row needs a finite number")
        return values

    def matrix(self, binding: Binding) -> Array:
        """The numbers of one column, or of several side by side."""
        if binding.classes is None:
            return self.numbers(binding.columns[0])
        return np.stack([self.one_number_each(column) for column in binding.columns]).T

    def one_number_each(self, name: str) -> Array:
        values = self.numbers(name)
        if values.ndim > 1:
            raise self.error(f"column {name} must hold one number in each row, not a list")
        return values

    def check_size(self, name: str, values: Array) -> None:
        """Intervals take the eighth power of an error, which must not overflow."""
        if max(values.max(), -values.min()) > LARGEST:
            where = self.where(np.abs(values) > LARGEST)
            raise self.error(f"column {name} is beyond the limit of {LARGEST:g} at {where}")

    def _blank(self, name: str, role: str, rows: Array) -> ModelgateError:
        excuse, remedies = _EXCUSES.get(role, ("", []))
        fault = f"column {name} is blank at {self.where(rows)}; every row needs a value"
        return self.error(fault + excuse.replace("COLUMN", name), *remedies)

    def has_role(self, column: str) -> bool:
        return any(column in binding.columns for binding in self.roles.values())

    def renames(self, role: str) -> dict[str, str] | None:
        """The source's `labels`, if they are about this role."""
        return self.spec.labels if role == ("truth" if self.name == "truth" else "predicted") else None

    def error(self, message: str, *remedies: Remedy) -> ModelgateError:
        return ModelgateError(f"{self.table.name}: {message}", *remedies)

    def row_names(self, rows: Array) -> list[str]:
        """Ids, or places such as `line 7`."""
        if self.ids is not None:
            return row_ids.as_text(self.ids, rows)
        return [self.table.locate(int(row)) for row in (rows if self.places is None else self.places[rows])]

    def name_rows(self, rows: Array, total: int) -> str:
        """Such as `ids 17, 40 and 3 more`, from the first few rows."""
        names = self.row_names(rows[:NAMED_ROWS])
        noun, names = ("id", names) if self.ids is not None else _shared_noun(names)
        return f"{noun}{'s' if noun and total > 1 else ''} {listing(names, total=total)}".strip()

    def where(self, is_meant: Array) -> str:
        rows = np.flatnonzero(is_meant)
        return self.name_rows(rows, len(rows))


def is_scalar(column: pl.Series) -> bool:
    return not (column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary))


def holders_of(name: str, sources: Sequence[SourceColumns]) -> list[tuple[SourceColumns, str]]:
    """The sources that have a column that a gate names, with their name for it. `truth.region` is the truth's."""
    holders = [(source, found) for source in sources if (found := find_column(source.table, name))]
    if not holders:
        spec, _, column = name.partition(".")
        # An unpaired set has one source, which is the truth's and the predictions' at once.
        meant = [each for each in sources if each.name == spec or (spec in _DESCRIBING and len(sources) == 1)]
        return holders_of(column, meant) if meant else []
    # As on Kaggle, a model's output may have the name of a column of the truth.
    return [holders[0], *((source, found) for source, found in holders[1:] if not source.has_role(found))]


def _shared_noun(places: Sequence[str]) -> tuple[str, list[str]]:
    for noun in ("line", "row"):
        if all(place.startswith(f"{noun} ") for place in places):
            return noun, [place.removeprefix(f"{noun} ") for place in places]
    return "", list(places)
