"""From measured values and their limits to the status of a check."""

from dataclasses import dataclass

from ..errors import ModelgateError
from ..record import Check, Waiver
from ..spec import Gate
from ..stats import Interval
from ..stats.metric import UNIT
from ..text import exact, number
from .limits import Allowed, allowed_values, finite_end, meets, settled, unit_of
from .measurement import Measurement
from .verdict import today

# From this error rate on, a model is so poor that a `max` of 1 or 2 may be meant as it stands.
_POOR_RATE = 0.75


@dataclass
class Claim:
    """A value or a change, and the limits on it."""

    value: float
    interval: Interval | None
    rounding: float
    allowed: Allowed
    is_change: bool = False

    def missed(self, judge: str) -> list[str]:
        return [
            key
            for key, ends in self.allowed.items()
            if not meets(judge, self.value, self.interval, ends, self.rounding)
        ]


def claims_of(gate: Gate, measurement: Measurement, level: float | None) -> list[Claim]:
    """On the value and, if there is another set, on the change. Without a level they have no intervals."""
    metric, (own, others) = measurement.plan.metric, measurement.rounding
    values = allowed_values(gate)
    value = settled(measurement.value, map(finite_end, values.values()), unit_of(metric))
    claims = [Claim(value, measurement.interval(level) if level else None, own, values)]
    if measurement.other and (changes := measurement.allowed_changes(gate)):
        change = settled(measurement.change, map(finite_end, changes.values()), measurement.size)
        # A relative limit moves with the other value, and so with its rounding.
        drift = others * max(gate.limits[key] for key in changes) if gate.relative else 0.0
        interval = measurement.change_interval(level) if level else None
        claims.append(Claim(change, interval, own + others + drift, changes, is_change=True))
    return claims


def check_both_sides(gate: Gate, measurement: Measurement) -> None:
    """A lone limit on a signed error may be meant for its size. That is refused only where it would matter."""
    metric, value = measurement.plan.metric, measurement.value
    if (
        metric.direction is None
        and metric.range[0] < 0
        and not (metric.is_custom or metric.reads_column)
        and (gate.min is None) != (gate.max is None)
    ):
        limit, other = (gate.max, "min") if gate.min is None else (gate.min, "max")
        if limit and (value < -limit < 0 if other == "min" else value > -limit > 0):
            raise ModelgateError(
                f"{metric.name} is {number(value)}, far off on the side that this gate leaves open: add {other}: "
                f"{exact(-limit)} or, if that side does not matter, a wider {other}"
            )


def check_not_percent(gate: Gate, measurement: Measurement) -> None:
    """A lone `max` of 1 or more may be meant, so it is refused only where it would miss as a percentage."""
    metric, limit = measurement.plan.metric, gate.max or 0
    if gate.min is not None or not 1 <= limit < 100 * measurement.value:
        return
    if limit <= metric.plausible_max and measurement.value < _POOR_RATE:
        raise ModelgateError(
            f"{metric.name} is a fraction, here {number(measurement.value)}; for {exact(limit)}%, write "
            f"{exact(limit / 100)}, and if you do mean that much, add min: 0"
        )
    if metric.reads == "column" and metric.range == UNIT and gate.at is None:
        raise ModelgateError(
            f"{gate.column} is 0 or 1, so max: {exact(limit)} could not fail; for {exact(limit)}%, write "
            f"{exact(limit / 100)}, and if it is a count, add min: 0"
        )


def is_waived(gate: Gate) -> bool:
    return gate.waive is not None and today() <= gate.waive.until


def decide(check: Check, gate: Gate, claims: list[Claim]) -> None:
    check.missed = [key for claim in claims for key in claim.missed(gate.judge)]
    if not check.missed:
        # Under best_case, a value may miss without proof.
        check.missed = [key for claim in claims for key in claim.missed("estimate")]
        check.status, check.within_noise = "warned" if check.missed else "passed", bool(check.missed)
    elif gate.waive and is_waived(gate):
        check.status, check.waiver = "waived", Waiver(gate.waive.until, gate.waive.reason)
    else:
        check.status = "warned" if gate.severity == "warn" else "failed"
        if gate.waive:
            check.details.append(f"the waiver ran out on {gate.waive.until}: {gate.waive.reason}")
