"""The two or three lines under a miss that say what to do next."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..judge.gates import JudgedGate, Judging
from ..judge.limits import allowed_values, meets
from ..judge.measurement import Measurement
from ..judge.plan import CheckTarget, Plan
from ..record import Check
from ..spec import CHANGE_LIMITS
from ..stats import Array, Interval, Sample
from ..stats.sorting import largest
from ..text import counted, number, signed
from .mistakes import rows_with

_NAMED = 5


@dataclass
class Miss:
    """A missed check, with what it was decided from."""

    judging: Judging
    check: Check
    measurement: Measurement
    #: Gives every gate on the same predictions, for advice that must not fail another.
    gates: Callable[[], Sequence[JudgedGate]]
    #: Gives the gate files that may be on the same predictions, but are not among those.
    untried: Callable[[], Sequence[str]] = tuple

    @property
    def plan(self) -> Plan:
        return self.measurement.plan

    @property
    def target(self) -> CheckTarget:
        return self.measurement.target

    def model_before(self) -> Sample | None:
        """The other model on the same rows, if the miss is about it."""
        is_compared = self.plan.metric.compares_sets or not {"min", "max"}.issuperset(self.check.missed)
        return (
            self.target.other
            if is_compared and self.plan.is_paired and self.plan.against != "trivial"
            else None
        )

    def largest_errors(self, title: str = "largest errors", of_change: str = "errors grew most") -> str:
        """By the metric's own account of each example or, if it gives none, by the task's losses."""
        sample, before = self.target.sample, self.model_before()
        own, other = (
            each.harms if each else None for each in (self.measurement.estimate, self.measurement.other)
        )
        if before is None:
            return self.worst_rows(title, np.asarray(sample.losses if own is None else own, float))
        rise = (
            sample.rise_over(before) if own is None or other is None else np.subtract(own, other, dtype=float)
        )
        return self.worst_rows(of_change, rise)

    def worst_values(self) -> str:
        """For a metric of a column."""
        sample, before, direction = self.target.sample, self.model_before(), self.plan.metric.direction
        if before is not None:
            return self.worst_rows("got worse", sample.rise_over(before))
        if self.plan.metric.reads == "failures":
            return self.first_rows("failed", sample.labels > 0)
        is_too_high = "max" in self.check.missed or ("min" not in self.check.missed and direction == "lower")
        badness = sample.labels * (1 if is_too_high else -1)
        distances = badness - badness.min()
        count = sample.measured_rows.count
        return self.worst_rows(
            "highest" if is_too_high else "lowest", distances * (count is None or count > 0)
        )

    def worst_by_own_metric(self) -> str:
        """The task's errors say nothing of what a user's metric minds, so only its own values can name examples."""
        if self.measurement.estimate.harms is None:
            return (
                "to see the examples behind this, give the metric one value for each, with per_example=True"
            )
        harms, direction = np.asarray(self.measurement.estimate.harms), self.plan.metric.direction
        has_value = np.ones(len(harms), bool)
        for sample in filter(None, (self.target.sample, self.model_before())):
            if (count := sample.measured_rows.count) is not None:
                has_value &= count > 0
        if self.model_before() is not None and self.measurement.other:
            return self.worst_rows("got worse", (harms - self.measurement.other.harms) * has_value)
        is_too_high = "max" in self.check.missed or ("min" not in self.check.missed and direction == "lower")
        badness = -harms if is_too_high == (direction == "higher") else harms
        return self.worst_rows("highest" if is_too_high else "lowest", (badness - badness.min()) * has_value)

    def first_rows(self, title: str, is_meant: Array) -> str:
        rows = rows_with(is_meant, self.target.sample.rows)
        return self._line(title, rows[:_NAMED], len(rows))

    def worst_rows(self, title: str, amounts: Array) -> str:
        rows = rows_with(amounts > 0, self.target.sample.rows)
        rows = rows[largest(amounts[rows], _NAMED)]
        return self._line(title, rows, len(rows))

    def _line(self, title: str, rows: Array, total: int) -> str:
        if not total:
            return ""
        namer = self.plan.dataset.examples_of[self.plan.rows_of].namer
        return f"{title}: {namer.name_rows(self.plan.partition.row_numbers(self.target.slices, rows), total)}"


# More rows change these values themselves, and not only their intervals. So they may a user's own metric.
_GROW_WITH_ROWS = ("tp", "fp", "fn", "tn", "support", "max_error")
_GROWTH_STEP, _MOST_STEPS = 1.02, 700
# An interval of this level leaves one value in five beyond each end.
_FOUR_IN_FIVE = 0.6


def hints(miss: Miss, with_remedy: bool) -> list[str]:
    """A remedy must hold for the whole gate, so one for each class is enough."""
    check, task, of_column = miss.check, miss.plan.dataset.task, miss.plan.metric.reads_column
    if miss.plan.metric.reads == "model":
        return []
    tally = None if of_column else task.tally(miss)
    lines = [
        ". ".join(
            filter(
                None, [tally or counted(check.rows or 0, *miss.plan.dataset.example_nouns), _interval(check)]
            )
        )
    ]
    if check.status == "warned" and check.judge == "best_case" and check.severity == "block":
        return [*lines, "the interval still reaches the limit, so this may be noise"]
    if check.judge == "worst_case":
        lines.append(rows_to_settle(miss))
    if miss.plan.metric.is_custom:
        return list(filter(None, [*lines, miss.worst_by_own_metric()]))
    if of_column:
        return list(filter(None, [*lines, miss.worst_values()]))
    if not miss.plan.dataset.is_merged:
        lines += task.rows_at_fault(miss)
    if check.rounding:
        rounding = number(check.rounding, digits=2)
        lines.append(f"scores were rounded on the cluster, which can move this by {rounding}")
    lines.append((with_remedy and task.remedy(miss)) or "")
    return list(filter(None, lines))


def _interval(check: Check) -> str:
    if check.confidence is None or check.interval is None:
        return ""
    level = f"{number(100 * check.confidence, [100])}% interval"
    if check.change_interval and check.change_limit is not None and set(check.missed) & set(CHANGE_LIMITS):
        return f"{level} of the change {_span(check.change_interval, check.change or 0, [check.change_limit], signed)}"
    return f"{level} {_span(check.interval, check.value or 0, [*check.limits.values(), 0, 1], number)}"


def _span(ends: Interval, value: float, landmarks: list[float], shown: Callable[..., str]) -> str:
    """No end is rounded onto the other side of the value."""
    low, high = (
        shown(end, landmarks) if end == value else shown(end, [*landmarks, value], 2) for end in ends
    )
    return f"{low} to {high}"


def rows_to_settle(miss: Miss) -> str:
    """For a value that meets its limits while its interval does not: the rows that pass four times in five."""
    gate, level, measurement = miss.judging.gate, miss.judging.level, miss.measurement
    if gate.metric in _GROW_WITH_ROWS or miss.plan.metric.is_custom or not miss.check.rows:
        return ""
    claims = [(measurement.value, measurement.interval, allowed_values(gate))]
    if measurement.other:
        changes = measurement.allowed_changes(gate)
        claims.append((measurement.change, measurement.change_interval, changes))

    def is_proven(step: int) -> bool:
        times = _GROWTH_STEP**step
        for value, interval, allowed in claims:
            # More rows will measure another value, so the interval must fit even when that one is unlucky.
            (low, high), (unlucky_low, unlucky_high) = interval(level, times), interval(_FOUR_IN_FIVE, times)
            span = low + unlucky_low - value, high + unlucky_high - value
            if not all(meets("worst_case", value, span, ends) for ends in allowed.values()):
                return False
        return True

    if not is_proven(_MOST_STEPS):
        return ""
    needed = miss.check.rows * _GROWTH_STEP ** bisect_left(range(_MOST_STEPS), True, key=is_proven)
    _, examples = miss.plan.dataset.example_nouns
    remedy = f"about {_rounded_up(needed):,} like these {miss.check.rows:,} would settle it"
    return f"too few {examples} to be sure: {remedy}"


def _rounded_up(rows: float) -> int:
    """To two significant digits."""
    unit: int = 10 ** max(0, math.floor(math.log10(rows)) - 1)
    return math.ceil(rows / unit) * unit
