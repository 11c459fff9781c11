"""The HTML report."""

from markupsafe import escape

from ..record import Record
from .terminal import summary_lines


def render_html(record: Record) -> str:
    text = "\n".join(line for line, _ in summary_lines(record, 120))
    return f'<!doctype html><meta charset="utf-8"><title>Model gates</title><pre>{escape(text)}</pre>'
