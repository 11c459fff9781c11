"""The HTML report: one file that needs no script and no network."""

from ..record import Record
from .budget import Budget
from .cells import notes
from .gates import by_gate, by_status
from .page.analyses import analyses
from .page.cards import missed_gates, sliced_gates
from .page.elements import document
from .page.listings import gate_table, input_table, remark_list
from .page.studies import studies
from .page.verdict import headline, verdict

MOST_BYTES = 300_000
# The style sheet, the verdict, the headings and the lines that say what was left out.
_FRAME_BYTES = 30_000


def render_html(record: Record) -> str:
    """Each part takes at most its share of the size, and the analyses have all that remains."""
    gates = by_status(by_gate(record.checks))
    budget = Budget(MOST_BYTES - _FRAME_BYTES)
    first = [
        verdict(record, gates, remark_list(record.reasons, budget, 8_000)),
        missed_gates(gates, budget, 70_000),
        remark_list(notes(record), budget, 8_000, "Worth knowing"),
        gate_table(gates, budget, 55_000),
        sliced_gates(gates, budget, 20_000),
        studies(record.studies, budget, 35_000),
    ]
    last = input_table(record.inputs, budget, 12_000)
    return document(headline(record), [*first, *analyses(record.analyses, gates, budget), last])
