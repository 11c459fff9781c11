"""Paired sources as one frame, one to one on their ids or not at all."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import reduce
from typing import Literal

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql

from ..data.columns import NAMED_ROWS, SourceColumns
from ..errors import ModelgateError
from ..text import counted, listing
from . import ids
from .table import SparkTable

#: A column of a source.
Field = tuple[SourceColumns, str]


def _table(source: SourceColumns) -> SparkTable:
    assert isinstance(source.table, SparkTable)
    return source.table


def _id_columns(source: SourceColumns) -> tuple[str, ...]:
    return source.roles["id"].columns if "id" in source.roles else ()


def _keys(source: SourceColumns, among: Collection[SourceColumns]) -> Iterator[Column]:
    """Its id's columns, in a type that all these sources can be joined on."""
    table = _table(source)
    for place, name in enumerate(_id_columns(source)):
        are_integers = all(ids.is_integer(_table(each), _id_columns(each)[place]) for each in among)
        yield table.column(name).cast("long") if are_integers else ids.as_text(table, name)


def can_overlap(source: SourceColumns, other: SourceColumns) -> bool:
    """Whether they are two frames with ids of one width."""
    return source.origin != other.origin and len(_id_columns(source)) == len(_id_columns(other)) > 0


def rows_of(source: SourceColumns, other: SourceColumns, how: Literal["semi", "anti"]) -> SourceColumns:
    """The source with only the ids that `other` has too, or with only those that it lacks."""
    table, among = copy(_table(source)), (source, other)
    theirs = _table(other).frame.select(
        *(key.alias(f"id_{place}") for place, key in enumerate(_keys(other, among)))
    )
    is_same = [key == sql.col(f"id_{place}") for place, key in enumerate(_keys(source, among))]
    table.frame = table.frame.join(theirs, is_same, how)
    return replace(source, table=table)


def count_rows(source: SourceColumns) -> int:
    table = _table(source)
    each = (
        table.column(source.roles["count"].columns[0]).try_cast("double")
        if "count" in source.roles
        else sql.lit(1)
    )
    return round(table.frame.agg(sql.sum(each)).collect()[0][0] or 0)


class Join:
    """`frame` keeps the rows whose ids are at fault, so that one pass over the sources serves every job."""

    def __init__(self, sources: list[SourceColumns], fields: Iterable[Field]) -> None:
        self.names = {field: f"column_{place}" for place, field in enumerate(dict.fromkeys(fields))}
        # Sources that are columns of one frame need no join.
        frames: dict[object, list[SourceColumns]] = {}
        for source in sources:
            frames.setdefault((source.origin, _id_columns(source)), []).append(source)
        self._copies = {first: f"copies_{place}" for place, (first, *_) in enumerate(frames.values())}
        self._check_pairable()
        self._ids = [f"id_{place}" for place in range(len(_id_columns(sources[0])))]
        self.frame = reduce(
            lambda left, right: left.join(right, self._ids, "full"), map(self._side, frames.values())
        )

    def _check_pairable(self) -> None:
        main, *others = self._copies
        for source in self._copies if others else ():
            if not _id_columns(source):
                raise source.error(
                    "Spark keeps no order of rows, so they cannot be paired by position: give every source "
                    "an id, or make the sources columns of one data frame"
                )
            if (own := len(_id_columns(source))) != (wanted := len(_id_columns(main))):
                raise source.error(f"its id has {own} columns, and that of {main.table.name} has {wanted}")

    def _side(self, sources: list[SourceColumns]) -> DataFrame:
        first, table = sources[0], _table(sources[0])
        columns = [
            table.column(name).alias(to) for (source, name), to in self.names.items() if source in sources
        ]
        columns += [key.alias(name) for key, name in zip(_keys(first, self._copies), self._ids, strict=True)]
        copies = sql.count("*").over(Window.partitionBy(*self._ids)) if self._ids else sql.lit(1)
        return table.frame.select(*columns).withColumn(self._copies[first], copies)

    def check(self, also: Mapping[str, Column]) -> tuple[int, dict[str, int]]:
        """Refuse bad ids, or give the number of rows and the aggregates of `also`, in one job."""
        is_sound = sql.lit(True)
        for copies in self._copies.values():
            is_sound &= sql.col(copies).eqNullSafe(1)
        totals = {"rows": sql.count("*"), "faults": sql.count_if(self._is_blank() | ~is_sound), **also}
        (found,) = self.frame.agg(*(total.alias(name) for name, total in totals.items())).collect()
        if not found["rows"]:
            raise next(iter(self._copies)).error("there are no rows")
        if found["faults"]:
            raise self._fault()
        return found["rows"], {name: found[name] for name in also}

    def _is_blank(self) -> Column:
        return reduce(lambda blank, part: blank | sql.isnull(part), self._ids, sql.lit(False))

    def _fault(self) -> ModelgateError:
        for source, copies in self._copies.items():
            column = f"column {listing(_id_columns(source))}"
            if blanks := self.frame.where(self._is_blank() & sql.isnotnull(copies)).count():
                return source.error(f"{column} is blank at {counted(blanks, 'row')}; every row needs a value")
            if repeated := self._examples(sql.col(copies) > 1):
                return source.error(
                    f"{column} repeats {repeated}; remove the repeated rows, or name columns that identify a "
                    "row with id (id: [] if none does)"
                )
        gaps = [
            f"{source.table.name} lacks {lacking}"
            for source, copies in self._copies.items()
            if (lacking := self._examples(sql.isnull(copies)))
        ]
        return ModelgateError(
            f"{listing([source.table.name for source in self._copies])} hold different rows: {'; '.join(gaps)}. "
            "Give each the same ids. For a baseline of partly other rows, set test_set, and for a set that shares "
            "no rows, paired: false"
        )

    def _examples(self, is_meant: Column) -> str:
        """Such as `ids 17, 40 and 3 more`, or nothing."""
        meant = self.frame.where(is_meant).select(*self._ids).distinct()
        if not (total := meant.count()):
            return ""
        first = ["/".join(map(str, row)) for row in meant.orderBy(*self._ids).head(NAMED_ROWS)]
        return f"{'id' if total == 1 else 'ids'} {listing(first, total=total)}"
