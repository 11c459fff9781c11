"""Quantiles of weighted values, and their distribution-free intervals."""

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .intervals import Interval
from .quantiles import normal_quantile

_TAIL_VALUES = 10
# A few values show too little of a tail, which is also often heavier than an exponential one.
_TAIL_CAUTION = 3.0


class SortedValues:
    def __init__(self, values: Array, mass: Array | None, number: float) -> None:
        """They stand for `number` rows, among which a positive `mass` is shared out."""
        self.number, self._reached = number, None
        if mass is None:
            self.values = np.sort(values)
        else:
            order = np.argsort(values)
            self.values, self._reached = values[order], np.cumsum(mass[order]) * (number / mass.sum())

    def quantile(self, share: float) -> float:
        """NumPy's linear rule, which is the mean of the sorted values over a window one row wide."""
        start = share * (self.number - 1)
        if self._reached is None:
            low, high = self.values[math.floor(start)], self.values[math.ceil(start)]
            return float(low + (high - low) * (start % 1))
        first, last = np.searchsorted(self._reached[:-1], [start, start + 1], "right")
        widths = np.diff([start, *self._reached[first:last], start + 1])
        inside = self.values[first : last + 1]
        return float(inside[0] + widths @ (inside - inside[0]))

    def tail_scale(self, side: int) -> float:
        """The mean excess of the largest values (`side` 1) or the smallest (-1), as of an exponential tail."""
        few = min(_TAIL_VALUES, max(3, self.number // 3), self.number - 1)
        shares = np.arange(few + 1) / max(self.number - 1, 1)
        tail = np.array([self.quantile(1 - share if side > 0 else share) for share in shares.tolist()])
        return float(np.abs(tail - tail[-1]).sum() / max(few, 1) or np.ptp(self.values) or abs(tail[0]) or 1)


@dataclass
class QuantileMargins:
    """Between the order statistics that the binomial distribution gives, or beyond the last by an exponential tail."""

    values: SortedValues
    share: float
    #: The effective number of independent values.
    size: float
    #: The least that a tail which the values do not reach is taken to stretch.
    least_scale: float = 0.0

    def __call__(self, confidence: float, times: float) -> Interval:
        value = self.values.quantile(self.share)
        low, high = (self._end(side, confidence, self.size * times) for side in (-1, 1))
        if self.values.values[0] >= 0:
            low = max(low, 0)
        return max(value - low, 0), max(high - value, 0)

    def _end(self, side: int, confidence: float, size: float) -> float:
        # The share of the population that lies on the near side of the quantile, seen from this end.
        near = self.share if side > 0 else 1 - self.share
        beyond_last = 1 - ((1 - confidence) / 2) ** (1 / size)
        if beyond_last > 1 - near:
            scales = math.log(beyond_last / max(1 - near, 0.01 / size))
            last = self.values.values[-1 if side > 0 else 0]
            scale = max(self.values.tail_scale(side), self.least_scale)
            return float(last + side * _TAIL_CAUTION * scale * max(scales, 0))
        z = normal_quantile(confidence)
        # The binomial's quantile by the Cornish-Fisher expansion, rounded outwards.
        rank = size * near + 0.5 + z * math.sqrt(size * near * (1 - near)) + (z * z - 1) * (1 - 2 * near) / 6
        share = min(1.0, (math.ceil(rank) - 1) / max(size - 1, 1))
        return self.values.quantile(share if side > 0 else 1 - share)
