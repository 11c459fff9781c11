"""Plain text: the body of a failing test, and the summary at the end of a run."""

from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import combining, east_asian_width

from ..record import BLOCKING, Check, Record
from ..record.checks import worst_first
from ..text import counted, one_line
from .cells import (
    CheckCells,
    account,
    cells,
    located,
    loosening_terms,
    loosening_text,
    model_of,
    notes,
    other_model,
    whole,
)
from .gates import MISSED, GateChecks, by_gate, by_status, misses, tally
from .models import ModelResults, by_model, loosened_models, loosenings, own_reasons

Line = tuple[str, str | None]

MOST_FAILURES = 10
MOST_GATES = 60
MOST_MISSED_CHECKS = 5
MOST_ERRORS = 10
MOST_NOT_RUN = 10
_COLOURS = {"passed": "green", "failed": "red", "error": "red"}
_STATUS_WIDTH = len("skipped  ")
_REMARK_WIDTH = 68


class _Row(NamedTuple):
    """A line of the table. One without `numbers` is free text, and takes no part in the columns."""

    status: str
    name: str
    numbers: tuple[str, ...] = ()


def failure_text(checks: list[Check]) -> str:
    """What a failing test says: the worst of its checks that block."""
    blocking = worst_first(check for check in checks if check.status in BLOCKING)
    lines = account(blocking[:MOST_FAILURES])
    if rest := blocking[MOST_FAILURES:]:
        lines.append(f"and {tally(rest, 'more check')}")
    return "\n".join(lines)


def summary_lines(record: Record, width: int = 80) -> list[Line]:
    """What was loosened, the table of gates, the errors, the notes and the verdicts: each line with its colour."""
    gates = by_gate(record.checks)
    models = by_model(record, gates)
    prefixes = {model.name: f"{whole(model.name)}: " if models[1:] else "" for model in models}
    not_run = [f"not run  {prefixes[each.model]}{whole(each.gate)}" for each in record.not_run]
    lines = [
        *_loosened(record),
        *_table(gates, prefixes, width),
        *_first([(line, "yellow") for line in not_run], MOST_NOT_RUN, "more not run"),
        *_errors(gates),
        *((f"{prefixes[model_of(study)]}{study.name}: {study.reading}", None) for study in record.studies),
        *((f"note: {note}", "yellow") for note in notes(record)),
        *((reason, _colour(record.verdict)) for reason in record.reasons),
        *_first([_verdict(model, record) for model in models if models[1:]], MOST_GATES, "more, none worse"),
        (f"verdict: {record.verdict} ({tally(gates, 'gate')})", _colour(record.verdict)),
    ]
    return [(one_line(text), colour) for text, colour in lines]


def _colour(status: str) -> str | None:
    return _COLOURS.get(status, "yellow") if status else None


def _first(lines: list[Line], most: int, others: str) -> list[Line]:
    rest = lines[most:]
    return [*lines[:most], (f"and {len(rest):,} {others}", rest[0][1])] if rest else lines


def _loosened(record: Record) -> Iterator[Line]:
    if record.loosened:
        yield f"LOOSENED {loosening_terms(record)}", "yellow"
        entries = [f"  {loosened_models(group)}: {loosening_text(group[0])}" for group in loosenings(record)]
        yield from _first([(entry, "yellow") for entry in entries], MOST_GATES, "more loosened")
        yield "", None


def _verdict(model: ModelResults, record: Record) -> Line:
    verdict = f"{model.standing} ({model.summary})" if model.verdict else model.summary
    said = "; ".join([verdict, *own_reasons(model, record)])
    return f"model {whole(model.name)}: {said}", _colour(model.verdict or "")


def _errors(gates: list[GateChecks]) -> Iterator[Line]:
    errors = misses(gate for gate in gates if gate.status == "error")
    for first, *others in errors[:MOST_ERRORS]:
        shared = f" (in {len(others) + 1:,} gates)" if others else ""
        yield located(first.worst) + shared, "red"
    if rest := errors[MOST_ERRORS:]:
        yield f"and {counted(len(rest), 'more error')}", "red"


