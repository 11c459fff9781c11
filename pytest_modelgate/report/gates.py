"""Checks gathered by gate, in the order and with the counts that every output shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..record import Check
from ..record.checks import RANK, WORST_FIRST, is_disparity, worst_first
from ..text import counted
from .cells import (
    CheckCells,
    cells,
    decline,
    excuses,
    is_compared_in_part,
    method,
    model_of,
    other_model,
    revision_name,
    sensitivity,
    used_cells,
    whole,
)

#: The statuses of a check that did not meet its limits, whether or not it blocks.
MISSED = WORST_FIRST[:4]
#: A chart of a gate has its ten worst checks, or up to thirty that missed.
_LEAST_DRAWN, _MOST_DRAWN = 10, 30


class Measured(NamedTuple):
    """A gate's checks that have a value, by kind. Values of different kinds are not comparable."""

    slices: list[Check]
    gaps: list[Check]
    ratios: list[Check]


class GateChecks:
    """The checks of one gate, worst first. The gate has the status of the worst."""

    def __init__(self, checks: list[Check], suffix: str = "") -> None:
        """`suffix` tells apart the gates that a Python test makes on one line, as in a loop."""
        self.checks = worst_first(checks) if len(checks) > 1 else checks
        self.worst = self.checks[0]
        self.file, self.status, self.model = self.worst.file, self.worst.status, model_of(self.worst)
        revision = self.worst.revision
        self.name = whole(self.worst.gate) + suffix
        self.name += f" as of {revision_name(revision)}" if revision else ""
        self.example_nouns = "row", "rows"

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
    def drawn(self) -> Measured:
        missed = sum(check.status in MISSED for check in self.measured.slices)
        most = min(max(_LEAST_DRAWN, missed), _MOST_DRAWN)
        return Measured(*(checks[:most] for checks in self.measured))

    @property
    def is_drawn_whole(self) -> bool:
        return sum(map(len, self.drawn)) == len(self.checks)

    @property
    def used_cells(self) -> set[str]:
        """Checks of a kind differ only in whether they have a change."""
        kinds = (
            {check.change is None: check for check in checks} for checks in ([self.worst], *self.measured)
        )
        return used_cells(cells(check) for kind in kinds for check in kind.values())

    def size(self, check: Check) -> str:
        """How many examples a slice has, and how many its change is of."""
        compared = f", {check.shared_rows:,} compared" if is_compared_in_part(check) else ""
        is_told = check.slice or compared
        return (
            counted(check.rows, *self.example_nouns) + compared if is_told and check.rows is not None else ""
        )

    @cached_property
    def comparison(self) -> str:
        """Why its numbers may not add up, if they may not."""
        check = next(filter(is_compared_in_part, self.checks), None)
        if check is None:
            return ""
        rows = (
            self.example_nouns[1] if self.is_split else counted(check.shared_rows or 0, *self.example_nouns)
        )
        return (
            f"compared only on the {rows} with results from both, "
            f"so {other_model(check)} plus change may not be the value"
        )

    @cached_property
    def remarks(self) -> list[str]:
        """What a reader must know to take the gate's numbers and status rightly."""
        worst = self.worst
        noise = ["the miss is within noise"] if worst.within_noise else []
        return [
            *method(worst),
            *filter(None, [self.comparison]),
            *decline(worst),
            *self._sensitivities(),
            *noise,
            *excuses(worst),
        ]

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
    """A gate checks each class and slice once, so one that comes again starts the next call of it."""
    calls: dict[tuple[object, str | None], list[dict[object, Check]]] = defaultdict(lambda: [{}])
    for check in checks:
        made = calls[(check.model, check.revision, check.file, check.line, check.gate), check.loaded_as]
        target = (
            check.class_,
            repr(check.slice),
            check.pooled,
            is_disparity(check) and "min_ratio" in check.limits,
        )
        if target in made[-1]:
            made.append({})
        made[-1][target] = check
    sources = Counter(gate for gate, _ in calls)
    found = []
    for (gate, loaded_as), made in calls.items():
        on = f" on {whole(loaded_as)}" if loaded_as and sources[gate] > 1 else ""
        for call, each in enumerate(made, 1):
            found.append(GateChecks(list(each.values()), on + f" (call {call})" * (call > 1)))
    return found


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
