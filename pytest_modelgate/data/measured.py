"""A column of a model's own source as the values of its examples, and which rows have failed."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..stats import Array
from ..stats.column_values import ColumnRequest, Trials
from ..tables import Table, fold, to_numbers
from ..text import counted
from .columns import LARGEST, SourceColumns, is_scalar
from .roles import find_column, no_such_column
from .spelling import BOOLEANS
from .vocabulary import missing_like

#: Columns that usually say that a row failed.
ERROR_NAMES = ("error_code", "error_type", "error_msg", "error_message", "exception", "err", "error")
# A longer cell may be a private text, and is not quoted.
_LONGEST_QUOTED = 12
_HTTP_ERRORS = 400, 599


def read_trials(source: SourceColumns, request: ColumnRequest, is_checked: bool = True) -> Trials:
    """Unless `is_checked`, the values need not be fit to be judged."""
    places, examples = source.saved_rows()
    has_failed = failed_rows(source, places)
    if request.name is None:
        names = [name for name in request.blank_in if find_column(source.table, name)]
        if not names or source.named.get("error"):
            _check_has_errors(source)
        values = np.where(has_failed, np.nan, 0.0)
    else:
        names = [request.name]
    for place, name in enumerate(names):
        own = column_values(source, name, places, has_failed)
        if is_checked:
            _check_no_unmarked_failures(source, replace(request, name=name), places, own)
        values = np.where(np.isnan(values), np.nan, own) if place else own
    if source.places is not None:
        absent = np.flatnonzero(source.places < 0)
        values, examples = np.append(values, np.full(len(absent), np.nan)), np.append(examples, absent)
    starts = np.arange(source.length)
    if not np.array_equal(examples, starts):
        order = np.argsort(examples, kind="stable")
        values, starts = values[order], np.searchsorted(examples[order], starts)
    if "repeat" not in source.roles and len(values) > len(starts):
        # Rows that are no trials, such as a query's items, are together one row.
        values, starts = (
            np.add.reduceat(values, starts) / np.diff(starts, append=len(values)),
            np.arange(len(starts)),
        )
    has_failed = np.isnan(values)
    if request.counts_failures:
        values, has_failed = has_failed.astype(float), np.zeros(len(values), bool)
    elif isinstance(request.on_error, float | int):
        values = np.where(has_failed, request.on_error, values)
    return Trials(values, starts, request, has_failed, lambda rows: source.name_rows(rows, len(rows)))


def failed_rows(source: SourceColumns, places: Array) -> Array:
    """By the role `error`."""
    if "error" not in source.roles:
        return np.zeros(len(places), bool)
    marks = [marks_failure(source.measured(name, "feature")) for name in source.roles["error"].columns]
    return np.asarray(np.logical_or.reduce(marks)[places])


def error_columns(table: Table, name: str) -> list[str]:
    """An error that is an object has a column for each field, and only its own where nothing failed."""
    found = [column for column in table.columns if f"{fold(column)}.".startswith(f"{fold(name)}.")]
    return found or [column for column in table.columns if fold(name).startswith(f"{fold(column)}.")]


def _root(name: str) -> str:
    return name.partition(".")[0]


def marks_failure(column: pl.Series) -> Array:
    """Whatever is not blank does, but for false, and for 0 in a column that has no blanks to say "no error"."""
    if isinstance(column.dtype, pl.List):
        column = column.list.len().fill_null(0)
    if not is_scalar(column):
        return column.is_not_null().to_numpy()
    texts = column.cast(pl.String).str.strip_chars().fill_null("")
    short = texts.filter(texts.str.len_bytes() <= _LONGEST_QUOTED).unique().to_list()
    fine = [*missing_like(short), *([""] if "" in short else [])] or ["0", "0.0"]
    return (~texts.is_in([*fine, *(text for text in short if text.lower() == "false")])).to_numpy()


def column_values(source: SourceColumns, wanted: str, places: Array, has_failed: Array) -> Array:
    """The numbers at these places of the source, with NaN for a failed row."""
    if not (name := find_column(source.table, wanted)):
        raise no_such_column(wanted, f"measured in {source.name}", [source.table])
    column = source.measured(name)
    if "id" not in source.roles and source.table.has_blank_rows():
        raise source.error(
            "some rows have nothing but blank cells, and may have failed: remove them, or save an id in every row"
        )
    column = column if source.places is None else column.gather(places)
    numbers = to_numbers(column) if is_scalar(column) else None
    if numbers is None or numbers.dtype.is_nested():
        raise source.error(f"column {name} must hold one number in each row, not a list")
    values = np.where(has_failed, np.nan, numbers.cast(pl.Float64).to_numpy())
    unread = np.flatnonzero((numbers.is_null() & column.is_not_null()).to_numpy() & ~has_failed)
    if len(unread):
        texts = column.gather(unread).cast(pl.String).str.strip_chars()
        flags = texts.str.to_lowercase().replace_strict(BOOLEANS, default=None).cast(pl.Float64)
        values[unread] = flags.to_numpy()
        is_blank = texts.is_in(["", *missing_like(texts.unique())])
        for row in (flags.is_null() & ~is_blank).arg_true().head(1):
            found = texts[row] if len(texts[row]) <= _LONGEST_QUOTED else "a text"
            where = source.table.locate(int(places[unread[row]]))
            raise source.error(
                f"column {name} holds {found}, which is not a number, at {where}; "
                "save a number, or a blank for a row that failed"
            )
    for row in np.flatnonzero(np.abs(values) > LARGEST)[:1]:
        raise source.error(
            f"column {name} is beyond the limit of {LARGEST:g} at {source.table.locate(int(places[row]))}"
        )
    return values


def _unnamed_error_columns(source: SourceColumns) -> list[str]:
    if "error" in source.roles or source.named.get("error") == []:
        return []
    return [
        name
        for name in source.table.columns
        if fold(_root(name)) in ERROR_NAMES and not source.has_role(name)
    ]


def _check_has_errors(source: SourceColumns) -> None:
    """A source that lacks the named column has no failures, unless it has them under another name."""
    if "error" not in source.roles and (not source.named.get("error") or _unnamed_error_columns(source)):
        raise source.error(
            "nothing says which rows failed: set columns: {error: NAME}, or give the gate the column that is blank then"
        )


def _check_no_unmarked_failures(
    source: SourceColumns, request: ColumnRequest, places: Array, values: Array
) -> None:
    """A request that fails is quick and free, so it would flatter a latency or a cost."""
    assert request.name is not None
    errors = source.roles["error"].columns if "error" in source.roles else ()
    if request.counts_failures and fold(request.name) in (*ERROR_NAMES, *map(fold, errors)):
        raise source.error(
            f"with column: {request.name}, its blank rows would count as failed: remove that key, and set "
            f"columns: {{error: {request.name}}}"
        )
    names = [name for name in _unnamed_error_columns(source) if fold(name) != fold(request.name)]
    for name in names:
        column = source.measured(name, "feature")
        is_marked, has_value = marks_failure(column)[places], ~np.isnan(values)
        marked, others = values[is_marked & has_value], values[~is_marked & has_value]
        if not len(marked):
            continue
        is_far_better = not len(others) or (
            marked.mean() > 2 * abs(others.mean())
            if request.better == "higher"
            else abs(marked.mean()) < others.mean() / 2
        )
        if is_amount(name, column):
            # Whole numbers may yet be codes, with 0 for success.
            is_suspect = is_far_better and len(others) > 0 and _are_whole(to_numbers(column))
        else:
            is_suspect = is_far_better or request.counts_failures
        if is_suspect:
            raise source.error(
                f"column {name} is filled in on {counted(len(marked), 'row')}, whose {request.name} would count as if "
                f"nothing had failed. Set columns: {{error: {_root(name)}}} or, if it marks no failure, error: []"
            )


def is_amount(name: str, column: pl.Series) -> bool:
    """Whether a column called `error` holds the sizes of errors, and no codes."""
    if fold(_root(name)) != "error" or column.dtype == pl.Boolean or not is_scalar(column):
        return False
    numbers = to_numbers(column)
    if numbers.has_nulls():
        return False
    codes = numbers.filter(numbers != 0).unique()
    return not (_are_whole(codes) and (len(codes) == 1 or codes.is_between(*_HTTP_ERRORS).all()))


def _are_whole(numbers: pl.Series) -> bool:
    return bool((numbers == numbers.round()).all())
