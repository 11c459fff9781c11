"""Which queries count: those that have a truth, whether or not a model answered them."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from ...data import SourceColumns
from ...data import ids as row_ids
from ...data.outputs import models, truth_holder
from ...spec import Inputs
from ...stats import Array
from ...text import counted, listing
from .layouts import column_of, query_ids
from .lists import lengths

NOUNS = ("query", "queries")


def has_own_grades(source: SourceColumns) -> bool:
    """Whether its truth covers only the items that its model ranked."""
    return {"item", "predicted", "truth"} <= source.roles.keys()


def lists_of(source: SourceColumns, role: str) -> pl.Series:
    return source.column(column_of(source, role))


def align_queries(sources: Mapping[str, SourceColumns], inputs: Inputs) -> list[str]:
    every, notes = list(sources.values()), []
    for holder in dict.fromkeys(truth_holder(source, every) for source in every):
        judged = [source for source in models(every) if truth_holder(source, every) is holder]
        if has_own_grades(holder):
            _check_all_graded(holder)
            notes.append(
                f"the grades are those in the rows of {holder.table.name}, so a relevant item that it lacks is not "
                "missed. If the model chose those rows, set truth to a file of all judgements"
            )
        notes += _leave_out_unjudged(holder, judged, inputs)
        for source in judged:
            notes += _complete(source, holder, inputs)
    return notes


def _check_all_graded(source: SourceColumns) -> None:
    is_ungraded = lengths(lists_of(source, "truth")) < lengths(lists_of(source, "predicted"))
    if is_ungraded.any():
        raise source.error(
            f"some items of {_named(source, is_ungraded)} have no grade, so the grades seem to be joined to what was "
            "retrieved, and the relevant items that were missed are lost: set truth to a file of all judgements"
        )


def _places(source: SourceColumns, other: SourceColumns) -> Array | None:
    """For each query its row in the other source, or -1. None if they cannot be paired, which is refused later."""
    widths = {len(each.roles["id"].columns) if "id" in each.roles else 0 for each in (source, other)}
    if 0 in widths:
        return np.arange(source.length) if source.length == other.length else None
    if len(widths) > 1:
        return None
    places = row_ids.places(query_ids(source), query_ids(other))
    return np.arange(source.length) if places is None else places


def _leave_out_unjudged(holder: SourceColumns, judged: list[SourceColumns], inputs: Inputs) -> list[str]:
    is_blank = lists_of(holder, "truth").is_null().to_numpy()
    if is_blank.all():
        raise holder.error(f"column {column_of(holder, 'truth')} is blank for every query")
    unjudged = {holder: is_blank}
    for source in judged:
        if source is holder or (places := _places(source, holder)) is None:
            continue
        # A query that a model's own file lacks, truth and all, was dropped and is not unjudged.
        is_out = np.where(places < 0, holder.name == "truth", is_blank[places])
        if "truth" in source.roles and not has_own_grades(source):
            is_out &= lists_of(source, "truth").is_null().to_numpy()
        if (
            inputs.test_set
            and source.name == "baseline"
            and (today := _places(source, judged[0])) is not None
        ):
            is_out &= today >= 0
        if is_out.all():
            raise source.error(
                f"none of its queries has a truth: it has {_named(source, is_out)}, "
                f"and {holder.table.name} has {_named(holder, ~is_blank)}"
            )
        unjudged[source] = is_out
    notes = [
        f"left out {counted(is_out.sum(), *NOUNS)} of {source.table.name} without a truth: {_named(source, is_out)}"
        for source, is_out in unjudged.items()
        if is_out.any()
    ]
    for source, is_out in unjudged.items():
        if is_out.any():
            source.take(np.flatnonzero(~is_out))
    return notes


def _complete(source: SourceColumns, holder: SourceColumns, inputs: Inputs) -> list[str]:
    """Give the model a null ranking for each query that it lacks, or refuse it."""
    # Under test_set, the queries that the baseline lacks are new ones.
    may_differ = inputs.test_set and source.name == "baseline"
    has_ids = source is not holder and "id" in source.roles and "id" in holder.roles
    if has_ids and not may_differ and (places := _places(holder, source)) is not None and (places < 0).any():
        source.add_absent(query_ids(holder).filter(places < 0))
    is_lacking = lists_of(source, "predicted").is_null().to_numpy()

    def lacks(is_meant: Array) -> str:
        return f"no ranking for {counted(is_meant.sum(), *NOUNS)} with a truth: {_named(source, is_meant)}"

    if is_lacking.any() and inputs.invalid_predictions != "wrong":
        raise source.error(
            f"it has {lacks(is_lacking)}. Save one for every query or, to score these 0, set "
            "invalid_predictions: wrong",
            "invalid_predictions",
        )
    is_baseline = source.name == "baseline"
    if is_baseline:
        # `promote` saves a missing ranking as an empty one.
        is_lacking = lengths(lists_of(source, "predicted")) == 0
    if not is_lacking.any():
        return []
    flatters = ". That flatters any model compared with it" * is_baseline
    return [f"{source.table.name} scores 0 where it has {lacks(is_lacking)}{flatters}"]


def _named(source: SourceColumns, is_meant: Array) -> str:
    if "id" not in source.roles:
        return source.where(is_meant)
    rows = np.flatnonzero(is_meant)
    return listing(row_ids.as_text(query_ids(source), rows[:5]), total=len(rows))
