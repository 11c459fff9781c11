"""How far each row moves a metric. Summed over independent rows or groups, that is the metric's noise."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Array, blocks, dot, totals
from .rows import Rows


class Moments(NamedTuple):
    """Sums of the influence to the powers 2, 3 and 4, over independent rows or groups."""

    second: float
    third: float
    fourth: float


def moments_of(values: Array, power: Callable[[int], Array | None], centre: float = 0.0) -> Moments:
    """`power(k)` is the number of rows behind each value, times their weight to the power k."""
    factors = [power(exponent) for exponent in (2, 3, 4)]
    sums = [0.0] * 3
    for block in blocks(len(values)):
        deviation = values[block] - centre
        square = deviation * deviation
        terms = (square, square * deviation, square * square)
        for place, (term, factor) in enumerate(zip(terms, factors, strict=True)):
            sums[place] += float(term.sum()) if factor is None else dot(term, factor[block])
    return Moments(*sums)


class Influence(ABC):
    """The metric's derivative with respect to each row's mass."""

    rows: Rows

    @abstractmethod
    def per_row(self) -> Array: ...

    def moments(self) -> Moments:
        """Subclasses get the same from their tally where they can, without touching the rows."""
        values, rows = self.per_row(), self.rows
        if rows.group is None:
            return moments_of(values, rows.power)
        size, place = rows.groups
        return moments_of(totals(place, size, values if rows.mass is None else values * rows.mass), _ones)

    def minus(self, other: "Influence") -> Moments:
        """The moments of the difference from another model's metric on the same rows."""
        return RowInfluence(self.rows, self.per_row() - other.per_row()).moments()


def _ones(_: int) -> None:
    return None


@dataclass
class RowInfluence(Influence):
    """`(values - centre) * scale`, which is not worked out in full unless it must be."""

    rows: Rows
    values: Array
    centre: float = 0.0
    scale: float = 1.0

    def per_row(self) -> Array:
        if self.centre == 0 and self.scale == 1 and self.values.dtype != bool:
            return self.values
        return (self.values - self.centre) * self.scale

    def moments(self) -> Moments:
        if self.rows.group is not None:
            return super().moments()
        second, third, fourth = moments_of(self.values, self.rows.power, self.centre)
        return Moments(second * self.scale**2, third * self.scale**3, fourth * self.scale**4)


def no_influence(rows: Rows) -> Influence:
    return RowInfluence(rows, np.broadcast_to(0.0, rows.length))
