"""`extends` and `for_each`: from a gate file and the files that it inherits to one tree for each model."""

import hashlib
import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path, PurePath
from typing import Any

from msgspec import structs

from ..redaction import is_url, shown
from ..text import listing, suggestion
from .convert import convert
from .keys import Document, Names, Source, as_list
from .nodes import MOST_BYTES, MOST_VALUES, Node, Problem, parse

MOST_MODELS = 1_000
MOST_FILES = 50
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|([^\W\d]\w*))")
#: The keys, besides `sets`, that hold a path.
_PLACES = ("predictions", "truth", "baseline", "model", "releases")
#: Two models that differ only in these have the same predictions and gates.
_LABELS = ("name", "description", "releases", "model", "baseline", "truth")

#: From a path, relative to the gate file's folder, to the file's content. Raises `OSError`.
ReadFile = Callable[[str], bytes]


@dataclass
class ModelTree:
    """The keys of one model, with nothing left to inherit or replace. Paths are relative to the gate file."""

    root: Node
    #: Its values of `for_each`.
    variables: dict[str, str]
    #: The variables that its name does not show.
    unnamed: list[str]
    #: The variables that choose neither predictions nor gates, each with all its values.
    idle: dict[str, list[str]]
    #: The SHA-256 of each file that it inherits.
    inherited: dict[str, str]

    @property
    def document(self) -> Document:
        """Checks the types alone."""
        return convert(self.root, Document, "the gate file")

    def name(self, file: str) -> str:
        given = self.root.child("name").value
        stem = given if isinstance(given, str) else file
        return stem + label({key: self.variables[key] for key in self.unnamed})


def label(variables: Mapping[str, str]) -> str:
    """Such as `[de-staging]`, or nothing."""
    return f"[{'-'.join(variables.values())}]" if variables else ""


def beside(file: str, path: str) -> str:
    """Where a path that is written in `file` leads. The empty path is the file itself."""
    if not path or is_url(path) or PurePath(path).is_absolute():
        return path or file
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path))


def with_paths(document: Document, change: Callable[[str, str], str]) -> Document:
    """With each local path as `change` gives it, from its role and the path."""

    def changed(role: str, given: Any) -> Any:
        if isinstance(given, Source):
            return structs.replace(given, path=changed(role, given.path))
        return given if given is None or is_url(given) else change(role, given)

    sets = {name: changed(name, source) for name, source in document.sets.items()}
    return structs.replace(
        document, sets=sets, **{key: changed(key, getattr(document, key)) for key in _PLACES}
    )


def read_content(path: Path) -> bytes:
    """No more than is needed to see that the file is too large."""
    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def read_trees(path: Path, read: Callable[[Path], bytes] = read_content) -> tuple[list[ModelTree], str]:
    """The models of a gate file, and its SHA-256. Raises `Problem`."""
    try:
        content = read(path)
    except OSError as error:
        raise Problem(1, f"the gate file cannot be read: {error.strerror}") from None
    trees = expand(parse(content), path.name, lambda file: read(path.parent / file))
    return trees, hashlib.sha256(content).hexdigest()


def expand(root: Node, own_name: str, read: ReadFile) -> list[ModelTree]:
    """`own_name` is the gate file's, without its folder. Raises `Problem`."""
    if not isinstance(root.value, dict) or root.value.keys().isdisjoint(("extends", "for_each")):
        return [ModelTree(root, {}, [], {}, {})]
    files = _Files(root, own_name, read)
    # The file's own variables may choose what it extends.
    for_each = root.value.get("for_each") or files.merged({})[0].get("for_each")
    lists = _lists(for_each) if for_each else {}
    models = []
    for values in product(*lists.values()):
        models.append(model := _model(files, dict(zip(lists, values, strict=True)), lists, for_each or root))
        if len(models) * model.root.size > 5 * MOST_VALUES:
            raise root.problem(f"its models together are over the limit of {5 * MOST_VALUES:,} values")
    if for_each and len({model.name("") for model in models}) < len(models):
        raise for_each.problem(
            "two of these models get the same name: part the variables in name, as in $a/$b"
        )
    return models


def _model(
    files: "_Files", variables: dict[str, str], lists: dict[str, list[str]], for_each: Node
) -> ModelTree:
    entries, inherited = files.merged(variables)
    entries.pop("for_each", None)
    used: dict[str, set[str]] = defaultdict(set)
    entries = {key: _filled(node, variables, used[key]) for key, node in entries.items()}
    entries.pop("extends", None)
    choosing = set().union(*(names for key, names in used.items() if key not in _LABELS))
    idle = {key: values for key, values in lists.items() if key not in choosing and values[1:]}
    for key in idle:
        if key in used["model"] or not any(key in names for names in used.values()):
            raise for_each.problem(
                f"every {key} would be judged on the same predictions: put ${key} in their path or where"
            )
    root = Node(_with_paths_rebased(entries), 1, sum(node.size for node in entries.values()))
    return ModelTree(root, variables, [key for key in variables if key not in used["name"]], idle, inherited)


