"""The comparisons themselves."""

from collections.abc import Iterable
from typing import Any, TypeVar

from ..spec import CHANGE_LIMITS, Gate
from ..stats import Array, Interval, Metric, Undefined
from ..text import TOLERANCE

Values = TypeVar("Values", float, Array)
#: For each limit of a gate, the least and the most that the value or the change may be.
Allowed = dict[str, tuple[Any, Any]]
_NO_END = float("inf")
_SUBTRACTION_ERROR = 1e-12


def allowed_values(gate: Gate) -> Allowed:
    ends = {"min": (gate.min, _NO_END), "max": (-_NO_END, gate.max)}
    return {key: pair for key, pair in ends.items() if None not in pair}


def allowed_changes(gate: Gate, metric: Metric[Any], reference: float, decline: float) -> Allowed:
    """`decline` is how far the reference already lies behind the best release."""
    if gate.relative and not settled(reference, [0.0], unit_of(metric)):
        raise Undefined("a relative limit means nothing when the other value is 0: remove relative")
    is_higher = metric.direction == "higher"
    allowed = {}
    for key in CHANGE_LIMITS:
        if (limit := getattr(gate, key)) is not None:
            used = decline if key == "max_decline" else 0.0
            amount = limit * abs(reference + (used if is_higher else -used)) if gate.relative else limit
            gain = amount if key == "min_improvement" else settled(used - amount, [0.0], used)
            allowed[key] = (gain + 0.0, _NO_END) if is_higher else (-_NO_END, 0.0 - gain)
    return allowed


def is_within(value: Values, ends: tuple[Any, Any]) -> Any:
    """False for NaN."""
    return (value >= ends[0] - TOLERANCE * abs(ends[0])) & (value <= ends[1] + TOLERANCE * abs(ends[1]))


def settled(difference: float, landmarks: Iterable[float], size: float) -> float:
    """A difference of numbers of about `size` carries their rounding error, so near a landmark it is on it."""
    nearest = min(landmarks, key=lambda mark: abs(mark - difference), default=difference)
    return nearest if abs(nearest - difference) <= _SUBTRACTION_ERROR * size else difference


def unit_of(metric: Metric[Any]) -> float:
    """1 for a metric that is itself a difference from 1 or from chance, as r2 and mcc are, and otherwise 0."""
    return float(metric.range[0] < 0 and metric.range[1] == 1)


def meets(
    judge: str, value: Values, interval: tuple[Any, Any] | None, ends: Interval, rounding: float = 0.0
) -> Any:
    """The pass rule: whether a value with this interval is within one limit's ends. False for NaN."""
    low, high = (value, value) if judge == "estimate" or interval is None else interval
    # Rounding must never be what lets a gate pass, so it narrows a best case and widens the others.
    if judge == "best_case":
        return is_within(high - rounding, (ends[0], _NO_END)) & is_within(low + rounding, (-_NO_END, ends[1]))
    return is_within(low - rounding, ends) & is_within(high + rounding, ends)


def finite_end(ends: tuple[float, float]) -> float:
    return ends[1] if ends[0] == -_NO_END else ends[0]
