"""Predicted numbers, and their metrics."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ...stats.arrays import Array, Terms, lazy
from ...stats.estimate import Estimate, Noise, Undefined, mean, of_losses, ratio_of_totals
from ...stats.influence import RowInfluence, no_influence
from ...stats.intervals import Interval
from ...stats.metric import FROM_ZERO, UNBOUNDED, Metric, MetricArgs
from ...stats.sample import Sample
from ...stats.sorting import largest, sort_with_rows
from ...stats.weights import RowWeights
from ...text import counted

_TAIL = 11
# The worst errors that are tried are this many times the size of the values.
_FAR = 1e6


@dataclass(eq=False)
class NumericPredictions(Sample):
    #: For the constant model, the rows that it was fitted to.
    fitted_to: "NumericPredictions | None" = None

    @property
    def residuals(self) -> Array:
        """Predicted minus true."""
        return np.asarray(self.labels - self.truth)

    def of_residuals(self, formula: Callable[[Array], Array]) -> Terms:
        return lazy(self.rows.length, lambda rows: formula(self.labels[rows] - self.truth[rows]))

    @property
    def errors(self) -> Terms:
        return self.of_residuals(np.abs)

    @property
    def squared_errors(self) -> Terms:
        return self.of_residuals(np.square)

    @cached_property
    def losses(self) -> Array:
        return np.asarray(self.errors)

    def leads_over(self, rival: Array) -> Array:
        # Concordance, as in Kendall's tau, which a constant offset does not hide.
        return np.asarray((self.truth - self.truth[rival]) * (self.labels - self.labels[rival]))

    def constant_like(self, whole: Self, with_scores: bool) -> Self:
        return replace(
            self,
            predicted=np.broadcast_to(whole.rows.sum(whole.truth) / whole.rows.total, self.rows.length),
            fitted_to=whole,
        )

    def extreme_models(self, args: MetricArgs) -> Iterator[Self]:
        far = _FAR * (float(np.abs(self.truth).max()) or 1)
        return (replace(self, predicted=self.truth + error) for error in (far, 0, -far))


def _scale(sample: NumericPredictions, error: float) -> float:
    """A size for unseen errors, even when every prediction is exact."""
    return error or float(np.ptp(sample.truth)) or 1.0


def _mean_error(sample: NumericPredictions, errors: Terms, unseen: Callable[[], float]) -> Estimate:
    """`unseen` gives a size for errors when every prediction is exact."""
    return of_losses(
        errors, lambda each: mean(sample.rows, each, lambda value: (0.0, 3 * (value or unseen())))
    )


def _mae(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    return _mean_error(sample, sample.errors, lambda: _scale(sample, 0))


def _mse(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    return _mean_error(sample, sample.squared_errors, lambda: _scale(sample, 0) ** 2)


def _rmse(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    return of_losses(sample.squared_errors, partial(_root_of_mean, sample))


def _root_of_mean(sample: NumericPredictions, squares: Terms) -> Estimate:
    rows = sample.rows
    value = math.sqrt(rows.sum(squares) / rows.total)

    def secant(other: float) -> RowInfluence:
        """A change in the root is the change in the mean square, over the sum of the two roots."""
        return RowInfluence(rows, squares, value**2, 1 / ((value + other or 1) * rows.total))

    def noise() -> Noise:
        return Noise(secant(value), rows.effective(), (0.0, 2 * _scale(sample, value)), secant=secant)

    return Estimate(value, noise)


def _mape(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    is_zero = sample.truth == 0
    if sample.rows.sum(is_zero):
        zeros = counted(sample.rows.number(is_zero), "row")
        raise Undefined(f"the true value is 0 in {zeros}; use mae, or leave them out with where")
    errors = sample.errors
    # A row without weight may still have a truth of 0.
    shares = lazy(len(errors), lambda rows: errors[rows] / (np.abs(sample.truth[rows]) + is_zero[rows]))
    return _mean_error(sample, shares, lambda: 1.0)


def _wape(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    sizes = np.abs(sample.truth)
    if not sample.rows.sum(sizes):
        raise Undefined("every true value is 0; use mae")
    return of_losses(
        sample.errors,
        lambda each: ratio_of_totals(sample.rows, each, sizes, lambda value: (0.0, 3 * (value or 1))),
    )


def _pinball(sample: NumericPredictions, args: MetricArgs) -> Estimate:
    at = args.parameters["at"]
    if whole := sample.fitted_to:
        # The mean would be far too easy to beat.
        constant = _quantiles(whole.rows, whole.truth)(at)
        sample = replace(sample, predicted=np.broadcast_to(constant, sample.rows.length))
    losses = sample.of_residuals(lambda residuals: np.abs(residuals) * np.where(residuals < 0, at, 1 - at))

    def extremes(value: float) -> Interval:
        # Errors on the costly side are rare, so a small sample may hold none.
        typical = _scale(sample, sample.rows.sum(sample.errors) / sample.rows.total)
        return 0.0, max(3 * value, max(at, 1 - at) * typical)

    return of_losses(losses, lambda each: mean(sample.rows, each, extremes))


def _bias(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    def extremes(value: float) -> Interval:
        reach = _scale(sample, sample.rows.sum(sample.errors) / sample.rows.total)
        return value - reach, value + reach

    return mean(sample.rows, sample.residuals, extremes)


def _r2(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    rows = sample.rows
    if not np.ptp(_with_mass(rows, sample.truth)):
        raise Undefined("every true value is the same, so there is no variance to explain")
    centre = rows.sum(sample.truth) / rows.total
    deviations = lazy(rows.length, lambda some: np.square(sample.truth[some] - centre))
    variation = rows.sum(deviations)

    def explained(squares: Terms) -> Estimate:
        unexplained = rows.sum(squares) / variation

        def secant(_: float) -> RowInfluence:
            """Both models are measured against the same variation, so its noise cannot turn a change around."""
            return RowInfluence(rows, squares, rows.sum(squares) / rows.total, -1 / variation)

        def noise() -> Noise:
            terms = lazy(rows.length, lambda some: unexplained * deviations[some] - squares[some])
            influence = RowInfluence(rows, terms, 0.0, 1 / variation)
            return Noise(
                influence, rows.effective(), (1 - (3 * unexplained or 1), 1.0), secant=secant, is_ratio=True
            )

        return Estimate(1 - unexplained, noise)

    return of_losses(sample.squared_errors, explained)


def _with_mass(rows: RowWeights, values: Array) -> Array:
    return values if rows.mass is None else values[rows.mass > 0]


def _quantiles(rows: RowWeights, values: Terms) -> Callable[[float], float]:
    """The quantile function. Where a share falls between two values it is their mean, as the median is."""
    ordered, reached = np.array(values), None
    if rows.mass is None:
        ordered.sort()
    else:
        ordered, order = sort_with_rows(_with_mass(rows, ordered))
        reached = np.cumsum(_with_mass(rows, rows.mass)[order])

    def quantile(share: float) -> float:
        around = (len(ordered) if reached is None else reached[-1]) * share * np.array([1 - 1e-13, 1 + 1e-13])
        places = np.ceil(around).astype(int) - 1 if reached is None else np.searchsorted(reached, around)
        return float(ordered.take(places, mode="clip").mean())

    return quantile


def _median_ae(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    rows, errors = sample.rows, sample.errors
    quantile = _quantiles(rows, errors)
    value = quantile(0.5)

    def noise() -> Noise:
        # Woodruff's method: noise in the share of rows below the median, times the quantiles' steeper slope.
        size = rows.effective()
        step = min(0.5, size**-0.5)
        slope = max(quantile(0.5 + step) - value, value - quantile(0.5 - step)) / step
        is_above = np.greater if quantile(1) > value else np.greater_equal
        above = lazy(rows.length, lambda some: is_above(errors[some], value))
        influence = RowInfluence(rows, above, rows.sum(above) / rows.total, slope / rows.total)
        return Noise(influence, size, (0.0, 2 * _scale(sample, value)))

    return Estimate(value, noise)


def _max_error(sample: NumericPredictions, _: MetricArgs) -> Estimate:
    errors = _with_mass(sample.rows, sample.losses)
    value = float(errors.max())

    def noise() -> Noise:
        # A maximum has no smooth influence. Its noise is the scale of the tail, seen in the largest errors.
        rows = largest(errors, _TAIL)
        count = sample.rows.count
        repeats = 1 if count is None else _with_mass(sample.rows, count)[rows].clip(max=_TAIL).astype(int)
        top = np.sort(errors[rows].repeat(repeats))[-_TAIL:]
        size = sample.rows.effective()
        scale = float((top - top[0]).sum()) / max(len(top) - 1, 1) or _scale(sample, value) / size
        reach = 1.5 * scale * (size + 4)
        # An error that was seen is possible, so the true maximum is no lower.
        return Noise(no_influence(sample.rows), size, (value, value + reach), is_maximum=True)

    return Estimate(value, noise)


def _error(
    name: str, compute: Callable[[NumericPredictions, MetricArgs], Estimate]
) -> Metric[NumericPredictions]:
    return Metric(name, compute, "lower", FROM_ZERO)


ERRORS = [
    _error("mae", _mae),
    _error("mse", _mse),
    _error("rmse", _rmse),
    Metric("r2", _r2, "higher", (-math.inf, 1.0)),
    replace(_error("mape", _mape), is_fraction=True),
    replace(_error("wape", _wape), is_fraction=True),
    replace(_error("pinball", _pinball), parameters=("at",)),
    _error("median_ae", _median_ae),
    _error("max_error", _max_error),
    Metric("bias", _bias, None, UNBOUNDED),
]
