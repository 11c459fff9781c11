"""A regression's rows, binned."""

import numpy as np

from ...record.analysis import Fit, Histogram
from ...stats import Array
from ...stats.arrays import for_blocks
from .metrics import NumericPredictions

_BINS = 24
# So many rows at each end join the outermost bin, lest one outlier squeeze all others into one.
_TAIL = 0.001
_ROWS_FOR_EDGES = 100_000


def fit(sample: NumericPredictions) -> Fit:
    # Some of the rows are enough to choose an axis.
    some = sample.take(slice(None, None, 1 + sample.rows.length // _ROWS_FOR_EDGES))
    edges, residual_edges = _edges(some.truth, some.labels), _edges(some.residuals)

    def tallies(block: slice) -> tuple[Array, ...]:
        part = sample.take(block)
        count, residuals, true_bin = part.rows.count, part.residuals, _bins(part.truth, edges)
        amounts = (each if count is None else each * count for each in (part.truth, residuals, residuals**2))
        return (
            np.bincount(true_bin * _BINS + _bins(part.labels, edges), count, _BINS**2).reshape(_BINS, _BINS),
            np.bincount(_bins(residuals, residual_edges), count, _BINS),
            np.array([np.bincount(true_bin, each, _BINS) for each in amounts]),
        )

    by_block = for_blocks(sample.rows.length, tallies)
    cells, residual_rows, sums = (np.sum(each, axis=0) for each in zip(*by_block, strict=True))
    rows, shares = cells.sum(axis=1), residual_rows / sample.rows.number()
    true, error, square = sums[:, rows > 0] / rows[rows > 0]
    deviation = np.sqrt(np.maximum(square - error**2, 0))
    trend = zip(true.tolist(), error.tolist(), deviation.tolist(), strict=True)
    histogram = Histogram(residual_edges.tolist(), {"residuals": shares.round(5).tolist()})
    return Fit(edges.tolist(), cells.astype(int).tolist(), histogram, list(trend))


def _edges(*columns: Array) -> Array:
    tail = int(_TAIL * len(columns[0]))
    ends = [np.partition(column, place)[place] for column in columns for place in (tail, -tail - 1)]
    low, high = min(ends), max(ends)
    # Equal values, and those that only rounding tells apart, still need bins of some width.
    size = max(abs(low), abs(high))
    margin = 0.0 if high - low > 1e-9 * size else max(size, 1) / 2
    return np.linspace(low - margin, high + margin, _BINS + 1)


def _bins(values: Array, edges: Array) -> Array:
    places = values - edges[0]
    places /= edges[1] - edges[0]
    return np.asarray(places.clip(0, _BINS - 1, out=places).astype(np.intp))