def _table(gates: list[GateChecks], prefixes: dict[str, str], width: int) -> Iterator[Line]:
    """The other model stands beside the value where the width allows, and else on a line below it."""
    ranked = by_status(gates)
    kept = set(ranked[:MOST_GATES])
    # The base branch's gates are judged last, but belong with their model's.
    order = {model: place for place, model in enumerate(dict.fromkeys(gate.model for gate in gates))}
    shown = sorted((gate for gate in gates if gate in kept), key=lambda gate: order[gate.model])
    others = {other_model(gate.worst) for gate in shown if gate.worst.reference is not None}
    rows = list(_rows(shown, prefixes, beside=others.pop())) if len(others) == 1 else []
    if not rows or _STATUS_WIDTH + sum(size + 2 for size in _widths(rows) if size) - 2 > width:
        rows = list(_rows(shown, prefixes, beside=None))
    yield from _aligned(rows, width)
    if rest := ranked[MOST_GATES:]:
        yield f"and {tally(rest, 'more gate')}", None


def _rows(gates: list[GateChecks], prefixes: dict[str, str], beside: str | None) -> Iterator[_Row]:
    if any(gate.worst.value is not None for gate in gates):
        compared = (one_line(beside), "change", "interval") if beside else ()
        yield _Row("", "gate", ("value", "interval", *compared, "limit"))
    for gate in gates:
        yield from _gate_rows(gate, prefixes[gate.model] + gate.name, bool(beside))


def _gate_rows(gate: GateChecks, name: str, beside: bool) -> Iterator[_Row]:
    if gate.is_split:
        yield _Row(gate.status, f"{name} ({tally(gate.checks, 'check')})")
        missed = [check for check in gate.checks[:MOST_MISSED_CHECKS] if check.status in MISSED]
        shown = missed or gate.checks[:2]
        for check in shown:
            yield from _check_rows(check, f"  {gate.label(check)}", beside)
        if rest := gate.checks[len(shown) :]:
            yield _Row("", f"  and {len(rest):,} more")
    else:
        yield from _check_rows(gate.worst, name, beside)
    if gate.status == "skipped":
        yield _Row("", f"  {gate.worst.message}")
    yield from (_Row("", f"  {line}") for line in _filled(gate.remarks))


def _filled(remarks: list[str]) -> list[str]:
    """Short remarks share a line."""
    lines: list[str] = []
    for remark in remarks:
        if lines and len(lines[-1] + remark) < _REMARK_WIDTH:
            lines[-1] += f"; {remark}"
        else:
            lines.append(remark)
    return lines


def _check_rows(check: Check, name: str, beside: bool) -> Iterator[_Row]:
    # Not every console can write ≥ and ≤.
    row = CheckCells(*(cell.replace("≥", ">=").replace("≤", "<=") for cell in cells(check)))
    name = one_line(name)
    if check.value is None:
        yield _Row(check.status, name)
    elif beside:
        compared = row.reference, row.change, row.change_interval
        yield _Row(check.status, name, (row.value, row.interval, *compared, ", ".join(row.limits)))
    else:
        yield _Row(check.status, name, (row.value, row.interval, row.limit))
        if row.change:
            indent = "    " if name.startswith("  ") else "  "
            label = one_line(f"{indent}vs {other_model(check)} {row.reference}")
            yield _Row("", label, (row.change, row.change_interval, row.change_limit))


def _aligned(rows: list[_Row], width: int) -> Iterator[Line]:
    """Names give way to numbers: one too long for its column gets a line of its own."""
    longest, *widths = _widths(rows) or [0]
    room = min(longest, max(16, width - _STATUS_WIDTH - sum(size + 2 for size in widths)))
    for status, name, numbers in rows:
        start = (status.upper() if status in BLOCKING else status).ljust(_STATUS_WIDTH)
        if numbers and _length(name) > room:
            yield start + name, _colour(status)
            start, name = " " * _STATUS_WIDTH, ""
        columns = zip((name, *numbers), (room, *widths), strict=False)
        text = "  ".join(cell + " " * (size - _length(cell)) for cell, size in columns)
        yield (start + text).rstrip(), _colour(status)


def _widths(rows: list[_Row]) -> list[int]:
    columns = zip(*((row.name, *row.numbers) for row in rows if row.numbers), strict=True)
    return [max(map(_length, column)) for column in columns]


def _length(text: str) -> int:
    """The width on a terminal."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text if not combining(letter))
