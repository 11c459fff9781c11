"""How far each row moves a metric. Summed over independent rows or groups, that is the metric's noise."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Array, Terms, blocks, dot, for_blocks, pick
from .weights import RowWeights


class Moments(NamedTuple):
    """Sums of the influence to the powers 2, 3 and 4, over independent rows or groups."""

    second: float
    third: float
    fourth: float

    @property
    def deciding_units(self) -> float:
        """How many rows or groups hold the variance: m, if m of them hold it equally."""
        return self.second * self.second / self.fourth if self.fourth else math.inf

    def scaled(self, times: float) -> "Moments":
        """As they would be with that many times the rows."""
        return Moments(self.second / times, self.third / times**2, self.fourth / times**3)


class Jackknife(NamedTuple):
    """The noise between groups, from how far leaving out each group moves a value."""

    moments: Moments
    #: How many groups the value rests on.
    groups: int
    #: How many times fewer independent rows there are, if each group's rows vary as one.
    design_effect: float


def moments_of(values: Array, power: Callable[[int], Array | None]) -> Moments:
    """`power(k)` is the number of rows behind each value, times their weight to the power k."""
    factors = [power(exponent) for exponent in (2, 3, 4)]
    sums = [0.0] * 3
    for block in blocks(len(values)):
        square = values[block] * values[block]
        terms = (square, square * values[block], square * square)
        for place, (term, factor) in enumerate(zip(terms, factors, strict=True)):
            sums[place] += float(term.sum()) if factor is None else dot(term, factor[block])
    return Moments(*sums)


def row_moments(values: Terms, rows: RowWeights, centre: float = 0.0) -> Moments:
    """Of one value for each row. In blocks, so that no power of the weights is held whole."""

    def of_block(block: slice) -> Moments:
        deviation, count = values[block] - centre, pick(rows.count, block)
        return moments_of(
            deviation if rows.weight is None else deviation * rows.weight[block], lambda _: count
        )

    return Moments(*map(sum, zip((0.0, 0.0, 0.0), *for_blocks(len(values), of_block), strict=True)))


def left_out(influence: Array, leverage: Array) -> Array:
    """How far leaving out a row or group moves a value, given its share of the value's denominator.

    This is exact for a mean or a ratio of sums.
    """
    return np.asarray(influence / np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf))


@dataclass
class Influence(ABC):
    """The metric's derivative with respect to each row's mass."""

    rows: RowWeights = field(init=False)
    #: Gives `leverage`, unless the value rests on all rows alike.
    basis: Callable[[], Array] | None = field(default=None, kw_only=True)

    @abstractmethod
    def per_row(self) -> Array: ...

    def leverage(self) -> Array:
        """Each row's share of the value's denominator, for each unit of its mass."""
        return self.basis() if self.basis else np.full(self.rows.length, 1 / self.rows.total)

    def by_group(self) -> Array:
        return self.rows.by_group(self.per_row())

    def _leverage(self) -> "Influence":
        return RowInfluence(self.rows, self.leverage())

    def folded(self, length: int) -> Array:
        """`per_row`, summed over the runs of `length` rows that are laid end to end."""
        return np.asarray(self.per_row().reshape(-1, length).sum(axis=0))

    def moments(self) -> Moments:
        """Over rows. Subclasses get the same from their tally where they can, without touching the rows."""
        return row_moments(self.per_row(), self.rows)

    def minus(self, other: "Influence") -> Moments:
        """The moments of the difference from another model's metric on the same rows."""
        return RowInfluence(self.rows, self.per_row() - other.per_row()).moments()

    def jackknife(self, other: "Influence | None" = None) -> Jackknife:
        """Over groups, for the value or for its difference from another model's."""
        moves, groups, design_effect = self._without_each_group
        if other:
            others, other_groups, other_effect = other._without_each_group
            moves, groups, design_effect = (
                moves - others,
                min(groups, other_groups),
                max(design_effect, other_effect),
            )
        return Jackknife(jackknife_moments(moves, groups), groups, design_effect)

    @cached_property
    def _without_each_group(self) -> tuple[Array, int, float]:
        rows = self.rows
        if self.basis:
            leverage = self._leverage()
            shares, of_rows = leverage.by_group(), leverage.moments().second
        else:
            shares, of_rows = rows.group_shares, 1 / rows.effective()
        design_effect = dot(shares, shares) / of_rows if of_rows else 1.0
        return left_out(self.by_group(), shares), int(np.count_nonzero(shares)), design_effect


def jackknife_moments(moves: Array, groups: int) -> Moments:
    return moments_of(moves * math.sqrt(1 - 1 / max(groups, 1)), lambda _: None)


@dataclass
class RowInfluence(Influence):
    """`(values - centre) * scale`, which is not worked out in full unless it must be."""

    rows: RowWeights = field()
    values: Terms
    centre: float = 0.0
    scale: float = 1.0

    def per_row(self) -> Array:
        values: Array = np.asarray(self.values)
        if self.centre == 0 and self.scale == 1 and values.dtype != bool:
            return values
        influence = values - self.centre
        influence *= self.scale
        return influence

    def moments(self) -> Moments:
        second, third, fourth = row_moments(self.values, self.rows, self.centre)
        return Moments(second * self.scale**2, third * self.scale**3, fourth * self.scale**4)


def no_influence(rows: RowWeights) -> Influence:
    """For a value whose noise does not come from its influence, and so not from groups either."""
    return RowInfluence(RowWeights(rows.length, rows.count, rows.weight), np.broadcast_to(0.0, rows.length))
