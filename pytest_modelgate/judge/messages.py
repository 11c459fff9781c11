"""A decided check, as a sentence."""

import math

from ..data import SliceKey
from ..record import Check
from ..spec import CHANGE_LIMITS
from ..text import exact, limit_text, number, short_name, signed
from .limits import is_within
from .measurement import Measurement

CANNOT_FAIL = "rests on too few rows for best_case: not even the worst model would fail"
_WANTED = {
    "max_regression": "regression allowed",
    "min_improvement": "improvement required",
    "max_decline": "decline allowed",
}
_FLOORS = ("min", "min_ratio")


def slice_name(key: SliceKey) -> str:
    return ", ".join(
        f"{column}={'(blank)' if value is None else short_name(value)}" for column, value in key.items()
    )


def title(check: Check) -> str:
    place = f" in {slice_name(check.slice)}" if check.slice else ""
    return f"{check.subject}{place}{' (weighted)' if check.weighted else ''}"


def outcome(check: Check) -> str:
    """Speaks of the limits that were missed or, if none was, of all."""
    keys = check.missed or list(check.limits)
    clauses = []
    if of_value := [key for key in keys if key not in CHANGE_LIMITS]:
        clauses.append(_of_value(check, of_value))
    if check.change is not None and (of_change := [key for key in keys if key in CHANGE_LIMITS]):
        clauses.append(_of_change(check, of_change[-1]))
    assert check.value is not None
    return f"{title(check)} {', and '.join(clauses) or 'is ' + number(check.value)}"


def disparity_title(check: Check) -> str:
    return f"the {'gap' if 'max_gap' in check.limits else 'ratio'} in {title(check)}"


def disparity(check: Check, lowest: Measurement, highest: Measurement) -> str:
    low, high = (f"{number(end.value)} ({slice_name(end.target.key)})" for end in (lowest, highest))
    ends = f"from {low} to {high}" if "max_gap" in check.limits else f"{low} over {high}"
    return f"{disparity_title(check)}, {ends}, {_of_value(check, list(check.limits))}"


def _of_value(check: Check, keys: list[str]) -> str:
    assert check.value is not None
    limits = [check.limits[key] for key in keys]
    value = number(check.value, limits)
    named = [
        f"the {'minimum' if key in _FLOORS else 'maximum'} {limit_text(check.limits[key])}" for key in keys
    ]
    if not check.missed:
        return f"is {value}, which meets {' and '.join(named)}"
    is_floor = keys[0] in _FLOORS
    beyond = f"{'below' if is_floor else 'above'} {named[0]}"
    if not is_within(check.value, (limits[0], math.inf) if is_floor else (-math.inf, limits[0])):
        return f"is {value}, {beyond}"
    if check.judge == "worst_case" and check.interval:
        end = number(check.interval[0 if is_floor else 1], limits)
        return f"is {value}, but may be as {'low' if is_floor else 'high'} as {end}, {beyond}"
    return f"is {value}, but with its scores unrounded may be {beyond}"


def _of_change(check: Check, key: str) -> str:
    assert check.value is not None
    assert check.reference is not None
    assert check.change is not None
    assert check.change_limit is not None
    limit = check.limits[key]
    amount = f"{exact(limit * 100)}%" if check.relative else limit_text(limit)
    wanted = f"the {amount} {_WANTED[key]}"
    value = check.value if check.shared_rows is None else check.reference + check.change
    before, after = number(check.reference, [value]), number(value, [check.reference])
    against = "the constant model" if check.against == "trivial" else check.against
    other = "" if against == "baseline" else f" ({against})"
    if not check.change:
        moved = f"is unchanged at {number(value)}{other}"
    else:
        verb = "rose" if check.change > 0 else "fell"
        size = number(abs(check.change), [abs(check.change_limit)])
        moved = f"{verb} from {before}{other} to {after}, by {size}"
    if check.shared_rows not in (None, check.rows):
        moved += f" on the {check.shared_rows:,} that both have"
    if key == "max_decline":
        behind = number(check.decline or 0, [] if check.relative else [limit])
        moved += (
            f", and is {behind} behind the best release" if check.decline else ", and is behind no release"
        )
    if not check.missed:
        return f"{moved}, which meets {wanted}"
    beyond = f"{'short of' if key == 'min_improvement' else 'more than'} {wanted}"
    sign = 1 if check.direction == "higher" else -1
    if not is_within(sign * check.change, (sign * check.change_limit, math.inf)):
        return f"{moved}, {beyond}"
    if check.judge == "worst_case" and check.change_interval:
        end = signed(check.change_interval[0 if sign > 0 else 1], [check.change_limit])
        return f"{moved}, but the change may be {end}, {beyond}"
    return f"{moved}, but with the scores unrounded that may be {beyond}"
