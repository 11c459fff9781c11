"""One model's answers on some examples, as plain arrays. Each task has a kind of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .arrays import Array, pick
from .weights import RowWeights

if TYPE_CHECKING:
    from .estimate import Estimate
    from .metric import Metric, MetricArgs


@dataclass(eq=False)
class Sample(ABC):
    """Every array has one entry for each example. Tallies that several metrics share are cached here."""

    rows: RowWeights
    truth: Array
    predicted: Array | None = None
    score: Array | None = None
    #: The scores before they became probabilities, which can round distinct logits to the same 1.0.
    logit: Array | None = None
    classes: Sequence[str] = ()
    #: The ids, groups and columns that a user's own metric asks for, by its parameter.
    described: dict[str, Array] = field(default_factory=dict, kw_only=True)

    @property
    def labels(self) -> Array:
        assert self.predicted is not None
        return self.predicted

    @property
    def scores(self) -> Array:
        assert self.score is not None
        return self.score

    @property
    @abstractmethod
    def losses(self) -> Array:
        """For each example, whether it is wrong or by how much."""

    @abstractmethod
    def constant_like(self, whole: Self, with_scores: bool) -> Self:
        """These examples, as answered by the best model for `whole` that ignores its input."""

    @abstractmethod
    def extreme_models(self, args: "MetricArgs") -> Iterator[Self]:
        """The worst answers that any model could give, then the best, and then others that may miss a limit."""

    def rise_over(self, before: Self) -> Array:
        """Each example's loss minus another model's."""
        signed = np.int8 if self.losses.dtype == bool else None
        return np.asarray(np.subtract(self.losses, before.losses, dtype=signed))

    def loss_totals(self, amounts: Array, index: Array | slice) -> tuple[float, float]:
        """The numerator and denominator of the loss metric on some examples, given amounts that are like `losses`."""
        rows = self.rows.take(index)
        return rows.sum(amounts[index]), rows.total

    def best_value(self, metric: "Metric[Self]") -> float:
        """The value of the task's loss metric for an example without loss."""
        return metric.range[metric.direction == "higher"]

    @property
    def measured_rows(self) -> RowWeights:
        """With a count of 0 for any example that is skipped."""
        return self.rows

    def shared_with(self, other: Self) -> tuple[Self, Self] | None:
        """Two paired models on just the examples that both have a value for. None if those are all."""
        return None

    def remark(self) -> str | None:
        """What every check on these examples must say of them."""
        return None

    def measure(self, metric: "Metric[Self]", args: "MetricArgs") -> "Estimate":
        return metric.compute(self, args)

    def take(self, index: Array | slice, rows: RowWeights | None = None) -> Self:
        truth, predicted, score, logit = (
            pick(each, index) for each in (self.truth, self.predicted, self.score, self.logit)
        )
        return replace(
            self,
            rows=rows or self.rows.take(index),
            truth=truth,
            predicted=predicted,
            score=score,
            logit=logit,
            described={name: values[index] for name, values in self.described.items()},
        )

    @property
    def shuffle(self) -> Array:
        """A fixed random order of the examples."""
        return np.random.default_rng(0).permutation(self.rows.length)

    def leads_over(self, rival: Array) -> Array:
        """By how much each example's own answer fits its truth better than the answer of example `rival` does."""
        swapped = replace(self, predicted=self.labels[rival])
        return np.asarray(np.subtract(swapped.losses, self.losses, dtype=float))

    def row_kinds(self) -> tuple[Array, int] | None:
        """A code for each example, and how many there are. No metric of the labels tells equal codes apart."""
        return None

    def condensed(self) -> Self:
        """Fewer rows with the same truths and weights, on which a constant model measures the same."""
        return self

    def signature(self, metric: "Metric[Self]", args: "MetricArgs", other: Self | None) -> Hashable | None:
        """Equal for checks on which any model could do just as well or badly. None where that is not known."""
        return None

    def for_custom_metric(self) -> Callable[[Array], Any]:
        """Gives a copy of true or predicted values, as a user's metric gets them."""
        return np.array

    def custom_classes(self) -> list[Any]:
        """The classes, as a user's metric gets them."""
        return []

    @property
    def support(self) -> Array:
        """The mass of each class's true rows."""
        return np.zeros(0)

    @property
    def true_rows(self) -> Array:
        """The number of each class's true rows."""
        return np.zeros(0)
