"""From paired Spark sources to sources of merged rows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import polars as pl
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from ..data.columns import SourceColumns
from ..data.roles import Binding
from ..errors import ModelgateError
from ..spec import Inputs
from ..text import listing, shorten
from .counting import SIZE, collect_exact, collect_rounded
from .grouping_keys import GroupingKeys
from .layout import Layout
from .table import MergedColumns, MergedTable

MOST_GROUPS = 1_000_000
#: Rows with many columns or classes get fewer groups.
MOST_CELLS = 10_000_000


@dataclass
class Merged:
    layout: Layout
    table: pl.DataFrame
    is_rounded: bool

    def sources(self, end: str = "") -> dict[str, SourceColumns]:
        """With `end`, a suffix of `layout`, each rounded score is its group's lowest or highest."""
        return {source.name: self._source(source, end) for source in self.layout.sources}

    def _source(self, source: SourceColumns, end: str) -> SourceColumns:
        layout, table = self.layout, self.table
        names = {own: layout.names[owner, own] for owner, own in layout.fields if owner is source}
        columns = {own: table[name + end if name + end in table else name] for own, name in names.items()}
        roles = {role: binding for role, binding in source.roles.items() if role != "id"}
        if "count" in roles:
            # Under a name of its own, since a gate may slice by the column itself.
            name = f"sum({roles['count'].columns[0]})"
            roles["count"], columns[name] = Binding((name,)), table[layout.count_name(source)]
        elif source is layout.sources[0] and not layout.has_counts:
            roles["count"], columns["count(*)"] = Binding(("count(*)",)), table[SIZE]
        merged = MergedTable(source.table, pl.DataFrame(columns))
        # The rows are joined already, so they now pair by position.
        named = {**source.named, "id": []}
        return MergedColumns(
            source.name,
            source.spec,
            merged,
            source.origin,
            named,
            roles,
            known_classes=source.known_classes,
            sizes=table[SIZE].to_numpy(),
        )


def merge(sources: list[SourceColumns], inputs: Inputs, grouping_keys: GroupingKeys) -> Merged:
    try:
        layout = Layout(sources, inputs, grouping_keys)
        with _cached(layout.join.frame):
            rows, widths = layout.join.check(layout.array_widths())
            merged = _merge(layout, rows, widths)
    except PySparkException as error:
        cause = shorten(str(error).strip().partition("\n")[0], 300)
        names = listing(dict.fromkeys(source.table.name for source in sources))
        raise ModelgateError(f"Spark could not read {names}: {cause}") from error
    if merged.table[SIZE].sum() != rows:
        raise sources[0].error(
            "the rows changed between two queries: save the data frame as a table, and read that"
        )
    return merged


@contextmanager
def _cached(frame: DataFrame) -> Iterator[None]:
    """Cache the frame where that is allowed. Databricks serverless refuses, and computes it for each query."""
    with ExitStack() as cleanup:
        with suppress(PySparkException):
            cleanup.callback(frame.persist().unpersist)
        yield


def _merge(layout: Layout, rows: int, widths: dict[str, int]) -> Merged:
    frame = layout.join.frame
    most = min(MOST_GROUPS, MOST_CELLS // (len(layout.names) + sum(widths.values())))
    if (table := collect_exact(frame, layout.exact(), rows, most)) is not None:
        return Merged(layout, table, is_rounded=False)
    grouping = layout.rounded(widths)
    if grouping.positions and (table := collect_rounded(frame, grouping, most)) is not None:
        return Merged(layout, table, is_rounded=True)
    kept = dict.fromkeys(own for (_, own), name in layout.names.items() if name in grouping.exact)
    raise layout.sources[0].error(
        f"the rows do not merge into the limit of {most:,} groups, since every value of {listing(kept)} is "
        "kept apart. Name fewer or coarser columns, or round these in Spark. Scores are rounded for you only "
        "for one class a row, if they have a numeric type and are not a logit for each class"
    )
