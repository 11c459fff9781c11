"""Calling a user's own metric: its arguments, its result and its noise."""

import json
import math
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from inspect import Parameter
from typing import Any

import numpy as np

from .arrays import Array
from .column_values import ColumnValues
from .estimate import Estimate, Noise, Undefined, mean
from .intervals import Interval
from .metric import Direction, MetricArgs
from .resampling import Resampled
from .sample import Sample
from .weights import RowWeights

#: The arguments that come from the truth and a model's answers.
ANSWERS = ("truth", "predicted", "score", "classes")
_ROUNDING = 1e-12


@dataclass(frozen=True)
class CustomFunction:
    function: Callable[..., Any]
    #: The parameters that are given arrays.
    arguments: tuple[str, ...]
    #: The parameters that a gate's `params` may set.
    settable: Mapping[str, Parameter]
    #: For some of `arguments`, the column.
    columns: Mapping[str, str]
    range: Interval
    per_example: bool
    direction: Direction | None

    def __str__(self) -> str:
        return f"{self.function.__module__}.{getattr(self.function, '__qualname__', '')}"

    @property
    def described_by(self) -> tuple[tuple[str, str | None], ...]:
        """What it needs in `Sample.described`: each parameter with its column, or with None for a role."""
        return *self.columns.items(), *((role, None) for role in ("id", "group") if role in self.arguments)

    def __call__(self, sample: Sample, args: MetricArgs) -> Estimate:
        if not self.per_example and sample.rows.mass is not None and "weight" not in self.arguments:
            raise Undefined("the rows have weights or counts, and the function has no weight parameter")
        rows, labels = sample.measured_rows, sample.for_custom_metric()
        params = {
            name: _typed(text, self.settable[name])
            for name, text in args.parameters.get("params", {}).items()
        }
        # Skipped examples have no value to give the function.
        kept = slice(None) if rows is sample.rows or rows.count is None else np.flatnonzero(rows.count)
        measured = sample if rows is sample.rows else sample.take(kept)

        def call(on: Sample) -> Array:
            return np.asarray(self.function(**self._arrays(_by_trial(on)[0], labels), **params), float)

        try:
            result = call(measured)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A skip or an exit inside a metric is a fault of its gate too.
            frames = traceback.extract_tb(error.__traceback__)
            own = traceback.format_list([frame for frame in frames if frame.filename != __file__])
            raise Undefined(f"it raised {type(error).__name__}: {error}\n{''.join(own)}") from error
        trials, examples = _by_trial(measured)
        self._check(result, trials.rows.length)
        if not self.per_example:
            return self._resampled(measured, result.item(), call)
        if examples is not None:
            result = np.bincount(examples, result) / np.bincount(examples)
        values = np.full(rows.length, result.mean())
        values[kept] = result
        return self._mean(rows, values)

    def _arrays(self, sample: Sample, labels: Callable[[Array], Any]) -> dict[str, Any]:
        # Each is a copy, so that a function which sorts or changes its input harms no other gate.
        given: dict[str, Callable[[], Any]] = {
            "truth": lambda: labels(sample.truth),
            "predicted": lambda: labels(sample.labels),
            "column": lambda: np.array(sample.labels),
            "score": lambda: np.array(sample.scores),
            "weight": lambda: (
                np.ones(sample.rows.length) if sample.rows.mass is None else sample.rows.mass.copy()
            ),
            "classes": sample.custom_classes,
        }
        return {
            name: given[name]() if name in given else sample.described[name].copy() for name in self.arguments
        }

    def _check(self, result: Array, examples: int) -> None:
        if self.per_example and result.shape != (examples,):
            raise Undefined(
                f"{self} returned the shape {result.shape}, not one value for each of {examples:,} examples"
            )
        if not self.per_example and result.size != 1:
            raise Undefined(
                f"{self} returned {result.size:,} values; for one an example, register it with per_example=True"
            )
        low, high = self.range
        is_fit = np.isfinite(result) & (low - _ROUNDING <= result) & (result <= high + _ROUNDING)
        if not is_fit.all():
            raise Undefined(
                f"{self} returned {result[~is_fit][0]}, which is not a number from {low} to {high}"
            )

    def _mean(self, rows: RowWeights, values: Array) -> Estimate:
        low, high = self.range

        def of_values(each: Array) -> Estimate:
            def extremes(value: float) -> Interval:
                # At an open end, examples that the sample missed are taken to lie somewhat beyond those it has.
                seen = each if rows.mass is None else each[rows.mass > 0]
                reach = max(float(np.ptp(seen)), 2 * abs(value)) or 1.0
                return (
                    (low, high)
                    if math.isfinite(high - low)
                    else (max(low, value - reach), min(high, value + reach))
                )

            is_binary = self.range == (0, 1) and np.isin(each, (0, 1)).all()
            return mean(rows, each == 1 if is_binary else each, extremes)

        if self.direction is None:
            return replace(of_values(values), harms=values)
        sign = 1 if self.direction == "lower" else -1
        losses = (sign * values, lambda milder: of_values(sign * milder)) if math.isinf(high - low) else None
        return replace(of_values(values), losses=losses, harms=sign * values)

    def _resampled(self, sample: Sample, value: float, call: Callable[[Sample], Array]) -> Estimate:
        def on_draw(draw: Sample) -> float:
            try:
                with warnings.catch_warnings(action="ignore"):
                    return float(call(draw).item())
            except Exception:
                return math.nan

        def noise() -> Noise:
            reach, is_open = abs(value) or 1.0, math.isinf(self.range[1] - self.range[0])
            extremes = (value - reach, value + reach) if is_open else self.range
            resampled = Resampled(sample, on_draw, value, self.range)
            return Noise(resampled, resampled.size(), extremes, is_resampled=True, has_open_tail=is_open)

        return Estimate(value, noise)


def _by_trial(sample: Sample) -> tuple[Sample, Array | None]:
    """With a row for each trial, since an example's mean would hide a bad one. Also each trial's example."""
    if not isinstance(sample, ColumnValues) or len(sample.trials.values) == len(sample.trials.starts):
        return sample, None
    values, examples = sample.each_trial()
    return replace(sample.take(examples), predicted=values), examples


def _typed(text: str | list[str], parameter: Parameter) -> object:
    """A gate file holds only text. It becomes a number or a boolean where it can, unless the parameter is a str."""
    if isinstance(text, list):
        return [_typed(each, parameter) for each in text]
    if not (
        isinstance(parameter.default, str) or parameter.annotation in (str, "str", list[str], "list[str]")
    ):
        with suppress(ValueError):
            return (
                json.loads(text.lower())
                if text.lower() in ("true", "false") or text.lstrip("-").isdigit()
                else float(text)
            )
    return text
