"""From paired Spark sources to sheets of merged rows."""

from dataclasses import dataclass

import polars as pl
from pyspark.errors import PySparkException

from ...errors import ModelgateError
from ...spec import Inputs
from ...text import listing, shorten
from ..roles import Binding
from ..sheet import Sheet
from .counting import SIZE, collect_exact, collect_rounded
from .distinctions import Distinctions
from .layout import Layout
from .table import MergedSheet, MergedTable

MOST_GROUPS = 1_000_000
#: Rows with many columns or classes get fewer groups.
MOST_CELLS = 10_000_000


@dataclass
class Merged:
    layout: Layout
    table: pl.DataFrame
    is_rounded: bool

    def sheets(self, end: str = "") -> dict[str, Sheet]:
        """With `end`, a suffix of `layout`, each rounded score is its group's lowest or highest."""
        return {sheet.name: self._sheet(sheet, end) for sheet in self.layout.sheets}

    def _sheet(self, sheet: Sheet, end: str) -> Sheet:
        layout, table = self.layout, self.table
        names = {own: layout.names[owner, own] for owner, own in layout.fields if owner is sheet}
        columns = {own: table[name + end if name + end in table else name] for own, name in names.items()}
        roles = {role: binding for role, binding in sheet.roles.items() if role != "id"}
        if "count" in roles:
            # Under a name of its own, since a gate may slice by the column itself.
            name = f"sum({roles['count'].columns[0]})"
            roles["count"], columns[name] = Binding((name,)), table[layout.count_name(sheet)]
        elif sheet is layout.sheets[0] and not layout.has_counts:
            roles["count"], columns["count(*)"] = Binding(("count(*)",)), table[SIZE]
        merged = MergedTable(sheet.table, pl.DataFrame(columns))
        # The rows are joined already, so they now pair by position.
        named = {**sheet.named, "id": []}
        return MergedSheet(
            sheet.name, sheet.source, merged, sheet.origin, named, roles, sizes=table[SIZE].to_numpy()
        )


def merge(sheets: list[Sheet], inputs: Inputs, distinctions: Distinctions) -> Merged:
    try:
        layout = Layout(sheets, inputs, distinctions)
        layout.join.frame.persist()
        try:
            return _merge(layout)
        finally:
            layout.join.frame.unpersist()
    except PySparkException as error:
        cause = shorten(str(error).strip().partition("\n")[0], 300)
        names = listing(dict.fromkeys(sheet.table.name for sheet in sheets))
        raise ModelgateError(f"Spark could not read {names}: {cause}") from error


def _merge(layout: Layout) -> Merged:
    frame = layout.join.frame
    rows, widths = layout.join.check(layout.array_widths())
    most = min(MOST_GROUPS, MOST_CELLS // (len(layout.names) + sum(widths.values())))
    if (table := collect_exact(frame, layout.exact(), rows, most)) is not None:
        return Merged(layout, table, is_rounded=False)
    grouping = layout.rounded(widths)
    if grouping.positions and (table := collect_rounded(frame, grouping, most)) is not None:
        return Merged(layout, table, is_rounded=True)
    kept = dict.fromkeys(own for (_, own), name in layout.names.items() if name in grouping.exact)
    raise layout.sheets[0].error(
        f"the rows do not merge into the limit of {most:,} groups, since every value of {listing(kept)} is "
        "kept apart. Name fewer or coarser columns, or round these in Spark. Scores are rounded for you only "
        "in classification, if they have a numeric type and are not a logit for each class"
    )
