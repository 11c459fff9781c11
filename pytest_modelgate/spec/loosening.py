"""In what one version of a model's gates is easier to pass than an earlier one, or may be."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from ..redaction import without_credentials
from ..text import exact
from .keys import LIMITS, AllowedTurnover, Columns, Document, Gate, Inputs, Source
from .names import flow, gate_name

#: The keys of `predictions`, and its roles, that describe the new model and its file. A change is free to set them.
MODEL_KEYS = (
    "path",
    "fixture",
    "format",
    "encoding",
    "header",
    "records",
    "separator",
    "labels",
    "threshold",
    "score_type",
)
MODEL_ROLES = ("predicted", "score")
_FLOORS = ("min", "min_improvement", "min_ratio")
_JUDGES = ("best_case", "estimate", "worst_case")
#: Naming these for the first time only lets the run check more.
_HARMLESS_TO_ADD = ("classes", "model", "releases", "id")


class Change(NamedTuple):
    """As in `record.Loosening`."""

    gate: str | None
    key: str | None
    old: str | None
    new: str | None
    #: The place among the new gates of the one that changed.
    place: int | None = None


def loosenings(old: Document, new: Document, others: Sequence[Gate] = ()) -> list[Change]:
    """Their paths must be relative to the same folder. `others` are further gates on the same predictions."""
    before, after = settings(old), settings(new)
    changes = [
        Change(None, key, _text(before.get(key)), _text(after.get(key)))
        for key in differences(old, new)
        if not _is_harmless(key, before.get(key), after.get(key))
    ]
    return [*changes, *_loosened_gates(old, new, others)]


def settings(document: Document) -> dict[str, Any]:
    """All that bears on the gates' values but the new model's own keys, by such names as `baseline.threshold`."""
    found = {
        key: getattr(document, key) for key in (*Inputs.__struct_fields__, "joint_confidence", "releases")
    }
    for key in ("predictions", "truth", "baseline", "sets", "columns", "score_type", "threshold", "features"):
        del found[key]
    found |= {
        f"test_set.{key}": share for key, share in asdict(found.pop("test_set") or AllowedTurnover()).items()
    }
    found |= {
        f"columns.{role}": said for role, said in asdict(document.columns).items() if role not in MODEL_ROLES
    }
    for name, source in document.sources.items():
        keys, roles = asdict(source), asdict(source.columns)
        if name == "predictions":
            keys |= dict.fromkeys(MODEL_KEYS)
            roles |= dict.fromkeys(MODEL_ROLES)
        else:
            found[name] = keys.pop("path") or {"fixture": keys.pop("fixture")}
        if name not in ("predictions", "truth"):
            keys["score_type"] = source.score_type or document.score_type
            roles |= {role: getattr(own_columns(document, source), role) for role in MODEL_ROLES}
        del keys["columns"]
        found |= {f"{name}.{key}": value for key, value in keys.items()}
        found |= {f"{name}.columns.{role}": said for role, said in roles.items()}
    return {key: value for key, value in found.items() if value is not None}


def own_columns(document: Document, source: Source) -> Columns:
    """The source's columns, with those of the model's outputs that the top of the file names for it."""
    shared = {role: getattr(document.columns, role) for role in MODEL_ROLES}
    return replace(
        source.columns, **{role: shared[role] for role in shared if getattr(source.columns, role) is None}
    )


def sources_in_use(document: Document) -> set[str]:
    """The names of those that some gate reads."""
    named = {name for gate in document.gates for name in (gate.of, gate.against)}
    return {name for name in document.sources if name not in document.sets or name in named}


def differences(old: Document, new: Document) -> list[str]:
    """The `settings` that differ, but for those of other models that the old gates do not read."""
    before, after = settings(old), settings(new)
    ignored = {*old.sources, *new.sources} - {"truth", *sources_in_use(old)}
    dropped = {name for name in old.sources if name not in new.sources}
    return [
        key
        for key in before | after
        if before.get(key) != after.get(key)
        and not any(key.startswith(f"{name}.") for name in ignored | dropped)
        and key not in ignored
        and not ("truth" not in old.sources and key.startswith("truth."))
    ]


def _is_harmless(key: str, old: Any, new: Any) -> bool:
    if key.startswith("test_set."):
        return bool(new <= old)
    if key == "joint_confidence":
        return new is None or (old is not None and new <= old)
    if key == "model":
        return new is not None
    if key in ("invalid_predictions", "positive"):
        return (old, new) in (("wrong", "error"), (None, "1"))
    return old is None and key.rpartition(".")[2] in _HARMLESS_TO_ADD


def _loosened_gates(old: Document, new: Document, others: Sequence[Gate]) -> Iterator[Change]:
    befores, afters = ([_normal(gate, each) for gate in each.gates] for each in (old, new))
    in_force = [*afters, *(_normal(gate, new) for gate in others)]
    # A gate that was there before, just as it is, succeeds no other.
    unclaimed = [place for place, gate in enumerate(afters) if gate not in befores]
    for written, gate in zip(old.gates, befores, strict=True):
        if gate in afters:
            continue
        lost = [key for key in gate.limits if all(_weaker_in(gate, each, [key]) for each in in_force)]
        if not lost:
            continue
        name = written.name or gate_name(written)
        kin = [
            place
            for place in unclaimed
            if afters[place].metric == gate.metric or (written.name and new.gates[place].name == written.name)
        ]
        if not kin:
            yield Change(
                name, None, ", ".join(f"{key} {exact(limit)}" for key, limit in gate.limits.items()), None
            )
            continue
        with_limit = [place for place in kin if not afters[place].limits.keys().isdisjoint(lost)]
        place = min(with_limit or kin, key=lambda place: len(_weaker_in(gate, afters[place], lost)))
        for key in _weaker_in(gate, afters[place], lost):
            was, now = (_text(getattr(each, key)) for each in (written, new.gates[place]))
            yield Change(name, key.removesuffix("_"), was, now, place)


def _normal(gate: Gate, document: Document) -> Gate:
    """Equal for two spellings of one gate."""
    is_of_positive = gate.class_ == (document.positive or "1")
    return replace(
        gate,
        name=None,
        class_=None if is_of_positive else gate.class_,
        classes=gate.classes and sorted(gate.classes),
        weighted=False if gate.weighted is False else None,
        where=gate.where
        and {
            column: sorted([kept] if isinstance(kept, str) else kept)
            if isinstance(kept, str | list)
            else kept
            for column, kept in gate.where.items()
        },
        by=sorted(gate.slice_columns) or None,
        against=gate.against or "baseline",
    )


def _nears_limit(gate: Gate, was: object, now: object) -> bool:
    """Whether a setting with which the value rises has moved towards the gate's only limit."""
    if not (isinstance(was, float | int) and isinstance(now, float | int)):
        return False
    return list(gate.limits) == ["max" if now > was else "min"]


