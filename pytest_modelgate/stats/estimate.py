"""What a metric returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ModelgateError
from .arrays import Array, Terms
from .influence import Influence, RowInfluence, row_moments
from .intervals import Interval, Spread, UnpairedSpread
from .weights import RowWeights

# Enough rows for a proof at any usual level.
_WINSORIZED_ROWS = 25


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
    #: How far above the truth the value may tend to lie, as when it is the best of many cut-offs.
    overshoot: float = 0.0
    #: The jackknife's estimates of the value minus the truth: from small classes, and from absent ones.
    #: Each is too rough to be set against the other, but those of two models largely cancel.
    biases: tuple[float, float] = (0.0, 0.0)
    is_resampled: bool = False
    #: Whether nothing is known of the extremes, so that the value may be a quantile far in an endless tail.
    has_open_tail: bool = False
    #: For a metric that curves, gives the influence along the secant to another model's value.
    secant: Callable[[float], Influence] | None = None
    #: Whether it is a maximum, whose noise lies in one row that two models need not share.
    is_maximum: bool = False
    #: Whether its distance from the best value is a ratio with a noisy denominator, which noise cannot make zero.
    is_ratio: bool = False
    #: For a value that does not move smoothly, its margins, as `Spread.margins` gives them.
    own_margins: Callable[[float, float], Interval] | None = None
    #: With those, about how many rows decide the value.
    deciding: float = 0.0
    #: What stands in for it where an interval must allow for a disaster that the sample cannot show.
    cautious: "Noise | None" = None

    def influence_beside(self, other_value: float) -> Influence:
        return self.secant(other_value) if self.secant else self.influence


@dataclass
class Estimate:
    """A value, and as much about its noise as is asked for."""

    value: float
    #: Put off until an interval is wanted, and not kept, since the influence can be as long as the rows.
    noise: Callable[[], Noise]
    #: For a metric that only gets worse as any row's loss grows: those losses, and the metric of any others.
    losses: "tuple[Terms, Callable[[Terms], Estimate]] | None" = None
    #: By how much each example makes the value worse, where that is not the task's own loss.
    harms: Terms | None = None

    def winsorized(self, rows: RowWeights, other: "Estimate | None") -> "Estimate | None":
        """With the largest losses cut down, but never below the other model's on the same row.

        That model is at least as good as this one, and its noise is not swamped by a few wild rows.
        """
        if self.losses is None:
            return None
        losses, compute = np.asarray(self.losses[0]), self.losses[1]
        most = min(_WINSORIZED_ROWS, rows.number() // 4) + 1
        repeated = losses if rows.count is None else losses.repeat(rows.count.clip(max=most).astype(int))
        cap = np.partition(repeated, -most)[-most]
        return compute(
            np.minimum(losses, np.maximum(cap, other.losses[0]) if other and other.losses else cap)
        )

    def spread(self, is_cautious: bool = False) -> Spread:
        return self._spread(self.noise(), is_cautious)

    def _spread(self, noise: Noise, is_cautious: bool) -> Spread:
        noise = (is_cautious and noise.cautious) or noise
        influence, (low, high) = noise.influence, noise.extremes
        has_groups = influence.rows.group is not None and influence.rows.total > 0
        return Spread(
            influence.moments(),
            noise.size,
            reach=(max(self.value - low, 0), max(high - self.value, 0)),
            bias=_room_for([*noise.biases, noise.overshoot]),
            unevenness=influence.rows.unevenness,
            jackknife=influence.jackknife() if has_groups else None,
            is_cautious=is_cautious,
            trusts_skew=not noise.is_resampled,
            has_open_tail=noise.has_open_tail,
            is_discrete=noise.discrete,
            is_maximum=noise.is_maximum,
            is_ratio=noise.is_ratio,
            own_margins=noise.own_margins,
        )

    def spreads(
        self, other: "Estimate", paired: bool, is_cautious: bool = False
    ) -> tuple[Spread, Spread | UnpairedSpread]:
        """The spread of this value, and of this value minus the other's."""
        own = self.noise()
        spread = self._spread(own, is_cautious)
        if not paired or own.is_maximum:
            return spread, UnpairedSpread(spread, other.spread(is_cautious))
        others = other.noise()
        if own.own_margins:
            return spread, UnpairedSpread(
                spread, other._spread(others, is_cautious), _correlation(own, others)
            )
        first, second = own.influence_beside(other.value), others.influence_beside(self.value)
        change, biases = self.value - other.value, np.subtract(own.biases, others.biases).tolist()
        extreme = max(high - low for low, high in (own.extremes, others.extremes))
        if not ((is_cautious and own.cautious) or own).discrete:
            # Scores differ a little on every row, so an unseen row is a typical one and not the worst.
            typical = _typical_difference(spread)
            extreme = typical if 1e-9 * extreme < typical < extreme else extreme
        return spread, replace(
            spread,
            moments=first.minus(second),
            size=min(own.size, others.size),
            reach=(max(extreme + change, 0), max(extreme - change, 0)),
            bias=_room_for([*biases, own.overshoot, -others.overshoot]),
            jackknife=spread.jackknife and first.jackknife(second),
            trusts_skew=False,
            has_open_tail=False,
            is_ratio=False,
            # The smaller size must not stand for both where they differ much, as they can for precision.
            apart=(spread, other._spread(others, is_cautious))
            if not 0.5 < own.size / (others.size or 1) < 2
            else None,
        )


