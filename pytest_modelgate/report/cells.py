"""The numbers and words of a check, as every output shows them."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import NamedTuple, Protocol

from ..record import BLOCKING, Check, Loosening, Record
from ..record.analysis import Analysis, OverviewRow
from ..record.checks import Interval, RecordStruct, is_disparity, value_bounds
from ..record.models import Turnover
from ..text import (
    LONGEST_NAME,
    TOLERANCE,
    counted,
    exact,
    limit_text,
    listing,
    number,
    one_line,
    short_name,
    shorten,
)

#: Numbers that a figure must not be rounded onto or across.
Limits = Collection[float | None]
_LEAST_SHARE = 0.00001
SIGNS = {"passed": "✓", "failed": "✕", "skipped": "\N{EN DASH}"} | dict.fromkeys(
    ("error", "warned", "waived", "incomplete"), "!"
)


class _OfModel(Protocol):
    @property
    def file(self) -> str: ...
    @property
    def model(self) -> str | None: ...


class CheckCells(NamedTuple):
    """A check as a table row. What does not apply is empty."""

    value: str = ""
    interval: str = ""
    limit: str = ""
    reference: str = ""
    change: str = ""
    change_interval: str = ""
    change_limit: str = ""

    @property
    def limits(self) -> list[str]:
        return [text for text in (self.limit, self.change_limit and f"change {self.change_limit}") if text]


def cells(check: Check) -> CheckCells:
    bounds = value_bounds(check)
    change_limit, shown_limit = _change_limit(check)
    change_limits = check.change_limit, shown_limit
    value, reference = told_apart(check.value, check.reference, bounds)
    return CheckCells(
        value,
        span(check.interval, bounds),
        _value_limit(*bounds),
        reference,
        figure(check.change, change_limits, signed=True),
        span(check.change_interval, change_limits, signed=True),
        change_limit,
    )


def used_columns(rows: Iterable[CheckCells | RecordStruct]) -> set[str]:
    """The fields that any row fills, so that a table can leave out the others."""
    return {
        name for row in rows for name in type(row).__annotations__ if getattr(row, name) not in (None, "")
    }


def used_cells(rows: Iterable[CheckCells]) -> set[str]:
    """For a table whose one column of limits holds both kinds."""
    used = used_columns(rows)
    return used | {"limit"} if "change_limit" in used else used


def figure(value: float | None, limits: Limits = (), *, signed: bool = False, digits: int = 3) -> str:
    """A number that stays on its side of each limit, and of 1, which would read as a perfect score."""
    if value is None:
        return ""
    landmarks = (0, 1) if signed else (1,)
    lines = [limit for limit in (*limits, *landmarks) if limit is not None]
    text = number(value, lines, digits)
    return f"+{text}" if signed and value > 0 and text != "0" else text


def told_apart(value: float | None, other: float | None, limits: Limits) -> tuple[str, str]:
    """Two figures that stand side by side, and read the same only if they are."""
    for digits in range(3, 12):
        first, second = figure(value, limits, digits=digits), figure(other, limits, digits=digits)
        if first != second or value is None or other is None or math.isclose(value, other, rel_tol=TOLERANCE):
            break
    return first, second


def padded(ratio: str) -> str:
    """A ratio's figure with at least three decimals, so that a column lines up."""
    return "n/a" if not ratio else f"{float(ratio):.3f}" if len(ratio) < len("0.000") else ratio


def span(interval: Interval | None, limits: Limits = (), *, signed: bool = False) -> str:
    """An interval as `0.75 to 0.93`."""
    if interval is None:
        return ""
    ends = (end if abs(end) > TOLERANCE * (interval[1] - interval[0]) else 0.0 for end in interval)
    return " to ".join(figure(end, limits, signed=signed) for end in ends)


def with_span(value: str, interval: str) -> str:
    return f"{value} ({interval})" if interval else value


def percent(share: float, limits: Limits = ()) -> str:
    if 0 < share < _LEAST_SHARE and not any(0 < (limit or 0) < _LEAST_SHARE for limit in limits):
        return f"<{_LEAST_SHARE:.3%}"
    return f"{figure(100 * share, [100 * limit for limit in (*limits, 1) if limit is not None])}%"


def cutoff(value: float) -> str:
    """A cut-off rounded down, since rounding up would lose the rows that score exactly this."""
    return exact(float(Context(prec=4, rounding=ROUND_FLOOR).create_decimal(repr(value))))


def cutoff_range(ends: Interval) -> str:
    """A range rounded inwards, so that the cut-offs shown lie within it."""
    for places in range(3, 13):
        unit = Decimal(10) ** -places
        start, end = (
            float((Decimal(repr(edge)) / unit).to_integral_value(rounding) * unit)
            for edge, rounding in zip(ends, (ROUND_CEILING, ROUND_FLOOR), strict=True)
        )
        if start < end:
            return f"{exact(start)} to {exact(end)}"
    return repr(ends[1])


