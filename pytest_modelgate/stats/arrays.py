"""Array helpers that stay quick and small on very many rows."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Result = TypeVar("Result")

# Temporaries of this length stay in the processor's cache.
_BLOCK = 1 << 16
_FEW_CODES = 16
_MOST_THREADS = 4


def blocks(length: int, size: int = _BLOCK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def for_blocks(length: int, work: Callable[[slice], Result]) -> list[Result]:
    """The results in order, from several cores if there are many rows. A call may write only to its own block."""
    every = list(blocks(length))
    if length <= 16 * _BLOCK:
        return list(map(work, every))
    threads = min(os.cpu_count() or 1, _MOST_THREADS)

    def share(thread: int) -> list[Result]:
        return list(map(work, every[len(every) * thread // threads : len(every) * (thread + 1) // threads]))

    with ThreadPoolExecutor(threads) as pool:
        return [result for results in pool.map(share, range(threads)) for result in results]


@dataclass
class LazyArray:
    """Numbers that are worked out for the rows that are asked for, since fresh memory costs more than arithmetic."""

    length: int
    of_rows: Callable[[Any], Array]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Array | slice) -> Array:
        return self.of_rows(index)

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        whole = np.empty(self.length)
        for_blocks(self.length, lambda block: np.copyto(whole[block], self[block]))
        return whole


#: One number for each row.
Terms = Array | LazyArray


def lazy(length: int, of_rows: Callable[[Any], Array]) -> Terms:
    return LazyArray(length, of_rows) if length > _BLOCK else of_rows(slice(None))


def totals(index: Array, size: int, values: Array | None = None) -> Array:
    """The sum of `values`, or the number of rows, at each index below `size`."""
    if values is None and size <= _FEW_CODES and len(index) > _BLOCK:
        # One comparison for each code is quicker than widening every code for bincount.
        counts = [
            [np.count_nonzero(index[block] == code) for code in range(size)] for block in blocks(len(index))
        ]
        return np.asarray(np.sum(counts, axis=0, dtype=np.float64))
    result = np.zeros(size)
    for block in blocks(len(index)):
        if size > _BLOCK:
            # A bincount for each block would be longer than the block, and one for all would widen every index.
            np.add.at(
                result, index[block], 1.0 if values is None else values[block].astype(float, copy=False)
            )
        else:
            result += np.bincount(index[block], None if values is None else values[block], size)
    return result


def dot(left: Array, right: Array) -> float:
    # Not BLAS, whose threads cost more than they save here.
    return float(np.einsum("i,i->", left, right, dtype=np.float64))


def starts_of_runs(ordered: Array) -> Array:
    """The place of the first of each run of equal values."""
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_new)


def code_type(size: int) -> np.dtype[Any]:
    """The narrowest signed type that holds the codes 0 to `size`."""
    return np.min_scalar_type(-size - 1)


def recode(table: Array, codes: Array) -> Array:
    """`table[codes]`, without widening all the codes at once."""
    result = np.empty(len(codes), table.dtype)
    for_blocks(len(codes), lambda block: table.take(codes[block], out=result[block], mode="clip"))
    return result


def places_of(kept: Array) -> Array:
    """`np.flatnonzero`, in the narrowest type."""
    places, filled = np.empty(np.count_nonzero(kept), code_type(len(kept))), 0
    for block in blocks(len(kept)):
        found = np.flatnonzero(kept[block]) + block.start
        places[filled : filled + len(found)] = found
        filled += len(found)
    return places


def combine(major: Array, majors: int, minor: Array, minors: int) -> Array:
    """One code for each pair of codes."""
    key = major.astype(code_type(majors * minors))
    key *= minors
    key += minor
    return key


def compact(key: Array, size: int) -> tuple[Array, Array]:
    """The codes that occur, in order, and each row's place among them. A short range is kept whole."""
    if size <= 64:
        return np.arange(size), key
    if size > 16 * len(key):
        return np.unique(key, return_inverse=True)
    is_present = np.zeros(size, bool)
    for block in blocks(len(key)):
        is_present[key[block]] = True
    present = np.flatnonzero(is_present)
    if len(present) == size:
        return present, key
    place = np.zeros(size, code_type(len(present)))
    place[present] = np.arange(len(present))
    return present, recode(place, key)


def by_columns(matrix: Array) -> Array:
    """A copy in which each column is contiguous. In blocks, that is several times as quick."""
    copy = np.empty(matrix.shape, matrix.dtype, order="F")
    for block in blocks(len(matrix), 256):
        copy[block] = matrix[block]
    return copy


def pick(array: Array | None, index: Array | slice) -> Any:
    """Some rows of an array that may be absent. Each column of a matrix stays contiguous."""
    if array is None:
        return None
    return array[index] if isinstance(index, slice) else np.take(array.T, index, axis=-1).T


def distinct(*arrays: Array) -> Array:
    """Their sorted values, each once. Without counts, np.unique imports numpy.ma, which a small run would notice."""
    return np.asarray(np.unique(np.concatenate(arrays), return_counts=True)[0])
