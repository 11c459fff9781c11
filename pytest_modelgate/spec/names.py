"""Gates as text. A test's name leaves out the limits, so that it outlasts a change of limit."""

import math
from collections.abc import Iterable

import yaml

from ..text import exact, one_line, shorten
from .keys import Condition, Gate, Parameters, Study, Values, Where, as_list
from .rules import STUDY_KINDS


def flow(value: object) -> str:
    """One line of YAML, to paste into a gate file."""
    text = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return text.strip()[1:-1]


def describe_where(where: Where | None) -> list[str]:
    """Such as `region=EU|NA`, `age>=65` and `split!=train`."""
    parts = []
    for column, kept in (where or {}).items():
        if not isinstance(kept, Condition):
            parts.append(f"{column}={_alternatives(kept)}")
        elif kept.not_ is not None:
            parts.append(f"{column}!={_alternatives(kept.not_)}")
        else:
            ends = [(sign, end) for sign, end in ((">=", kept.min), ("<=", kept.max)) if end is not None]
            parts += [f"{column}{sign}{exact(end) if isinstance(end, float) else end}" for sign, end in ends]
    return parts


def _alternatives(values: Values) -> str:
    return shorten("|".join(value.strip() or "(blank)" for value in as_list(values)))


def describe_parameters(measure: Parameters) -> dict[str, str]:
    """Those that change the value and are short enough for a name. The column is named apart."""
    given = {
        key: getattr(measure, key) for key in Parameters.__struct_fields__ if key not in ("column", "better")
    }
    given |= {key: "|".join(as_list(value)) for key, value in sorted((measure.params or {}).items())}
    return {
        key: value if isinstance(value, str) else exact(value)
        for key, value in given.items()
        if isinstance(value, str | float | int)
    }


def gate_name(gate: Gate) -> str:
    scope = gate.column or gate.class_ or gate.average or ("per-class" if gate.per_class else None)
    parts = [f"{gate.metric}[{scope}]" if scope else gate.metric]
    parts += [f"{key}-{value}" for key, value in describe_parameters(gate).items() if key != "on_error"]
    if isinstance(gate.threshold, float | int):
        parts.append(f"threshold-{exact(gate.threshold)}")
    if gate.of != "predictions":
        parts.append(f"of-{gate.of}")
    if gate.against:
        parts.append(f"against-{gate.against}")
    if gate.where:
        parts += ["where", *describe_where(gate.where)]
    if gate.by:
        parts += ["by", *gate.slice_columns]
    return "-".join(parts)


def study_name(study: Study) -> str:
    return f"{next(kind for kind in STUDY_KINDS if getattr(study, kind))}[{study.metric}]"


class Namer:
    """Hands out names that are unique in a file and safe in a pytest node id."""

    def __init__(self, chosen: Iterable[str | None]) -> None:
        self._taken = {_safe(name) for name in chosen if name}
        self._repeats: dict[str, int] = {}

    def name(self, chosen: str | None, derived: str) -> str:
        if chosen:
            return _safe(chosen)
        name = stem = _safe(derived)
        while name in self._taken:
            self._repeats[stem] = self._repeats.get(stem, 1) + 1
            name = f"{stem}-{self._repeats[stem]}"
        self._taken.add(name)
        return name


def _safe(name: str) -> str:
    return one_line(name).replace("::", ":_")
