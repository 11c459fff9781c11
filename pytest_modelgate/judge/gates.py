"""Judging a gate: one check for each of its parts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ..data import Dataset
from ..errors import ModelgateError
from ..metrics import METRICS, Interval, Undefined, joint_level
from ..record import BLOCKING, Check, Waiver
from ..spec import Gate, Placed
from ..text import counted
from . import messages
from .limits import Allowed, allowed_changes, allowed_values, finite_end, missed_by_all, missed_by_any
from .plan import Part, Plan
from .readings import Reader, Reading
from .verdict import today


@dataclass
class Judged:
    check: Check
    #: What the check was decided from, for explaining a miss.
    reading: Reading | None = None


def compared_set(gate: Gate) -> str | None:
    compares = gate.limits_change or METRICS[gate.metric].compares_sets
    return (gate.against or "baseline") if compares else None


def lacks_baseline(gate: Gate, dataset: Dataset) -> bool:
    return "baseline" not in dataset.outputs and "baseline" in (gate.of, compared_set(gate))


class Judging:
    def __init__(
        self, placed: Placed[Gate], dataset: Dataset, may_lack_baseline: bool, with_intervals: bool = True
    ) -> None:
        self.placed, self.gate = placed, placed.keys
        gate, against = self.gate, compared_set(self.gate)
        self.lacks_baseline = may_lack_baseline and lacks_baseline(gate, dataset)
        of = "predictions" if self.lacks_baseline and gate.of == "baseline" else gate.of
        self.plan = Plan(dataset, gate, of, None if self.lacks_baseline else against)
        metric = self.plan.metric
        self.has_nothing_to_judge = self.lacks_baseline and (
            of != gate.of or metric.compares_sets or not (allowed_values(gate) or gate.max_gap is not None)
        )
        self.with_intervals = metric.has_interval and (with_intervals or gate.judge != "estimate")
        self.is_small = [
            bool(gate.min_rows) and part.rests_on(metric) < (gate.min_rows or 0) for part in self.plan.parts
        ]
        self.joint_level = joint_level(gate.confidence, self.is_small.count(False))
        self.level = self.joint_level if gate.judge == "best_case" else gate.confidence

    @property
    def is_waived(self) -> bool:
        return self.gate.waive is not None and today() <= self.gate.waive.until

    @property
    def can_block(self) -> bool:
        return self.gate.severity == "block" and not self.is_waived

    def passes(self) -> bool:
        """Stops at the first check that blocks."""
        return not any(judged.check.status in BLOCKING for judged in self.checks())

    def checks(self) -> Iterator[Judged]:
        plan, gate = self.plan, self.gate
        if all(self.is_small):
            most = max(part.rests_on(plan.metric) for part in plan.parts)
            raise ModelgateError(
                f"every slice rests on fewer rows than min_rows: {gate.min_rows} (the largest on {most:,}), "
                "so nothing was checked"
            )
        reader = Reader(plan)
        by_class: dict[int | None, list[Judged]] = {}
        for place, part in enumerate(plan.parts):
            judged = Judged(self._blank_check(part))
            if self.has_nothing_to_judge:
                judged.check.message = (
                    f"{messages.title(judged.check)} was not compared, as there is no baseline"
                )
            elif self.is_small[place]:
                rows = counted(part.rests_on(plan.metric), "row")
                judged.check.message = (
                    f"{messages.title(judged.check)} rests on {rows}, fewer than min_rows: {gate.min_rows}"
                )
            else:
                self._judge_part(judged, reader, place)
                by_class.setdefault(part.query.class_, []).append(judged)
            yield judged
        if gate.max_gap is not None:
            yield from (Judged(self._gap_check(slices, gate.max_gap)) for slices in by_class.values())

    def _blank_check(self, part: Part) -> Check:
        gate, plan = self.gate, self.plan
        return Check(
            self.placed.name,
            self.placed.file,
            self.placed.line,
            "skipped",
            "",
            subject=plan.subject(part),
            metric=gate.metric,
            direction=plan.metric.direction,
            class_=plan.class_name(part),
            average=gate.average,
            weighted=plan.is_weighted,
            slice=part.key or None,
            rows=part.sample.rows.number(),
            of=gate.of,
            against=plan.against,
            limits={key: limit for key, limit in gate.limits.items() if key != "max_gap"},
            relative=gate.relative,
            judge=gate.judge,
            severity=gate.severity,
        )

    def _judge_part(self, judged: Judged, reader: Reader, place: int) -> None:
        check = judged.check
        try:
            reading = reader.read(place)
            changes = allowed_changes(self.gate, self.plan.metric, reading.reference) if reading.other else {}
            self._fill_intervals(check, reading)
        except Undefined as error:
            cause, *trace = str(error).splitlines()
            check.status, check.details = "error", trace
            check.message = f"{messages.title(check)} is undefined: {cause}"
            if self.gate.by and not self.gate.min_rows:
                check.details.append("min_rows skips the slices that are too small to judge")
            return
        judged.reading, check.value = reading, reading.value
        own, others = reading.rounding
        check.rounding = own + others or None
        claims = [_Claim(reading.value, check.interval, own, allowed_values(self.gate))]
        if changes:
            check.reference, check.change = reading.reference, reading.change
            ends = [finite_end(each) for each in changes.values()]
            check.change_limit = max(ends) if check.direction == "higher" else min(ends)
            # A relative limit moves with the other value, and so with its rounding.
            drift = others * max(check.limits[key] for key in changes) if self.gate.relative else 0.0
            claims.append(_Claim(reading.change, check.change_interval, own + others + drift, changes))
        self._decide(check, claims)
        check.message = messages.outcome(check)
        if self.lacks_baseline:
            check.details.append("the limit on the change was skipped, as there is no baseline")

    def _fill_intervals(self, check: Check, reading: Reading) -> None:
        if not self.with_intervals:
            return
        try:
            check.interval = reading.interval(self.level)
            check.change_interval = reading.change_interval(self.level) if reading.other else None
            check.confidence = self.level
        except Undefined:
            if self.gate.judge != "estimate":
                raise

    def _gap_check(self, slices: list[Judged], limit: float) -> Check:
        first = slices[0].check
        check = Check(first.gate, first.file, first.line, "error", "", slice={}, limits={"max_gap": limit})
        for field in ("subject", "metric", "class_", "average", "weighted", "of", "judge", "severity"):
            setattr(check, field, getattr(first, field))
        check.rows, check.direction = sum(each.check.rows or 0 for each in slices), "lower"
        readings = [each.reading for each in slices if each.reading]
        if len(readings) < max(2, len(slices)):
            why = (
                "a slice has no value" if len(readings) < len(slices) else "there is only one slice to judge"
            )
            check.message = f"the gap in {first.subject} is undefined: {why}"
            return check
        lowest, highest = (pick(readings, key=lambda reading: reading.value) for pick in (min, max))
        check.value = highest.value - lowest.value
        if all(each.check.interval for each in slices):
            lows, highs = zip(*(reading.interval(self.joint_level) for reading in readings), strict=True)
            check.interval = max(0.0, max(lows) - min(highs)), max(highs) - min(lows)
            check.confidence = self.gate.confidence
        rounding = 2 * max(reading.rounding[0] for reading in readings)
        check.rounding = rounding or None
        self._decide(check, [_Claim(check.value, check.interval, rounding, {"max_gap": (-math.inf, limit)})])
        check.message = messages.gap(check, lowest, highest)
        return check

    def _decide(self, check: Check, claims: list["_Claim"]) -> None:
        gate = self.gate
        check.missed = [key for claim in claims for key in claim.missed(gate.judge)]
        if not check.missed:
            # Under best_case, a value may miss without proof.
            check.missed = [key for claim in claims for key in claim.missed("estimate")]
            check.status = "warned" if check.missed else "passed"
        elif gate.waive and self.is_waived:
            check.status, check.waiver = "waived", Waiver(gate.waive.until, gate.waive.reason)
        else:
            check.status = "warned" if gate.severity == "warn" else "failed"
            if gate.waive:
                check.details.append(f"the waiver ran out on {gate.waive.until}: {gate.waive.reason}")


@dataclass
class _Claim:
    """A value or a change, and the limits on it."""

    value: float
    interval: Interval | None
    rounding: float
    allowed: Allowed

    def missed(self, judge: str) -> list[str]:
        low, high = (
            (self.value, self.value) if judge == "estimate" or self.interval is None else self.interval
        )
        if judge == "best_case":
            # Rounding must never be what lets a gate pass, so it narrows this interval and widens the others.
            return missed_by_all((low + self.rounding, high - self.rounding), self.allowed)
        return missed_by_any((low - self.rounding, high + self.rounding), self.allowed)
