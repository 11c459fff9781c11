"""From the noise of a value, or of a change, to its interval. docs/statistics.md gives the formulas."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .influence import Jackknife, Moments
from .quantiles import normal_quantile, student_quantile

Interval = tuple[float, float]
# Heavy tails alone do not make Student's test of a symmetric difference too bold (Efron), but a handful of
# changed rows does. With this many degrees of freedom it takes about as many as the exact sign test.
_FEWEST_DEGREES = 30


@dataclass
class Spread:
    """The noise of a value or of a paired change. Each margin is the widest of those that apply."""

    #: Over rows, as if they were independent.
    moments: Moments
    #: The effective number of rows that the value rests on.
    size: float
    #: How far down and up the value would go if all rows were of the most extreme kinds.
    reach: Interval
    #: How much further down and up the interval must go, to allow for a biased value.
    bias: Interval
    #: From 0 for equal weights towards 1 for very unequal ones, under which the variance is less certain.
    unevenness: float
    jackknife: Jackknife | None = None
    #: Whether to allow for what the sample cannot show: a whole group of extreme rows, or an open tail.
    is_cautious: bool = False
    #: Whether the skew may shorten one margin. A change between equal models has none, whatever its few
    #: differing rows show, and that of a resampled metric is only a guess.
    trusts_skew: bool = True
    has_open_tail: bool = False
    #: Whether a row is either right or wrong.
    is_discrete: bool = False
    #: As in `Noise`.
    is_maximum: bool = False
    is_ratio: bool = False
    own_margins: Callable[[float, float], Interval] | None = None
    #: For a paired change, the spreads of its two values. Its margins are at most the sums of theirs.
    apart: "tuple[Spread, Spread] | None" = None

    def margins(self, confidence: float, times: float = 1) -> Interval:
        """How far the interval reaches below and above, were there `times` as many rows like these."""
        if self.jackknife and self.jackknife.groups < 2:
            return self.reach
        if self.own_margins:
            return self.own_margins(confidence, times)
        candidates = [*self._of_rows(confidence, times), *self._of_groups(confidence, times)]
        unseen = self._unseen_share(confidence, times)
        below, above = (
            max(max(margins) + bias / math.sqrt(times), unseen * reach)
            for *margins, bias, reach in zip(*candidates, self.bias, self.reach, strict=True)
        )
        if self.is_ratio and 2 * above > self.reach[1] > 0:
            # Halfway to the best value, go on as the ratio does when its denominator grows.
            above = self.reach[1] * (1 - 1 / (1 + 2 * above / self.reach[1]))
        if self.apart:
            first, second = (each.margins(confidence, times) for each in self.apart)
            below, above = min(below, first[0] + second[1]), min(above, first[1] + second[0])
        return below, above

    def _of_rows(self, confidence: float, times: float) -> Iterator[Interval]:
        moments, size = self.moments.scaled(times), self.size * times
        # Resampling sees no further into a tail than the few rows that decide the value.
        degrees = moments.deciding_units if self.is_cautious and self.has_open_tail else math.inf
        yield self._score_margins(moments, size, student_quantile(confidence, degrees))
        if not self.trusts_skew:
            yield _student_margins(moments, size, confidence)

    def _of_groups(self, confidence: float, times: float) -> Iterator[Interval]:
        if self.jackknife:
            moments, groups = self.jackknife.moments.scaled(times), self.jackknife.groups * times
            yield _student_margins(moments, groups, confidence)
            if self.trusts_skew or self.is_cautious:
                yield self._score_margins(moments, groups, normal_quantile(confidence))

    def _unseen_share(self, confidence: float, times: float) -> float:
        """The sample may have missed about z squared extreme rows, or groups, even if it shows no noise."""
        z, size = normal_quantile(confidence), self.size * times
        if self.jackknife and self.is_cautious:
            z = student_quantile(confidence, self.jackknife.groups * times - 1)
            size /= max(self.jackknife.design_effect, 1)
        return z * z / (size + z * z)

    def _score_margins(self, moments: Moments, units: float, z: float) -> Interval:
        """Wilson's construction for any metric: the variance is what it would be at the interval's end.

        For a plain proportion this is exactly the Wilson interval.
        """
        variance, third, fourth = moments
        if variance <= 0:
            return 0.0, 0.0
        units = max(units, moments.deciding_units)
        lean = third / variance
        doubt = max(0.0, fourth / variance - lean * lean - variance / units) * (1 + 2 * self.unevenness)
        shrink = 1 + z * z / units
        shift = z * z * lean / 2
        half = math.sqrt(shift * shift + shrink * z * z * (variance + z * z * doubt))
        return (half - shift) / shrink, (half + shift) / shrink


def _student_margins(moments: Moments, units: float, confidence: float) -> Interval:
    """Student's interval, with Satterthwaite's degrees of freedom where a few units hold most of the variance."""
    noise = 1 / moments.deciding_units - 1 / max(units, 1)
    degrees = min(units - 1, max(2 / noise, _FEWEST_DEGREES) if noise > 0 else math.inf)
    margin = student_quantile(confidence, degrees) * math.sqrt(moments.second)
    return margin, margin


@dataclass
class UnpairedSpread:
    """Of one value minus another, from the margins of each, by Newcombe's method."""

    first: Spread
    second: Spread
    #: 0 for values from different rows.
    correlation: float = 0.0

    def margins(self, confidence: float, times: float = 1) -> Interval:
        below, above = self.first.margins(confidence, times)
        other_below, other_above = self.second.margins(confidence, times)
        return self._combined(below, other_above), self._combined(above, other_below)

    def _combined(self, one: float, other: float) -> float:
        return math.hypot(one - self.correlation * other, other * math.sqrt(1 - self.correlation**2))
