"""A list for each query, and the same as a flat frame with a row for each query and item."""

import numpy as np
import polars as pl

from ...data.spelling import tidy
from ...stats import Array

# Names like these have only one spelling.
_PLAIN = r"^(?:[A-Za-z](?:[ -~]*[!-~])?|[1-9][0-9]*)$"


def item_names(items: pl.Series) -> pl.Series:
    """As text, in which 1, 1.0 and "1" are one item. A blank is null."""
    if items.dtype.is_integer():
        return items.cast(pl.String)
    text = (items.fill_nan(None) if items.dtype.is_float() else items).cast(pl.String)
    unusual = (
        ~text.to_frame().lazy().select(pl.first().str.contains(_PLAIN)).collect().to_series()
    ).arg_true()
    return text.scatter(unusual, tidy(text.gather(unusual))) if len(unusual) else text


def lengths(lists: pl.Series) -> Array:
    return lists.list.len().fill_null(0).cast(pl.Int64).to_numpy()


def flat(lists: pl.Series) -> pl.DataFrame:
    """`query` numbers the lists. Rankings give the column `item`, and judgements `grade` too."""
    query = np.arange(len(lists), dtype=np.uint32).repeat(lengths(lists))
    values = lists.explode(empty_as_null=False, keep_nulls=False)
    frame = values.struct.unnest() if values.dtype == pl.Struct else values.to_frame("item")
    return frame.with_columns(query=query)


def as_lists(query: Array, values: pl.Series, queries: int) -> pl.Series:
    """`query` must be in order. A query without values gets an empty list."""
    frame = pl.DataFrame({"query": pl.Series(query).set_sorted(), "values": values})
    lists = frame.group_by("query", maintain_order=True).agg("values")
    if lists.height == queries:
        return lists["values"]
    places = np.full(queries, lists.height)
    places[lists["query"].to_numpy()] = np.arange(lists.height)
    return pl.concat([lists["values"], pl.Series([[]], dtype=pl.List(values.dtype))]).gather(places)


def positions(query: Array) -> Array:
    """Each row's place within its query, from 0. `query` must be in order."""
    sizes = np.bincount(query)
    return np.asarray(np.arange(len(query)) - (np.cumsum(sizes) - sizes).repeat(sizes))


def best_first(query: Array, items: pl.Series, scores: Array) -> tuple[Array, pl.Series]:
    """In trec_eval's order: by falling score, and of tied items the one whose name sorts later first."""
    is_same_query = query[1:] == query[:-1]
    if (query[1:] < query[:-1]).any() or (is_same_query & (scores[1:] > scores[:-1])).any():
        frame = pl.DataFrame({"query": query, "score": scores})
        order = (
            frame.select(pl.arg_sort_by("query", "score", descending=[False, True])).to_series().to_numpy()
        )
        query, items, scores = query[order], items.gather(order), scores[order]
        is_same_query = query[1:] == query[:-1]
    # Sorting names is slow, so only the tied ones are sorted.
    follows_tie = np.append(False, is_same_query & (scores[1:] == scores[:-1]))
    tied = np.flatnonzero(follows_tie | np.roll(follows_tie, -1))
    if len(tied):
        ties = pl.DataFrame({"tie": np.cumsum(~follows_tie[tied]), "item": items.gather(tied)})
        items = items.clone().scatter(tied, ties.sort("tie", "item", descending=[False, True])["item"])
    return query, items
