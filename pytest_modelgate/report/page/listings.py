"""The lists that grow with a run: its gates, its remarks and what it read."""

from collections.abc import Sequence

from markupsafe import Markup

from ...record import Check, Fingerprint, Inputs
from ...text import counted, shorten
from ..budget import Budget
from ..cells import cells, other_model, remarks
from ..gates import Gate, tally
from .cards import change_reading, value_reading
from .charts import gauge
from .elements import NOTHING, badge, joined, left_out, noted, section, table, tag

MOST_GATES = 200
MOST_GAUGES = 40
MOST_INPUTS = 60
_GATES_HEAD = ("Status", "Gate", "Value", "Against", "Change", "Limit", "")


def remark_list(texts: Sequence[str], budget: Budget, most: int, title: str = "") -> Markup:
    items = budget.take((tag("li", shorten(text, 1000)) for text in texts), most)
    listed = joined([tag("ul", *items, kind="notes"), left_out(len(texts) - len(items), "remark")])
    return section(title, listed) if title else listed


def gate_table(gates: Sequence[Gate], budget: Budget, most: int) -> Markup:
    has_many_files = len({gate.file for gate in gates}) > 1
    rows = [_gate_row(gate, has_many_files, len(gates) <= MOST_GAUGES) for gate in gates[:MOST_GATES]]

    def show(count: int) -> Markup:
        rest = f"Not shown: {tally(gates[count:], 'more gate')}." if gates[count:] else ""
        return joined([table(_GATES_HEAD, rows[:count], "gates"), tag("p", rest, kind="aside")])

    lead = "Under each number is its interval: 95%, unless the gate says otherwise."
    has_intervals = any(gate.worst.interval for gate in gates)
    return section("All gates", *budget.shrink(show, len(rows), most), lead=lead if has_intervals else "")


def input_table(inputs: Sequence[Inputs], budget: Budget, most: int) -> Markup:
    read = [(each.file, fingerprint) for each in inputs for fingerprint in each.fingerprints]
    rows = [
        (shorten(file, 80) if inputs[1:] else "", shorten(each.role), shorten(each.path, 120), _digest(each))
        for file, each in read[:MOST_INPUTS]
    ]

    def show(count: int) -> Markup:
        shown = table(("For", "Role", "Path", "SHA-256"), rows[:count], "inputs")
        return joined([shown, left_out(len(read) - count, "input")])

    return section("What the run read", *budget.shrink(show, len(rows), most))


def _gate_row(gate: Gate, with_place: bool, with_gauge: bool) -> tuple[str, ...]:
    check, row = gate.worst, cells(gate.worst)
    about = [shorten(gate.place, 80)] if with_place else []
    if check.value is None:
        about.append(shorten(check.message, 160))
    elif gate.is_split:
        about.append(f"{tally(gate.checks, 'check')}; worst: {gate.label(check)}")
    elif check.subject and check.subject != gate.name:
        about.append(shorten(check.subject, 80))
    return (
        badge(gate.status),
        noted(tag("code", shorten(gate.name, 100)), " · ".join(about + remarks(check))),
        tag("div", noted(row.value, row.interval), kind="value"),
        tag("div", row.reference and noted(row.reference, other_model(check)), kind="against"),
        tag("div", noted(row.change, row.change_interval), kind="change"),
        tag("div", *(tag("div", limit) for limit in row.limits), kind="limits"),
        _gauges(check) if with_gauge else NOTHING,
    )


def _gauges(check: Check) -> Markup:
    row = cells(check)
    value = gauge(value_reading(check)) if row.value and row.limit else NOTHING
    return value + (gauge(change_reading(check), zero=True) if row.change and row.change_limit else NOTHING)


def _digest(fingerprint: Fingerprint) -> Markup:
    hashes = list(fingerprint.files.values())
    if not hashes:
        return tag("small", "not hashed")
    return noted(
        tag("code", hashes[0][:12]), f"first of {counted(len(hashes), 'file')}" if hashes[1:] else ""
    )
