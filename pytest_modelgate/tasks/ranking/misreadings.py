"""Signs that a reference was misread, so that any model would beat it."""

import numpy as np
import polars as pl

from ...data import SourceColumns
from ...data.outputs import NO_REFERENCE
from ...text import listing, unless_prose
from .lists import flat
from .measures import JudgedRun, Judgements
from .metrics import RankedQueries

# With this many queries, a working model does not miss them all, or do better backwards, by chance.
_ENOUGH_QUERIES = 10
_ITEMS_LOOKED_AT = 200_000
# Ids that differ only in letter case can be distinct, so a few lookalikes prove nothing.
_MOST_LOOKALIKES = 0.05


def check_reference(source: SourceColumns, sample: RankedQueries) -> None:
    step = 1 + sample.rows.length * sample.run.depth // _ITEMS_LOOKED_AT
    run = sample.take(slice(None, None, step)).alone()
    _check_spelling(source, run)
    if not len(sample.run.hits.query):
        _check_could_match(source, run)
    _check_in_order(source, sample.run)
    lacking, queries = sample.run.rankings.null_count(), len(sample.run.rankings)
    if lacking >= max(_ENOUGH_QUERIES / 2, queries / 4):
        raise source.error(
            f"{source.name} has no ranking for {lacking:,} of {queries:,} queries, so it seems to be cut off or made "
            f"for other queries: rank them all with it. {NO_REFERENCE}"
        )


def _check_spelling(source: SourceColumns, run: JudgedRun) -> None:
    """Refuse items that would be relevant but for letter case, punctuation or leading zeros."""
    ranked, graded = flat(run.rankings), run.judgements.graded
    loosely = (
        pl.col("item")
        .str.to_lowercase()
        .str.replace_all(r"[,. ](\d{3})", "${1}")
        .str.replace_all(r"[\W_]+", " ")
        .str.replace_all(r"(^|\D)0+(\d)", "${1}${2}")
        .alias("loosely")
    )
    unknown = ranked.join(flat(run.judgements.lists), on="item", how="anti").with_columns(loosely)
    never_found = graded.join(ranked, on="item", how="anti").with_columns(loosely)
    alike = unknown.join(never_found, on=["query", "loosely"]).sort("query", "item")
    if alike.height > _MOST_LOOKALIKES * len(run.hits.query):
        own, true = alike.select("item", "item_right").row(0)
        raise source.error(
            f"{source.name} has the item {unless_prose(own, '(a text)')} where the truth has "
            f"{unless_prose(true, 'it in another letter case or punctuation')}: spell them alike"
        )


def _check_could_match(source: SourceColumns, run: JudgedRun) -> None:
    """For a model that found nothing. On few queries that is believed, if its ids look like the true ones."""
    own, true = flat(run.rankings)["item"], run.judgements.graded["item"]
    shapes = [set(each.str.replace_all(r"\pL+", "a").str.replace_all(r"\d+", "0")) for each in (own, true)]
    if len(run.rankings) >= _ENOUGH_QUERIES or (len(own) and shapes[0].isdisjoint(shapes[1])):
        examples = [
            listing(dict.fromkeys(unless_prose(item, "texts") for item in each.head(3)), longest=24)
            for each in (own, true)
        ]
        raise source.error(
            f"{source.name} finds no relevant item for any query. It has items such as {examples[0]}, and the truth "
            f"{examples[1]}: give items and queries the same ids in both. {NO_REFERENCE}"
        )


def check_not_reversed(source: SourceColumns, whole: JudgedRun) -> None:
    """By a sign test of each ranking against itself backwards."""
    step = 1 + len(whole.rankings) * whole.depth // _ITEMS_LOOKED_AT
    run = JudgedRun(whole.rankings.gather_every(step), Judgements(whole.judgements.lists.gather_every(step)))
    leads = JudgedRun(run.rankings.list.reverse(), run.judgements).values("ndcg") - run.values("ndcg")
    better, worse = np.count_nonzero(leads > 1e-12), np.count_nonzero(leads < -1e-12)
    pairs = better + worse
    if pairs >= _ENOUGH_QUERIES and better - worse > max(2.5 * np.sqrt(pairs), 0.2 * pairs):
        raise source.error(
            f"{source.name} is better backwards on {better:,} of {pairs:,} queries, so its scores may be distances or "
            f"ranks: save lists with the best item first, or scores with the best highest. {NO_REFERENCE}"
        )


def _check_in_order(source: SourceColumns, run: JudgedRun) -> None:
    """A shuffled ranking finds so little that the shared sign test would have too few queries to go by."""
    has_own_rows = source.ids is not None or "truth" in source.roles or source.named.get("id") == []
    found, queries = np.count_nonzero(run.hits.total()), len(run.rankings)
    if not has_own_rows and queries >= _ENOUGH_QUERIES and found <= min(queries / 5, 2 * _ENOUGH_QUERIES):
        raise source.error(
            f"{source.name} is paired by position and finds something for only {found} of {queries:,} queries, so "
            "they may be in another order. Save an id in both or, if the order is right, set columns: {id: []}",
            "id",
            "id: []",
        )
