"""A check's key, by which it is found again in other records."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from ..record import Check
from ..record.checks import is_disparity
from ..spec import Condition, Gate, Measure, Values, as_list

_MEASURE_KEYS = dict(zip(Measure.__struct_fields__, Measure.__struct_encode_fields__, strict=True))


def set_keys(checks: Iterable[Check], gate: Gate, blank_in: Sequence[str] = ()) -> None:
    for check in checks:
        check.key = check_key(
            gate, check.slice, check.class_, is_disparity(check) and list(check.limits), blank_in
        )
        if gate.limits_change and gate.against in (None, "baseline") and not is_disparity(check):
            check.loose_key = loose_key(gate, check.slice, check.class_)


def check_key(
    gate: Gate,
    slice_: Mapping[str, str | None] | None,
    class_: str | None,
    across: list[str] | bool = False,
    blank_in: Sequence[str] = (),
) -> str:
    """Two checks get the same key just when they measure the same thing, of the same set, on the same rows."""
    # A slice of `by` has the key of the `where` that picks its rows.
    rows = {column: _condition(kept) for column, kept in (gate.where or {}).items()}
    rows |= {column: [value or ""] for column, value in (slice_ or {}).items()}
    parts = _measure(gate) | {
        "class": class_ or gate.class_,
        "where": rows or None,
        "blank_in": blank_in or None,
    }
    if not slice_ and gate.by:
        parts |= {"by": sorted(gate.slice_columns), "across": across}
    return hashlib.sha256(msgspec.json.encode(_given(parts), order="sorted")).hexdigest()[:16]


def loose_key(gate: Gate, slice_: Mapping[str, str | None] | None, class_: str | None) -> str:
    """The key without the settings that seldom change a value, so that editing one does not end a history."""
    plain = msgspec.structs.replace(gate, zero_division=None, weighted=None, on_error=None, classes=None)
    return "~" + check_key(plain, slice_, class_)


def _measure(gate: Gate) -> dict[str, Any]:
    parts = {key: getattr(gate, field) for field, key in _MEASURE_KEYS.items()}
    return parts | {
        "of": gate.of,
        "better": None,
        "classes": sorted(gate.classes) if gate.classes and gate.average else None,
        "weighted": False if gate.weighted is False else None,
        # The other set belongs to the limit, unless the metric itself compares two sets.
        "against": None if gate.limits_change or gate.against == "baseline" else gate.against,
    }


def _condition(kept: Values | Condition) -> object:
    if not isinstance(kept, Condition):
        return sorted(set(as_list(kept)))
    return _given(
        {"min": kept.min, "max": kept.max, "not": None if kept.not_ is None else _condition(kept.not_)}
    )


def _given(parts: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that are not set, so that one added in a later release changes no check's key."""
    return {key: value for key, value in parts.items() if value is not None}
