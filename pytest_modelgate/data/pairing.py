"""Putting the rows of one source in the order of another's, by id or by position, and the signs of a wrong order."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
import polars as pl

from ..errors import ModelgateError, Remedy
from ..spec import flow
from ..stats import Array, Sample
from ..tables import fold, to_numbers
from ..text import counted, listing
from . import ids as row_ids
from .columns import SourceColumns, is_scalar
from .roles import DEFAULTS, MODEL_ROLES, find_column
from .spelling import encode
from .vocabulary import missing_like, spelling_key

# Wide files are compared this many columns at a time, so that they are never held whole.
_COLUMNS_AT_ONCE = 12
# Two files may hold one number at different precisions.
_PRECISION = 1e-6
# A key with this share of its values in the other file is the same key, give or take some rows.
_MOSTLY = 0.9
# With fewer changed answers than this, even a good model may look like guessing.
_ENOUGH_PAIRS = 20


def pair_all(sources: dict[str, SourceColumns]) -> Array | None:
    """Put every paired source in the order of the predictions.

    A baseline with other ids stays as it is. The result then gives each prediction's row in it, or -1.
    """
    main = sources["predictions"]
    truth, overlap = sources.get("truth", main), None
    for source in sources.values():
        source.read_ids()
        if source is not main and source.spec.paired:
            # Predictions that are paired by position have their ids, if any, in the truth.
            needs_truths_ids = main.ids is None and source.ids is not None and source is not truth
            if (order := _pair(source, truth if needs_truths_ids else main)) is not None:
                overlap = order
    paired = [source for source in sources.values() if source.spec.paired]
    check_first_lines(paired)
    check_orders(each for each in paired if overlap is None or each.name != "baseline")
    return overlap


def _pair(source: SourceColumns, main: SourceColumns) -> Array | None:
    """One to one or, but for the baseline, not at all."""
    if source.ids is None or main.ids is None:
        _check_positions(source, main)
        return None
    if source.ids.width != main.ids.width:
        raise source.error(
            f"its id has {source.ids.width} columns, and that of {main.table.name} has {main.ids.width}"
        )
    order = row_ids.places(main.ids, source.ids)
    if order is None:
        return None
    if source.length == main.length and order.min() >= 0:
        source.take(order, main.ids)
        return None
    if source.name == "baseline" and order.max() >= 0:
        return order
    raise _unpairable(source, f"{different_rows(source, main, order)}.")


def different_rows(source: SourceColumns, main: SourceColumns, order: Array) -> str:
    gaps = [
        f"only {holder.table.name} has {holder.where(rows)}"
        for holder, rows in ((main, order < 0), (source, ~is_among(order, source.length)))
        if rows.any()
    ]
    return f"{_both(source, main)} hold different rows: {'; '.join(gaps)}"


def is_among(order: Array, length: int) -> Array:
    """Whether each row is named in `order`, where -1 names none."""
    named = np.zeros(length + 1, bool)
    named[order] = True
    return named[:-1]


def _check_positions(source: SourceColumns, main: SourceColumns) -> None:
    if not is_order_vouched_for(source, main):
        check_no_own_order(source, main)
        check_no_own_order(main, source)
    if source.length != main.length:
        lengths = f"{counted(main.length, 'row')} and {counted(source.length, 'row')}"
        fault = f"{_both(source, main)} are paired by position, but have {lengths}."
        longer = max(source, main, key=lambda each: each.length)
        if longer.table.unnamed and abs(source.length - main.length) == 1:
            header = f"If the first line of {longer.table.name} is no row, give it header: true."
            raise _unpairable(source, f"{fault} {header}", "header: true")
        raise _unpairable(source, fault)


def _both(source: SourceColumns, main: SourceColumns) -> str:
    return f"{main.table.name} and {source.table.name} ({source.name})"


def _unpairable(source: SourceColumns, fault: str, *remedies: Remedy) -> ModelgateError:
    if source.name == "truth":
        return ModelgateError(f"{fault} Save one prediction for each true label", *remedies)
    if source.name == "baseline":
        # Without pairing, a test set that has changed can flatter a worse model.
        return ModelgateError(
            f"{fault} Score the same rows with both models. If the test set changes, save ids in both and set "
            "test_set; only for a set that shares no rows, set paired: false",
            *remedies,
            "paired: false",
        )
    advice = "Score the same rows with both models or, if they are meant to differ, set paired: false"
    return ModelgateError(f"{fault} {advice}", *remedies, "paired: false")


def check_same(what: str, differs: Array, source: SourceColumns, holder: SourceColumns) -> None:
    """What describes the rows must agree wherever it is saved twice."""
    if differs.any():
        differs = np.asarray(differs.reshape(len(differs), -1).any(axis=1))
        raise _unpairable(
            holder if source.name == "predictions" else source,
            f"the {what} differs between {holder.table.name} and {source.table.name} at {source.where(differs)}.",
        )


def check_copies(source: SourceColumns, name: str, other: SourceColumns, its_name: str, choice: str) -> None:
    """`choice` says how to pick one of two copies of a column that gates use."""
    differs = differences(source.scalars(name, "shared"), other.scalars(its_name, "shared"))
    if differs.any():
        raise ModelgateError(
            f"column {name} differs between {source.table.name} and {other.table.name} at {other.where(differs)}; "
            f"correct one of them, or {choice}"
        )


def is_order_vouched_for(one: SourceColumns, other: SourceColumns) -> bool:
    return [] in (one.named.get("id"), other.named.get("id")) or one.origin == other.origin


def check_not_shuffled(source: SourceColumns, main: SourceColumns, some: Sample, whole: Sample) -> None:
    """Refuse a reference paired by position whose answers fit other rows as well as their own, by a sign test."""
    has_own_rows = source.ids is not None or "truth" in source.roles or is_order_vouched_for(source, main)
    if has_own_rows or whole.rows.count is not None:
        return
    leads = some.leads_over(some.shuffle)
    if np.count_nonzero(leads) < 5 * _ENOUGH_PAIRS:
        # Some of the rows hold too few of a rare class to tell.
        leads = whole.leads_over(whole.shuffle)
    wins, losses = np.count_nonzero(leads > 0), np.count_nonzero(leads < 0)
    pairs = wins + losses
    # The lead must be beyond noise or, with few pairs, that of a ROC AUC of 0.7.
    if pairs >= _ENOUGH_PAIRS and wins - losses < min(2.5 * np.sqrt(pairs), 0.4 * pairs):
        raise source.error(
            f"{source.name} is paired by position and is no better than guessing, so its rows may be in another "
            "order. Save an id in both or, if the order is right, set columns: {id: []}",
            "id",
            "id: []",
        )


def check_no_own_order(one: SourceColumns, other: SourceColumns) -> None:
    if one.ids is not None or one.table.parts > 1:
        why = "is in several parts" if one.ids is None else f"has an id and {other.table.name} has none"
        raise ModelgateError(
            f"{one.table.name} {why}, so their rows may be in different orders. "
            "Save an id in both or, to pair them by position, set columns: {id: []}",
            "id",
            "id: []",
        )


def check_first_lines(paired: list[SourceColumns]) -> None:
    """Were a header read as a row in only some of the sources, their lengths would differ."""
    if all(source.table.may_start_with_header for source in paired):
        raise ModelgateError(
            f"the first line of {listing([source.table.name for source in paired])} may be a row, or the header "
            "that pandas writes above unnamed columns: give each source header: true or header: false",
            "header: true",
            "header: false",
        )


def check_orders(sources: Iterable[SourceColumns]) -> None:
    """Of those sources that are paired by position, or will be once they lose the same rows to a `where`."""
    for one, other in combinations([each for each in sources if each.spec.paired], 2):
        is_by_position = not ("id" in one.roles and "id" in other.roles) and one.length == other.length
        has_own_rows = all(each.spec.where and each.places is None for each in (one, other))
        if (
            is_by_position
            and one.name in ("predictions", "truth")
            and not (has_own_rows or is_order_vouched_for(one, other))
        ):
            _check_shared_columns(one, other)
            _check_lone_index(one, other)
            _check_lone_index(other, one)


def _check_lone_index(one: SourceColumns, other: SourceColumns) -> None:
    """The numbers 0, 1, 2 in another order say that the rows were shuffled, and not whether the other's were."""
    if one.table.index and not other.table.index:
        (index,) = one.peek([one.table.index])
        if is_scalar(index) and is_reordered(index, pl.int_range(one.length, eager=True), False):
            raise ModelgateError(
                f"the saved index of {one.table.name} shows that its rows were shuffled, and {other.table.name} has "
                "none to pair them by. Save an id in both or, if they are in the same order, set columns: {id: []}",
                "id: []",
                "id",
            )


