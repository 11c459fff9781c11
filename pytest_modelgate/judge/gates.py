"""Judging a gate: one check for each of its slices and classes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from ..data import Dataset
from ..errors import ModelgateError
from ..record import BLOCKING, Check
from ..spec import Document, Gate, Placed
from ..stats import Undefined
from . import messages
from .decision import Claim, check_both_sides, check_not_percent, claims_of, decide, is_waived
from .disparity import disparity_check
from .limits import allowed_values, finite_end, settled
from .measurement import Judged, Measurement, Reader
from .plan import CheckTarget, Plan
from .power import detectable
from .selection import Capacities, Selection, check_same_classes, vanished
from .twins import first_twins

_MORE_ROWS = "so nothing was checked. Add rows, or use judge: estimate"


def compared_set(gate: Gate, dataset: Dataset) -> str | None:
    compares = gate.limits_change or dataset.metric(gate.metric).compares_sets
    return (gate.against or "baseline") if compares else None


def lacks_baseline(gate: Gate, dataset: Dataset) -> bool:
    """Whether the gate needs a baseline that is named, but does not exist yet."""
    is_absent = dataset.inputs.baseline is not None and "baseline" not in dataset.compared.outputs
    return is_absent and "baseline" in (gate.of, compared_set(gate, dataset))


def _measure(reader: Reader, target: CheckTarget) -> Measurement:
    check_same_classes(reader.plan, target)
    return reader.read(target)


def _of_twin(
    plan: Plan, twins: list[int] | None, measure: Callable[[CheckTarget], Measurement], target: CheckTarget
) -> Measurement:
    """The measurement may be that of another slice with the same tally."""
    if twins and len(target.slices) == 1:
        target = plan.target_at(twins[target.slices[0]], target.args.class_)
    return measure(target)


class Judging:
    def __init__(
        self,
        placed: Placed[Gate],
        dataset: Dataset,
        may_lack_baseline: bool,
        with_intervals: bool = True,
        capacities: Capacities | None = None,
    ) -> None:
        """`capacities` do not depend on the model, so those of an earlier judging of the gate save work."""
        self.placed, self.gate, self.dataset = placed, placed.keys, dataset
        gate, against = self.gate, compared_set(self.gate, dataset)
        self.lacks_baseline = may_lack_baseline and lacks_baseline(gate, dataset)
        of = "predictions" if self.lacks_baseline and gate.of == "baseline" else gate.of
        self.plan = Plan(dataset, gate, of, None if self.lacks_baseline else against)
        metric = self.plan.metric
        self.has_nothing_to_judge = self.lacks_baseline and (
            of != gate.of or metric.compares_sets or not (allowed_values(gate) or gate.disparity_limits)
        )
        self.with_intervals = metric.has_interval and (with_intervals or gate.judge != "estimate")
        # Not a method, which `selection` would tie into a cycle that keeps every measurement's arrays alive.
        self._read = partial(
            _of_twin, self.plan, first_twins(self.plan), cache(partial(_measure, Reader(self.plan)))
        )
        self.selection = Selection(
            gate, self.plan, self._read if self._has_slice_limits else None, capacities or {}
        )
        self.level = self.selection.level
        #: Whether other limits of its gate are judged elsewhere, so that it need not be able to fail.
        self.has_other_limits = False

    @property
    def _has_slice_limits(self) -> bool:
        is_compared = self.gate.limits_change and not self.lacks_baseline
        return not self.has_nothing_to_judge and (is_compared or bool(allowed_values(self.gate)))

    @property
    def can_block(self) -> bool:
        return self.gate.severity == "block" and not is_waived(self.gate)

    def again(self, dataset: Dataset) -> "Judging":
        """The same gate on other answers for the same rows, with no interval that it does not need."""
        judging = Judging(self.placed, dataset, self.lacks_baseline, False, self.selection.capacities)
        judging.has_other_limits = self.has_other_limits
        return judging

    def passes(self) -> bool:
        """Stops at the first check that blocks."""
        return not any(judged.check.status in BLOCKING for judged in self.checks())

    def checks(self) -> Iterator[Judged]:
        gate, level = self.gate, self.level
        is_excused = self.has_other_limits and messages.CANNOT_FAIL in self.selection.too_small.values()
        if self.selection.is_empty and not is_excused:
            raise self._nothing_to_judge()
        by_class: dict[int | None, list[Judged]] = defaultdict(list)
        for target in self.selection.targets:
            judged = Judged(self._blank_check(target))
            title = messages.title(judged.check)
            if self.has_nothing_to_judge:
                judged.check.message = f"{title} was not compared, as there is no baseline"
                self._measure_for_log(judged.check, target)
            elif target in self.selection.too_small:
                judged.check.message = f"{title} {self.selection.too_small[target]}"
            else:
                self._judge_target(judged, target, level)
                by_class[target.args.class_].append(judged)
            if len(target.slices) > 1:
                judged.check.details.append(
                    f"these are {len(target.slices):,} slices, each too small to judge alone"
                )
            yield judged
        yield from (Judged(self._vanished_check(*each)) for each in vanished(self.plan))
        disparities = [
            disparity_check(gate, key, slices, level)
            for key in gate.disparity_limits
            for slices in by_class.values()
        ]
        if {check.status for check in disparities} == {"skipped"} and not self._has_slice_limits:
            raise ModelgateError(f"{disparities[0].message}, {_MORE_ROWS}")
        yield from map(Judged, disparities)

    def _measure_for_log(self, check: Check, target: CheckTarget) -> None:
        """Later releases are held to the first one's value."""
        inputs, gate = self.dataset.inputs, self.gate
        is_own = gate.limits_change and gate.of == "predictions" and target not in self.selection.too_small
        if is_own and isinstance(inputs, Document) and inputs.releases:
            with suppress(Undefined):
                check.value = self._read(target).value

    def _nothing_to_judge(self) -> ModelgateError:
        plan = self.plan
        largest = max(plan.targets, key=lambda target: plan.rests_on([target]))
        if self.selection.too_small[largest] == messages.CANNOT_FAIL:
            what = (
                f"every {'slice' if self.gate.by else 'class'}" if plan.targets[1:] else plan.subject(largest)
            )
            return ModelgateError(f"{what} {messages.CANNOT_FAIL}, {_MORE_ROWS}")
        return ModelgateError(
            f"every slice rests on fewer rows than min_rows: {self.gate.min_rows} (the largest on "
            f"{plan.rests_on([largest]):,}), so nothing was checked"
        )

    def _vanished_check(self, target: CheckTarget, why: str) -> Check:
        check = self._blank_check(target)
        check.rows, check.message = 0, f"{messages.title(check)} has no rows: {why}"
        if not (self.has_nothing_to_judge or self.selection.under_min_rows([target])):
            check.status = "error"
        return check

    def _blank_check(self, target: CheckTarget) -> Check:
        gate, plan = self.gate, self.plan
        return Check(
            self.placed.name,
            self.placed.file,
            self.placed.line,
            "skipped",
            "",
            subject=plan.subject(target),
            metric=gate.metric,
            direction=plan.metric.direction,
            class_=plan.class_name(target),
            class_noun=plan.dataset.task.class_noun,
            average=gate.average,
            weighted=plan.is_weighted,
            slice=target.key or None,
            pooled=len(target.slices) if target.slices[1:] else None,
            rows=target.sample.rows.number(),
            of=gate.of,
            against=plan.against,
            limits=gate.slice_limits,
            relative=gate.relative,
            judge=gate.judge,
            severity=gate.severity,
        )

    def _judge_target(self, judged: Judged, target: CheckTarget, level: float) -> None:
        check = judged.check
        try:
            measurement = self._read(target)
            of_value, *of_change = claims = self._claims(measurement, level)
        except Undefined as error:
            cause, *trace = str(error).splitlines()
            check.status, check.details, judged.has_rows = "error", trace, self.plan.rests_on([target]) > 0
            check.message = f"{messages.title(check)} is undefined: {cause}"
            if self.gate.by and not (self.gate.min_rows or self.plan.view.column):
                check.details.append("min_rows skips the slices that are too small to judge")
            return
        judged.measurement, check.value, check.interval = (
            measurement.at(target),
            of_value.value,
            of_value.interval,
        )
        check.confidence = level if check.interval else None
        check.rounding = sum(measurement.rounding) or None
        if measurement.shared:
            check.shared_rows = measurement.shared.target.sample.measured_rows.number()
        elif of_change and self.plan.against == "baseline" and self.dataset.inputs.test_set:
            check.shared_rows = check.rows
        for claim in of_change:
            check.reference, check.change, check.change_interval = (
                measurement.reference,
                claim.value,
                claim.interval,
            )
            ends = map(finite_end, claim.allowed.values())
            check.change_limit = max(ends) if check.direction == "higher" else min(ends)
            if self.gate.max_decline is not None:
                gain = claim.value if check.direction == "higher" else -claim.value
                check.decline = max(0.0, settled(measurement.earlier_decline - gain, [0.0], measurement.size))
        if self.gate.judge == "best_case":
            check.detectable = detectable(check, measurement, level)
        check_both_sides(self.gate, measurement)
        check_not_percent(self.gate, measurement)
        decide(check, self.gate, claims)
        check.message = messages.outcome(check)
        if remark := target.sample.remark():
            check.details.append(remark)
        if target.other and (remark := target.other.remark()):
            check.details.append(f"for {check.against}, {remark}")
        if self.lacks_baseline:
            check.details.append("the limit on the change was skipped, as there is no baseline")

    def _claims(self, measurement: Measurement, level: float) -> list[Claim]:
        try:
            return claims_of(self.gate, measurement, level if self.with_intervals else None)
        except Undefined:
            if self.gate.judge != "estimate":
                raise
            return claims_of(self.gate, measurement, None)


class JudgedGate(NamedTuple):
    """A gate with its checks, for an analysis that asks what it would say of other answers."""

    #: None for a gate that broke before anything was measured.
    judging: Judging | None
    checks: list[Check]
