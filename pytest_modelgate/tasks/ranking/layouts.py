"""Either layout as one row for each query, with its ranking under `predicted` and its judgements under `truth`.

A ranking is a list of item names, best first. Judgements are a list of items with their grades. Null stands for none.
"""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from ...data import SourceColumns
from ...data import ids as row_ids
from ...data.roles import Binding
from ...data.spelling import BOOLEANS
from ...stats import Array
from ...tables import to_numbers
from ...text import listing, unless_prose
from .cells import holds_lists, read_cells
from .lists import as_lists, best_first, item_names, positions

#: A long table cannot hold an empty ranking, so `promote` writes this item for one.
NOTHING = "(nothing)"
_RANK_NAME = re.compile(r"(?:^|[\W_])(?:rank|ranking|position|pos)$", re.IGNORECASE)
# In fewer queries than this, scores of 1, 2, 3 may be chance.
_ENOUGH_QUERIES = 5
_ROWS_TRIED_FIRST = 10_000


class OrderedByScores(Binding):
    """Rankings whose order was not saved but read from scores, which could have been distances."""


def form_queries(source: SourceColumns) -> None:
    if source.table.unnamed and "score" in source.roles:
        # Bare lists of numbers are taken for scores when a source is opened.
        source.roles["predicted"] = source.roles.pop("score")
    if "item" in source.roles and source.column(column_of(source, "item")).dtype.is_nested():
        # Unless it has been formed already. The role then stays, to tell that the lists were rows.
        if not _has_lists(source):
            raise source.error(
                f"column {column_of(source, 'item')} holds lists: name it as predicted, not as item"
            )
    elif "item" in source.roles and not _has_lists(source):
        _from_long_table(source)
    else:
        source.roles.pop("item", None)
        _from_lists(source)


def column_of(source: SourceColumns, role: str) -> str:
    binding = source.roles[role]
    if len(binding.columns) > 1:
        raise source.error(f"{role} names several columns, and a ranking task takes one")
    return binding.columns[0]


def _has_lists(source: SourceColumns) -> bool:
    role = "truth" if source.name == "truth" else "predicted"
    if role not in source.roles:
        return False
    return bool(source.spec.separator) or holds_lists(source.column(column_of(source, role)))


def _from_lists(source: SourceColumns) -> None:
    has_repeats = "id" in source.roles and row_ids.has_repeats(query_ids(source))
    is_long = has_repeats and not _has_lists(source)
    if is_long or (source.name != "truth" and "predicted" not in source.roles):
        raise source.error(
            "a ranking needs one row for each query, with a list of items as predicted or truth, or else one row "
            "for each query and item: name its columns, as in columns: {id: QUERY, item: ITEM, score: SCORE}"
        )
    source.roles.pop("score", None)
    for role in filter(source.roles.__contains__, ("truth", "predicted")):
        name = column_of(source, role)
        frame, is_blank = read_cells(source, name, is_ordered=role == "predicted")
        query, items = frame["query"].to_numpy(), item_names(frame["item"])
        _check_items(source, name, query, items, np.arange(source.length))
        numbers = None
        if "number" in frame.columns:
            # A list beside mappings holds relevant items, but gives no scores.
            numbers = _numbers(frame["number"].fill_null(1) if role == "truth" else frame["number"])
            for row in query[~np.isfinite(numbers)][:1]:
                raise source.error(f"column {name} maps an item to no number at {_query(source, row)}")
        if role == "truth":
            lists = _judgements(
                query, items, np.ones(len(items)) if numbers is None else numbers, source.length
            )
        else:
            if numbers is not None:
                _check_not_ranks(source, name, query, numbers)
                query, items = best_first(query, items, numbers)
                source.roles[role] = OrderedByScores((name,))
            lists = as_lists(query, items, source.length)
        if is_blank.any():
            lists = lists.gather(pl.int_range(source.length, eager=True).set(is_blank, None))
        source.put(name, lists)


def _from_long_table(source: SourceColumns) -> None:
    if "id" not in source.roles:
        raise source.error(
            "each item has a row, so a column must name its query: set columns: {id: NAME}", "id"
        )
    query, first_rows = _number_queries(source)
    item = column_of(source, "item")
    items, formed = item_names(source.scalars(item, "item")), {}
    # The search for repeated items takes as long as all the rest.
    with ThreadPoolExecutor(1) as pool:
        checking = pool.submit(_check_items, source, item, query, items, first_rows)
        if "truth" in source.roles:
            grades = _grades(source)
            rows = np.flatnonzero(~np.isnan(grades))
            rows = rows[np.argsort(query[rows], kind="stable")]
            judgements = _judgements(query[rows], items.gather(rows), grades[rows], len(first_rows))
            formed[column_of(source, "truth")] = judgements
        if source.name != "truth":
            name, scores = _scores(source, query)
            formed[name] = _rankings(query, items, scores, len(first_rows))
            source.roles.pop("score", None)
            source.roles["predicted"] = (Binding if _counts_down(query, scores) else OrderedByScores)((name,))
        checking.result()
    formed.setdefault(item, [*formed.values()][-1])
    for name in formed:
        # Freed first, since merging would copy them.
        source.put(name, pl.Series([None]).clear(source.length))
    source.merge(first_rows.astype(np.uint32)[query], varying=[*formed, *source.roles["id"].columns])
    for name, lists in formed.items():
        source.put(name, lists)


def query_ids(source: SourceColumns) -> pl.DataFrame:
    return pl.DataFrame([source.identifiers(name, "id") for name in source.roles["id"].columns])


