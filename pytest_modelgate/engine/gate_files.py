"""Reading a gate file, or a mapping with its keys, and replacing its sources."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from .. import spec
from ..errors import ModelgateError
from ..redaction import is_url
from ..spec.load import parse_gate_tree
from ..spec.nodes import Node, from_python
from ..spec.policy import ModelTree, beside, expand, label, read_content, read_trees
from ..text import suggestion
from .arguments import as_source
from .project import Project

if TYPE_CHECKING:
    from ..releases.log import History
    from ..tables.reuse import ReusedTables

#: In place of a path, for gates that were given as a mapping.
MAPPING = "<gates>"
#: The name of the one check that a broken gate file gives.
BROKEN = "gate-file"
#: The name of the test that holds a model to the gates of the base revision.
BASE = "base-gates"
#: Ends the name of a gate that is judged against the base revision's baseline.
WITH_OLD_BASELINE = "-with-its-baseline"
IF_MEANT = "If that is meant, pass --modelgate-allow-loosening or, in the Action, set its label"
_SOURCES = ("predictions", "truth", "baseline")
_KEYS_OF_FILES = ("format", "encoding", "header", "records")


@dataclass(eq=False)
class Gates:
    """One model of a valid gate file, whose sources have not been read yet."""

    file: str
    #: The model's name in every output.
    model: str
    #: What its paths are relative to.
    folder: Path
    parsed: spec.GateFile
    tree: ModelTree
    #: The SHA-256 of the file, and of each that it extends. Empty for a mapping.
    digests: dict[str, str] = field(default_factory=dict)
    #: The sources that are data in memory, by name.
    data: dict[str, object] = field(default_factory=dict)
    #: The names of the sources that the caller put in place of the file's own, and `model` if that was.
    replaced: list[str] = field(default_factory=list)

    @property
    def document(self) -> spec.Document:
        return self.parsed.inputs

    def history(self) -> "History":
        """Its releases, if it has a log."""
        from ..releases.log import history_of

        return history_of(self.document, self.folder / Path(self.file).name, self.model, self.tree.variables)

    @property
    def label(self) -> str:
        """What tells it from the file's other models in a test's name."""
        return label(self.tree.variables)

    @property
    def title(self) -> str:
        """Its file and label, which no other model has."""
        return self.file + self.label

    def place_of_sources(self, file: str, line: int) -> tuple[str, int]:
        """Where to report a source that cannot be loaded, for the gate at that place. A policy is not to blame."""
        node = self.tree.root.child("predictions")
        return (file, line) if file == self.file else (self.file, 1 if node.file else node.line)


def reused_tables(models: Collection[Gates], earlier: Collection[Gates] = ()) -> "ReusedTables | None":
    """For a gate file that is loaded more than once: for each model, or also as an `earlier` revision has it."""
    if len(models) + len(earlier) < 2:
        return None
    from ..data.load import columns_named_by
    from ..data.roles import MODEL_ROLES, column_names, named_roles
    from ..tables.reuse import ReusedTables

    columns = columns_named_by(gate for each in earlier for gate in each.document.gates)
    for document in (each.document for each in earlier):
        for source in document.sources.values():
            roles = named_roles(document.columns, source)
            columns += source.where or ()
            columns += [
                name for role in roles if role not in MODEL_ROLES for name in column_names(roles[role])
            ]
    return ReusedTables(columns)


def unnamed(gate: spec.Gate) -> spec.Gate:
    return structs.replace(gate, name=None)


def place_of(problem: spec.Problem, file: str) -> tuple[str, int, str]:
    """The file that holds a gate file's fault, the line, and the message with both."""
    holder = beside(file, problem.file)
    return holder, problem.line, f"{holder}:{problem.line}: {problem}"


def check_replacements(replacements: Mapping[str, Any]) -> None:
    """Refuse those that are None, or of a type that cannot stand for their key."""
    sets = replacements.get("sets", {})
    if not isinstance(sets, Mapping) or not all(isinstance(name, str) for name in sets):
        raise ModelgateError("sets must be a mapping from each set's name to its path or data")
    for name, given in (*replacements.items(), *sets.items()):
        if given is None:
            first_run = ". If there is none yet, leave it out and pass no_baseline=True" * (
                name == "baseline"
            )
            raise ModelgateError(
                f"{name} is None: pass a value, or leave it out to use what the gate file names{first_run}"
            )
    if not isinstance(replacements.get("model", ""), str | PathLike):
        raise ModelgateError("model must be the path of the saved model")


