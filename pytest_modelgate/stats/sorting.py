"""Sorting with the row numbers, several times as fast as `argsort` on many rows."""

import numpy as np

from .arrays import Array, blocks, code_type, distinct, for_blocks, recode

_FEW_ROWS = 10_000


def sort_with_rows(values: Array) -> tuple[Array, Array]:
    """The values in rising order, and the row of each. They are floats other than NaN, or unsigned 64-bit integers.

    NumPy sorts plain integers far faster than it sorts rows by a value. So each row's number is packed under the top
    bits of its value, and only values that differ in their lower bits alone are left to settle.
    """
    if len(values) <= _FEW_ROWS:
        rows = np.argsort(values)
        return values[rows], rows
    low_bits = np.uint64((1 << len(values).bit_length()) - 1)
    keys, rows = np.empty(len(values), np.uint64), np.empty(len(values), code_type(len(values)))

    def pack(block: slice) -> None:
        own = _as_rising_bits(values[block]) & ~low_bits
        keys[block] = own | np.arange(block.start, block.start + len(own), dtype=np.uint64)

    def unpack(block: slice) -> None:
        rows[block] = keys[block] & low_bits

    for_blocks(len(values), pack)
    keys.sort()
    for_blocks(len(values), unpack)
    ordered = recode(values, rows)
    if len(tied := distinct(keys[1:][ordered[1:] < ordered[:-1]] & ~low_bits)):
        starts, ends = np.searchsorted(keys, tied), np.searchsorted(keys, tied | low_bits, side="right")
        lengths = ends - starts
        places = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
        settled = places[np.argsort(ordered[places])]
        ordered[places], rows[places] = ordered[settled], rows[settled]
    return ordered, rows


def _as_rising_bits(values: Array) -> Array:
    """A float's bits rise with it once a positive one's sign bit is set, and a negative one's are all flipped."""
    if values.dtype == np.uint64:
        return values
    bits = values.astype(np.float64).view(np.int64)
    return np.asarray((bits ^ (bits >> 63 | np.iinfo(np.int64).min)).view(np.uint64))


def largest(values: Array, most: int) -> Array:
    """The places of the largest values, largest first, and earlier rows first among equals."""
    places = np.zeros(0, int)
    for block in blocks(len(values)):
        part = values[block]
        if len(places) == most:
            new = np.flatnonzero(part > values[places[-1]])
        elif len(part) > most:
            least = np.partition(part, -most)[-most]
            new = np.append(np.flatnonzero(part > least), np.flatnonzero(part == least)[:most])
        else:
            new = np.arange(len(part))
        places = np.append(places, block.start + new)
        places = places[np.argsort(-values[places], kind="stable")[:most]]
    return places
