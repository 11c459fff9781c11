"""Checks gathered by gate, in the order and with the counts that every output shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..record import Check
from ..record.checks import RANK, WORST_FIRST, is_disparity, worst_first
from ..text import counted
from .cells import CheckCells, cells, comparison, excuses, method, model_of, revision_name, sensitivity, whole

#: The statuses of a check that did not meet its limits, whether or not it blocks.
MISSED = WORST_FIRST[:4]


class Measured(NamedTuple):
    """A gate's checks that have a value, by kind. Values of different kinds are not comparable."""

    slices: list[Check]
    gaps: list[Check]
    ratios: list[Check]


class GateChecks:
    """The checks of one gate, worst first. The gate has the status of the worst."""

    def __init__(self, checks: list[Check]) -> None:
        self.checks = worst_first(checks) if len(checks) > 1 else checks
        self.worst = self.checks[0]
        self.file, self.status, self.model = self.worst.file, self.worst.status, model_of(self.worst)
        revision = self.worst.revision
        self.name = whole(self.worst.gate) + (f" as of {revision_name(revision)}" if revision else "")

    @property
    def has_many_checks(self) -> bool:
        return len(self.checks) > 1

    @property
    def is_split(self) -> bool:
        """Whether its checks are of slices or classes, and so need labels."""
        return self.has_many_checks or self.worst.slice is not None

    @cached_property
    def cells(self) -> CheckCells:
        """Those of the worst check."""
        return cells(self.worst)

    @cached_property
    def measured(self) -> Measured:
        kinds = Measured([], [], [])
        for check in self.checks:
            if check.value is not None:
                disparities = kinds.ratios if "min_ratio" in check.limits else kinds.gaps
                (disparities if is_disparity(check) else kinds.slices).append(check)
        return kinds

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader must know to take the gate's numbers and status rightly."""
        worst = self.worst
        noise = ["the miss is within noise"] if worst.within_noise else []
        return [*method(worst), *comparison(worst), *self._sensitivities(), *noise, *excuses(worst)]

    def _sensitivities(self) -> Iterator[str]:
        """For each kind of check, what even the least sensitive one could have caught."""
        for checks in self.measured:
            if known := [check for check in checks if check.detectable is not None]:
                weakest = max(known, key=lambda check: check.detectable or 0)
                where = f" in the least sensitive check ({self.label(weakest)})" if known[1:] else ""
                yield sensitivity(weakest) + where

    @cached_property
    def _has_many_classes(self) -> bool:
        return any(check.class_ != self.worst.class_ for check in self.checks)

    def label(self, check: Check) -> str:
        """What tells one check from the gate's others."""
        parts = []
        if check.class_ and self._has_many_classes:
            parts.append(f"{check.class_noun} {whole(check.class_)}")
        if is_disparity(check):
            parts.append(f"{'ratio' if 'min_ratio' in check.limits else 'gap'} between slices")
        elif check.pooled:
            parts.append(f"{check.pooled:,} small slices together")
        else:
            for column, value in (check.slice or {}).items():
                parts.append(f"{whole(column)}={'(blank)' if value is None else whole(value)}")
        return ", ".join(parts) or whole(check.subject or check.gate)


def by_gate(checks: Iterable[Check]) -> list[GateChecks]:
    grouped = defaultdict(list)
    for check in checks:
        grouped[check.model, check.revision, check.file, check.line, check.gate].append(check)
    return [GateChecks(group) for group in grouped.values()]


def by_status(gates: Iterable[GateChecks]) -> list[GateChecks]:
    return sorted(gates, key=lambda gate: RANK[gate.status])


def misses(gates: Iterable[GateChecks]) -> list[list[GateChecks]]:
    """The missed gates, worst first. Each is alone in its list, but for a model's gates that share one error."""
    grouped = defaultdict(list)
    for gate in by_status(gate for gate in gates if gate.status in MISSED):
        error = gate.model, gate.worst.revision, gate.worst.message
        grouped[error if gate.status == "error" else gate].append(gate)
    return list(grouped.values())


def tally(items: Sequence[Check] | Sequence[GateChecks], noun: str) -> str:
    """`8 gates: 2 failed, 6 passed`."""
    counts = Counter(item.status for item in items)
    parts = [
        counted(counts[status], "error") if status == "error" else f"{counts[status]:,} {status}"
        for status in WORST_FIRST
        if counts[status]
    ]
    return f"{counted(len(items), noun)}: {', '.join(parts)}" if parts else f"no {noun}s"
