"""From measured values and their limits to the status of a check."""

from dataclasses import dataclass

from ..metrics import Interval
from ..record import Check, Waiver
from ..spec import Gate
from .limits import Allowed, missed_by_all, missed_by_any
from .verdict import today


@dataclass
class Claim:
    """A value or a change, and the limits on it."""

    value: float
    interval: Interval | None
    rounding: float
    allowed: Allowed

    def missed(self, judge: str) -> list[str]:
        low = high = self.value
        if judge != "estimate" and self.interval is not None:
            low, high = self.interval
        if judge == "best_case":
            # Rounding must never be what lets a gate pass, so it narrows this interval and widens the others.
            return missed_by_all((low + self.rounding, high - self.rounding), self.allowed)
        return missed_by_any((low - self.rounding, high + self.rounding), self.allowed)


def is_waived(gate: Gate) -> bool:
    return gate.waive is not None and today() <= gate.waive.until


def decide(check: Check, gate: Gate, claims: list[Claim]) -> None:
    check.missed = [key for claim in claims for key in claim.missed(gate.judge)]
    if not check.missed:
        # Under best_case, a value may miss without proof.
        check.missed = [key for claim in claims for key in claim.missed("estimate")]
        check.status = "warned" if check.missed else "passed"
    elif gate.waive and is_waived(gate):
        check.status, check.waiver = "waived", Waiver(gate.waive.until, gate.waive.reason)
    else:
        check.status = "warned" if gate.severity == "warn" else "failed"
        if gate.waive:
            check.details.append(f"the waiver ran out on {gate.waive.until}: {gate.waive.reason}")
