"""One source as the guesses see it: read once, with the rows that the gate will keep and the kinds of their values."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from ... import spec
from ...data.columns import is_scalar
from ...data.conditions import rows_meeting
from ...data.roles import find_column, no_such_column
from ...data.spelling import Coded, as_labels, encode
from ...data.vocabulary import MOST_CLASSES
from ...errors import ModelgateError
from ...stats import Array
from ...tables import Kind, Table, to_numbers
from ...tables.formats import format_by_name
from ...text import listing
from . import names
from .flags import Flags, Question

#: How many rows are enough to tell what kind of values a column holds.
_SAMPLE = 20_000
#: How many columns are read, besides those whose names hint at a role and their neighbours.
_OTHER_COLUMNS = 16
#: The formats to which a key applies. None is a folder, or a file whose content tells.
FORMATS_WITH = {"header": (None, "csv", "tsv", "text", "xlsx"), "records": (None, "json")}


class CachedTable(Table):
    def __init__(self, table: Table) -> None:
        self.name, self.columns, self.unnamed = table.name, table.columns, table.unnamed
        self.parts, self.index, self.roles = table.parts, table.index, table.roles
        self.assumed_headerless = table.assumed_headerless
        self.may_start_with_header = table.may_start_with_header
        self._table = table
        self.cache: dict[str, pl.Series] = {}

    def fetch(self, wanted: Mapping[str, Kind]) -> None:
        if missing := {name: kind for name, kind in wanted.items() if name not in self.cache}:
            self.cache |= self._table.read(missing).to_dict()

    def read(self, wanted: Mapping[str, Kind]) -> pl.DataFrame:
        for name, kind in wanted.items():
            # Only the reader can tell a decimal point from a thousands separator.
            if kind == "number" and name in self.cache and self.cache[name].dtype == pl.String:
                del self.cache[name]
        self.fetch(wanted)
        return pl.DataFrame([self.cache[name] for name in wanted]) if wanted else self._table.read({})

    def locate(self, row: int) -> str:
        return self._table.locate(row)


@cache
def sampled_rows(length: int) -> Array:
    """At random, since an even stride would see only one of two models whose rows alternate."""
    return np.sort(np.random.default_rng(0).choice(length, min(length, _SAMPLE), replace=False))


class Saved:
    def __init__(self, path: str, table: CachedTable, keys: dict[str, Any], flags: Flags) -> None:
        """`keys` are those of a source with which `table` was opened."""
        self.path, self.table, self.keys, self.flags = path, table, keys, flags
        self.name, self.columns, self.unnamed = table.name, table.columns, table.unnamed
        # Of a bare array, only the truth's is for a common `where` to choose from.
        common = flags.conditions() if not self.unnamed or flags.source == "truth" else {}
        self.where = {found: kept for name, kept in common.items() if (found := find_column(table, name))}
        for name, kept in flags.conditions(own=True).items():
            if not (found := find_column(table, name)):
                raise no_such_column(name, self.flag("where"), [table])
            self.where[found] = kept
        self.keep(None)

    @property
    def is_numbered(self) -> bool:
        """Whether its columns are called by their places, which mean nothing in another file."""
        return self.keys.get("header") is False and not self.unnamed

    @property
    def is_keyed(self) -> bool:
        """Whether it is a JSON object of id to value."""
        return self.unnamed and self.has(["id"])

    @property
    def may_have_header(self) -> bool:
        return (self.keys.get("format") or format_by_name(self.path)) in FORMATS_WITH["header"]

    @property
    def selection(self) -> spec.Source:
        return spec.parse_inputs({"predictions": {"path": self.path, "where": self.where}}).sources[
            "predictions"
        ]

    def apply_where(self) -> None:
        for name in self.where:
            if not self.is_plain(name):
                raise Question(
                    f"{self.name}: --where cannot choose by {name}, of type {self.column(name).dtype}"
                )
        if self.where:
            try:
                self.keep(rows_meeting(self.selection.where or {}, self.column).nonzero()[0])
            except ModelgateError as error:
                is_shared = self.flags.where and not self.flags.is_alone
                scope = "; --where is for every file with that column, and --predictions-where for just one"
                raise Question(f"{self.name}: {error}{scope if is_shared else ''}") from None

    def keep(self, rows: Array | None) -> None:
        """Show these rows of the table, or all."""
        self._rows = rows
        self._columns: dict[str, pl.Series] = {}
        self._coded: dict[str, Coded] = {}
        self._samples: dict[str, pl.Series] = {}

    def read_ahead(self) -> None:
        """One pass for the columns that the guesses are likely to want."""
        telling = [place for place, name in enumerate(self.columns) if names.hints_at_role(name)]
        near = {place + step for place in telling for step in (-1, 0, 1)} | {len(self.columns) - 1}
        first = [name for name in self.columns if not names.hints_at_role(name)][:_OTHER_COLUMNS]
        wanted: dict[str, Kind] = {
            name: "number" if names.is_score(name) else "feature"
            for place, name in enumerate(self.columns)
            if place in near or name in first or name in self.where or names.is_telling(name)
        }
        # A fault in a column that turns out to be unused is no fault.
        with suppress(ModelgateError):
            self.table.fetch(wanted)

    def fetch(self, wanted: Iterable[str]) -> None:
        self.table.fetch(dict.fromkeys(wanted, "feature"))

    @property
    def length(self) -> int:
        return len(self.column((self.at_hand or self.columns)[0]))

    @property
    def at_hand(self) -> list[str]:
        return [name for name in self.columns if name in self.table.cache]

    def column(self, name: str) -> pl.Series:
        if name not in self._columns:
            self.fetch([name])
            column = self.table.cache[name]
            self._columns[name] = column if self._rows is None else column.gather(self._rows)
        return self._columns[name]

    def find(self, wanted: Collection[str], flag: str) -> list[str]:
        for name in wanted:
            if not self.has([name]):
                raise Question(
                    f"{no_such_column(name, self.flag(flag), [self.table])}{self.how_to_name(flag)}"
                )
        return self.find_any(wanted)

    def find_any(self, wanted: Iterable[str]) -> list[str]:
        """This file's names for those of the columns that it has."""
        found = [find_column(self.table, name) for name in wanted]
        return [name for name in found if name and not (self.unnamed and name == self.columns[0])]

    def has(self, wanted: Collection[str]) -> bool:
        return len(self.find_any(wanted)) == len(wanted)

    def sample(self, name: str) -> pl.Series:
        """From all over the file, which may be sorted, and the same rows of every column."""
        if name not in self._samples:
            column = self.column(name)
            self._samples[name] = (
                column.gather(sampled_rows(len(column))) if len(column) > _SAMPLE else column
            )
        return self._samples[name]

    def is_plain(self, name: str) -> bool:
        """Whether each row has one value that can be spelled."""
        return is_scalar(self.column(name)) and self.column(name).dtype != pl.Duration

    def numbers(self, name: str, of_all_rows: bool = False) -> pl.Series:
        numbers = to_numbers(self.column(name) if of_all_rows else self.sample(name))
        # A network with one output saves each score as a list of one.
        return (
            numbers.arr.first()
            if isinstance(numbers.dtype, pl.Array) and numbers.dtype.size == 1
            else numbers
        )

    def is_vector(self, name: str) -> bool:
        return self.numbers(name).dtype.is_nested()

    def is_list(self, name: str) -> bool:
        sample = self.sample(name)
        is_text = sample.dtype == pl.String
        return sample.dtype.is_nested() or (
            is_text and sample.str.contains(r"(?s)^\s*(?:(?:frozen)?set)?[\[({].*[\])}]\s*$").all()
        )

    def has_fractions(self, name: str) -> bool:
        numbers = self.numbers(name)
        values = numbers.explode(empty_as_null=False) if numbers.dtype.is_nested() else numbers
        values = values.fill_nan(None)
        return bool((values != values.round()).any())

    def is_flag(self, name: str) -> bool:
        sample = self.sample(name)
        if not self.is_plain(name) or sample.n_unique() > 8:
            return False
        return set(as_labels(sample.unique().cast(pl.String))) <= {"0", "1", ""}

    def labels(self, name: str, renames: Mapping[str, str] | None = None) -> dict[str, str]:
        """Each label with its spelling. Empty for what cannot be a column of labels."""
        if name not in self._coded:
            column = self.column(name)
            if not self.is_plain(name) or column.head(2 * MOST_CLASSES).n_unique() > MOST_CLASSES:
                return {}
            self._coded[name] = encode(column)
        coded = self._coded[name].renamed(renames)
        return {label: text for label, text in zip(coded.labels, coded.spellings, strict=True) if label}

    def sampled_labels(self, name: str, renames: Mapping[str, str] | None) -> Coded:
        return encode(self.sample(name)).renamed(renames)

    def is_recoding(self, name: str, other: str) -> bool:
        """Whether two columns say the same, perhaps in other words."""
        column, answers = self.sample(name), self.sample(other)
        pairs = pl.DataFrame([column, answers.alias(f"{name}'")]).n_unique()
        return pairs == column.n_unique() == answers.n_unique() and pairs <= len(column) / 2

    def how_to_name(self, flag: str) -> str:
        """Numbers without a header are read as one vector, though the first may be an id or the truth."""
        if not (self.unnamed and self.may_have_header and self.is_vector(self.columns[0])):
            return ""
        return (
            f"; if its numbers are different columns, pass {self.flag('no-header')} {self.flag(flag)} NUMBER"
        )

    def flag(self, name: str) -> str:
        return self.flags.spelled(name)

    def only(self, candidates: Collection[str], what: str, flag: str) -> str | None:
        if len(candidates) > 1:
            raise self.question(f"{listing(candidates)} could each hold {what}", f"{flag} NAME")
        return next(iter(candidates), None)

    def question(self, doubt: str, flag: str) -> Question:
        return Question(f"{self.name}: {doubt}; pass {flag}")
