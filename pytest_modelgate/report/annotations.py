"""GitHub Actions' workflow commands, which put a message on the line of each missed or loosened gate."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..record import BLOCKING, Loosening, Record
from ..text import counted, one_line, shorten
from .budget import Budget
from .cells import abridged, base_advice, explanation, located, loosening_terms, loosening_text, whole
from .gates import GateChecks, by_gate, by_status, tally
from .models import loosened_models, loosenings

# GitHub shows ten annotations of each level for a step, and cuts a message at 4,096 characters.
MOST_PER_LEVEL = 10
_MESSAGE_BYTES = 3_700
_LINE_BREAK = "%0A"


class _Annotation(NamedTuple):
    file: str
    #: None where today's file has no line for it.
    line: int | None
    title: str
    message: Iterable[str]


def annotations(record: Record, locate: Callable[[str], str]) -> list[str]:
    """`locate` turns a check's file into a path relative to the workspace."""
    gates = by_status(by_gate(record.checks))
    has_many_models = len({gate.model for gate in gates}) > 1
    errors, warnings = (
        [_of_gate(gate, has_many_models) for gate in gates if gate.status in statuses]
        for statuses in (BLOCKING, ("warned", "waived"))
    )
    loosened = [_of_loosening(group, record) for group in loosenings(record)]
    commands = []
    for level, found in ("error", errors), ("warning", loosened + warnings):
        commands += [_command(level, each, locate(each.file)) for each in found[:MOST_PER_LEVEL]]
        if rest := found[MOST_PER_LEVEL:]:
            more = counted(len(rest), "more gate")
            if level == "warning" and (hidden := loosened[MOST_PER_LEVEL:]):
                more += f", {len(hidden):,} of them loosened"
            commands[-1] += f"{_LINE_BREAK}See the summary for {more}."
    return commands


def _of_gate(gate: GateChecks, has_many_models: bool) -> _Annotation:
    model = f"{whole(gate.model)}: " if has_many_models or gate.model != gate.file else ""
    line = None if gate.worst.revision else gate.worst.line
    return _Annotation(gate.file, line, f"{model}{gate.name} ({gate.status})", _message(gate))


def _of_loosening(group: list[Loosening], record: Record) -> _Annotation:
    message = f"{loosened_models(group)}: {loosening_text(group[0])}", f"Loosened {loosening_terms(record)}"
    return _Annotation(group[0].file, group[0].line, "Loosened", message)


def _command(level: str, annotation: _Annotation, path: str) -> str:
    line = "" if annotation.line is None else f",line={max(1, annotation.line)}"
    properties = f"file={_property(path)}{line},title={_property(shorten(annotation.title, 250))}"
    lines = Budget(_MESSAGE_BYTES).take(_escaped(shorten(line, 900)) for line in annotation.message)
    return f"::{level} {properties}::{_LINE_BREAK.join(lines)}"


def _message(gate: GateChecks) -> Iterator[str]:
    worst = gate.worst
    # A log shows the message without its title and place.
    yield located(worst) if worst.revision or gate.model != gate.file else worst.message
    yield from base_advice(worst)
    yield from abridged(explanation(worst), 20)
    if gate.is_split:
        yield tally(gate.checks, "check")
        yield from (check.message for check in gate.checks[1:5] if check.status == gate.status)


def _escaped(text: str) -> str:
    return one_line(text).replace("%", "%25")


def _property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")
