"""What a metric returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import ModelgateError
from .arrays import Array
from .influence import Influence, RowInfluence
from .intervals import Interval, Spread, UnpairedSpread
from .rows import Rows

# With this much more room, a handful of changed rows is no more proof than the exact sign test finds.
_FEW_CHANGES = 1.2


class Undefined(ModelgateError):
    """The metric has no value on these rows. The message says why."""


@dataclass
class Noise:
    influence: Influence
    #: The effective number of rows that the value rests on.
    size: float
    #: Where rows of the most extreme kinds, which the sample may have missed, would pull the value.
    extremes: Interval
    #: Whether a row is either right or wrong, so that two models differ on few rows but by a whole row.
    discrete: bool = False
    #: How far above the truth the value tends to lie, as when it is the best of many cut-offs.
    overshoot: float = 0.0


@dataclass
class Estimate:
    """A value, and as much about its noise as is asked for."""

    value: float
    #: Put off until an interval is wanted, and not kept, since the influence can be as long as the rows.
    noise: Callable[[], Noise]

    def spread(self) -> Spread:
        return self._spread(self.noise())

    def _spread(self, noise: Noise) -> Spread:
        rows, (low, high) = noise.influence.rows, noise.extremes
        reach, bias = (self.value - low, high - self.value), (noise.overshoot, 0.0)
        groups = None if rows.group is None else min(noise.size, rows.effective())
        return Spread(noise.influence.moments(), noise.size, reach, bias, groups, rows.unevenness)

    def spreads(self, other: "Estimate", paired: bool) -> tuple[Spread, Spread | UnpairedSpread]:
        """The spread of this value, and of this value minus the other's."""
        own = self.noise()
        spread = self._spread(own)
        if not paired:
            return spread, UnpairedSpread(spread, other.spread())
        others = other.noise()
        size = min(own.size, others.size)
        reach = _FEW_CHANGES * max(high - low for low, high in (own.extremes, others.extremes))
        if spread.moments.second and not own.discrete:
            # Scores differ a little on every row, so an unseen row is a typical one and not the worst.
            reach = min(reach, math.sqrt(2 * spread.moments.second * size))
        moments = own.influence.minus(others.influence)
        bias = own.overshoot, others.overshoot
        return spread, replace(spread, moments=moments, size=size, reach=(reach, reach), bias=bias)


def mean(rows: Rows, terms: Array, extremes: Callable[[float], Interval]) -> Estimate:
    """The weighted mean of one term for each row. `extremes` is given the mean."""
    value = rows.sum(terms) / rows.total

    def noise() -> Noise:
        influence = RowInfluence(rows, terms, value, 1 / rows.total)
        return Noise(influence, rows.effective(), extremes(value), discrete=terms.dtype == bool)

    return Estimate(value, noise)


def share(rows: Rows, terms: Array) -> Estimate:
    """The mean of terms between 0 and 1."""
    return mean(rows, terms, lambda _: (0.0, 1.0))
