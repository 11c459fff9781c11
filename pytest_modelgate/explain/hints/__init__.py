"""The two or three lines under a miss that say what to do next."""

from ...record import Check
from ...spec import CHANGE_LIMITS
from ...text import number, signed
from .counts import rows_to_settle, tally
from .cutoff import nearest_cutoff
from .miss import Miss
from .rows import rows_at_fault

__all__ = ["Miss", "hints"]


def hints(miss: Miss) -> list[str]:
    check = miss.check
    lines = [". ".join(filter(None, [tally(miss), _interval(check)]))]
    if check.status == "warned" and check.judge == "best_case" and check.severity == "block":
        return [*lines, "the interval still reaches the limit, so this may be noise"]
    if check.judge == "worst_case":
        lines.append(rows_to_settle(miss))
    if not miss.plan.dataset.is_merged:
        lines += rows_at_fault(miss)
    if check.rounding:
        rounding = number(check.rounding, digits=2)
        lines.append(f"scores were rounded on the cluster, which can move this by {rounding}")
    lines.append(nearest_cutoff(miss))
    return list(filter(None, lines))


def _interval(check: Check) -> str:
    if check.confidence is None or check.interval is None:
        return ""
    level = f"{number(100 * check.confidence, [100])}% interval"
    if check.change_interval and check.change_limit is not None and set(check.missed) & set(CHANGE_LIMITS):
        low, high = (signed(end, [check.change_limit], 2) for end in check.change_interval)
        return f"{level} of the change {low} to {high}"
    landmarks = [*check.limits.values(), 0, 1, check.value or 0]
    low, high = (number(end, landmarks, 2) for end in check.interval)
    return f"{level} {low} to {high}"
