"""From a gate file to frozen, validated structures."""

from .keys import (
    CHANGE_LIMITS,
    LIMITS,
    AllowedTurnover,
    Columns,
    Condition,
    Document,
    Gate,
    Inputs,
    Measure,
    Source,
    Study,
    Threshold,
    Values,
    Where,
    as_list,
)
from .load import GateFile, Placed, parse_document, parse_gate, parse_gate_file, parse_inputs, parse_measure
from .names import describe_parameters, describe_where, flow, gate_name
from .nodes import MOST_BYTES, Problem
from .policy import ModelTree

__all__ = [
    "CHANGE_LIMITS",
    "LIMITS",
    "MOST_BYTES",
    "AllowedTurnover",
    "Columns",
    "Condition",
    "Document",
    "Gate",
    "GateFile",
    "Inputs",
    "Measure",
    "ModelTree",
    "Placed",
    "Problem",
    "Source",
    "Study",
    "Threshold",
    "Values",
    "Where",
    "as_list",
    "describe_parameters",
    "describe_where",
    "flow",
    "gate_name",
    "parse_document",
    "parse_gate",
    "parse_gate_file",
    "parse_inputs",
    "parse_measure",
]