#: By key, whether the second gate is at least as strict as the first in it. In any other key they must be equal.
_IS_AS_STRICT: dict[str, Callable[[Gate, Gate], bool]] = {
    "judge": lambda old, new: _JUDGES.index(new.judge) >= _JUDGES.index(old.judge),
    "confidence": lambda old, new: (
        old.judge != new.judge
        or old.judge == "estimate"
        or (new.confidence > old.confidence) == (new.judge == "worst_case")
    ),
    "severity": lambda old, new: new.severity == "block",
    "waive": lambda old, new: not new.waive or bool(old.waive and new.waive.until <= old.waive.until),
    "min_rows": lambda old, new: (new.min_rows or 0) <= (old.min_rows or 0),
    "zero_division": lambda old, new: new.zero_division is None,
    "on_error": lambda old, new: new.on_error is None or _nears_limit(old, old.on_error, new.on_error),
    "at": lambda old, new: old.metric == "quantile" and _nears_limit(old, old.at, new.at),
    "better": lambda old, new: not old.limits_change,
    "relative": lambda old, new: not old.limits_change,
    "against": lambda old, new: new.limits_change and not old.limits_change,
}


def _weaker_in(old: Gate, new: Gate, limits: Sequence[str]) -> list[str]:
    """The keys by which `new` may pass a model that misses one of these limits of `old`."""

    def is_as_strict(key: str) -> bool:
        was, now = getattr(old, key), getattr(new, key)
        if key not in LIMITS:
            return was == now or (key in _IS_AS_STRICT and _IS_AS_STRICT[key](old, new))
        if key not in limits or (key == "max_regression" and new.min_improvement is not None):
            return True
        return now is not None and (now >= was if key in _FLOORS else now <= was)

    return [key for key in Gate.__struct_fields__ if not is_as_strict(key)]


def _text(value: object) -> str | None:
    """As a gate file would write it."""
    if value is None or isinstance(value, str | float):
        return exact(value) if isinstance(value, float) else value and without_credentials(value)
    return without_credentials(flow(without_blanks(value)).replace("'", ""))


def without_blanks(value: object) -> Any:
    """Plain lists and mappings, without the keys that are not set."""
    if isinstance(value, msgspec.Struct):
        return {
            field.encode_name: without_blanks(given)
            for field in msgspec.structs.fields(value)
            if (given := getattr(value, field.name)) != field.default
        }
    if isinstance(value, dict):
        return {key: without_blanks(each) for key, each in value.items()}
    return list(map(without_blanks, value)) if isinstance(value, list) else value
