"""The rows that meet a `where`."""

import re
from collections.abc import Callable
from datetime import date
from difflib import get_close_matches

import numpy as np
import polars as pl

from ..errors import ModelgateError, NoRows
from ..spec import Condition, Values, Where, as_list
from ..stats import Array
from ..tables import fold, to_numbers
from ..text import listing, shorten, suggestion
from .spelling import Coded, as_labels, encode
from .vocabulary import in_order, missing_like, spelling_key, unknown_marks

# Comparing spellings is slow, so a typo is looked for among this many values.
_MOST_COMPARED = 1_000
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = rf"(?<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"(?<day>\d\d?)(?:st|nd|rd|th)?", r"(?<year>\d{4})"
_SPELLINGS = (
    rf"{_YEAR}[-/.](?<month>\d\d?)[-/.]{_DAY}",
    rf"{_YEAR}(?<month>\d\d)(?<day>\d\d)",
    rf"{_DAY}\.?[-/ ]?{_MONTH_NAME}[-/ ,]*{_YEAR}",
    rf"{_MONTH_NAME}[-/ ]{_DAY}[-/ ,]+{_YEAR}",
)
_DAY_FIRST = rf"{_DAY}[-/.](?<month>\d\d?)[-/.]{_YEAR}"
_MONTH_FIRST = rf"(?<month>\d\d?)[-/.]{_DAY}[-/.]{_YEAR}"


def rows_meeting(
    where: Where,
    column_of: Callable[[str], pl.Series],
    coded_of: Callable[[str], Coded] | None = None,
    is_part: bool = False,
) -> Array:
    """Whether each row meets every condition. `coded_of` gives columns that are encoded already.

    If the rows are only a part of those for which `where` was written, a listed value may be absent.
    """

    def meets(name: str, wanted: Values | Condition) -> Array:
        if isinstance(wanted, Condition) and wanted.is_range:
            return _in_range(name, column_of(name), wanted)
        coded = coded_of(name) if coded_of else encode(column_of(name))
        if is_part:
            listed = (wanted.not_ or "") if isinstance(wanted, Condition) else wanted
            return np.asarray(coded.rows_with(as_labels(as_list(listed))) != isinstance(wanted, Condition))
        if isinstance(wanted, Condition):
            return ~_left_out(name, coded, as_list(wanted.not_ or ""))
        return _listed(name, coded, as_list(wanted))

    kept: Array = np.logical_and.reduce([meets(*entry) for entry in where.items()])
    if not kept.any():
        raise NoRows(f"no row meets the where on {listing(where)}")
    return kept


def listed_values(where: Where | None, name: str) -> list[str]:
    """The values of a column that `where` asks for by name, each in its one spelling."""
    named = [kept for column, kept in (where or {}).items() if fold(column) == fold(name)]
    return as_labels(value for kept in named if not isinstance(kept, Condition) for value in as_list(kept))


def _listed(name: str, coded: Coded, texts: list[str]) -> Array:
    labels, present = as_labels(texts), set(coded.labels)
    for text, label in zip(texts, labels, strict=True):
        if label not in present:
            raise _no_such_value(name, text, coded)
    _check_spellings(name, coded, labels)
    return coded.rows_with(labels)


