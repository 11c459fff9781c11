"""The rows that paired sets share, and their slices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..spec import Where
from ..stats import Array, RowWeights
from ..stats.arrays import combine, compact, totals
from ..text import listing
from .columns import SourceColumns, holders_of
from .conditions import listed_values, rows_meeting
from .pairing import check_copies
from .recent import Recent
from .roles import no_such_column
from .spelling import BOOLEANS, Coded, encode, label_order
from .vocabulary import lookalikes

MOST_SLICES = 100_000
SliceKey = dict[str, str | None]


def identity(key: SliceKey) -> tuple[str | None, ...]:
    """The same for a slice in two sets, of which one may write `true` and the other `1`."""
    return tuple(value and BOOLEANS.get(value.lower(), value) for value in key.values())


@dataclass
class Partition:
    """Slices as runs of `order`, so that one gather of a column serves them all."""

    #: None for all rows as they stand.
    order: Array | None
    keys: list[SliceKey]
    runs: list[slice]

    def rows_of(self, slices: Sequence[int]) -> Array:
        """The population's rows in these slices, one slice after the other."""
        assert self.order is not None
        return np.concatenate([self.order[self.runs[place]] for place in slices])

    def row_numbers(self, slices: Sequence[int], within: Array) -> Array:
        """The population's rows behind some rows of these slices."""
        return within if self.order is None else self.rows_of(slices)[within]

    def places_of(self, keys: Iterable[SliceKey]) -> list[int]:
        """Of those slices that are here."""
        places = {identity(key): place for place, key in enumerate(self.keys)}
        return [places[identity(key)] for key in keys if identity(key) in places]


@dataclass(eq=False)
class Examples:
    truth: Array
    rows: RowWeights
    #: Where the columns that describe the rows are looked for, in order.
    sources: list[SourceColumns]

    def __post_init__(self) -> None:
        self._coded: dict[str, Coded] = {}
        self._agreed: set[str] = set()
        self._partitions: Recent[str, Partition] = Recent()

    @cached_property
    def unweighted(self) -> RowWeights:
        return self.rows if self.rows.weight is None else replace(self.rows, weight=None)

    @property
    def is_part(self) -> bool:
        """Whether they are only those of today's rows that the baseline has too."""
        return self.sources[-1].known_classes is not None

    @property
    def namer(self) -> SourceColumns:
        """The source whose ids or lines name the rows."""
        return next((source for source in self.sources if source.ids is not None), self.sources[-1])

    def column(self, name: str, purpose: str) -> pl.Series:
        """Where the truth and the predictions both have a column that a gate uses, they must agree on it."""
        holders = holders_of(name, self.sources)
        if not holders:
            raise no_such_column(name, purpose, [source.table for source in self.sources])
        complete = [(source, found) for source, found in holders if not source.has_absent]
        if not complete and purpose != "features":
            raise holders[0][0].error(
                f"column {name} ({purpose}) is unknown for the ids that this lacks: save it with the truth"
            )
        (source, found), *others = complete or holders
        if purpose != "features" and name not in self._agreed:
            for other, its_name in others:
                choice = f"name the one that is meant, as {source.name}.{name} or {other.name}.{name}"
                check_copies(source, found, other, its_name, choice)
            self._agreed.add(name)
        return source.scalars(found, purpose)

    def coded(self, name: str, purpose: str) -> Coded:
        column = self.column(name, purpose)
        if name not in self._coded:
            self._coded[name] = encode(column)
        return self._coded[name]

    def check_one_spelling(self, name: str) -> None:
        """Split over its spellings, a slice could look too small to be judged."""
        if alike := lookalikes(self.coded(name, "by").labels, fractions_too=True):
            raise ModelgateError(
                f"column {name} has both {listing(alike)}: spell them alike, or remove min_rows"
            )

    def emptied(self, where: Where | None, name: str) -> list[str]:
        """The values that `where` lists for a column, and of which its other conditions leave no row."""
        listed = listed_values(where, name)
        if len(listed) < 2 or self.is_part:
            return []
        coded = self.coded(name, "where")
        left = {coded.labels[code] for code in np.unique(coded.codes[self.partition(where, []).order])}
        return [label for label in dict.fromkeys(listed) if label not in left]

    def partition(self, where: Where | None, by: list[str]) -> Partition:
        return self._partitions.get(repr((where, by)), lambda: self._partition(where or {}, by))

    def _partition(self, where: Where, by: list[str]) -> Partition:
        order = None
        if where:
            column, coded = partial(self.column, purpose="where"), partial(self.coded, purpose="where")
            order = np.flatnonzero(rows_meeting(where, column, coded, self.is_part))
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