def _correlation(one: Noise, other: Noise) -> float:
    """Between two models' values on the same rows. It is shrunk, since few rows can agree by chance."""
    first, second = one.influence, other.influence
    if first.rows.group is None:
        moments = first.moments(), second.moments(), first.minus(second)
    else:
        moments = first.jackknife().moments, second.jackknife().moments, first.jackknife(second).moments
    own, others, of_change = (each.second for each in moments)
    if not own * others:
        return 0.0
    return (
        max(0.0, own + others - of_change) / (2 * math.sqrt(own * others)) * one.deciding / (one.deciding + 5)
    )


def _room_for(biases: list[float]) -> Interval:
    """A value that may be too high needs room below, and one that may be too low room above."""
    return sum(max(bias, 0) for bias in biases), sum(max(-bias, 0) for bias in biases)


def _typical_difference(spread: Spread) -> float:
    """The standard deviation of the difference between two independent rows, or groups."""
    if jackknife := spread.jackknife:
        variance = jackknife.moments.second if jackknife.groups > 1 else math.inf
        return math.sqrt(2 * variance * spread.size / jackknife.design_effect)
    return math.sqrt(2 * spread.moments.second * spread.size)


def mean(rows: RowWeights, terms: Terms, extremes: Callable[[float], Interval]) -> Estimate:
    """The weighted mean of one term for each row. `extremes` is given the mean."""
    value = rows.sum(terms) / rows.total

    def noise() -> Noise:
        influence = RowInfluence(rows, terms, value, 1 / rows.total)
        return Noise(influence, rows.effective(), extremes(value), discrete=terms[:0].dtype == bool)

    return Estimate(value, noise)


def ratio_of_totals(
    rows: RowWeights, terms: Terms, sizes: Array, extremes: Callable[[float], Interval]
) -> Estimate:
    """The weighted total of `terms` over that of `sizes`, which is positive. `extremes` is given the ratio."""
    total = rows.sum(sizes)
    value = rows.sum(terms) / total

    def noise() -> Noise:
        influence = RowInfluence(
            rows, np.asarray(terms) - value * sizes, 0.0, 1 / total, basis=lambda: sizes / total
        )
        # Kish's effective sample size, as a row counts by its size.
        size = 1 / row_moments(sizes / total, rows).second
        return Noise(influence, size, extremes(value))

    return Estimate(value, noise)


def of_losses(losses: Terms, compute: Callable[[Terms], Estimate]) -> Estimate:
    return replace(compute(losses), losses=(losses, compute), harms=losses)


def share(rows: RowWeights, terms: Array) -> Estimate:
    """The mean of terms between 0 and 1."""
    return mean(rows, terms, lambda _: (0.0, 1.0))
