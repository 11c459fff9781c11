"""The summary for a CI step or a pull request, in GitHub's Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from ..record import Check, Loosening, Record
from ..text import counted, one_line, shorten
from .budget import Budget
from .cells import (
    abridged,
    account,
    cells,
    loosening_terms,
    loosening_text,
    model_of,
    notes,
    other_model,
    with_span,
)
from .gates import MISSED, GateChecks, by_gate, by_status, misses, tally
from .models import ModelResults, by_model, loosened_models, loosenings, own_reasons

Item = TypeVar("Item")

MOST_CHECKS = 5
_ICONS = {"passed": "✅", "failed": "❌", "error": "❌", "skipped": "⏭️"}
_MODELS_HEAD = ("Verdict", "Model", "Gates")
_CHANGES_HEAD = ("Status", "Gate", "Value", "Against", "Change (interval)", "Limit", "Remarks")
_GATES_HEAD = ("Status", "Gate", "Value (interval)", "Limit", "Remarks")
# A backslash does not stop GitHub from linking mentions, references, hashes and addresses; a code span does.
_PLAIN_WORD = re.compile(
    r"(?!.*(?:gh-\d|[0-9a-f]{7}))\(?[+-]?[^\W_]+(?:(?:['-]|[.,](?=\d))[^\W_]+)*%?\)?[.,;:]?", re.IGNORECASE
)


def render_markdown(record: Record, limit: int = 60_000) -> str:
    """At most `limit` bytes. Each section leaves room for those after it."""
    gates = by_status(by_gate(record.checks))
    models = by_model(record, gates)
    compared = [gate for gate in gates if gate.worst.change is not None]
    others = [gate for gate in gates if gate.worst.change is None and gate.status not in MISSED]
    # With several models, each line starts with the name of its own.
    prefixes = {model.name: f"{_code(model.name)}: " if models[1:] else "" for model in models}
    remarked = [
        *(f"**Note:** {_prose(note)}" for note in notes(record)),
        *(
            f"**Study** {prefixes[model_of(study)]}{_code(study.name)}: {_prose(study.reading)}"
            for study in record.studies
        ),
    ]
    not_run = [f"{prefixes[each.model]}{_code(each.gate)}" for each in record.not_run]
    is_named = len(models) == 1 and any(gate.model != gate.file for gate in gates)
    summary = (f"{_code(models[0].name)}, " if is_named else "") + tally(gates, "gate")
    page = _Page(f"## {_icon(record.verdict)} Model gates: {record.verdict}\n\n{summary}", limit)
    loosened = f"### ⚠️ Loosened {_prose(loosening_terms(record))}\n"
    page.section(loosened, loosenings(record), _loosening, "loosening", 0.5)
    page.section("", record.reasons, lambda reason: f"- **Reason:** {_prose(reason)}", "reason", 0.2)
    if models[1:]:
        page.section(_table("Models", _MODELS_HEAD), models, partial(_model_row, record), "model", 0.3)
    page.section("### Missed gates", misses(gates), partial(_miss, prefixes), "missed gate", 0.6)
    page.section("### Not run\n", not_run, "- {}".format, "unrun gate", 0.1)
    page.section(_table("Changes", _CHANGES_HEAD), compared, partial(_change_rows, prefixes), "change", 0.5)
    title = "Other gates" if len(others) < len(gates) else "Gates"
    page.section(_table(title, _GATES_HEAD), others, partial(_gate_row, prefixes), "gate", 0.7)
    page.section("### Notes and studies\n", remarked, "- {}".format, "note", 1)
    return page.text()


class _Page:
    _CUT = "\n_Left out for want of space: {}. The JSON record has everything._"
    _CUT_BYTES = 260

    def __init__(self, heading: str, limit: int) -> None:
        self._limit = limit
        self._budget = Budget(limit - len(heading.encode()) - self._CUT_BYTES)
        self._lines = [heading]
        self._left_out: list[str] = []

    def section(
        self, head: str, items: Sequence[Item], show: Callable[[Item], str], noun: str, share: float
    ) -> None:
        """Show the first `items` under `head`, in at most a `share` of the bytes that are left."""
        pieces = (show(item) if index else f"\n{head}\n{show(item)}" for index, item in enumerate(items))
        taken = self._budget.take(pieces, int(share * self._budget.left))
        self._lines += taken
        if len(taken) < len(items):
            self._left_out.append(counted(len(items) - len(taken), noun))

    def text(self) -> str:
        cut = [self._CUT.format(", ".join(self._left_out))] if self._left_out else []
        whole = "\n".join([*self._lines, *cut, ""])
        return whole.encode(errors="backslashreplace")[: self._limit].decode(errors="ignore")


def _loosening(group: list[Loosening]) -> str:
    return f"- {_code(loosened_models(group))}: {_code(loosening_text(group[0]))}"


def _model_row(record: Record, model: ModelResults) -> str:
    said = _prose("; ".join([model.summary, *own_reasons(model, record)]))
    status = (
        f"{_icon('failed')} held back"
        if model.about.held_back_by
        else model.verdict and _status(model.verdict)
    )
    return _row(status or "", _code(model.name), said)


def _miss(prefixes: dict[str, str], gates: list[GateChecks]) -> str:
    gate = gates[0]
    names = ", ".join(_code(each.name) for each in gates[:5])
    names += f" and {len(gates) - 5:,} more" if gates[5:] else ""
    checks = _shown(gate)
    lines = [shorten(line, 800) for line in abridged(account(checks))]
    if gate.is_split:
        lines.append(f"the worst {len(checks)} of {tally(gate.checks, 'check')}")
    body = "\n".join(lines)
    fence = _fence(body, 3)
    return f"\n{_status(gate.status)} {prefixes[gate.model]}{names}\n\n{fence}text\n{body}\n{fence}"


def _shown(gate: GateChecks) -> list[Check]:
    return [check for check in gate.checks[:MOST_CHECKS] if check.status in MISSED] or [gate.worst]


def _change_rows(prefixes: dict[str, str], gate: GateChecks) -> str:
    def rows() -> Iterator[str]:
        for check in _shown(gate):
            row = cells(check)
            name = prefixes[gate.model] + _name(gate, check)
            said = _remarks(gate) if check is gate.worst else ""
            against = row.reference and f"{row.reference} {_code(other_model(check))}"
            change = with_span(row.change, row.change_interval)
            yield _row(_status(check.status), name, row.value, against, change, ", ".join(row.limits), said)

    return "\n".join(rows())


def _gate_row(prefixes: dict[str, str], gate: GateChecks) -> str:
    row = cells(gate.worst)
    value = with_span(row.value, row.interval)
    name = prefixes[gate.model] + _name(gate, gate.worst)
    return _row(_status(gate.status), name, value, ", ".join(row.limits), _remarks(gate))


def _name(gate: GateChecks, check: Check) -> str:
    return _code(gate.name) + (f" {_code(gate.label(check))}" if gate.is_split else "")


def _remarks(gate: GateChecks) -> str:
    said = [f"worst of {tally(gate.checks, 'check')}"] if gate.is_split else []
    said += [gate.worst.message] if gate.status == "skipped" else []
    return _prose("; ".join(said + gate.remarks))


def _icon(status: str) -> str:
    return _ICONS.get(status, "⚠️")


def _status(status: str) -> str:
    return f"{_icon(status)} " + (f"**{status}**" if status in MISSED else status)


def _table(title: str, head: Sequence[str]) -> str:
    return f"### {title}\n\n{_row(*head)}\n{_row(*['---'] * len(head))}"


def _row(*texts: str) -> str:
    # Parsers disagree about a backslash before an escaped bar, so a space keeps the two apart.
    return "| " + " | ".join(text.replace("\\|", "\\ |").replace("|", "\\|") for text in texts) + " |"


def _prose(text: str) -> str:
    """A sentence, with every word that could be taken for markup in a code span."""
    words = one_line(shorten(text, 1000)).split()
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else _code_word(word) for word in words)


def _code_word(word: str) -> str:
    """The sentence's punctuation stays outside the span, as does half a pair of brackets."""
    core = word.rstrip(".,;:" if "(" in word else ".,;:)") or word
    start = "(" if core[1:] and core.startswith("(") and ")" not in core else ""
    return start + _code(core.removeprefix(start)) + word[len(core) :]


def _code(text: str) -> str:
    text = one_line(shorten(text, 1200))
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