def cutoff_advice(analysis: Analysis, record: Record) -> str:
    """Release 0.1.0, whose records have no models, looked at one gate file at a time."""
    found = analysis.cutoffs
    if found is None or found.passing is None:
        return ""
    files = listing(found.tried or [analysis.file], longest=LONGEST_NAME)
    if found.passing:
        return f"No gate of {files} blocks with a cut-off of {listing(list(map(cutoff_range, found.passing)), 4)}."
    return f"No cut-off passes every gate {'on these predictions' if record.models else f'of {files}'}."


def nouns(analysis: Analysis) -> tuple[str, str]:
    """What the task calls one of its examples, and several."""
    return analysis.example_nouns or ("row", "rows")


def moment(time: datetime | None) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC") if time else ""


def origin(record: Record) -> str:
    """When the run was, and of which commit."""
    commit = record.provenance.commit if record.provenance else None
    return " · ".join(filter(None, [moment(record.created), commit and f"commit {commit[:12]}"]))


def turnover(rows: Turnover) -> str:
    return (
        f"{counted(rows.shared, 'row')} shared with the baseline; "
        f"{rows.added:,} added, {rows.removed:,} removed and {rows.relabelled:,} relabelled"
    )


def whole(name: str) -> str:
    """A name, shortened only if it is absurdly long."""
    return short_name(name, LONGEST_NAME)


def model_of(part: _OfModel) -> str:
    """The model's name. In a record of 0.1.0, the gate file or the test's module stands for it."""
    return part.model or part.file.partition("::")[0]


def revision_name(revision: str) -> str:
    """A branch's name, or a commit's hash as git abbreviates it."""
    return revision[:12] if re.fullmatch("[0-9a-f]{40,}", revision) else whole(revision)


def own_model(check: Check) -> str:
    """The name of the set that the check measures."""
    return whole(check.of or "predictions")


def other_model(check: Check) -> str:
    """The name of the set that the check compares with."""
    return "constant model" if check.against == "trivial" else whole(check.against or "baseline")


def method(check: Check) -> list[str]:
    """How the check was measured and judged, where that is not the default."""
    found = ["weighted"] if check.weighted else []
    if check.judge != "estimate":
        found.append(f"judged by the {check.judge.replace('_', ' ')}")
    if check.confidence not in (None, 0.95):
        found.append(f"{percent(check.confidence or 0)} intervals")
    if check.shared_rows is not None and check.change is None and check.status == "passed":
        found.append("the limit on the change was skipped: too few shared rows")
    return found


def is_compared_in_part(check: Check) -> bool:
    """Whether its reference and its change are of fewer rows than its value."""
    return check.change is not None and check.shared_rows not in (None, check.rows)


def adds_up(overview: Iterable[OverviewRow]) -> bool:
    """Whether each baseline plus its change is the model's value."""
    return all(
        math.isclose(row.baseline + row.change.value, row.model.value, abs_tol=TOLERANCE)
        for row in overview
        if row.change and row.baseline is not None
    )


def decline(check: Check) -> list[str]:
    """How the value stands to earlier releases."""
    found = []
    if check.decline is not None and (most := check.limits.get("max_decline")) is not None:
        distance = f"{figure(check.decline, [most])} worse" if check.decline > 0 else "no worse"
        found.append(f"{distance} than the best release (max_decline {_amount(most, check)})")
    return found


def decline_limit(check: Check) -> tuple[float, str] | None:
    """Under max_decline, the worst value that passes today: as a number and as text."""
    if check.decline is None or check.value is None or check.change is None or check.change_limit is None:
        return None
    worst = check.value - check.change + check.change_limit
    return worst, f"{'≤' if check.direction == 'lower' else '≥'} {figure(worst, [check.value])}"


def sensitivity(check: Check) -> str:
    """How small a fault a best_case check could have caught."""
    size = number(check.detectable or 0, digits=2)
    if is_disparity(check):
        fault = f"ratio {size} below" if "min_ratio" in check.limits else f"gap {size} above"
        return f"80% sure to catch a true {fault} the limit"
    if check.change is None:
        return f"80% sure to catch a true value {size} past the limit"
    fault = (
        "shortfall" if "min_improvement" in check.limits else "rise" if check.direction == "lower" else "drop"
    )
    return f"80% sure to catch a true {fault} of {size}"


def excuses(check: Check) -> list[str]:
    """Why a miss of this check does not block, or no longer is excused."""
    found = ["severity: warn"] if check.severity == "warn" else []
    if check.waiver:
        state = {"waived": "waived until", "failed": "waiver ended"}.get(check.status, "has a waiver until")
        found.append(f"{state} {check.waiver.until}: {shorten(check.waiver.reason, 200)}")
    return found


