"""The metrics of any column, and of the model's file, which every task has."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .arrays import Array, totals
from .column_values import ColumnValues
from .estimate import Estimate, Noise, mean, share
from .influence import RowInfluence, no_influence
from .intervals import Interval
from .metric import FROM_ZERO, UNBOUNDED, Metric, MetricArgs
from .order_statistics import QuantileMargins, SortedValues
from .sample import Sample
from .weights import RowWeights

# With fewer independent values beyond a quantile, they say too little of how alike an example's trials are.
_ENOUGH_IN_TAIL = 10
_STALL = 3


def share_of(rows: RowWeights, terms: Array) -> Estimate:
    """As `share`, but noting terms that are all 0 or 1, whose changes have an interval of their own."""
    is_whole = ((terms == 0) | (terms == 1)).all()
    return share(rows, terms == 1 if is_whole else terms)


def _extremes(values: Array) -> Interval:
    """Nothing bounds a column, so rows that the sample missed are taken to lie somewhat beyond those it has."""
    low, high = float(values.min()), float(values.max())
    beyond = (high - low) / 2 or abs(high) or 1.0
    if low < 0:
        return low - beyond, high + beyond
    # A largest value that recurs is the top of a scale, and a bad row may then score nothing at all.
    return 0.0 if np.count_nonzero(values == high) > 1 else max(0.0, low - beyond), high + beyond


def _with_stalls(noise: Noise, value: float) -> Noise:
    """To be cautious, an amount that is never negative may be 0 or, like a stalled request, several times its mean."""
    low, high = noise.extremes
    stalled = noise if low < 0 else replace(noise, extremes=(0.0, max(high, _STALL * value)))
    return replace(noise, cautious=replace(stalled, has_open_tail=True))


def _mean(sample: ColumnValues, _: MetricArgs) -> Estimate:
    rows, sign = sample.measured_rows, sample.sign
    if sample.trials.is_binary:
        return share_of(rows, sample.labels * (sample.sizes > 0))

    def of_values(values: Array) -> Estimate:
        estimate = mean(
            rows, values, lambda _: _extremes(values if rows.mass is None else values[rows.mass > 0])
        )
        return replace(estimate, noise=lambda: _with_stalls(estimate.noise(), estimate.value))

    if sample.trials.request.better is None:
        return of_values(sample.labels)
    losses = sign * sample.labels, lambda milder: of_values(sign * milder)
    return replace(of_values(sample.labels), losses=losses)


def _quantile(sample: ColumnValues, args: MetricArgs) -> Estimate:
    """Of all trials together, since the means of examples would hide the tail."""
    rows, at = sample.measured_rows, args.parameters["at"]
    values, examples = sample.each_trial()
    if rows.mass is not None:
        has_mass = rows.mass[examples] > 0
        values, examples = values[has_mass], examples[has_mass]
    trials = rows.take(examples)
    ordered = SortedValues(values, trials.mass, trials.number())
    value = ordered.quantile(at)

    def noise() -> Noise:
        # Woodruff's method: the noise in the share of values above the quantile, times the quantiles' slope.
        is_above = values > value if (values > value).any() else values >= value
        above = trials.sum(is_above) / trials.total
        excess = totals(examples, rows.length, is_above - above)
        of_share = RowInfluence(rows, excess, 0.0, 1 / trials.total)
        size, variance = rows.effective(), of_share.moments().second
        if rows.group is not None:
            jackknife = of_share.jackknife()
            size, variance = size / max(jackknife.design_effect, 1), jackknife.moments.second
        if size * min(at, 1 - at) >= _ENOUGH_IN_TAIL and variance:
            size = min(max(above * (1 - above) / variance, size), trials.effective())
        margins = QuantileMargins(ordered, at, size)
        one_error = math.erf(0.5**0.5)
        slope = min(margins(one_error, 1)) or max(margins(one_error, 1))
        influence = replace(of_share, scale=of_share.scale * slope / math.sqrt(variance or 1))
        low, high = _extremes(ordered.values)
        usual = Noise(influence, size, (low, high), own_margins=margins, deciding=size * min(at, 1 - at))
        return replace(
            usual, cautious=replace(usual, own_margins=replace(margins, least_scale=abs(value) / 2))
        )

    return Estimate(value, noise)


def _model_bytes(sample: Sample, args: MetricArgs) -> Estimate:
    return Estimate(args.model_bytes, lambda: Noise(no_influence(sample.rows), 0, (0, 0)))


def _of_column(
    name: str, compute: Callable[[ColumnValues, MetricArgs], Estimate], *parameters: str
) -> Metric[ColumnValues]:
    needed, optional = ("column", *parameters), ("better", "on_error")
    return Metric(name, compute, None, UNBOUNDED, (), parameters=needed, optional=optional, reads="column")


OF_EVERY_TASK = (
    _of_column("mean", _mean),
    _of_column("quantile", _quantile, "at"),
    Metric("failure_rate", _mean, "lower", needs=(), optional=("column",), reads="failures"),
    Metric(
        "model_bytes",
        _model_bytes,
        "lower",
        FROM_ZERO,
        (),
        takes_weights=False,
        has_interval=False,
        reads="model",
    ),
)
