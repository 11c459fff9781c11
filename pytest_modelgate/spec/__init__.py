"""From a gate file to frozen, validated structures."""

from .keys import Columns, Gate, Inputs, Measure, Range, Source, Study, Threshold, Where
from .load import GateFile, Placed, parse_gate, parse_gate_file, parse_inputs, parse_measure
from .names import describe_where, gate_name
from .nodes import MOST_BYTES, Problem

__all__ = [
    "MOST_BYTES",
    "Columns",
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
    "gate_name",
    "parse_gate",
    "parse_gate_file",
    "parse_inputs",
    "parse_measure",
]
