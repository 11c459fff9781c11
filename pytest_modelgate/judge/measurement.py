"""One part, measured: its value, its change, and their noise."""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from ..data import Dataset
from ..record import Check
from ..spec import Gate, Measure
from ..stats import Estimate, Interval, Spread, Undefined, UnpairedSpread, measure
from .limits import Allowed, allowed_changes, settled, unit_of
from .plan import CheckTarget, Plan

_FEW_DECIDING_ROWS = 15


@dataclass
class Measurement:
    plan: Plan
    target: CheckTarget
    estimate: Estimate
    other: Estimate | None
    #: The most by which rounded scores can have moved the value, and the other set's.
    rounding: tuple[float, float] = (0.0, 0.0)
    #: Where either model skipped examples, both on those that neither did. It gives the reference and the change.
    shared: "Measurement | None" = None

    @property
    def value(self) -> float:
        return self.estimate.value

    @property
    def reference(self) -> float:
        assert self.other is not None
        return self.shared.reference if self.shared else self.other.value

    @property
    def change(self) -> float:
        if self.shared:
            return self.shared.change
        return settled(self.value - self.reference, [0.0], self.size)

    def at(self, target: CheckTarget) -> "Measurement":
        """For a slice that measures the same, with all that has been worked out."""
        if target is self.target:
            return self
        twin = copy(self)
        twin.target = target
        return twin

    @cached_property
    def earlier_decline(self) -> float:
        return self.plan.earlier_decline(self.target, self.reference)

    def allowed_changes(self, gate: Gate) -> Allowed:
        return allowed_changes(gate, self.plan.metric, self.reference, self.earlier_decline)

    @property
    def size(self) -> float:
        """That of the numbers behind the change, which sets its rounding error."""
        return max(abs(self.value), abs(self.reference), unit_of(self.plan.metric))

    @cached_property
    def _spreads(self) -> tuple[Spread, Spread | UnpairedSpread | None]:
        # Whatever may be taken as proof that a limit is met must allow for an unseen disaster.
        is_cautious = not isinstance(self.plan.keys, Gate) or self.plan.keys.judge == "worst_case"
        if self.other is None or self.shared:
            return self.estimate.spread(is_cautious), None
        return self.estimate.spreads(self.other, self.plan.is_paired, is_cautious)

    @property
    def spread(self) -> Spread:
        """The noise of the value."""
        return self._spreads[0]

    @property
    def change_spread(self) -> Spread | UnpairedSpread:
        spread = (self.shared or self)._spreads[1]
        assert spread is not None
        return spread

    def interval(self, confidence: float, times: float = 1) -> Interval:
        """With `times`, as it would be with that many times the rows."""
        below, above = _margins(self.spread, confidence, times)
        low, high = self.plan.metric.range
        own = max(self.value - below, low), min(self.value + above, high)
        return (
            self._with_good_end_of(own, self._winsorized.interval(confidence, times))
            if self._winsorized
            else own
        )

    def change_interval(self, confidence: float, times: float = 1) -> Interval:
        if self.shared:
            return self.shared.change_interval(confidence, times)
        below, above = _margins(self.change_spread, confidence, times)
        low, high = self.plan.metric.range
        own = max(self.change - below, low - high), min(self.change + above, high - low)
        milder = self._winsorized
        return self._with_good_end_of(own, milder.change_interval(confidence, times)) if milder else own

    @cached_property
    def _winsorized(self) -> "Measurement | None":
        """A few wild errors widen an interval so much that they would excuse a model which is worse without them."""
        keys, spreads = self.plan.keys, [each for each in self._spreads if isinstance(each, Spread)]
        is_best_case = isinstance(keys, Gate) and keys.judge == "best_case"
        if not is_best_case or min(each.moments.deciding_units for each in spreads) > _FEW_DECIDING_ROWS:
            return None
        milder = self.estimate.winsorized(
            self.target.sample.rows, self.other if self.plan.is_paired else None
        )
        return replace(self, estimate=milder) if milder else None

    def _with_good_end_of(self, own: Interval, milder: Interval) -> Interval:
        """A model is no better than a milder copy of it can be."""
        if self.plan.metric.direction == "higher":
            return own[0], min(own[1], milder[1])
        return max(own[0], milder[0]), own[1]


@dataclass
class Judged:
    check: Check
    #: What the check was decided from, for explaining a miss.
    measurement: Measurement | None = None
    #: False if its value is undefined for want of true rows.
    has_rows: bool = True


def _margins(spread: Spread | UnpairedSpread, confidence: float, times: float) -> Interval:
    margins = spread.margins(confidence, times)
    if not math.isfinite(sum(margins)):
        raise Undefined("its errors are too large for an interval")
    return margins


def read(plan: Plan, target: CheckTarget) -> Measurement:
    """Raises `Undefined` if either side has no value."""
    estimate = measure(plan.metric, target.sample, target.args)
    if plan.against is None or plan.metric.compares_sets:
        return Measurement(plan, target, estimate, None)
    if target.other is None:
        raise Undefined(f"{plan.against} has no such rows")
    try:
        measurement = Measurement(plan, target, estimate, measure(plan.metric, target.other, target.args))
    except Undefined as error:
        raise Undefined(f"for {plan.against}, {error}") from None
    if plan.is_paired and (samples := target.sample.shared_with(target.other)):
        own, others = (measure(plan.metric, sample, target.args) for sample in samples)
        measurement.shared = Measurement(
            plan, replace(target, sample=samples[0], other=samples[1]), own, others
        )
    return measurement


def read_whole(
    dataset: Dataset, keys: Measure, of: str = "predictions", against: str | None = None
) -> Measurement:
    """A measure that has one part."""
    plan = Plan(dataset, keys, of, against)
    return read(plan, plan.targets[0])


class Reader:
    """Measures the targets of a plan, each with the most by which merging its rows can have moved it."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._error_bounds = plan.dataset.merged.error_bounds(plan) if plan.dataset.merged else None

    def read(self, target: CheckTarget) -> Measurement:
        measurement = read(self.plan, target)
        if self._error_bounds:
            measurement.rounding = self._error_bounds(measurement)
        return measurement