def _left_out(name: str, coded: Coded, texts: list[str]) -> Array:
    """There may be nothing to leave out today, so an absent value is an error only if it looks like a typo."""
    labels = as_labels(texts)
    for label in sorted(set(labels).difference(coded.labels))[: _MOST_COMPARED // 100]:
        if label and not unknown_marks([label], ()) and _is_slip(label, coded.labels[:_MOST_COMPARED]):
            raise _no_such_value(name, label, coded)
    _check_spellings(name, coded, labels)
    return coded.rows_with(labels)


def _is_slip(absent: str, present: list[str]) -> bool:
    """A word among numbers or the reverse, a near spelling, or a short or long form such as train for training."""
    is_word, absent = any(map(str.isalpha, absent)), absent.casefold()
    alike = [label.casefold() for label in present if label and any(map(str.isalpha, label)) == is_word]
    if absent.lstrip("-").isdecimal():
        return not alike
    if is_word and get_close_matches(absent, [label for label in alike if label.isalpha()], cutoff=0.8):
        return True
    return not alike or any(
        label.startswith(absent) or (label[1:] and absent.startswith(label)) for label in alike
    )


def _no_such_value(name: str, text: str, coded: Coded) -> ModelgateError:
    labels = coded.labels[:_MOST_COMPARED]
    is_day_of_times = any(re.match(rf"{re.escape(text)}[ T]\d\d:", label) for label in labels)
    hint = (
        f" (for the whole day, write {{min: {text}, max: {text}}})"
        if is_day_of_times
        else suggestion(text, labels)
    )
    return ModelgateError(
        f"no row has {name}={text}{hint}; its values are "
        f"{listing([each or '(blank)' for each in in_order(coded.labels)], 12)}"
    )


def _check_spellings(name: str, coded: Coded, labels: list[str]) -> None:
    listed = {spelling_key(label, fractions_too=True): label for label in labels}
    for other in sorted(set(coded.labels).difference(labels)):
        if (alike := listed.get(spelling_key(other, fractions_too=True))) is not None:
            raise ModelgateError(
                f"column {name} has both {alike} and {other}: spell them alike, or list both in where"
                if alike in coded.labels
                else f"no row has {name}={alike} (did you mean {other}?)"
            )


def _in_range(name: str, column: pl.Series, span: Condition) -> Array:
    """A blank is in no range. Anything else that cannot be compared is an error."""
    of_days = isinstance(span.min or span.max, date)
    values = to_days(column, name) if of_days else to_numbers(column)
    if values.dtype.is_nested() or values.null_count() > column.null_count():
        unread = column.filter(values.is_null() | values.dtype.is_nested()).drop_nulls()
        texts = set(unread.cast(pl.String).str.strip_chars().unique())
        if strange := texts - {"", *missing_like(texts)}:
            kind = "a day such as 2030-12-31" if of_days else "a number"
            raise ModelgateError(
                f"column {name} holds {shorten(min(strange))}, which is not {kind}, so it has no range"
            )
    array = values.to_numpy()
    kept = np.ones(len(array), bool)
    if span.min is not None:
        kept &= array >= np.array(span.min, array.dtype)
    if span.max is not None:
        kept &= array <= np.array(span.max, array.dtype)
    return kept


def to_days(column: pl.Series, name: str) -> pl.Series:
    """Each cell's day, whatever time follows it. What is no day becomes null."""
    if column.dtype == pl.Date or isinstance(column.dtype, pl.Datetime):
        return column.dt.date()
    text = column.cast(pl.String).str.strip_chars()
    days = text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    # Polars would read `01-03-2026` as the year 1.
    days = days.set(~text.str.contains(r"^\d{4}-"), None)
    others = text.filter(days.is_null()).drop_nulls().unique()
    if others.is_empty():
        return days
    found = pl.coalesce(*(_parsed(others, spelling) for spelling in _SPELLINGS), _in_one_order(others, name))
    return days.fill_null(text.replace_strict(others, pl.select(found).to_series(), default=None))


def _parsed(texts: pl.Series, spelling: str) -> pl.Series:
    weekday, time = r"(?:[a-z]{3,9},? )??", r"(?:[t ,].*)?"
    parts = texts.str.to_lowercase().str.extract_groups(f"^{weekday}{spelling}{time}$").struct.unnest()
    month = parts["month"].replace({word: str(number) for number, word in enumerate(_MONTHS, 1)})
    return (parts["year"] + "-" + month + "-" + parts["day"]).str.to_date("%Y-%m-%d", strict=False)


def _in_one_order(texts: pl.Series, name: str) -> pl.Series:
    """`03/04/2026` is read only if other cells, such as `25/04/2026`, show which number is the day."""
    day_first, month_first = _parsed(texts, _DAY_FIRST), _parsed(texts, _MONTH_FIRST)
    either = day_first.fill_null(month_first)
    fitting = [days for days in (day_first, month_first) if days.count() == either.count()]
    if fitting and fitting[0].equals(fitting[-1]):
        return fitting[0]
    example = texts.filter(day_first.ne_missing(month_first)).min()
    raise ModelgateError(
        f"column {name} holds days such as {example!s}, and does not show whether the day or the month comes "
        "first; save them as 2030-12-31"
    )
