"""What a metric is, and what a gate asks of one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np

from .arrays import Array
from .estimate import Estimate, Noise, Undefined
from .influence import no_influence
from .intervals import Interval
from .sample import Sample

if TYPE_CHECKING:
    from .custom_calls import CustomFunction

Average = Literal["micro", "macro", "weighted"]


@dataclass(frozen=True)
class MetricArgs:
    """What a gate asks of a metric. Classes are places in `Sample.classes`."""

    class_: int | None = None
    average: Average | None = None
    #: The terms of `average`, if not the classes that have true rows.
    classes: tuple[int, ...] | None = None
    zero_division: bool = False
    #: The values of those that the metric declares.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    #: The earlier model, for a metric of two sets.
    before: Sample | None = None
    #: The size of the gate file's `model`, for a metric that reads it.
    model_bytes: int = 0

    def terms(self, support: Array) -> Array:
        """The classes that the value is made of."""
        if self.average is None:
            return np.array([self.class_])
        return np.flatnonzero(support) if self.classes is None else np.array(self.classes)

    def shares(self, support: Array) -> Array:
        """Each term's share of the average, given the terms' support."""
        if self.average == "weighted":
            return np.asarray(support / support.sum())
        return np.full(len(support), 1 / len(support))


Direction = Literal["higher", "lower"]
#: What a metric reads of a model. Its predicted values are `labels`, even if they are numbers.
Need = Literal["labels", "scores", "probabilities"]

UNIT: Interval = (0.0, 1.0)
FROM_ZERO: Interval = (0.0, math.inf)
UNBOUNDED: Interval = (-math.inf, math.inf)
SampleType = TypeVar("SampleType", bound=Sample)


@dataclass(frozen=True)
class Metric(Generic[SampleType]):
    """A metric of one task, with all that validation, judging and the docs need to know of it."""

    name: str
    compute: Callable[[SampleType, MetricArgs], Estimate]
    direction: Direction | None
    range: Interval = UNIT
    needs: tuple[Need, ...] = ("labels",)
    #: Whether it is measured for one class, or averaged over classes.
    by_class: bool = False
    #: Whether it is an average over the classes at hand even without `average`.
    is_class_average: bool = False
    #: The keys of `spec.Parameters` that a gate must give. They reach it as `MetricArgs.parameters`.
    parameters: tuple[str, ...] = ()
    #: Those that it may leave out, which are then not in `MetricArgs.parameters`.
    optional: tuple[str, ...] = ()
    #: The true rows that `min_rows` counts for one class.
    rests_on: Literal["all", "positives", "negatives", "both"] = "all"
    #: The value from `Confusion.counts`, over any leading axes, and NaN where it is undefined.
    #: A metric that has one also averages over classes by itself.
    formula: Callable[[Array, MetricArgs], Array] | None = None
    takes_zero_division: bool = False
    #: Whether a true negative counts in its favour, which an invalid prediction must then not be.
    credits_negatives: bool = False
    #: Whether it is a fraction without an upper end, which people often write in percent.
    is_fraction: bool = False
    #: A `max` up to this is never taken for a percentage.
    plausible_max: float = 0
    takes_weights: bool = True
    has_interval: bool = True
    compares_sets: bool = False
    #: Whether it reads only the total of the scores in each bin, which a cluster's rounding keeps.
    is_binned: bool = False
    #: In place of `compute`, for rounded scores that were moved to the worst and to the best end of their range.
    bounds: tuple[Callable[[SampleType, MetricArgs], Estimate], ...] = ()
    #: A user's own function, which needs the rows themselves.
    custom: "CustomFunction | None" = None
    #: The task's sample; a column of the model's source or which rows failed, as `ColumnValues`; or its file.
    reads: Literal["answers", "column", "failures", "model"] = "answers"

    @property
    def reads_column(self) -> bool:
        return self.reads in ("column", "failures")

    @property
    def needs_truth(self) -> bool:
        return self.reads == "answers" and self is not ROWS

    @property
    def is_custom(self) -> bool:
        return self.custom is not None

    @property
    def all_parameters(self) -> tuple[str, ...]:
        return *self.parameters, *self.optional


def _rows(sample: Sample, _: MetricArgs) -> Estimate:
    return Estimate(sample.rows.number(), lambda: Noise(no_influence(sample.rows), 0, (0, 0)))


#: Every task has it.
ROWS = Metric("rows", _rows, None, FROM_ZERO, needs=(), takes_weights=False, has_interval=False)


def measure(metric: Metric[Any], sample: Sample, args: MetricArgs) -> Estimate:
    """The metric on these rows. Raises `Undefined` rather than return NaN."""
    if not sample.rows.total and metric.takes_weights:
        raise Undefined("every row has a weight or count of zero")
    return sample.measure(metric, args)
