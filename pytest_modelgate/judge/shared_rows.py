"""Judging a gate when the baseline has only some of today's rows: its value on all, and its change on those."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from ..data import Dataset, identity
from ..errors import NoRows
from ..record import Check
from ..record.checks import RANK, is_disparity
from ..spec import CHANGE_LIMITS, LIMITS, Gate, Placed
from . import messages
from .gates import Judging, compared_set
from .limits import allowed_values
from .measurement import Judged

_CHANGE_FIELDS = (
    "reference",
    "change",
    "change_interval",
    "change_limit",
    "decline",
    "detectable",
    "shared_rows",
)


def judgings(
    placed: Placed[Gate], dataset: Dataset, may_lack_baseline: bool, with_intervals: bool = True
) -> list[Judging]:
    """One or, if the gate's limits are on different rows, that of its value and that of its change."""
    gate = placed.keys
    if dataset.shared is None or "baseline" not in (gate.of, compared_set(gate, dataset)):
        return [Judging(placed, dataset, may_lack_baseline, with_intervals)]
    if gate.of == "baseline" or not gate.limits_change:
        return [Judging(placed, dataset.shared, False, with_intervals)]
    of_value = structs.replace(gate, relative=False, **dict.fromkeys(CHANGE_LIMITS))
    of_change = structs.replace(gate, **{key: None for key in LIMITS if key not in CHANGE_LIMITS})
    found = [Judging(replace(placed, keys=of_value), dataset, False, with_intervals)]
    try:
        change = Judging(replace(placed, keys=of_change), dataset.shared, False, with_intervals)
    except NoRows:
        return found
    change.has_other_limits = bool(allowed_values(gate))
    return [*found, change]


def joined(gate: Gate, values: Sequence[Judged], changes: Sequence[Judged]) -> Iterator[Check]:
    """One check for each slice and class, from the checks of both halves of a gate."""
    by_place = {_place(each.check): each.check for each in changes if each.has_rows}
    for check in (each.check for each in values):
        change = None if is_disparity(check) else by_place.pop(_place(check), None)
        yield check if is_disparity(check) else _joined(gate, check, change)
    yield from (check for check in by_place.values() if check.rows)


def _place(check: Check) -> object:
    return identity(check.slice or {}), check.class_


def _joined(gate: Gate, value: Check, change: Check | None) -> Check:
    own = {"limits": gate.slice_limits, "relative": gate.relative, "against": "baseline"}
    if change is None or change.status == "skipped":
        why = (
            "the baseline has none of these rows"
            if change is None
            else f"on the shared rows, {change.message}"
        )
        if value.status == "passed" and not allowed_values(gate):
            value.status, value.message = "skipped", f"{messages.title(value)} was not compared, as {why}"
        elif value.status != "skipped":
            value.details.append(f"the limit on the change was skipped, as {why}")
        return structs.replace(value, **own, shared_rows=change.rows if change else 0)
    if value.status in ("error", "skipped") or change.status == "error":
        return min(change, value, key=lambda check: RANK[check.status])
    # A miss within noise is the mildest of those that only warn.
    worst = min(change, value, key=lambda check: (RANK[check.status], check.within_noise))
    alike = [
        each
        for each in (value, change)
        if (each.status, each.within_noise) == (worst.status, worst.within_noise)
    ]
    check = structs.replace(
        value,
        **own,
        **{field: getattr(change, field) for field in _CHANGE_FIELDS},
        **{field: getattr(worst, field) for field in ("status", "waiver", "within_noise")},
        missed=[key for each in alike for key in each.missed],
        details=list(dict.fromkeys(line for each in alike for line in each.details)),
        rounding=max(value.rounding or 0, change.rounding or 0) or None,
    )
    check.message = messages.outcome(check)
    return check