def _check_shared_columns(one: SourceColumns, other: SourceColumns) -> None:
    indexes = one.table.index, other.table.index
    identity = np.zeros(one.length, np.uint64)
    for batch, is_last in _shared_columns(one, other):
        for name, own, copy in batch:
            # The index of a test split has many of the numbers 0, 1, 2 that a fresh index has.
            if is_reordered(own, copy, allowing_for_new_rows=name not in indexes):
                raise _reordered(
                    one, other, name, "their saved index" if name in indexes else f"column {name}"
                )
            # A row counter agrees whatever the order of the rows, so it proves nothing.
            if not (is_last or own.is_sorted() or differences(own, copy).any()):
                identity = identity * np.uint64(31) + own.hash().to_numpy()
        if not is_last and 2 * pl.Series(identity).n_unique() > one.length:
            # The columns that agree tell most rows apart, so the others need not be read.
            return


def _shared_columns(
    one: SourceColumns, other: SourceColumns
) -> Iterator[tuple[list[tuple[str, pl.Series, pl.Series]], bool]]:
    """Batches of each column's name and its two copies, with whether the batch is the last."""
    in_use = {fold(name) for source in (one, other) for name in _columns_in_use(source)}
    theirs = {spelling_key(name): name for name in reversed(other.table.columns)}
    names = [name for name in one.table.columns if fold(name) not in in_use and spelling_key(name) in theirs]
    names.sort(key=lambda name: name not in (one.table.index, other.table.index))
    while batch := names[:_COLUMNS_AT_ONCE]:
        del names[:_COLUMNS_AT_ONCE]
        copies = other.peek([find_column(other.table, name) or theirs[spelling_key(name)] for name in batch])
        found = zip(batch, one.peek(batch), copies, strict=True)
        yield (
            [(name, own, copy) for name, own, copy in found if is_scalar(own) and is_scalar(copy)],
            not names,
        )


