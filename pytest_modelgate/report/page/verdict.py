"""The top of the page."""

from collections.abc import Sequence
from datetime import UTC

from markupsafe import Markup

from ...record import Record
from ...text import listing
from ..gates import MISSED, Gate, tally
from .elements import tag

_CARDS_IN_VIEW = 2


def headline(record: Record) -> str:
    return "Model report" if _is_only_a_report(record) else f"Model gates {record.verdict}"


def verdict(record: Record, gates: Sequence[Gate], reasons: Markup) -> Markup:
    files = dict.fromkeys([gate.file for gate in gates] or [each.source for each in record.analyses])
    origin = [listing(files, 3)] if files else []
    if record.created:
        origin.append(f"{record.created.astimezone(UTC):%Y-%m-%d %H:%M} UTC")
    missed = [gate.name for gate in gates if gate.status in MISSED]
    is_calm = _is_only_a_report(record)
    summary = "No gate was judged, so the verdict is incomplete." if is_calm else tally(gates, "gate")
    return tag(
        "header",
        tag("p", " · ".join(origin), kind="origin"),
        tag("h1", headline(record)),
        tag("p", summary, kind="summary"),
        tag("p", f"Missed: {listing(missed, 6)}" if len(missed) > _CARDS_IN_VIEW else "", kind="missed"),
        reasons,
        kind="calm" if is_calm else record.verdict,
    )


def _is_only_a_report(record: Record) -> bool:
    return record.verdict == "incomplete" and not record.checks
