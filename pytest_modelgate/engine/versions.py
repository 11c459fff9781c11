"""The base revision's gates, put to today's predictions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from .. import spec
from ..redaction import is_url
from ..spec.loosening import (
    MODEL_KEYS,
    MODEL_ROLES,
    differences,
    own_columns,
    sources_in_use,
)
from .gate_files import Gates


class Version(NamedTuple):
    """The base's gates and sources, with today's predictions."""

    gates: Gates
    #: Whether today's dataset serves it.
    reads_as_today: bool


def _counts_same_failures(old: spec.Document, new: spec.Document) -> bool:
    """A failure rate without a column counts the blanks in the columns of all the gates beside it."""
    has_rate = any(gate.metric == "failure_rate" and not gate.column for gate in old.gates)
    return not has_rate or {gate.column for gate in old.gates} == {gate.column for gate in new.gates}


def local_paths(document: spec.Document) -> dict[str, str]:
    """The local ones, by role."""
    paths = {role: source.path for role, source in document.sources.items()}
    paths |= {"model": document.model, "releases": document.releases}
    return {role: path for role, path in paths.items() if path and not is_url(path)}


def versions_of(old: Gates, document: spec.Document, today: Gates, is_narrowed: bool) -> Iterator[Version]:
    """The old gates on today's predictions: on the rows that the old file chose and, if they differ, on today's."""
    new = today.document
    before, after = document.sources["predictions"], new.sources["predictions"]
    outputs = own_columns(new, after)
    own = {key: getattr(after, key) for key in MODEL_KEYS} | {
        "columns": structs.replace(before.columns, **{role: getattr(outputs, role) for role in MODEL_ROLES}),
        "threshold": new.threshold if after.threshold is None else after.threshold,
        "score_type": after.score_type or new.score_type,
    }
    sources = {name: source for name, source in document.sources.items() if name in sources_in_use(document)}
    # Where today's predictions go by a default, the old name at the top of the file is for the other models alone.
    if by_default := [
        role
        for role in MODEL_ROLES
        if getattr(outputs, role) is None and getattr(document.columns, role) is not None
    ]:
        sources |= {
            name: structs.replace(source, columns=own_columns(document, source))
            for name, source in sources.items()
            if name != "truth"
        }
    has_old_model = document.model and (today.folder / document.model).exists()
    then = {"where": before.where} | ({"path": before.path, "records": before.records} if is_narrowed else {})
    now = {key: getattr(after, key) for key in then}
    for rows in [then, now][: 1 + (then != now)]:
        version = structs.replace(
            document,
            predictions=structs.replace(before, **own | rows),
            baseline=sources.get("baseline"),
            sets={name: sources[name] for name in document.sets if name in sources},
            columns=structs.replace(document.columns, **dict.fromkeys(by_default)),
            threshold=None,
            features=[],
            studies=[],
            name=new.name,
            model=new.model or (document.model if has_old_model else None),
        )
        gates = [replace(gate, name=gate.name + "-on-new-rows" * (rows is now)) for gate in old.parsed.gates]
        parsed = spec.GateFile(version, gates, [])
        is_same = rows == now and not differences(version, new) and _counts_same_failures(version, new)
        if not is_same or (version.gates, version.joint_confidence) != (new.gates, new.joint_confidence):
            yield Version(Gates(today.file, today.model, today.folder, parsed, old.tree), is_same)
