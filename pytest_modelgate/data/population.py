"""The rows that paired sets share, and their slices."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..metrics import Array, Rows
from ..metrics.arrays import combine, compact, totals
from ..metrics.labels import label_order
from ..spec import Range, Where
from ..text import listing, shorten, suggestion
from .recent import Recent
from .roles import find_column, no_such_column
from .sheet import Sheet
from .spelling import Coded, as_labels, encode
from .tables import to_numbers
from .vocabulary import in_order, lookalikes, missing_like

MOST_SLICES = 100_000
SliceKey = dict[str, str | None]


@dataclass
class Partition:
    """Slices as runs of `order`, so that one gather of a column serves them all."""

    #: None for all rows as they stand.
    order: Array | None
    keys: list[SliceKey]
    runs: list[slice]

    def row_numbers(self, run: slice, within: Array) -> Array:
        """The population's rows behind some rows of a slice."""
        return within if self.order is None else self.order[run][within]


@dataclass(eq=False)
class Population:
    truth: Array
    rows: Rows
    #: Where the columns that describe the rows are looked for, in order.
    sheets: list[Sheet]

    def __post_init__(self) -> None:
        self._coded: dict[str, Coded] = {}
        self._partitions: Recent[str, Partition] = Recent()

    @cached_property
    def unweighted(self) -> Rows:
        return self.rows if self.rows.weight is None else replace(self.rows, weight=None)

    @property
    def namer(self) -> Sheet:
        """The sheet whose ids or lines name the rows."""
        return next((sheet for sheet in self.sheets if sheet.ids is not None), self.sheets[-1])

    def column(self, name: str, purpose: str) -> pl.Series:
        for sheet in self.sheets:
            if found := find_column(sheet.table, name):
                return sheet.scalars(found, purpose)
        raise no_such_column(name, purpose, [sheet.table for sheet in self.sheets])

    def coded(self, name: str, purpose: str) -> Coded:
        if name not in self._coded:
            self._coded[name] = encode(self.column(name, purpose))
        return self._coded[name]

    def check_one_spelling(self, name: str) -> None:
        """Split over its spellings, a slice could look too small to be judged."""
        if alike := lookalikes(self.coded(name, "by").labels, fractions_too=True):
            raise ModelgateError(
                f"column {name} has both {listing(alike)}: spell them alike, or remove min_rows"
            )

    def partition(self, where: Where | None, by: list[str]) -> Partition:
        return self._partitions.get(repr((where, by)), lambda: self._partition(where or {}, by))

    def _partition(self, where: Where, by: list[str]) -> Partition:
        order = None
        if where:
            order = np.flatnonzero(np.logical_and.reduce([self._kept(*entry) for entry in where.items()]))
            if not len(order):
                raise ModelgateError(f"no row meets the where on {listing(where)}")
        if not by:
            return Partition(order, [{}], [slice(None)])
        values: list[tuple[str | None, ...]] = [()]
        key = np.zeros(self.rows.length if order is None else len(order), np.int8)
        for name in by:
            texts, codes = self._slice_codes(name)
            key = combine(key, len(values), codes if order is None else codes[order], len(texts))
            present, key = compact(key, len(values) * len(texts))
            if len(present) > MOST_SLICES:
                raise ModelgateError(f"by gives {len(present):,} slices, over the limit of {MOST_SLICES:,}")
            values = [(*values[code // len(texts)], texts[code % len(texts)]) for code in present.tolist()]
        grouped = np.argsort(key, kind="stable")
        sizes = totals(key, len(values)).astype(int)
        occupied, ends = np.flatnonzero(sizes).tolist(), np.cumsum(sizes).tolist()
        return Partition(
            grouped if order is None else order[grouped],
            [dict(zip(by, values[place], strict=True)) for place in occupied],
            [slice(ends[place] - int(sizes[place]), ends[place]) for place in occupied],
        )

    def _slice_codes(self, name: str) -> tuple[list[str | None], Array]:
        """The column's values in order, blanks last, and each row's place among them."""
        if (distinct := self.column(name, "by").head(2 * MOST_SLICES).n_unique()) > MOST_SLICES:
            raise ModelgateError(
                f"by {name} gives at least {distinct:,} slices, over the limit of {MOST_SLICES:,}"
            )
        coded = self.coded(name, "by")
        labels = sorted(coded.labels, key=lambda label: (not label, label_order(label)))
        words = {
            label: text for label, text in zip(coded.labels, coded.spellings, strict=True) if text.isalpha()
        }
        places = {label: place for place, label in enumerate(labels)}
        return [words.get(label, label) or None for label in labels], coded.places_in(places, len(labels))

    def _kept(self, name: str, wanted: str | list[str] | Range) -> Array:
        if isinstance(wanted, Range):
            return _in_range(name, self.column(name, "where"), wanted)
        coded = self.coded(name, "where")
        texts = [wanted] if isinstance(wanted, str) else wanted
        labels, present = as_labels(texts), set(coded.labels)
        for text, label in zip(texts, labels, strict=True):
            if label not in present:
                raise ModelgateError(
                    f"no row has {name}={text}{suggestion(text, coded.labels[:1000])}; its values are "
                    f"{listing([each or '(blank)' for each in in_order(present)], 12)}"
                )
        for other in present.difference(labels):
            if other in (alike := lookalikes([*labels, other], fractions_too=True)):
                raise ModelgateError(
                    f"column {name} has both {listing(alike)}: spell them alike, or list both in where"
                )
        return coded.rows_with(labels)


def _in_range(name: str, column: pl.Series, span: Range) -> Array:
    """A blank is in no range. Anything else that cannot be compared is an error."""
    of_days = isinstance(span.min or span.max, date)
    if of_days:
        values = column.cast(pl.String).str.strip_chars().str.head(10).str.to_date("%Y-%m-%d", strict=False)
    else:
        values = to_numbers(column)
    if values.dtype.is_nested() or values.null_count() > column.null_count():
        unread = column.filter(values.is_null() | values.dtype.is_nested()).drop_nulls()
        texts = set(unread.cast(pl.String).str.strip_chars().unique())
        if strange := texts - {"", *missing_like(texts)}:
            kind = "a day such as 2030-12-31" if of_days else "a number"
            raise ModelgateError(
                f"column {name} holds {shorten(min(strange))}, which is not {kind}, so it has no range"
            )
    array = values.to_numpy()
    kept = np.ones(len(array), bool)
    if span.min is not None:
        kept &= array >= np.array(span.min, array.dtype)
    if span.max is not None:
        kept &= array <= np.array(span.max, array.dtype)
    return kept
