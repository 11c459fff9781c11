"""The HTML report: one file that needs no script and no network. Its layout and words are in templates/."""

import re
from contextlib import suppress
from datetime import UTC
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from .. import text
from ..record import Record
from ..record.checks import value_bounds
from . import cells, charts, drawing
from .budget import Budget
from .gates import MISSED, by_gate, by_status, misses, tally
from .models import loosened_models, loosenings

MOST_BYTES = 300_000
#: The most bytes that each section may take. The analyses have all that remains.
_SHARES = {
    "reasons": 8_000,
    "missed": 70_000,
    "notes": 8_000,
    "gates": 55_000,
    "passed": 20_000,
    "studies": 35_000,
    "inputs": 12_000,
}
# The style sheet, the verdict, the headings and the lines that say what was left out.
_FRAME_BYTES, _FRAME_BYTES_PER_ANALYSIS = 30_000, 700
_MOST_ANALYSES = 20
_MOST_LIMITS = 100
_LONGEST_TEXT = 1_500
_TEMPLATES = Path(__file__).with_name("templates")


def render_html(record: Record) -> str:
    """The whole page, in at most `MOST_BYTES`."""
    gates = by_status(by_gate(record.checks))
    missed = [gate for gate in gates if gate.status in MISSED]
    urgent = {gate.file for gate in missed}
    analyses = sorted(record.analyses, key=lambda analysis: analysis.file not in urgent)[:_MOST_ANALYSES]
    return _JINJA.get_template("document.html").render(
        record=record,
        created=record.created and record.created.astimezone(UTC),
        gates=gates,
        missed=missed,
        analyses=analyses,
        fingerprints=[(inputs.file, each) for inputs in record.inputs for each in inputs.fingerprints],
        # No figure of an analysis may be rounded across one of these.
        limits={bound for gate in gates[:_MOST_LIMITS] for bound in value_bounds(gate.worst)},
        budget=Budget(MOST_BYTES - _FRAME_BYTES - _FRAME_BYTES_PER_ANALYSIS * len(analyses)),
        shares=_SHARES,
        style=Markup((_TEMPLATES / "style.css").read_text(encoding="utf-8")),
    )


def _template(name: str) -> tuple[str, str, None]:
    """For Jinja's loader. The line breaks and indentation between tags would count against the page's size."""
    path = _TEMPLATES / name
    return re.sub(r"(?<=[>}])\n\s*(?=[<{])", "", path.read_text(encoding="utf-8")), str(path), None


def _as_text(value: object) -> Markup:
    """Whatever a template prints is escaped and made printable, unless it is another template's output."""
    return (
        value if isinstance(value, Markup) else escape(text.one_line(text.shorten(str(value), _LONGEST_TEXT)))
    )


_JINJA = Environment(
    loader=FunctionLoader(_template),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    optimized=False,
)
# Compiling the templates takes several times as long as drawing them. Jinja keeps the result in a temporary folder
# that is private to the user, and raises if it cannot have one.
with suppress(OSError, RuntimeError):
    _JINJA.bytecode_cache = FileSystemBytecodeCache()
_JINJA.filters |= {"shorten": text.shorten, "thousands": "{:,}".format}
_JINJA.globals |= {"cells": cells, "charts": charts, "drawing": drawing}
_JINJA.globals |= {
    each.__name__: each
    for each in (text.counted, text.listing, misses, tally, loosenings, loosened_models, map, zip)
}