class _Files:
    """A gate file and those that it extends, each parsed once."""

    def __init__(self, root: Node, own_name: str, read: ReadFile) -> None:
        self._own_name, self._read = own_name, read
        self._trees, self._digests = {own_name: root}, dict[str, str]()

    def merged(self, variables: Mapping[str, str]) -> tuple[dict[str, Node], dict[str, str]]:
        """The keys that apply, and the SHA-256 of each inherited file."""
        order: list[str] = []
        self._visit([self._own_name], variables, order)
        entries: dict[str, Node] = {}
        for file in order:
            for key, node in _entries(self._trees[file]).items():
                is_joined = key in ("gates", "extends") and key in entries
                entries[key] = _joined(entries[key], node, variables) if is_joined else node
        return entries, {file: self._digests[file] for file in order[:-1]}

    def _visit(self, chain: list[str], variables: Mapping[str, str], order: list[str]) -> None:
        """Parents come before their children, and a file that is reached twice counts once."""
        if node := _entries(self._trees[chain[-1]]).get("extends"):
            paths: str | list[str] = convert(_filled(node, variables, set()), str | Names, "extends")  # type: ignore[arg-type]
            for file in (beside(chain[-1], path) for path in as_list(paths)):
                if file in chain:
                    raise node.problem(f"files extend each other: {' extends '.join([*chain, file])}")
                if len(chain) + len(order) > MOST_FILES:
                    raise node.problem(f"this is over the limit of {MOST_FILES} inherited files")
                if file not in order:
                    self._load(file, node)
                    self._visit([*chain, file], variables, order)
        order.append(chain[-1])

    def _load(self, file: str, extends: Node) -> None:
        if file in self._trees:
            return
        if shown(file) != file or is_url(file):
            raise extends.problem(f"extends takes a local file, not {shown(file)}")
        try:
            content = self._read(file)
            self._trees[file] = _from_file(parse(content), file)
        except OSError as error:
            raise extends.problem(f"{file}, which this extends, cannot be read: {error.strerror}") from None
        except Problem as problem:
            raise Problem(problem.line, str(problem), file) from None
        if not _entries(self._trees[file]):
            raise extends.problem(f"{file}, which this extends, is empty")
        self._digests[file] = hashlib.sha256(content).hexdigest()


def _entries(tree: Node) -> dict[str, Node]:
    if not isinstance(tree.value, dict):
        raise tree.problem("a file that is extended must be a mapping of a gate file's keys")
    return tree.value


def _mapped(node: Node, change: Callable[[Node], Node]) -> Node:
    """With `change` applied to each of its children."""
    if isinstance(node.value, dict):
        return Node({key: change(each) for key, each in node.value.items()}, node.line, node.size, node.file)
    if isinstance(node.value, list):
        return Node(list(map(change, node.value)), node.line, node.size, node.file)
    return node


def _from_file(node: Node, file: str) -> Node:
    return replace(_mapped(node, lambda child: _from_file(child, file)), file=file)


def _joined(first: Node, second: Node, variables: Mapping[str, str]) -> Node:
    """Two lists as one. An entry of the second takes the place of one in the first that has its name."""

    def name(entry: Node) -> object:
        given = _filled(entry.child("name"), variables, set()).value
        return given if isinstance(entry.value, dict) and isinstance(given, str) else None

    entries, others = (
        list(node.value) if isinstance(node.value, list) else [node] for node in (first, second)
    )
    places = {name(entry): place for place, entry in enumerate(entries) if name(entry)}
    for entry in others:
        if name(entry) in places:
            entries[places.pop(name(entry))] = entry
        else:
            entries.append(entry)
    return replace(second, value=entries, size=first.size + second.size)


def _lists(for_each: Node) -> dict[str, list[str]]:
    lists = convert(for_each, dict[str, Names], "for_each")
    if not lists:
        raise for_each.problem("for_each needs a variable and its values, as in {country: [de, fr]}")
    for key, values in lists.items():
        if not key.isidentifier():
            raise for_each.child(key).problem(
                f"a variable's name has only letters, digits and _, unlike {key}"
            )
        if len(set(values)) < len(values):
            raise for_each.child(key).problem(f"{key} has a value twice")
    if (count := math.prod(map(len, lists.values()))) > MOST_MODELS:
        raise for_each.problem(f"for_each gives {count:,} models, over the limit of {MOST_MODELS:,}")
    return lists


def _filled(node: Node, variables: Mapping[str, str], used: set[str]) -> Node:
    """With the variables' values in place. Any other `$` stays, unless it looks like a slip."""

    def value(match: re.Match[str]) -> str:
        if (key := match[1] or match[2]) in variables:
            used.add(key)
            return variables[key]
        if start := next((each for each in variables if key.startswith(each)), None):
            raise node.problem(f"for_each has no {key}: write ${{{start}}}{key.removeprefix(start)}")
        if match[1] or suggestion(key, variables):
            raise node.problem(f"for_each has no {key}, only {listing(variables)}")
        return match[0]

    if not variables:
        return node
    if isinstance(node.value, str):
        return replace(node, value=_VARIABLE.sub(value, node.value)) if "$" in node.value else node
    return _mapped(node, lambda child: _filled(child, variables, used))


def _with_paths_rebased(entries: dict[str, Node]) -> dict[str, Node]:
    def rebased(node: Node) -> Node:
        if isinstance(node.value, dict) and "path" in node.value:
            return replace(node, value=node.value | {"path": rebased(node.value["path"])})
        is_inherited_path = node.file and isinstance(node.value, str) and node.value
        return replace(node, value=beside(node.file, str(node.value))) if is_inherited_path else node

    places = entries.keys() & _PLACES
    sets = {"sets": _mapped(entries["sets"], rebased)} if "sets" in entries else {}
    return entries | {key: rebased(entries[key]) for key in places} | sets
