"""Row ids: cleaning them, finding repeats, and joining on them."""

import numpy as np
import polars as pl

from ..stats import Array
from ..stats.arrays import code_type
from ..stats.sorting import sort_with_rows
from .spelling import tidy

# Text that starts with a letter, ends in no space and is all ASCII has only one spelling.
_PLAIN = r"^[A-Za-z](?:[ -~]*[!-~])?$"


def clean(column: pl.Series) -> pl.Series:
    """Integers, or tidy text. A blank is null."""
    if column.dtype.is_integer():
        return column
    if column.dtype == pl.String:
        is_plain = column.to_frame().lazy().select(pl.first().str.contains(_PLAIN).all())
        if is_plain.collect(engine="streaming").item():
            return column
    return tidy(column)


def has_repeats(ids: pl.DataFrame) -> bool:
    key = ids.to_series()
    if ids.width == 1 and key.dtype.is_integer() and key.dtype != pl.Int128:
        if (key[1:] > key[:-1]).all():
            return False
        numbers = key.to_numpy(writable=True)
    else:
        numbers = ids.hash_rows().to_numpy(writable=True)
    numbers.sort()
    # Equal hashes are only a suspicion.
    return bool((numbers[1:] == numbers[:-1]).any()) and bool(ids.is_duplicated().any())


def places(wanted: pl.DataFrame, among: pl.DataFrame) -> Array | None:
    """For each wanted id its row in `among`, or -1. None if the two are the same, row for row."""
    left, right = {}, {}
    for place, (own, other) in enumerate(zip(wanted, among, strict=True)):
        if own.dtype != other.dtype:
            common = pl.Int128 if own.dtype.is_integer() and other.dtype.is_integer() else pl.String
            own, other = own.cast(common), other.cast(common)
        left[str(place)], right[str(place)] = own, other
    first, second = pl.DataFrame(left), pl.DataFrame(right)
    if first.head().equals(second.head()) and first.equals(second):
        return None
    if all(dtype.is_integer() for dtype in first.dtypes):
        return _joined(first, second)
    # Text is slow to join. Sorted by their hashes, equal ids come in the same order.
    (hashes, rows), (other_hashes, other_rows) = (
        sort_with_rows(each.hash_rows().to_numpy()) for each in (first, second)
    )
    if not np.array_equal(hashes, other_hashes) or (hashes[1:] == hashes[:-1]).any():
        return _joined(first, second)
    found = np.empty(first.height, other_rows.dtype)
    found[rows] = other_rows
    return found


def _joined(first: pl.DataFrame, second: pl.DataFrame) -> Array:
    # Scattering the matches is quicker than having the join keep their order.
    joined = (
        first.lazy().with_row_index("wanted").join(second.lazy().with_row_index("found"), on=first.columns)
    )
    matches = joined.select("wanted", "found").collect()
    found = np.full(first.height, -1, code_type(second.height))
    found[matches["wanted"].to_numpy()] = matches["found"].to_numpy()
    return found


def as_text(ids: pl.DataFrame, rows: Array) -> list[str]:
    return ["/".join(map(str, parts)) for parts in ids[rows.tolist()].iter_rows()]


def first_rows(keys: pl.DataFrame) -> Array:
    """For each row, the first that has its keys."""
    numbered = pl.DataFrame({str(place): column for place, column in enumerate(keys)})
    firsts = numbered.with_row_index().select(pl.col("index").first().over(numbered.columns))
    return firsts.to_series().to_numpy()
