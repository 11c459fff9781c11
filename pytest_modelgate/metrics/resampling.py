"""The bootstrap, for metrics whose influence is not known."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array
from .estimate import Undefined
from .influence import Influence, Moments
from .intervals import Interval
from .rows import Rows
from .sample import Sample

_DRAWS = 200
# Beyond this many rows each draw is a subsample, and its spread is scaled to the whole.
_MOST_ROWS = 5_000


@dataclass
class Resampled(Influence):
    sample: Sample
    #: Gives NaN where the metric is undefined.
    function: Callable[[Sample], float]
    value: float
    range: Interval

    def __post_init__(self) -> None:
        self.rows = self.sample.rows

    def per_row(self) -> Array:
        raise NotImplementedError("a resampled metric is never averaged over classes")

    def moments(self) -> Moments:
        variance = _variance([self], [1])
        room = (self.value - self.range[0]) * (self.range[1] - self.value)
        if not (0 < room < math.inf and variance):
            return Moments(variance, 0.0, 0.0)
        # Too few draws to see the skew, so take that of a proportion with the same variance.
        lean = (sum(self.range) - 2 * self.value) * variance / room
        return Moments(variance, variance * lean, 0.0)

    def minus(self, other: Influence) -> Moments:
        assert isinstance(other, Resampled)
        return Moments(_variance([self, other], [1, -1]), 0.0, 0.0)

    def on(self, index: Array, count: Array | None = None) -> float:
        rows = self.rows.take(index)
        return self.function(self.sample.take(index, rows if count is None else replace(rows, count=count)))

    def growth(self, index: Array) -> float:
        """1 for a total, which doubles with the rows, and 0 for a mean."""
        once, twice = self.on(index), self.on(np.tile(index, 2))
        return round(math.log2(twice / once)) if once * twice > 0 else 0


def _variance(models: Sequence[Resampled], signs: Sequence[int]) -> float:
    """The variance of a signed sum of the models' values, all measured on the same draws."""
    rows, order = models[0].rows, _content_order([model.sample for model in models])
    fraction = _fraction(rows)
    draws = list(_draws(rows, order, fraction))
    values = np.array([[model.on(*draw) for model in models] for draw in draws]) @ signs
    values = values[np.isfinite(values)]
    if len(values) < _DRAWS / 2:
        raise Undefined("it has no value on most resamples of the rows, so it has no interval")
    growth = models[0].growth(draws[0][0]) if fraction < 1 else 0
    # The spread is itself an estimate, from few draws, so it is taken one standard error high.
    return float(values.var(ddof=1) * fraction ** (1 - 2 * growth) * (1 + math.sqrt(2 / len(values))))


def _content_order(samples: Sequence[Sample]) -> Array:
    """An order that depends on what the rows hold, so that the draws do not depend on the file's order."""
    rows, random = samples[0].rows, np.random.default_rng(0)
    arrays = [rows.count, rows.weight, samples[0].truth]
    arrays += [array for sample in samples for array in (sample.predicted, sample.score)]
    key = np.zeros(rows.length)
    for array in arrays:
        for column in () if array is None else array.reshape(rows.length, -1).T:
            key += column * random.random()
    return np.argsort(key) if rows.group is None else np.lexsort((key, rows.group))


def _fraction(rows: Rows) -> float:
    """The share of the rows or groups that each draw holds."""
    if rows.group is not None:
        groups = len(np.unique(rows.group))
        return min(groups, max(200, groups * _MOST_ROWS // rows.length)) / groups
    return 1.0 if rows.count is not None else min(1.0, _MOST_ROWS / rows.length)


def _draws(rows: Rows, order: Array, fraction: float) -> Iterator[tuple[Array, Array | None]]:
    """Each draw as the rows to take and, for a counted table, their new counts."""
    random = np.random.default_rng(0)
    if rows.group is None and rows.count is not None:
        chances = rows.count[order] / rows.count.sum()
        yield from ((order, random.multinomial(rows.number(), chances).astype(float)) for _ in range(_DRAWS))
        return
    units = np.arange(rows.length) if rows.group is None else rows.group[order]
    starts = np.flatnonzero(np.diff(units, prepend=-1))
    lengths = np.diff(starts, append=rows.length)
    for _ in range(_DRAWS):
        drawn = random.integers(len(starts), size=round(fraction * len(starts)))
        ends = np.cumsum(lengths[drawn])
        within = np.arange(ends[-1]) - np.repeat(ends - lengths[drawn], lengths[drawn])
        yield order[np.repeat(starts[drawn], lengths[drawn]) + within], None
