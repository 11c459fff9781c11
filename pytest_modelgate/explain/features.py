"""A feature as a few bins, and the conditions on it that a search may try."""

import math
from dataclasses import dataclass

import numpy as np

from ..data import Population
from ..data.tables import to_numbers
from ..data.vocabulary import missing_like
from ..metrics import Array
from ..metrics.arrays import recode, totals
from ..spec import Range
from ..text import number

_NUMBER_BINS = 16
_MOST_CATEGORIES = 40
# A column with more values than this in its first rows is free text or an id.
_SAMPLE, _MOST_DISTINCT = 20_000, 5_000


@dataclass
class Feature:
    name: str
    #: Each row's bin.
    bins: Array
    #: For each condition, the bins that meet it.
    members: Array
    conditions: list[str | Range]


def binned(population: Population, name: str) -> Feature | None:
    column = population.column(name, "features")
    head = column.head(_SAMPLE)
    numbers = to_numbers(head)
    unread = set(head.filter(numbers.is_null()).drop_nulls().cast(str).unique()) - {""}
    distinct = head.n_unique()
    if numbers.dtype.is_float() and distinct > 2 and len(missing_like(unread)) == len(unread):
        return _of_numbers(name, to_numbers(column).to_numpy())
    return _of_categories(name, population) if distinct <= _MOST_DISTINCT else None


def _of_categories(name: str, population: Population) -> Feature:
    coded = population.coded(name, "features")
    sizes = totals(coded.codes, len(coded.labels))
    commonest = sorted(range(len(sizes)), key=lambda code: (-sizes[code], coded.labels[code]))[
        :_MOST_CATEGORIES
    ]
    bin_of = np.full(len(sizes), len(commonest), np.int8)
    bin_of[commonest] = np.arange(len(commonest))
    members = np.eye(len(commonest), len(commonest) + 1)
    return Feature(name, recode(bin_of, coded.codes), members, [coded.spellings[code] for code in commonest])


def _of_numbers(name: str, values: Array) -> Feature | None:
    """Bin 0 is for blanks. Every run of the other bins is a condition."""
    ordered = np.sort(values)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]
    ordered = ordered[np.searchsorted(ordered, -np.inf, side="right") :]
    if not len(ordered) or ordered[0] == ordered[-1]:
        return None
    quantiles = np.unique(ordered[np.linspace(0, len(ordered) - 1, _NUMBER_BINS + 1).astype(int)[1:]])
    gaps = np.diff(quantiles, prepend=ordered[0])
    # Each edge has just the digits that keep it apart from the one before.
    rounded = {_round(edge, gap) for edge, gap in zip(quantiles.tolist(), gaps.tolist(), strict=True) if gap}
    edges = sorted(edge for edge in rounded if ordered[0] < edge <= ordered[-1])
    bins = (values >= ordered[0]).view(np.int8)
    for edge in edges:
        bins += values >= edge
    lows: list[float | None] = [None, *edges]
    highs = [*(_last_before(ordered, edge) for edge in edges), None]
    runs = [
        (low, high)
        for low in range(len(lows))
        for high in range(low, len(highs))
        if (low, high) != (0, len(edges))
    ]
    places = np.arange(len(lows) + 1) - 1
    members = np.array([(places >= low) & (places <= high) for low, high in runs], float).reshape(
        -1, len(places)
    )
    return Feature(name, bins, members, [Range(min=lows[low], max=highs[high]) for low, high in runs])


def _round(value: float, gap: float) -> float:
    return round(value, 1 - math.floor(math.log10(gap)))


def _last_before(ordered: Array, edge: float) -> float:
    """A range includes its end, so for whole or short numbers that must be the last value before the edge."""
    last = ordered[np.searchsorted(ordered, ordered.dtype.type(edge)) - 1]
    return float(str(last)) if len(number(float(str(last)), digits=15)) <= 10 else edge
