"""Paired sources as runs with their judgements, and a run as a baseline's file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from ...data import Decoded, Outputs, SourceColumns
from ...data.outputs import having, models, truth_holder
from ...data.roles import DEFAULTS, column_names, named_roles
from ...errors import ModelgateError
from ...spec import Columns, Inputs, Measure, Source, Threshold
from ...stats import Array, Need, RowWeights, Sample
from ...tables.formats import format_by_name
from ...text import unless_prose
from .layouts import NOTHING, OrderedByScores, column_of
from .lists import flat, lengths, positions
from .measures import JudgedRun, Judgements
from .metrics import RankedQueries, as_mappings
from .misreadings import check_not_reversed, check_reference
from .queries import has_own_grades, lists_of


@dataclass(eq=False)
class RankingOutputs(Outputs):
    run: JudgedRun = field(kw_only=True)
    #: The columns that the gate file names for every source.
    shared_columns: Columns = field(kw_only=True)
    # An item may be a passage of text, and a ranking is too long for a cell.
    shows_answers = False
    _is_order_checked = False

    def sample(
        self, truth: Array, rows: RowWeights, needs: Sequence[Need], threshold: Threshold | None
    ) -> Sample:
        return RankedQueries(rows, truth, self.predicted, run=self.run)

    def require(self, need: Need) -> None:
        if need != "labels":
            raise self.source.error("this needs scores, and a ranking task keeps only the order of the items")

    def check_as_reference(self, sample: Sample) -> None:
        assert isinstance(sample, RankedQueries)
        check_reference(self.source, sample)

    def check_as_reference_for(self, keys: Measure) -> None:
        counts_items = keys.metric in ("precision", "recall", "hit_rate")
        ignores_order = counts_items and (keys.k is None or keys.k >= self.run.depth)
        is_by_scores = isinstance(self.source.roles.get("predicted"), OrderedByScores)
        if is_by_scores and not (ignores_order or self._is_order_checked):
            check_not_reversed(self.source, self.run)
            self._is_order_checked = True

    @property
    def _rankings(self) -> pl.Series:
        return self.run.rankings.fill_null([])

    def has_same_answers(self, other: Self) -> bool:
        return self._rankings.equals(other._rankings)

    def to_save(self, values: Array, labels: Mapping[str, str] | None) -> pl.Series:
        if values[0] < 0:
            return self._rankings
        return pl.Series(
            [json.dumps(each, ensure_ascii=False) for each in as_mappings(self.run.judgements.lists)]
        )

    def laid_out(self, table: pl.DataFrame, spec: Source) -> pl.DataFrame:
        """As lists, which can keep the truth beside them, unless the source could not read those."""
        named = {**DEFAULTS, "item": "item", **named_roles(self.shared_columns, spec)}
        format = spec.format or format_by_name(spec.path or "")
        ids = [name for name in column_names(named["id"]) if name in table.columns]
        if format == "trec":
            return self._as_trec_run(table.select(ids))
        if spec.columns.item or spec.columns.score or not named["predicted"]:
            rows = self._as_rows()
            order = (
                ("predicted", "rank") if spec.columns.predicted or not named["score"] else ("score", "score")
            )
            own = {str(named["item"]): rows["item"], str(named[order[0]]): rows[order[1]]}
            others = [name for name in table.columns if name not in (named["predicted"], named["truth"])]
            return table.select(others)[rows["query"]].with_columns(**own)
        if format in ("csv", "tsv", "text"):
            texts = [json.dumps(each, ensure_ascii=False) for each in self._rankings.to_list()]
            return table.with_columns(pl.Series(str(named["predicted"]), texts))
        return table

    def _as_rows(self) -> pl.DataFrame:
        """With scores that only keep the order."""
        rankings = self._rankings
        if not lengths(rankings).all():
            rankings = pl.select(
                pl.when(rankings.list.len() > 0).then(rankings).otherwise([NOTHING])
            ).to_series()
        rows = flat(rankings)
        rank = positions(rows["query"].to_numpy()) + 1
        return rows.with_columns(rank=rank, score=rank.max() + 1 - rank)

    def _as_trec_run(self, ids: pl.DataFrame) -> pl.DataFrame:
        if ids.width != 1:
            raise ModelgateError(
                "a TREC run names each query by one id: to promote to a new file, pass --to FILE"
            )
        rows = self._as_rows()
        query = ids.to_series().cast(pl.String)
        for names in (query, rows["item"]):
            for name in names.filter(names.str.contains(r"[ \t\r\n\f\v]")).head(1):
                raise ModelgateError(
                    f"a TREC run cannot hold the white space in {unless_prose(name, 'its ids or items')}: "
                    "to promote to a new file, pass --to FILE"
                )
        return rows.select(
            query.gather(rows["query"]).alias("query"),
            pl.lit("Q0").alias("iteration"),
            "item",
            "rank",
            "score",
            pl.lit("baseline").alias("name"),
        )


def decode(sources: list[SourceColumns], inputs: Inputs) -> Decoded:
    holders = {source: truth_holder(source, sources) for source in sources}
    judgements = {holder: _judgements(holder) for holder in dict.fromkeys(holders.values())}
    outputs = {}
    for source in models(sources):
        holder = holders[source]
        run = JudgedRun(lists_of(source, "predicted"), judgements[holder])
        if has_own_grades(holder) and source is not holder:
            _check_same_items(source, holder)
        outputs[source] = RankingOutputs(
            source, ~np.arange(source.length), run=run, shared_columns=inputs.columns
        )
    truth = {source: np.arange(source.length) for source in having("truth", sources)}
    for source, places in truth.items():
        if source is not holders[source]:
            places[_judged_otherwise(source, judgements[holders[source]])] += source.length
    return Decoded(truth, outputs)


def _judgements(holder: SourceColumns) -> Judgements:
    judgements = Judgements(lists_of(holder, "truth"), has_own_grades(holder))
    if not judgements.relevant.any():
        raise holder.error(
            f"column {column_of(holder, 'truth')} makes no item relevant to any query; a relevant one needs a grade "
            "of 1 or more"
        )
    holder.check_size(column_of(holder, "truth"), judgements.ideal.total(judgements.ideal.grade))
    return judgements


def _judged_otherwise(source: SourceColumns, judgements: Judgements) -> Array:
    """The queries for which a source's copy of the truth gives some item another grade."""
    own = flat(lists_of(source, "truth"))
    both = own.join(
        judgements.graded, ["query", "item"], "left" if has_own_grades(source) else "full", coalesce=True
    )
    first, second = (both[name].fill_null(0).clip(0).to_numpy() for name in ("grade", "grade_right"))
    differing = np.unique(both["query"].to_numpy()[~np.isclose(first, second, rtol=1e-6, atol=0)])
    return np.asarray(differing[lists_of(source, "truth").is_not_null().to_numpy()[differing]])


def _check_same_items(source: SourceColumns, holder: SourceColumns) -> None:
    """Judged only by the grades of what one model retrieved, another gets no credit for all else that it finds."""
    ranked, graded = flat(lists_of(source, "predicted")), flat(lists_of(holder, "truth"))
    ungraded = ranked.join(graded, ["query", "item"], "anti").sort("query", "item")
    if ungraded.height:
        query, item = ungraded.select("query", "item").row(0)
        raise source.error(
            f"{source.name} ranks {unless_prose(item, 'an item')} for {source.name_rows(np.array([query]), 1)}, and "
            f"the grades are in the rows of {holder.table.name}, which lack it. So the model under test would choose "
            "its own truth: set truth to a file of all judgements"
        )