def place(check: Check) -> str:
    """`modelgate.yaml:7` or, as git names a file of another revision, `main:modelgate.yaml:7`."""
    return f"{revision_name(check.revision) + ':' if check.revision else ''}{check.file}:{check.line}"


def statement(check: Check) -> str:
    """The message alone. That of a gate file which cannot be parsed starts with its place."""
    return check.message.removeprefix(f"{check.file}:{check.line}: ")


def located(check: Check) -> str:
    """The message, after the place and the model that it is about."""
    model = "" if model_of(check) == check.file else f"{whole(model_of(check))}: "
    return f"{place(check)}: {model}{statement(check)}"


def base_advice(check: Check) -> list[str]:
    """What to do when the base branch's version of a gate blocks."""
    if not check.revision or check.status not in BLOCKING:
        return []
    return [
        f"this is the gate as {revision_name(check.revision)} has it: fix the model, or have the loosening allowed",
        "(pytest --modelgate-allow-loosening, modelgate check --allow-loosening, or the Action's label)",
    ]


def loosening_text(loosening: Loosening, arrow: str = "->") -> str:
    """Such as `recall[1]: min 0.9 -> 0.4`."""
    return (f"{whole(loosening.gate)}: " if loosening.gate else "") + loosening_change(loosening, arrow)


def loosening_change(loosening: Loosening, arrow: str) -> str:
    old, new = (shorten(value or "(not set)", 400) for value in (loosening.old, loosening.new))
    if loosening.key is None:
        return f"{'gate' if loosening.gate else 'model'} removed" + (f" (was {old})" if loosening.old else "")
    if loosening.gate:
        return f"{loosening.key} {old} {arrow} {new}"
    return f"{loosening.key} changed" + (f": {old} {arrow} {new}" if loosening.old or loosening.new else "")


def loosening_terms(record: Record) -> str:
    """What follows the word "loosened": since when, and whether that was allowed."""
    if record.base is None:
        return "since the last release"
    outcome = (
        "with permission: only today's gates count"
        if record.base.allows_loosening
        else "whose gates still count"
    )
    return f"since {revision_name(record.base.revision)}, {outcome}"


def explanation(check: Check) -> list[str]:
    """The lines under a message."""
    return check.details if check.status == "error" else check.details + excuses(check)


def notes(record: Record) -> list[str]:
    """What is worth knowing about the run, but changes no verdict."""
    skipped = ["the run had no baseline, so limits on the change were skipped"] if record.no_baseline else []
    return skipped + record.notes


def abridged(lines: list[str], most: int = 40) -> list[str]:
    """The first and the last lines, since a traceback ends with what matters."""
    if len(lines) <= most:
        return lines
    return [*lines[: most // 2], f"  … {len(lines) - most:,} more …", *lines[-most // 2 :]]


def account(checks: Sequence[Check]) -> list[str]:
    """Some checks in full, as lines of plain text."""
    lines = [line for check in checks for line in (located(check), *(f"  {x}" for x in explanation(check)))]
    advice = next(filter(None, map(base_advice, checks)), [])
    return [one_line(line) for line in (*lines, *(f"  {line}" for line in advice))]


def _value_limit(least: float | None, most: float | None) -> str:
    if least is None:
        return "" if most is None else f"≤ {limit_text(most)}"
    return f"≥ {limit_text(least)}" if most is None else f"{limit_text(least)} to {limit_text(most)}"


def _amount(limit: float, check: Check) -> str:
    return f"{limit_text(100 * limit)}%" if check.relative else limit_text(limit)


def _change_limit(check: Check) -> tuple[str, float | None]:
    """The strictest limit on the change, with its sign and in its units: as text, and as that text rounds it."""
    if check.change_limit is None or is_disparity(check):
        return "", None
    relation, better = ("≤", -1) if check.direction == "lower" else ("≥", 1)
    signs = {"max_regression": -1, "min_improvement": 1}
    gains = [sign * check.limits[key] for key, sign in signs.items() if key in check.limits]
    written = better * max(gains, default=0)
    unit = abs(check.reference or 0) if check.relative else 1
    # Otherwise max_decline is what sets it.
    is_written = bool(gains) and math.isclose(written * unit, check.change_limit, rel_tol=1e-9)
    if is_written and not check.relative:
        return f"{relation} {figure(written, [written], signed=True)}", None
    text = figure(check.change_limit, [check.change], signed=True)
    share = f" ({_amount(abs(written), check)})" if is_written and written else ""
    if not is_written and "max_decline" in check.limits:
        share = f" (max_decline {_amount(check.limits['max_decline'], check)})"
    return f"{relation} {text}{share}", float(text.replace(",", ""))
