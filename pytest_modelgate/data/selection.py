"""The rows that a source's own `where` keeps, and their partners in the sources that are paired with it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..errors import ModelgateError
from ..spec import describe_where
from ..stats import Array
from . import ids as row_ids
from .columns import SourceColumns
from .conditions import listed_values, rows_meeting
from .pairing import check_orders
from .spelling import encode


@dataclass
class _Selection:
    source: SourceColumns
    #: Whether each row of the source meets its `where`.
    kept: Array
    #: Of every row, and not yet checked.
    ids: pl.DataFrame | None

    def partners_in(self, other: SourceColumns) -> Array:
        """Whether each of its rows stays. One goes if it has the id, or else the position, of a dropped row."""
        ids = _unchecked_ids(other)
        if ids is None or self.ids is None or ids.width != self.ids.width or ids.equals(self.ids):
            return self.kept
        among_dropped = row_ids.places(ids, self.ids.filter(~self.kept).unique())
        return np.zeros(other.length, bool) if among_dropped is None else among_dropped < 0


def select_rows(sources: Collection[SourceColumns]) -> list[str]:
    """Apply each source's `where`, and say how many rows it kept."""
    selections = [
        _Selection(source, _meets_where(source), _unchecked_ids(source))
        for source in sources
        if source.spec.where
    ]
    if selections:
        # Afterwards, files in different orders would hold different values, and no longer show it.
        check_orders(sources)
    for selection in selections:
        _keep(selection.source, selection.kept)
    # A file of just labels, or just predictions, has no column by which to drop the same rows itself.
    for selection in (each for each in selections if each.source.name in ("predictions", "truth")):
        for source in sources:
            # The rows of items are not examples: with those that a model drops, the truth would shrink.
            if "item" in source.roles or "item" in selection.source.roles:
                continue
            if source is not selection.source and source.spec.paired and source.length == len(selection.kept):
                _keep(source, selection.partners_in(source))
    for source in sources:
        if source.places is not None:
            source.origin = source.origin, hash(source.places.tobytes())
    return [
        f"{each.source.name} keeps {np.count_nonzero(each.kept):,} of the {len(each.kept):,} rows of "
        f"{each.source.table.name}, where {' and '.join(describe_where(each.source.spec.where))}"
        for each in selections
    ]


def _meets_where(source: SourceColumns) -> Array:
    where = source.where_by_column
    columns = {name: source.scalars(name, "where") for name in where}
    try:
        kept = rows_meeting(where, columns.__getitem__)
    except ModelgateError as error:
        raise source.error(str(error), *error.remedies) from None
    for name, column in columns.items():
        listed = set(listed_values(where, name))
        if len(listed) > 1 and (emptied := listed.difference(encode(column.filter(kept)).labels)):
            raise source.error(
                f"where lists {name}={min(emptied)}, but its other conditions leave no such row"
            )
    return kept


def _keep(source: SourceColumns, kept: Array) -> None:
    if not kept.any():
        raise source.error("none of its rows is among those that the where of another source keeps")
    if not kept.all():
        source.take(np.flatnonzero(kept))


def _unchecked_ids(source: SourceColumns) -> pl.DataFrame | None:
    if "id" not in source.roles:
        return None
    return pl.DataFrame([row_ids.clean(source.scalars(name, "id")) for name in source.roles["id"].columns])
