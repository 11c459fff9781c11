"""Which gate files a run would have judged at the base revision, and which of today's models succeeds each."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..errors import ModelgateError
from ..spec import gate_name
from .gate_files import Gates
from .neighbours import identify
from .project import CONFIG_NAMES, Project, normal
from .revision import Revision
from .search import is_behind, is_gate_name

#: Of all that is said in either of two gate files, the share that both must say for one to be the other, moved.
_ALIKE = 0.3
_SELECTING = re.compile(
    r"-[qvxsl]*[km].*|.*::.*|--(co|lf|sw|(deselect|ignore|collect-?only|setup-only|setup-plan|last-failed|stepwise).*)"
)


class Scope(NamedTuple):
    """What a run was pointed at."""

    #: Those in which it runs every gate file.
    folders: Collection[Path]
    #: The paths that pytest's `addopts` gave it, if the command itself gave none.
    from_addopts: Collection[Path] = ()


def earlier_gate_files(revision: Revision, project: Project, scope: Scope) -> dict[Path, bool]:
    """The revision's gate files, each with whether the same command would have collected it."""
    files = [revision.top / name for name in revision.blobs if is_gate_name(name.rpartition("/")[2])]
    configs = _config_files(revision)
    own = _project_then(revision, project, configs)
    folders = scope.folders if own is project else _folders_then(scope, own)
    listed = {file: bool(folders) for file in own.listed}
    for config in configs:
        # A broken configuration is the business of its own project.
        with suppress(ModelgateError):
            if b"modelgate" in revision.read(config) and (
                other := Project.configured_by(config, project.start, revision.read)
            ):
                listed = dict.fromkeys(other.listed, any(map(config.is_relative_to, folders))) | listed

    def is_entered(file: Path, folder: Path) -> bool:
        is_test_path = any(
            fnmatch(str(each), str(own.root / path))
            for path in own.testpaths
            for each in (file, *file.parents)
        )
        return file.is_relative_to(folder) and (
            is_test_path or not is_behind(own.norecursedirs, folder, file.parent)
        )

    found = {
        file: any(is_entered(file, folder) for folder in folders)
        for file in files
        if any(is_entered(file, folder) for folder in (revision.top, *folders))
    }
    return found | {
        file: is_due or found.get(file, False) for file, is_due in listed.items() if revision.has(file)
    }


def _config_files(revision: Revision) -> set[Path]:
    return {revision.top / name for name in revision.blobs if name.rpartition("/")[2] in CONFIG_NAMES}


def _folders_then(scope: Scope, then: Project) -> list[Path]:
    """A path that a change adds to `addopts`, or takes from it, narrows the run."""
    written = [normal(then.start / word) for word in then.addopts if not word.startswith("-")]
    was_whole = scope.from_addopts and set(written).isdisjoint(scope.from_addopts)
    return [*scope.folders, *(written if scope.from_addopts else ()), *([then.start] if was_whole else ())]


def selects_other_tests(revision: Revision, project: Project) -> bool:
    """Whether `addopts` has other options than at the revision by which tests are left out."""
    then = _project_then(revision, project, _config_files(revision))
    return _selection(then.addopts) != _selection(project.addopts)


def _selection(words: Sequence[str]) -> list[str]:
    """Those options, each with the value that may follow it."""
    return [
        word
        for before, word in pairwise(["", *words])
        if _SELECTING.fullmatch(word) or (_SELECTING.fullmatch(before) and not word.startswith("-"))
    ]


def _project_then(revision: Revision, project: Project, configs: Collection[Path]) -> Project:
    """A change may have edited pytest's configuration, or put another file before it."""
    today = project.config_file
    if today and revision.has(today) and revision.read(today) == today.read_bytes():
        return project
    folder = project.root if today is None or not revision.has(today) else today.parent
    folder = project.start if project.start.is_relative_to(folder) else folder
    nearest = [
        each / name for each in (folder, *folder.parents) for name in CONFIG_NAMES if each / name in configs
    ]
    chosen = [today] if today and today.name not in CONFIG_NAMES and revision.has(today) else nearest
    projects = (Project.configured_by(file, project.start, revision.read) for file in chosen)
    return next(filter(None, projects), project.unconfigured())


def same_models(old: Gates, today: Sequence[Gates]) -> list[Gates]:
    """Those with its name, its `model` or its predictions."""
    own, *others = (
        identify(f"{place}", each.model, each.document, each.folder)
        for place, each in enumerate([old, *today])
    )
    return [
        gates
        for gates, other in zip(today, others, strict=True)
        if (own.is_named and own.name == other.name)
        or (own.model and own.model == other.model)
        or has_same_rows(old, gates)
    ]


def has_same_rows(one: Gates, other: Gates) -> bool:
    """Whether they take their predictions from the same rows of the same place."""

    def rows(gates: Gates) -> object:
        source = gates.document.sources["predictions"]
        return (
            source.fixture or (source.path and normal(gates.folder / source.path)),
            source.where,
            source.records,
        )

    return rows(one) == rows(other)


def may_succeed(old: Gates, new: Gates) -> bool:
    """Another value of the same variable is another model, whatever else the two share."""
    variables = old.tree.variables
    return all(variables.get(key, value) == value for key, value in new.tree.variables.items())


def moves(lost: Sequence[Gates], new: Sequence[Gates], revision: Revision) -> dict[Gates, Gates]:
    """Pairs that are alike, the most alike first, as git finds renamed files."""

    def has_moved(old: Gates, gates: Gates) -> bool:
        """Two names are two models, unless git shows that the predictions have moved along."""
        was, now = (
            normal(each.folder / (each.document.sources["predictions"].path or "")) for each in (old, gates)
        )
        return (
            was.name == now.name and not was.exists() and revision.tracks(was) and revision.is_moved(was, now)
        )

    facts = {gates: set(_facts(gates)) for gates in (*lost, *new)}
    likeness = {
        (old, gates): len(facts[old] & facts[gates]) / len(facts[old] | facts[gates])
        for old in lost
        for gates in new
        if old.tree.variables == gates.tree.variables
        and (None in (old.document.name, gates.document.name) or has_moved(old, gates))
    }
    pairs: dict[Gates, Gates] = {}
    taken: set[Gates] = set()
    for old, gates in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[old, gates] >= _ALIKE and old not in pairs and gates not in taken:
            pairs[old] = gates
            taken.add(gates)
    return pairs


def _facts(gates: Gates) -> Iterator[object]:
    """Its folders count for little, and so only choose among files that say the same."""
    yield from Path(gates.file).parts[-2:]
    yield from (
        (role, source.fixture or Path(source.path or "").name)
        for role, source in gates.document.sources.items()
    )
    for gate in gates.document.gates:
        yield from ((gate.metric,), (gate_name(gate), *gate.limits))
