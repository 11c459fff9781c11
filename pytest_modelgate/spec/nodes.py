"""YAML, or Python values, as a tree of text that remembers its lines."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import yaml

from ..errors import ModelgateError

MOST_BYTES = 1_000_000
MOST_DEPTH = 20
MOST_VALUES = 200_000
_UNSEEN = {
    b"\t": "indent with spaces, not tabs",
    "\xa0".encode(): "replace its no-break spaces with plain ones",
}


class Problem(ModelgateError):
    """A fault at a line of the gate file, or of the `file` that it extends."""

    def __init__(self, line: int, message: str, file: str = "") -> None:
        super().__init__(message)
        self.line, self.file = line, file


@dataclass
class Node:
    #: None where a key has no value.
    value: "str | list[Node] | dict[str, Node] | None"
    #: The line of its key, if it has one.
    line: int
    #: How many values it holds once its aliases are expanded.
    size: int = 1
    #: If it is inherited, the file that holds it, relative to the gate file's folder.
    file: str = ""

    def problem(self, message: str) -> Problem:
        return Problem(self.line, message, self.file)

    def child(self, key: str | int) -> "Node":
        """The node under a key or at an index; failing that, this one, which is the nearest to blame."""
        if isinstance(self.value, list) and isinstance(key, int):
            return self.value[key]
        return self.value.get(str(key), self) if isinstance(self.value, dict) else self


def parse(content: bytes) -> Node:
    if len(content) > MOST_BYTES:
        raise Problem(1, f"the gate file is over the limit of {MOST_BYTES:,} bytes")
    try:
        return _Reader(yaml.parse(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader))).document()
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "quoted" in str(error.context) else error.problem_mark
        hint = next((f" ({text})" for character, text in _UNSEEN.items() if character in content), "")
        said = " ".join(filter(None, [error.problem, error.context]))
        raise Problem(mark.line + 1 if mark else 1, f"this is not valid YAML: {said}{hint}") from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise Problem(line, f"the gate file must be saved as UTF-8 text: {error.reason}") from None


class _Reader:
    """Works from the parser's events, so that no limit is passed before it is noticed."""

    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self.events = events
        self.anchors: dict[str, Node] = {}

    def document(self) -> Node:
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        documents = [node for _ in starts if (node := self.node(next(self.events), 0)).value is not None]
        if len(documents) > 1:
            raise Problem(documents[1].line, "a second YAML document starts here: remove the --- above it")
        return documents[0] if documents else Node({}, 1)

    def node(self, event: yaml.Event, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent)
        line = event.start_mark.line + 1 if event.start_mark else 1
        if depth > MOST_DEPTH:
            raise Problem(line, f"this is nested deeper than the limit of {MOST_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise Problem(
                    line, f"*{event.anchor} names no anchor above it; if it is text, put it in quotes"
                )
            return Node(self.anchors[event.anchor].value, line, self.anchors[event.anchor].size)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(_trimmed(event.value) if event.value or event.style else None, line)
        else:
            children = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                children.append(self.node(child, depth + 1))
            size = 1 + sum(child.size for child in children)
            if size > MOST_VALUES:
                raise Problem(line, f"with its aliases this is over the limit of {MOST_VALUES:,} values")
            node = Node(
                _mapping(children) if isinstance(event, yaml.MappingStartEvent) else children, line, size
            )
        if event.anchor:
            self.anchors[event.anchor] = node
        return node


def _trimmed(text: str) -> str:
    """White space alone is kept, since it can be a separator."""
    return text.strip() or text


def _mapping(children: list[Node]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise Problem(key.line, "a key must be plain text")
        if key.value in entries:
            raise Problem(key.line, f"{key.value} is given twice, first on line {entries[key.value].line}")
        entries[key.value] = Node(value.value, key.line, value.size)
    if merged := entries.pop("<<", None):
        for part in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(part.value, dict):
                raise Problem(merged.line, "<< merges a mapping, or a list of mappings")
            entries = {**part.value, **entries}
    return entries


def from_python(value: object, line: int = 1) -> Node:
    """Arguments of the Python API, spelled as a gate file would have them."""
    if isinstance(value, Mapping):
        return Node({str(key): from_python(each, line) for key, each in value.items()}, line)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return Node([from_python(each, line) for each in value], line)
    return Node("" if value is None else _trimmed(str(value)), line)