def _number_queries(source: SourceColumns) -> tuple[Array, Array]:
    """Each row's query, numbered as they first appear, and each query's first row."""
    columns = [source.scalars(name, "id") for name in source.roles["id"].columns]
    # A query's rows mostly stand together, so ids are cleaned and compared once for each run of them.
    is_start = np.logical_or.reduce([column[1:].ne_missing(column[:-1]).to_numpy() for column in columns])
    starts = np.flatnonzero(np.append(True, is_start))
    ids = pl.DataFrame([row_ids.clean(column.gather(starts)) for column in columns])
    if any(column.has_nulls() for column in ids):
        query_ids(source)  # Only to name the blank rows.
    firsts, numbers = np.unique(row_ids.first_rows(ids), return_inverse=True)
    return numbers.astype(np.uint32).repeat(np.diff(starts, append=source.length)), starts[firsts]


def _query(source: SourceColumns, row: int) -> str:
    if "id" not in source.roles:
        return source.name_rows(np.array([row]), 1)
    return f"query {listing(row_ids.as_text(query_ids(source), np.array([row])))}"


def _check_items(source: SourceColumns, name: str, query: Array, items: pl.Series, first_rows: Array) -> None:
    for row in items.is_null().arg_true().head(1):
        raise source.error(f"column {name} has a blank item for {_query(source, first_rows[query[row]])}")
    pairs = pl.DataFrame({"query": query, "item": items})
    if row_ids.has_repeats(pairs):
        number, item = pairs.filter(pairs.is_duplicated()).row(0)
        raise source.error(
            f"column {name} lists {unless_prose(item, 'an item')} twice for {_query(source, first_rows[number])}; "
            "keep each item once and without padding or, if the file holds several models or splits, keep one with "
            "where",
            "where",
        )


def _rankings(query: Array, items: pl.Series, scores: Array, queries: int) -> pl.Series:
    query, items = best_first(query, items, scores)
    if (is_nothing := items.eq_missing(NOTHING)).any():
        query, items = query[~is_nothing.to_numpy()], items.filter(~is_nothing)
    return as_lists(query, items, queries)


def _judgements(query: Array, items: pl.Series, grades: Array, queries: int) -> pl.Series:
    return as_lists(query, pl.DataFrame({"item": items, "grade": grades}).to_struct(), queries)


def _numbers(column: pl.Series) -> Array:
    """With true and false as 1 and 0, and NaN for what is no number."""
    if not column.dtype.is_numeric():
        column = column.cast(pl.String).str.strip_chars().str.to_lowercase().replace(BOOLEANS)
    return to_numbers(column).cast(pl.Float64).to_numpy()


def _grades(source: SourceColumns) -> Array:
    """NaN for an item that is not judged."""
    name = column_of(source, "truth")
    if name == column_of(source, "item"):
        return np.ones(source.length)
    column = source.scalars(name, "truth")
    grades = _numbers(column) if not holds_lists(column) else np.full(source.length, np.inf)
    is_bad = ~np.isfinite(grades)
    if source.name != "truth" and is_bad.any():
        is_blank = item_names(column).is_null().to_numpy()
        if source.spec.paired and is_blank.any():
            is_bad &= ~is_blank
    if is_bad.any():
        raise source.error(
            f"column {name} has no grade at {source.where(is_bad)}: every item needs a number, such as 0 or 1"
        )
    return grades


def _scores(source: SourceColumns, query: Array) -> tuple[str, Array]:
    """The column that orders the items, and its values with the best highest."""
    if "score" in source.roles and not source.spec.columns.predicted:
        name = column_of(source, "score")
        scores = source.one_number_each(name)
        _check_not_ranks(source, name, query, scores)
        return name, scores
    name = column_of(source, "predicted")
    ranks = source.one_number_each(name)
    has_ties = row_ids.has_repeats(pl.DataFrame({"query": query, "rank": ranks}))
    if not source.named.get("predicted") or has_ties or not _are_ranks(ranks):
        raise source.error(
            f"if column {name} holds scores, with the best highest, set columns: {{score: {name}}}. Only if it holds "
            "ranks, which start from 0 or 1 and differ within a query, name it as predicted",
            "score",
        )
    return name, -ranks


def _counts_down(query: Array, scores: Array) -> bool:
    """Whether the scores only repeat the order of the rows, as those of `promote` do."""
    return all(
        ((np.diff(scores[:end]) == -1) | (np.diff(query[:end]) != 0)).all()
        and (np.diff(query[:end]) == 0).any()
        # The first rows settle it for nearly every real run.
        for end in (_ROWS_TRIED_FIRST, None)
    )


def _are_ranks(values: Array) -> bool:
    return bool(len(values) and values.min() in (0, 1) and (values == values.round()).all())


def _check_not_ranks(source: SourceColumns, name: str, query: Array, scores: Array) -> None:
    """Ranks that are read as scores put the worst item first."""
    if source.spec.score_type == "raw" or not _are_ranks(scores):
        return
    order = np.argsort(query, kind="stable")
    counts_up = np.array_equal(scores[order] - scores.min(), positions(query[order])) and scores.max() > 1
    if _RANK_NAME.search(name) or (counts_up and query.max() + 1 >= _ENOUGH_QUERIES):
        remedy = f"set columns: {{predicted: {name}, score: []}}" if "item" in source.roles else "save lists"
        raise source.error(
            f"column {name} seems to hold ranks, and as scores they would put the last item first. If the lowest is "
            f"best, {remedy} for this source; if the highest is, give it score_type: raw"
        )
