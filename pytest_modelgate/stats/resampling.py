"""The bootstrap and the jackknife, for metrics whose influence is not known."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .arrays import Array, pick
from .estimate import Undefined
from .influence import Influence, Jackknife, Moments, jackknife_moments, moments_of
from .intervals import Interval
from .quantiles import normal_quantile
from .sample import Sample

_DRAWS, _FEWEST_DRAWS = 200, 30
# Beyond this many rows, subsamples are tried first, and draws of all the rows are fewer.
_MOST_ROWS = 5_000
# The jackknife leaves out each row or group in turn or, if they are more, each of this many blocks of them.
_BLOCKS = 100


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
        return self._moments(None) if self.rows.group is None else Moments(0.0, 0.0, 0.0)

    def minus(self, other: Influence) -> Moments:
        return self._moments(other) if self.rows.group is None else Moments(0.0, 0.0, 0.0)

    def jackknife(self, other: Influence | None = None) -> Jackknife:
        shares = self.rows.group_shares
        design_effect = self.rows.effective() * float(shares @ shares)
        return Jackknife(self._moments(other), int(np.count_nonzero(shares)), design_effect)

    def _moments(self, other: Influence | None) -> Moments:
        assert other is None or isinstance(other, Resampled)
        resampler = _Resampler([self] if other is None else [self, other])
        if self.rows.group is not None and resampler.units <= _BLOCKS:
            return jackknife_moments(resampler.left_out(), resampler.units)
        variance = resampler.variance()
        if self.sample.described:
            # A function that gathers rows by id or group merges a draw's repeats. The jackknife has none.
            moves = resampler.left_out()
            variance = max(variance, jackknife_moments(moves, len(moves)).second)
        if variance and self.rows.number() <= _MOST_ROWS:
            # As in the BCa bootstrap, the skew is the jackknife's. It shows when a few rows decide the value.
            second, third, fourth = moments_of(resampler.left_out(), lambda _: None)
            if second > 1e-12 * variance:
                return Moments(
                    variance, third * (variance / second) ** 1.5, fourth * (variance / second) ** 2
                )
        if other is None and 0 < self._room < math.inf:
            # Take the skew of a proportion with the same variance.
            return Moments(variance, variance**2 * (sum(self.range) - 2 * self.value) / self._room, 0.0)
        return Moments(variance, 0.0, 0.0)

    @property
    def _room(self) -> float:
        """The variance of one row, if the value were a proportion."""
        return (self.value - self.range[0]) * (self.range[1] - self.value)

    def size(self) -> float:
        """The effective number of rows that the value rests on.

        A perfect score varies on no resample, and may be of the top hundred rows in a million. So the truth of
        half the rows, or else of all, is shuffled, and the size is that of a proportion as noisy as the result.
        """
        size, random = self.rows.effective(), np.random.default_rng(0)
        if self._room > 0 or not math.isfinite(self.range[1] - self.range[0]):
            return size
        index, count = _Resampler([self]).whole()
        sample = self.on_rows(index, count)
        for share in 0.5, 1.0:
            truth, moved = sample.truth.copy(), np.flatnonzero(random.random(len(index)) < share)
            truth[moved] = truth[random.permutation(moved)]
            shuffled = replace(sample, rows=replace(sample.rows, group=None), truth=truth)
            spoiled = Resampled(shuffled, self.function, self.function(shuffled), self.range)
            if math.isfinite(spoiled.value) and spoiled.value != self.value:
                variance = _Resampler([spoiled]).variance()
                return min(size, max(1.0, spoiled._room / variance)) if variance else 1.0
        # No shuffle shows what it rests on, as when every row is flagged, so it may be the rarest true value.
        values = np.unique(sample.truth, return_counts=True)[1]
        return min(size, float(values.min())) if len(values) <= 2 else size

    def on_rows(self, index: Array, count: Array | None = None) -> Sample:
        return self.sample.take(index, replace(self.rows.take(index), count=count))

    def on(self, index: Array, count: Array | None = None) -> float:
        return self.function(self.on_rows(index, count))


#: The rows to take, and their counts.
_Draw = tuple[Array, Array | None]


class _Resampler:
    """Measures one model, or the difference of two, on the same draws of independent rows or groups."""

    def __init__(self, models: Sequence[Resampled]) -> None:
        self.models, self.rows = models, models[0].rows
        self.signs = np.array([1, -1][: len(models)])
        order = _content_order([model.sample for model in models])
        #: Whether a unit is one of the many rows that a line of a table of counts stands for.
        self.is_table = False
        self.order, self.count = order, None
        if self.rows.count is not None:
            if self.rows.number() <= _MOST_ROWS:
                self.order = order.repeat(self.rows.count[order].round().astype(int))
            else:
                self.order = order[self.rows.count[order] > 0]
                self.count, self.is_table = self.rows.count[self.order], self.rows.group is None
        group = self.rows.group
        self.starts = None if group is None else np.flatnonzero(np.diff(group[self.order], prepend=-1))
        self.units = len(self.order if self.starts is None else self.starts)

    def whole(self) -> _Draw:
        return self.order, self.count

    def variance(self) -> float:
        """From subsamples where they stand for the whole, and otherwise from the ordinary bootstrap."""
        length = len(self.order)
        fewer = max(_DRAWS, self.units * _MOST_ROWS // length)
        values = self._scaled_subsamples(fewer) if fewer < self.units and not self.is_table else None
        if values is None:
            draws = min(_DRAWS, max(_FEWEST_DRAWS, _DRAWS * _MOST_ROWS // length))
            values = self._measured(self._draws(self.units, draws))
        differences = _defined(values @ self.signs)
        # The spread is itself an estimate, from few draws, so it is taken one standard error high.
        variance = float(differences.var(ddof=1) * (1 + math.sqrt(2 / len(differences))))
        if len(self.models) == 1:
            return variance
        # Many draws lack a handful of changed rows, so the interval must span the percentile interval too.
        low, middle, high = np.quantile(differences, [0.025, 0.5, 0.975]).tolist()
        return max(variance, float(max(middle - low, high - middle) / normal_quantile(0.95)) ** 2)

    def left_out(self) -> Array:
        """How far leaving out each unit, or block of units, moves the value from their mean."""
        blocks = min(self.units, _BLOCKS)
        if blocks < 2:
            return np.zeros(1)
        block = np.random.default_rng(0).permutation(self.units) % blocks
        draws = (self._rows_of(np.flatnonzero(block != each)) for each in range(blocks))
        # A total is scaled back up to all the rows.
        values = _defined(self._measured(draws) * (blocks / (blocks - 1)) ** self._growth @ self.signs)
        return np.asarray(values.mean() - values)

    def _scaled_subsamples(self, units: int) -> Array | None:
        """Values that vary as the whole's would, or None for a metric that depends on the number of rows.

        Precision at 100 does: its subsamples centre on another value, and move when their rows are doubled.
        """
        draws, fraction = list(self._draws(units, _DRAWS)), units / self.units
        values = self._measured(iter(draws))
        doubled = self._measured(_doubled(*draw) for draw in draws[:_FEWEST_DRAWS]) / 2**self._growth
        shift = np.abs(doubled - values[:_FEWEST_DRAWS]).mean(axis=0) / fraction**self._growth
        values = values / fraction**self._growth
        error = np.abs(values.mean(axis=0) - [model.value for model in self.models])
        # NaN fails this too.
        stands_for_whole = (np.maximum(shift, error) < values.std(axis=0) / 4).all()
        return values * math.sqrt(fraction) if stands_for_whole else None

    @cached_property
    def _growth(self) -> Array:
        """For each model, 1 for a total, which doubles with the rows, and 0 for a mean."""
        index, count = self.whole()
        kept = slice(None, None, 1 + len(index) // _MOST_ROWS)
        draw = index[kept], pick(count, kept)
        once, twice = self._measured(iter([draw, _doubled(*draw)]))
        return np.asarray((once != 0) & np.isclose(twice, 2 * once), int)

    def _measured(self, draws: Iterator[_Draw]) -> Array:
        return np.array([[model.on(*draw) for model in self.models] for draw in draws])

    def _draws(self, units: int, draws: int) -> Iterator[_Draw]:
        random = np.random.default_rng(0)
        for _ in range(draws):
            if self.is_table:
                assert self.count is not None
                yield (
                    self.order,
                    random.multinomial(self.rows.number(), self.count / self.count.sum()).astype(float),
                )
            else:
                yield self._rows_of(random.integers(self.units, size=units))

    def _rows_of(self, units: Array) -> _Draw:
        places = units
        if self.starts is not None:
            lengths = np.append(self.starts[1:], len(self.order))[units] - self.starts[units]
            places = np.arange(lengths.sum()) + np.repeat(
                self.starts[units] - lengths.cumsum() + lengths, lengths
            )
        return self.order[places], pick(self.count, places)


def _doubled(index: Array, count: Array | None) -> _Draw:
    return np.tile(index, 2), None if count is None else np.tile(count, 2)


def _defined(values: Array) -> Array:
    defined = np.asarray(values[np.isfinite(values)])
    if len(defined) < len(values) / 2:
        raise Undefined("it has no value on most resamples of the rows, so it has no interval")
    return defined


def _content_order(samples: Sequence[Sample]) -> Array:
    """An order that depends on what the rows hold, so that the draws do not depend on the file's order."""
    rows, random = samples[0].rows, np.random.default_rng(0)
    arrays = [rows.count, rows.weight, samples[0].truth]
    arrays += [array for sample in samples for array in (sample.predicted, sample.score)]
    key = np.zeros(rows.length)
    for array in [*arrays, *map(_ranks, samples[0].described.values())]:
        array = _ranks(array) if array is not None and array.dtype == object else array
        for column in () if array is None else array.reshape(rows.length, -1).T:
            key += column * random.random()
    return np.argsort(key) if rows.group is None else np.lexsort((key, rows.group))


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]
