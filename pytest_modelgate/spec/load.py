"""From a file, or from arguments, to a validated specification."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..text import one_line
from .convert import convert
from .keys import LIMITS, Document, Gate, Inputs, Measure, Study
from .names import Namer, gate_name, study_name
from .nodes import Node, from_python, parse
from .policy import beside
from .rules import Faults, gate_faults, input_faults, joint_confidence_faults, measure_faults, study_faults

Keys = TypeVar("Keys", Gate, Study)


@dataclass(frozen=True)
class Placed(Generic[Keys]):
    """A gate or a study, with its test's name and the place where it was written."""

    keys: Keys
    name: str
    file: str
    line: int


@dataclass(frozen=True)
class GateFile:
    inputs: Document
    gates: list[Placed[Gate]]
    studies: list[Placed[Study]]


def parse_gate_file(content: bytes, file: str) -> GateFile:
    """Raises `Problem`, which has the line."""
    return parse_gate_tree(parse(content), file)


def parse_gate_tree(root: Node, file: str, in_memory: Collection[str] = ()) -> GateFile:
    """`in_memory` names the sources whose data is passed to `load`, under the same names."""
    document = convert(root, Document, "the gate file")
    _raise_first(input_faults(document, in_memory), root)
    _raise_first(joint_confidence_faults(document), root)
    entries: list[Gate | Study] = [*document.gates, *document.studies]
    namer = Namer(entry.name for entry in entries)
    lines: dict[str, int] = {}

    def place(keys: Keys, node: Node, faults: Faults) -> Placed[Keys]:
        _raise_first(faults, node)
        name = namer.name(keys.name, gate_name(keys) if isinstance(keys, Gate) else study_name(keys))
        if name in lines:
            raise node.problem(f"the name {one_line(name)} is taken, on line {lines[name]}")
        lines[name] = node.line
        return Placed(keys, name, beside(file, node.file), node.line)

    gates = [
        place(gate, root.child("gates").child(index), gate_faults(gate, document, document.gates))
        for index, gate in enumerate(document.gates)
    ]
    studies = [
        place(study, root.child("studies").child(index), study_faults(study, document))
        for index, study in enumerate(document.studies)
    ]
    return GateFile(document, gates, studies)


def parse_document(content: bytes) -> Document:
    """Checks the types alone."""
    return convert(parse(content), Document, "the gate file")


def parse_inputs(arguments: Mapping[str, object], in_memory: Collection[str] = ()) -> Inputs:
    node = _arguments(arguments)
    inputs = convert(node, Inputs, "the arguments")
    _raise_first(input_faults(inputs, in_memory), node)
    return inputs


def parse_measure(arguments: Mapping[str, object], inputs: Inputs) -> Measure:
    node = _arguments(arguments)
    measure = convert(node, Measure, "the arguments")
    _raise_first(measure_faults(measure, inputs), node)
    return measure


def parse_gate(arguments: Mapping[str, object], inputs: Inputs) -> Gate:
    # Any other None means "not given", but a limit that went missing must not pass for none.
    arguments = {key: "" if value is None and key in LIMITS else value for key, value in arguments.items()}
    node = _arguments(arguments)
    gate = convert(node, Gate, "the arguments")
    _raise_first(gate_faults(gate, inputs), node)
    return gate


def _arguments(arguments: Mapping[str, object]) -> Node:
    # `class` is a keyword in Python, so there it is `class_`.
    return from_python(
        {key.removesuffix("_"): value for key, value in arguments.items() if value is not None}
    )


def _raise_first(faults: Faults, node: Node) -> None:
    for key, message in faults:
        raise node.child(key).problem(message)