def _columns_in_use(source: SourceColumns) -> list[str]:
    """Those that are compared anyway, or in which two models are expected to differ."""
    bindings = [binding for role, binding in source.roles.items() if role in ("truth", "count", *MODEL_ROLES)]
    return [
        *(name for binding in bindings for name in binding.columns),
        *filter(source.is_measured, source.table.columns),
        *map(DEFAULTS.__getitem__, MODEL_ROLES),
    ]


def _reordered(one: SourceColumns, other: SourceColumns, name: str, what: str) -> ModelgateError:
    return ModelgateError(
        f"{one.table.name} and {other.table.name} are paired by position, but {what} has the same values in "
        f"another order. Pair them with columns: {{id: {flow(name)}}} or, if their rows are in the same order "
        "after all, set columns: {id: []}",
        "id",
        "id: []",
    )


def differences(one: pl.Series, other: pl.Series) -> Array:
    """Whether each row differs, beyond its spelling."""
    if one.dtype == other.dtype and one.equals(other):
        return np.zeros(len(one), bool)
    one, other = _comparable(one, other)
    if not one.dtype.is_float():
        return one.ne_missing(other).to_numpy()
    return np.asarray(~np.isclose(one.to_numpy(), other.to_numpy(), rtol=_PRECISION, atol=0, equal_nan=True))


def is_reordered(one: pl.Series, other: pl.Series, allowing_for_new_rows: bool) -> bool:
    """Whether the two hold the same values, in different orders."""
    differs = differences(one, other)
    if not differs.any():
        return False
    one, other = (column.filter(differs) for column in _comparable(one, other))
    if not differences(one.sort(), other.sort()).any():
        return True
    is_key = allowing_for_new_rows and one.n_unique() == other.n_unique() == len(one)
    return is_key and one.is_in(other.implode()).sum() >= _MOSTLY * len(one)


def _comparable(one: pl.Series, other: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Both as integers, as floats, or as text with one spelling for each value and for a missing one."""
    if one.dtype.is_integer() and other.dtype.is_integer():
        return one.cast(pl.Int128), other.cast(pl.Int128)
    first, second = _fractions(one), _fractions(other)
    if first is not None and second is not None:
        return first, second
    if one.dtype.is_temporal() != other.dtype.is_temporal() or isinstance(one.dtype, pl.Datetime):
        one, other = (
            column.cast(pl.String).str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r"( 00:00:00)?(\.0+)?$", "")
            for column in (one, other)
        )
    return _as_labels(one), _as_labels(other)


def _fractions(column: pl.Series) -> pl.Series | None:
    """None unless all are numbers and some are not whole. Long whole numbers are ids, which floats would merge."""
    numbers = to_numbers(column)
    if not numbers.dtype.is_float():
        return None
    unread = set(column.filter(numbers.is_null()).drop_nulls().cast(pl.String).unique()) - {""}
    numbers = numbers.cast(pl.Float64).fill_nan(None)
    return (
        numbers if len(missing_like(unread)) == len(unread) and (numbers != numbers.round()).any() else None
    )


def _as_labels(column: pl.Series) -> pl.Series:
    coded = encode(column)
    missing = {"", *missing_like(coded.labels)}
    labels = [None if label in missing else label for label in coded.labels]
    return pl.Series(labels, dtype=pl.String).gather(coded.codes)
