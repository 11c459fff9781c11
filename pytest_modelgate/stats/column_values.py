"""One column of a model's own source, such as a judge's score or a latency, by example."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from ..text import counted, exact
from .arrays import Array, pick
from .estimate import Undefined
from .metric import Direction, Metric, MetricArgs
from .sample import Sample
from .weights import RowWeights

# The worst values that are tried are this many times the size of those seen.
_FAR = 1e6


@dataclass(frozen=True)
class ColumnRequest:
    """What a gate asks of a column."""

    #: None to read only the role `error`.
    name: str | None
    better: Direction | None = None
    on_error: Literal["skip"] | float | None = None
    #: Whether the values are to be 1 for a failed row, and 0 for any other.
    counts_failures: bool = False
    #: Without a name, the columns in which a blank is a failure too.
    blank_in: tuple[str, ...] = ()


@dataclass(eq=False)
class Trials:
    """The saved values of a whole set, one example after another. NaN stands for a failed row."""

    values: Array
    #: Where each example's values begin. Each has one at least.
    starts: Array
    request: ColumnRequest
    #: Whether each row failed, even if it has been given a value since.
    has_failed: Array
    #: Given the numbers of some examples, their names.
    name_examples: Callable[[Array], str]

    def by_example(self, values: Array) -> Array:
        """The sums."""
        return (
            values if len(values) == len(self.starts) else np.add.reduceat(values, self.starts, dtype=float)
        )

    @cached_property
    def sizes(self) -> Array:
        """How many of each example's trials have a value."""
        return self.by_example(~np.isnan(self.values))

    @cached_property
    def failures(self) -> Array:
        return self.by_example(self.has_failed)

    @cached_property
    def usable(self) -> Array:
        return self.values[~np.isnan(self.values)] if self.has_failed.any() else self.values

    @cached_property
    def means(self) -> Array:
        """An example without a value is given the mean of all, so that it stands out nowhere."""
        if len(self.usable) == len(self.starts) == len(self.values):
            return self.values
        filler = self.usable.mean() if len(self.usable) else 0.0
        sums = self.by_example(np.nan_to_num(self.values))
        return np.where(self.sizes > 0, sums / np.maximum(self.sizes, 1), filler)

    @cached_property
    def is_binary(self) -> bool:
        return bool(((self.usable == 0) | (self.usable == 1)).all())

    @cached_property
    def best(self) -> float:
        """The good end of the scale, as far as the values show it."""
        if self.request.better == "lower":
            return float(self.usable.min(initial=0))
        return 1.0 if self.is_binary else float(self.usable.max())


@dataclass(eq=False, kw_only=True)
class ColumnValues(Sample):
    """`truth` numbers the examples in `trials`, and `predicted` is the mean of each one's values."""

    trials: Trials
    #: Examples that are left out because the other model of a comparison has no value for them.
    unshared: Array | None = None

    @classmethod
    def of(cls, trials: Trials, rows: RowWeights) -> Self:
        return cls(rows, np.arange(rows.length), trials.means, trials=trials)

    @cached_property
    def sizes(self) -> Array:
        sizes = self.trials.sizes[self.truth]
        return np.asarray(sizes if self.unshared is None else sizes * ~self.unshared)

    @cached_property
    def failures(self) -> Array:
        """For each example, its failed rows."""
        failures = self.trials.failures[self.truth]
        return np.asarray(failures if self.rows.count is None else failures * self.rows.count)

    @cached_property
    def measured_rows(self) -> RowWeights:
        """With a count of 0 for skipped examples. Raises `Undefined` if the gate does not say what a failure is."""
        if self.trials.request.on_error is None and self.failures.any():
            raise Undefined(
                f"{counted(self.failures.sum(), 'row')} failed, at {self.names(self.failures > 0)}. Set on_error to "
                "the number that such a row counts as, or to skip beside a gate on failure_rate"
            )
        if self.sizes.all():
            return self.rows
        rows = replace(
            self.rows, count=(self.sizes > 0) * (1.0 if self.rows.count is None else self.rows.count)
        )
        if not rows.total:
            raise Undefined("every row failed" + " for one of the two models" * (self.unshared is not None))
        return rows

    def take(self, index: Array | slice, rows: RowWeights | None = None) -> Self:
        taken = super().take(index, rows)
        taken.unshared = pick(self.unshared, index)
        return taken

    def names(self, is_meant: Array) -> str:
        return self.trials.name_examples(self.truth[is_meant])

    def each_trial(self) -> tuple[Array, Array]:
        """The values of these examples, and for each the place of its example here."""
        trials, kept = self.trials, np.flatnonzero(self.sizes)
        if len(trials.values) == len(trials.starts):
            return self.labels[kept], kept
        examples = self.truth[kept]
        lengths = np.diff(trials.starts, append=len(trials.values))[examples]
        offsets = np.repeat(trials.starts[examples] - lengths.cumsum() + lengths, lengths)
        values = trials.values[np.arange(lengths.sum()) + offsets]
        has_value = ~np.isnan(values)
        return values[has_value], kept.repeat(lengths)[has_value]

    @property
    def sign(self) -> int:
        """1 if a higher value is worse."""
        return 1 if self.trials.request.better == "lower" else -1

    @property
    def losses(self) -> Array:
        return np.asarray(self.sign * (self.labels - self.trials.best) * (self.sizes > 0))

    def rise_over(self, before: Self) -> Array:
        return np.asarray(self.sign * (self.labels - before.labels) * (self.sizes * before.sizes > 0))

    def best_value(self, metric: Metric[Self]) -> float:
        return self.trials.best

    def shared_with(self, other: Self) -> tuple[Self, Self] | None:
        unshared = (self.sizes == 0) | (other.sizes == 0)
        if not unshared.any():
            return None
        return replace(self, unshared=unshared), replace(other, unshared=unshared)

    def remark(self) -> str | None:
        on_error, failed = self.trials.request.on_error, self.failures.sum()
        if on_error is None or not failed:
            return None
        treatment = "skipped" if on_error == "skip" else f"counted as {exact(on_error)}"
        return f"{counted(failed, 'failed row')} {treatment}: {self.names(self.failures > 0)}"

    def constant_like(self, whole: Self, with_scores: bool) -> Self:
        raise Undefined("the constant model has no columns of its own")

    def extreme_models(self, args: MetricArgs) -> Iterator[Self]:
        trials = self.trials
        far = _FAR * (float(np.abs(self.labels).max()) or 1)
        sizes = np.maximum(self.sizes, 1).astype(int)
        for value in (0.0, 1.0) if trials.is_binary else (-far, far):
            values = np.full(sizes.sum(), value)
            constant = replace(
                trials, values=values, starts=sizes.cumsum() - sizes, has_failed=values != value
            )
            yield self.of(constant, self.rows)