def check_sets_are_used(names: Collection[str], files: Collection[Gates]) -> None:
    """Under a mistyped name, the gates would judge the gate file's own set instead of the one that was passed."""
    documents = [each.document for each in files]
    used = {name for each in documents for gate in each.gates for name in (gate.of, gate.against) if name}
    used.update(name for each in documents for study in each.studies for name in study.sets)
    for name in names:
        if name not in used:
            raise ModelgateError(
                f"no gate or study uses the set {name}{suggestion(name, used)}: correct its name, or leave it out"
            )


def read_gates(
    path: Path,
    project: Project,
    replacements: Mapping[str, Any] = {},
    read: Callable[[Path], bytes] = read_content,
) -> list[Gates]:
    """One for each model. `replacements` may have sources, `sets` and `model`. Raises `spec.Problem`."""
    name = project.name(path)
    trees, digest = read_trees(path, read)
    models = [_parse(tree, name, path.parent, project, replacements) for tree in trees]
    for gates in models:
        inherited = {project.name(path.parent / file): each for file, each in gates.tree.inherited.items()}
        gates.digests = {name: digest, **inherited}
    return models


def gates_of_mapping(
    keys: Mapping[str, Any], project: Project, replacements: Mapping[str, Any]
) -> list[Gates]:
    """Its paths are relative to the working folder, and its sources may be data."""
    data: dict[str, object] = {}
    spelled = {key: as_source(key, value, data) if key in _SOURCES else value for key, value in keys.items()}
    if isinstance(sets := keys.get("sets"), Mapping):
        spelled["sets"] = {name: as_source(name, given, data) for name, given in sets.items()}
    trees = expand(from_python(spelled), MAPPING, lambda file: read_content(project.start / file))
    return [_parse(tree, MAPPING, project.start, project, replacements, data) for tree in trees]


def _parse(
    tree: ModelTree,
    name: str,
    folder: Path,
    project: Project,
    replacements: Mapping[str, Any],
    own_data: Mapping[str, object] = {},
) -> Gates:
    def located(path: str | PathLike[str]) -> str:
        """A caller's paths are relative to the working folder."""
        return fspath(path) if folder == project.start or is_url(fspath(path)) else str(project.start / path)

    def replace(entries: dict[str, Node], source: str, given: object) -> None:
        data.pop(source, None)
        spelled = as_source(source, given, data)
        keys: dict[str, Any] = dict(spelled) if isinstance(spelled, Mapping) else {"path": spelled}
        if source not in data and "path" in keys:
            keys["path"] = located(keys["path"])
        entries[source] = _with_keys(entries.get(source, root), keys, source in data, source in entries)
        replaced.append(source)

    root, data, replaced = tree.root, dict(own_data), list[str]()
    if isinstance(root.value, dict):
        for source in _SOURCES:
            if source in replacements:
                replace(root.value, source, replacements[source])
        sets = root.value.setdefault("sets", Node({}, 1)).value
        for source, given in replacements.get("sets", {}).items() if isinstance(sets, dict) else ():
            replace(sets, source, given)  # type: ignore[arg-type]
        if "model" in replacements:
            root.value["model"] = from_python(located(replacements["model"]))
            replaced.append("model")
    return Gates(name, tree.name(name), folder, parse_gate_tree(root, name, data), tree, {}, data, replaced)


def _with_keys(old: Node, keys: Mapping[str, object], is_in_memory: bool, exists: bool) -> Node:
    """A replaced source keeps its other keys, such as `columns` and `threshold`."""
    dropped = ("path", "fixture", *(_KEYS_OF_FILES if is_in_memory else ()))
    own = old.value if exists and isinstance(old.value, dict) else {}
    kept = {key: node for key, node in own.items() if key not in dropped}
    return Node(kept | {key: from_python(value, old.line) for key, value in keys.items()}, old.line)
