"""The comparisons themselves."""

from typing import Any, TypeVar

from ..metrics import Array, Interval, Metric, Undefined
from ..spec import CHANGE_LIMITS, Gate

# Binary fractions make 0.90 - 0.89 a hair more than 0.01.
TOLERANCE = 1e-12
Values = TypeVar("Values", float, Array)
#: For each limit of a gate, the least and the most that the value or the change may be.
Allowed = dict[str, tuple[Any, Any]]
_NO_END = float("inf")


def allowed_values(gate: Gate) -> Allowed:
    ends = {"min": (gate.min, _NO_END), "max": (-_NO_END, gate.max)}
    return {key: pair for key, pair in ends.items() if None not in pair}


def allowed_changes(gate: Gate, metric: Metric, reference: float | Array) -> Allowed:
    if gate.relative and isinstance(reference, float) and abs(reference) <= TOLERANCE:
        raise Undefined("a relative limit means nothing when the other value is 0: remove relative")
    unit = abs(reference) if gate.relative else 1.0
    allowed = {}
    for key, sign in zip(CHANGE_LIMITS, (-1, 1), strict=True):
        if (limit := getattr(gate, key)) is not None:
            gain = sign * limit * unit
            allowed[key] = (gain + 0.0, _NO_END) if metric.direction == "higher" else (-_NO_END, 0.0 - gain)
    return allowed


def is_within(value: Values, ends: tuple[Any, Any]) -> Any:
    """False for NaN."""
    return (value >= ends[0] - TOLERANCE) & (value <= ends[1] + TOLERANCE)


def missed_by_any(span: Interval, allowed: Allowed) -> list[str]:
    """The limits that some value in the span misses."""
    return [
        key for key, ends in allowed.items() if not (is_within(span[0], ends) and is_within(span[1], ends))
    ]


def missed_by_all(span: Interval, allowed: Allowed) -> list[str]:
    """The limits that every value in the span misses."""
    low, high = span
    return [
        key
        for key, ends in allowed.items()
        if not (is_within(high, (ends[0], _NO_END)) and is_within(low, (-_NO_END, ends[1])))
    ]


def finite_end(ends: tuple[float, float]) -> float:
    return ends[1] if ends[0] == -_NO_END else ends[0]
