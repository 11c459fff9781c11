"""What a best_case check is able to catch: whether any model could fail it, and how small a fault."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..record import Check
from ..spec import Gate
from ..stats import (
    Undefined,
    UnpairedSpread,
    detectable_distance,
    detectable_drop,
    detectable_unpaired_drop,
    joint_level,
    widest_margin,
)
from .decision import claims_of
from .measurement import Measurement, read


class Capacity:
    """Among how many tests a gate's check could still be failed, since each further test widens its interval."""

    def __init__(self, gate: Gate, most_tests: int) -> None:
        self.gate, self.most_tests = gate, most_tests
        self._by_counts: dict[object, int] = {}

    def of(self, measurement: Measurement) -> int:
        """0 if no model fails even as the only test. It rests on the truth and the other set, not on this model."""
        gate, plan, target = self.gate, measurement.plan, measurement.target
        if not (plan.metric.needs or plan.view.column) or _has_room_to_fail(
            gate, measurement, joint_level(gate.confidence, self.most_tests)
        ):
            return self.most_tests
        # Thousands of rare classes have few different counts.
        counts = target.sample.signature(plan.metric, target.args, target.other) or target
        if counts not in self._by_counts:
            self._by_counts[counts] = self._of_extreme_models(measurement)
        return self._by_counts[counts]

    def _of_extreme_models(self, measurement: Measurement) -> int:
        capacity, misses = 0, False
        for extreme in extreme_measurements(measurement):
            with suppress(Undefined):
                misses |= any(claim.missed("estimate") for claim in claims_of(self.gate, extreme, None))
                capacity = self._most_tests_that_block(extreme, capacity)
            if capacity == self.most_tests:
                break
        # What is worst for a user's own metric is only a guess, which is wrong if it does not even miss the limit.
        return self.most_tests if measurement.plan.metric.is_custom and not misses else capacity

    def _most_tests_that_block(self, measurement: Measurement, at_least: int) -> int:
        def passes(tests: int) -> bool:
            return not is_blocked(self.gate, measurement, joint_level(self.gate.confidence, tests))

        if passes(at_least + 1):
            return at_least
        return bisect_left(range(1, self.most_tests + 1), True, at_least, key=passes)


def is_blocked(gate: Gate, measurement: Measurement, level: float) -> bool:
    return any(claim.missed("best_case") for claim in claims_of(gate, measurement, level))


def _has_room_to_fail(gate: Gate, measurement: Measurement, level: float) -> bool:
    """Spares most checks the measuring of further models."""
    below, above = measurement.spread.reach
    for claim in claims_of(gate, measurement, None):
        margin = widest_margin(
            measurement.change_spread if claim.is_change else measurement.spread, below + above, level
        )
        if any(
            claim.value - below + margin < least or claim.value + above - margin > most
            for least, most in claim.allowed.values()
        ):
            return True
    return False


def extreme_measurements(measurement: Measurement) -> Iterator[Measurement]:
    for sample in measurement.target.sample.extreme_models(measurement.target.args):
        with suppress(Undefined):
            yield read(measurement.plan, replace(measurement.target, sample=sample))


def detectable(check: Check, measurement: Measurement, level: float) -> float | None:
    """For a limit on the change if there is one, and else for that on the value."""
    metric = measurement.plan.metric
    if measurement.spread.is_maximum:
        # However far the true maximum lies, a sample may not show it.
        return None
    if check.change_limit is not None:
        side, spread = -1 if metric.direction == "higher" else 1, measurement.change_spread
        # Under min_improvement nothing is allowed, and the result is the shortfall from that.
        allowed = max(0.0, side * check.change_limit)
        if isinstance(spread, UnpairedSpread):
            limit = measurement.reference + check.change_limit
            beyond = detectable_unpaired_drop(spread, measurement.value, limit, side, metric.range, level)
        else:
            beyond = detectable_drop(spread, side, allowed, level)
        to_worst = abs(
            metric.range[side > 0] - measurement.reference - (0 if allowed else check.change_limit)
        )
        return min(allowed + beyond, to_worst)
    sides = {"min": -1, "max": 1}
    if metric.direction and len(check.limits) > 1:
        sides.pop("max" if metric.direction == "higher" else "min")
    distances = [
        detectable_distance(
            measurement.spread, measurement.value, check.limits[key], side, metric.range, level
        )
        for key, side in sides.items()
        if key in check.limits
    ]
    return max(distances, default=None)
