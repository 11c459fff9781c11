"""From a gate file to frozen, validated structures."""

from .keys import (
    CHANGE_LIMITS,
    Columns,
    Document,
    Gate,
    Inputs,
    Measure,
    Range,
    Source,
    Study,
    Threshold,
    Where,
)
from .load import GateFile, Placed, parse_document, parse_gate, parse_gate_file, parse_inputs, parse_measure
from .names import describe_where, flow, gate_name
from .nodes import MOST_BYTES, Problem

__all__ = [
    "CHANGE_LIMITS",
    "MOST_BYTES",
    "Columns",
    "Document",
    "Gate",
    "GateFile",
    "Inputs",
    "Measure",
    "Placed",
    "Problem",
    "Range",
    "Source",
    "Study",
    "Threshold",
    "Where",
    "describe_where",
    "flow",
    "gate_name",
    "parse_document",
    "parse_gate",
    "parse_gate_file",
    "parse_inputs",
    "parse_measure",
]
