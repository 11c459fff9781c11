"""One decided comparison, and the order in which checks matter."""

import math
from collections.abc import Iterable
from datetime import date
from typing import Literal

from msgspec import Struct, field

Status = Literal["passed", "failed", "error", "warned", "waived", "skipped"]
BLOCKING = ("failed", "error")
Interval = tuple[float, float]
WORST_FIRST: tuple[Status, ...] = ("failed", "error", "warned", "waived", "passed", "skipped")
RANK = {status: rank for rank, status in enumerate(WORST_FIRST)}


class RecordStruct(Struct, omit_defaults=True):
    """A piece of the record. Fields that do not apply are left out of the JSON."""


class Waiver(RecordStruct):
    until: date
    reason: str


class Check(RecordStruct):
    gate: str
    file: str
    line: int
    status: Status
    message: str
    #: Lines to show under the message: counts, intervals and what to do next.
    details: list[str] = []
    #: What was measured, in words, without the slice: "recall of class 1".
    subject: str | None = None
    metric: str | None = None
    direction: Literal["higher", "lower"] | None = None
    class_: str | None = field(name="class", default=None)
    #: What the task calls one of its classes.
    class_noun: str = "class"
    average: str | None = None
    weighted: bool = False
    #: The `by` columns as text. Empty for a check of `max_gap` or `min_ratio`.
    slice: dict[str, str | None] | None = None
    #: How many slices, each too small to judge alone, the check takes together.
    pooled: int | None = None
    rows: int | None = None
    of: str | None = None
    against: str | None = None
    #: As in the gate: min, max, max_regression, min_improvement, max_decline, max_gap or min_ratio.
    limits: dict[str, float] = {}
    relative: bool = False
    #: The keys of `limits` that were not met.
    missed: list[str] = []
    value: float | None = None
    interval: Interval | None = None
    reference: float | None = None
    change: float | None = None
    change_interval: Interval | None = None
    #: The worst `change` that passes, with its sign, in the metric's own units.
    change_limit: float | None = None
    judge: Literal["estimate", "worst_case", "best_case"] = "estimate"
    #: The level of the intervals, after any widening across the gate's checks.
    confidence: float | None = None
    #: Under best_case, the smallest true drop, or distance past the limit, that would block four times in five.
    detectable: float | None = None
    #: The most by which scores rounded on a cluster can have moved the value or the change.
    rounding: float | None = None
    severity: Literal["block", "warn"] = "block"
    waiver: Waiver | None = None
    #: The model's name: the gate file's `name`, or else the path of the gate file or test module.
    model: str | None = None
    #: The same for the same measure, set and slice, whatever the gate's name, place, limits or judge.
    key: str | None = None
    #: Under `test_set` or `on_error: skip`, the rows on which `reference` and `change` are measured.
    shared_rows: int | None = None
    #: Under `max_decline`, how far the value lies below the best of all releases.
    decline: float | None = None
    #: Whether it is `warned` only because best_case found no proof of the miss.
    within_noise: bool = False
    #: The git revision that the gate is from, if it is not today's. `file` and `line` are then of that revision.
    revision: str | None = None
    #: For a change from the baseline: stays when `key` changes by a setting such as `zero_division`.
    loose_key: str | None = None
    #: In a Python test, the name of the predictions. One that it loads again is numbered: `p.csv (load 2)`.
    loaded_as: str | None = None


def worst_first(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=urgency)


def urgency(check: Check) -> tuple[int, bool, float]:
    """A sort key: by status, then gaps and ratios before slices, then by the distance from the limit."""
    return RANK[check.status], not is_disparity(check), _headroom(check)


def is_disparity(check: Check) -> bool:
    """Whether it is about how far apart the slices lie."""
    return check.slice == {}


def value_bounds(check: Check) -> tuple[float | None, float | None]:
    """The least and the most that the value may be."""
    if is_disparity(check):
        return check.limits.get("min_ratio"), check.limits.get("max_gap")
    return check.limits.get("min"), check.limits.get("max")


def change_bounds(check: Check) -> tuple[float | None, float | None]:
    """The least and the most that the change may be."""
    return (None, check.change_limit) if check.direction == "lower" else (check.change_limit, None)


def _headroom(check: Check) -> float:
    """How far inside its nearest limit a check is. Without limits, how good its value is."""
    if check.value is None:
        return math.inf
    room = []
    for number, (least, most) in (check.value, value_bounds(check)), (check.change, change_bounds(check)):
        if number is not None and least is not None:
            room.append(number - least)
        if number is not None and most is not None:
            room.append(most - number)
    return min(room) if room else -check.value if check.direction == "lower" else check.value
