"""The tally that every score-order metric shares: one class's scores and the rest's, each sorted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...stats.arrays import Array, blocks, code_type, for_blocks, places_of, recode, starts_of_runs
from ...stats.influence import Influence, Moments, moments_of
from ...stats.sorting import sort_with_rows
from ...stats.weights import RowWeights
from .confusion import FN, FP, TN, TP


class Side:
    """The scores of the positive rows, or of the negative ones, in rising order."""

    def __init__(self, score: Array, kept: Array, mass: Array | None, needs_order: bool) -> None:
        self._score, self._kept = score, kept
        self._mass_from: Array | None = None
        self._order: Array | None = None
        if mass is None and not needs_order:
            self.scores = score.compress(kept)
            self.scores.sort()
        else:
            self._kept = kept if mass is None else kept & (mass > 0)
            self.scores, self._order = self._sorted()
        if mass is not None:
            self._mass_from = np.zeros(len(self.scores) + 1)
            np.cumsum(recode(mass, self.order[::-1]), out=self._mass_from[-2::-1][: len(self.scores)])
        self.total = float(self.mass_from(np.array(0)))

    def _sorted(self) -> tuple[Array, Array]:
        rows = places_of(self._kept)
        scores, places = sort_with_rows(recode(self._score, rows))
        return scores, recode(rows, places)

    @property
    def order(self) -> Array:
        """The row behind each of `scores`."""
        if self._order is None:
            _, self._order = self._sorted()
        return self._order

    def mass_from(self, positions: Array) -> Array:
        """The mass of the rows at or after each position."""
        if self._mass_from is None:
            return np.asarray(float(len(self.scores)) - positions)
        return np.asarray(self._mass_from[positions])

    def at_or_above(self, cutoffs: Array) -> Array:
        return self.mass_from(np.searchsorted(self.scores, cutoffs.astype(self.scores.dtype)))


class SortedScores:
    """Only the distinct scores of positive rows, the `levels`, are cut-offs worth trying."""

    def __init__(self, rows: RowWeights, score: Array, is_positive: Array) -> None:
        self.rows, self.is_positive = rows, is_positive
        self.positives, self.negatives = (
            Side(score, kept, rows.mass, needs_order=rows.group is not None)
            for kept in (is_positive, ~is_positive)
        )
        scores = self.positives.scores
        place = code_type(rows.length)
        #: For each level, how many positive and how many negative rows score below it.
        self.positives_below = starts_of_runs(scores).astype(place)
        self.levels = scores if len(self.positives_below) == len(scores) else scores[self.positives_below]
        self.negatives_below = np.searchsorted(self.negatives.scores, self.levels).astype(place)

    def found(self) -> Array:
        """True positives with the cut-off at each level."""
        return self.positives.mass_from(self.positives_below)

    def false_alarms(self) -> Array:
        return self.negatives.mass_from(self.negatives_below)

    @cached_property
    def ties(self) -> tuple[Array, Array]:
        """The levels that negative rows share, and the mass of those rows."""
        scores = self.negatives.scores
        tied = np.flatnonzero(scores.take(self.negatives_below, mode="clip") == self.levels)
        after = np.searchsorted(scores, self.levels[tied], side="right")
        return tied, self.negatives.mass_from(self.negatives_below[tied]) - self.negatives.mass_from(after)

    def counts_at(self, cutoffs: Array) -> Array:
        """The four outcomes at each cut-off."""
        return self._outcomes(self.positives.at_or_above(cutoffs), self.negatives.at_or_above(cutoffs))

    def over_levels(self, function: Callable[[Array], Array]) -> Array:
        """A function of the four outcomes, with the cut-off at each level."""
        values = np.empty(len(self.levels))
        for block in blocks(len(values)):
            found = self.positives.mass_from(self.positives_below[block])
            values[block] = function(
                self._outcomes(found, self.negatives.mass_from(self.negatives_below[block]))
            )
        return values

    def _outcomes(self, found: Array, alarms: Array) -> Array:
        return np.stack([found, alarms, self.positives.total - found, self.negatives.total - alarms]).T

    @cached_property
    def effective(self) -> tuple[float, float]:
        """The effective number of positive and of negative rows."""
        return self.rows.effective(self.is_positive), self.rows.effective(~self.is_positive)

    def leverage(self, of_positives: bool = True) -> Array:
        """For a value that rests on the positive rows alone, or on the negative ones."""
        side = self.positives if of_positives else self.negatives
        return np.asarray((self.is_positive == of_positives) / side.total)


@dataclass
class RankInfluence(Influence):
    ranked: SortedScores
    #: For the positive rows at each level.
    of_positives: Array
    #: For the negative rows below the first level, and then from each level up to the next.
    of_negatives: Array

    def __post_init__(self) -> None:
        self.rows = self.ranked.rows

    @classmethod
    def at_level(cls, ranked: SortedScores, level: int, gradient: Array) -> "RankInfluence":
        """The influence on a function of the four outcomes at one cut-off."""
        places = np.arange(len(ranked.levels) + 1)
        of_positives = np.where(places[:-1] >= level, gradient[TP], gradient[FN])
        return cls(ranked, of_positives, np.where(places > level, gradient[FP], gradient[TN]))

    def _positive_runs(self) -> Array:
        return _runs(self.ranked.positives_below, self.ranked.positives)[1:]

    def _negative_runs(self) -> Array:
        return _runs(self.ranked.negatives_below, self.ranked.negatives)

    def per_row(self) -> Array:
        values = np.zeros(self.rows.length)
        _spread(self.of_positives, self._positive_runs(), self.ranked.positives.order, values)
        _spread(self.of_negatives, self._negative_runs(), self.ranked.negatives.order, values)
        return values

    def moments(self) -> Moments:
        if self.rows.mass is not None:
            return super().moments()
        first = _run_moments(self.of_positives, self._positive_runs())
        second = _run_moments(self.of_negatives, self._negative_runs())
        return Moments(*np.add(first, second).tolist())


def _runs(below: Array, side: Side) -> Array:
    """How many of the side's rows lie below the first level, and then from each level up to the next."""
    runs = np.append(below, below.dtype.type(len(side.scores)))
    runs[1:] -= below
    return runs


def _spread(values: Array, lengths: Array, order: Array, into: Array) -> None:
    """`into[order] = np.repeat(values, lengths)`, without holding the repeats whole."""
    edges = np.append(0, lengths).cumsum()

    def fill(block: slice) -> None:
        first, last = np.searchsorted(edges, [block.start, block.stop], side="right") - 1
        within = np.diff(edges[first : last + 2].clip(block.start, block.stop))
        into[order[block]] = np.repeat(values[first : last + 1], within)

    for_blocks(len(order), fill)


def _run_moments(values: Array, lengths: Array) -> Moments:
    return moments_of(values, lambda _: lengths)
