"""Finding the gate files below some folders, with bounded work however much data lies there.

The work is shared out as in fair queuing: among sibling folders, the one that has cost least so far goes next.
So small trees are searched whole, and only the largest are left unfinished. Git's index then covers those.
"""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import translate
from functools import cache
from heapq import heappop, heappush
from itertools import islice
from os.path import normcase
from pathlib import Path

from ..errors import ModelgateError
from ..text import listing
from .project import CONFIG_NAMES, Project, repository_of

#: Work is counted in directory entries and not in seconds, so that every run and xdist worker finds the same.
BUDGET = 100_000
_COST_OF_OPENING = 20
_BATCH = 1_000
_MOST_PROBES = 1_000
_NEVER_ENTERED = (".git", "__pycache__", "node_modules")
_USUAL_NAMES = ("modelgate.yaml", "modelgate.yml")
_NEAR_NAME = re.compile(r"model[-_. ]?gate.*\.(ya?ml|txt)$", re.IGNORECASE)

#: Yields the cost of each step that it takes.
Steps = Iterator[int]
#: A heap of searches, by their cost so far and their name.
Queue = list[tuple[int, str, Steps]]


def is_gate_name(name: str) -> bool:
    return f".{name.lower()}".endswith((".modelgate.yaml", ".modelgate.yml"))


class Sightings:
    """The files in some folders that bear on which gates there are."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.gate_files: set[Path] = set()
        #: Files whose names are nearly a gate file's.
        self.near_names: set[Path] = set()
        self.config_files: set[Path] = set()
        self.modules: list[str] = []

    def add(self, name: str, path: str) -> None:
        if name.endswith(".py"):
            self.modules.append(path)
        elif name in CONFIG_NAMES:
            self.config_files.add(Path(path))
        elif "gate" not in name.lower():
            return
        elif is_gate_name(name):
            self.gate_files.add(Path(path))
        elif _NEAR_NAME.search(name):
            self.near_names.add(Path(path))

    def unlisted(self, judged: Collection[Path]) -> list[str]:
        """A reason for each gate file that a sub-project's configuration lists, and that was not run."""
        name = self._project.name
        return [
            f"{name(file)} is listed in {name(config)}, and was left out: name it, or list it in this project's "
            "modelgate_files too"
            for file, config in self._project.listed_by_others(self.config_files).items()
            if file not in judged
        ]

    def misnamed(self, judged: Collection[Path]) -> list[str]:
        """A note for each file that looks like a gate file, but is not found by its name."""
        return [
            f"{self._project.name(file)} looks like a gate file but is not collected: "
            "name it NAME.modelgate.yaml, or list it in modelgate_files"
            for file in sorted(self.near_names.difference(judged, self._project.listed))
            if _has_gate_keys(file)
        ]


def _has_gate_keys(path: Path) -> bool:
    """A CI workflow may be named after the plugin, and have one of these keys further in."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(100_000)
    return all(
        re.search(rf"""(?m)(^|[{{,]\s*)["']?{key}["']? *:""", text) for key in ("predictions", "gates")
    )


class Search(Sightings):
    """Searches `roots` as it is made. It keeps out of `skipped`, virtual environments and `norecursedirs`."""

    def __init__(self, roots: Iterable[Path], project: Project, skipped: Collection[Path] = ()) -> None:
        super().__init__(project)
        #: Folders that were not searched to the end.
        self.unfinished: list[Path] = []
        #: Whether git has told of every tracked file in them.
        self.has_asked_git = True
        self._patterns = project.norecursedirs
        self._roots = [root for root in dict.fromkeys(roots) if root not in skipped]
        self._skipped = {str(path) for path in (*skipped, *self._roots)}
        self._real_roots = [root.resolve() for root in self._roots]
        self._links_followed: set[Path] = set()
        #: The folders still to be listed, by the root that they are in.
        self._pending: dict[Path, set[str]] = {root: {str(root)} for root in self._roots}
        spent = 0
        for cost in _in_turns(sorted((0, str(root), self._visit(str(root), root)) for root in self._roots)):
            if (spent := spent + cost) > BUDGET:
                break
        for root, folders in self._pending.items():
            if folders:
                self._look_up(root, folders)

    def note(self) -> str:
        """What to tell the user if any folder is unfinished."""
        found = (
            "only those that git tracks are sure to be found" if self.has_asked_git else "some may be missed"
        )
        return (
            f"{listing([f'{self._project.name(folder)}/' for folder in self.unfinished], 3)}: too many files to search "
            f"for gate files, so {found}. List data folders in norecursedirs, or the gate files in modelgate_files"
        )

    def _visit(self, folder: str, root: Path) -> Steps:
        queue: Queue = []
        queue.append((0, "", self._list(folder, root, queue)))
        yield from _in_turns(queue)

    def _list(self, folder: str, root: Path, queue: Queue) -> Steps:
        """Note the folder's files, and add its folders to the queue."""
        cost = _COST_OF_OPENING
        try:
            with os.scandir(folder) as entries:
                is_passed_over = is_environment(folder) and folder != str(root)
                while not is_passed_over and (batch := list(islice(entries, _BATCH))):
                    for entry in batch:
                        if not _is_folder(entry):
                            self.add(entry.name, entry.path)
                        elif self._enters(entry):
                            self._pending[root].add(entry.path)
                            heappush(queue, (0, entry.name, self._visit(entry.path, root)))
                    if len(batch) < _BATCH:
                        cost += len(batch)
                        break
                    yield _BATCH
        except OSError:
            # Such as a database's volume, which belongs to another user. pytest could not collect from it.
            pass
        self._pending[root].remove(folder)
        yield cost

    def _enters(self, entry: os.DirEntry[str]) -> bool:
        if entry.path in self._skipped or _is_excluded(entry.path, self._patterns):
            return False
        if not entry.is_symlink():
            return True
        target = Path(entry.path).resolve()
        # A link must lead neither in a circle nor to gate files that are also found under their own path.
        is_known = any(map(target.is_relative_to, self._links_followed)) or any(
            root.is_relative_to(target)
            or (target.is_relative_to(root) and not is_behind(self._patterns, root, target))
            for root in self._real_roots
        )
        if not is_known:
            self._links_followed.add(target)
        return not is_known

    def _look_up(self, root: Path, folders: set[str]) -> None:
        """Without listing these folders, try the usual names in the nearest of them, and ask git."""
        by_branch = defaultdict(list)
        for folder in folders:
            by_branch[folder.removeprefix(str(root)).lstrip(os.sep).partition(os.sep)[0]].append(folder)
        self.unfinished += sorted(Path(os.path.commonpath(branch)) for branch in by_branch.values())
        nearest = sorted(folders, key=lambda folder: (folder.count(os.sep), folder))[:_MOST_PROBES]
        files = [Path(folder, name) for folder in nearest for name in _USUAL_NAMES]
        tracked = _tracked_files(root)
        self.has_asked_git &= tracked is not None
        for file in filter(os.path.isfile, [*files, *(tracked or ())]):
            way = _folders_between(root, file.parent)
            if self._skipped.isdisjoint(way) and not is_behind(self._patterns, root, file.parent):
                self.add(file.name, str(file))


def _in_turns(queue: Queue) -> Steps:
    while queue:
        spent, name, steps = heappop(queue)
        if (cost := next(steps, None)) is not None:
            heappush(queue, (spent + cost, name, steps))
            yield cost


def _is_excluded(folder: str, patterns: Iterable[str]) -> bool:
    names, paths = _compiled(*patterns)
    return bool(names.match(normcase(folder.rpartition(os.sep)[2])) or paths.match(normcase(folder)))


@cache
def _compiled(*patterns: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """As pytest reads `norecursedirs`: a pattern with a slash is for the end of the path, any other for the name."""
    names, paths = [*_NEVER_ENTERED], []
    for pattern in map(normcase, patterns):
        if os.sep in pattern:
            paths.append(str(Path("*", pattern)))
        else:
            names.append(pattern)
    return re.compile("|".join(map(translate, names))), re.compile("|".join(map(translate, paths or [""])))


def _folders_between(root: Path, folder: Path) -> list[str]:
    """`folder` and its parents, up to but without `root` or any parent of that."""
    return [str(each) for each in (folder, *folder.parents) if not root.is_relative_to(each)]


def is_behind(patterns: Iterable[str], root: Path, folder: Path) -> bool:
    """Whether the way from `root` to `folder` leads through an excluded folder."""
    return any(_is_excluded(each, patterns) for each in _folders_between(root, folder))


def is_entered(folder: Path, project: Project) -> bool:
    """Whether pytest would enter this folder unless told to ignore it."""
    name = str(folder)
    return not _is_excluded(name, project.norecursedirs) and not is_environment(name)


def is_environment(folder: str) -> bool:
    return any(os.access(f"{folder}/{marker}", os.F_OK) for marker in ("pyvenv.cfg", "conda-meta"))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _tracked_files(root: Path) -> list[Path] | None:
    """Those in git's index that may be gate files or list some, if there is an index."""
    patterns = [":(icase)*model*gate*", *(f"*{name}" for name in CONFIG_NAMES)]
    command = ["git", "ls-files", "-z", "--recurse-submodules", "--", *patterns]
    try:
        names = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return [root / os.fsdecode(name) for name in names.split(b"\0") if name]


def project_gate_files(
    project: Project, folders: Iterable[Path], skipped: Collection[Path] = ()
) -> tuple[set[Path], list[str]]:
    """The gate files in the project and in the git repository around it, and notes on where some may have been missed.

    The `folders` of the running gates, and those in `testpaths`, are searched even if they are hidden or lie outside.
    """
    root, patterns = project.root, project.norecursedirs

    def unsearched(*tops: Path | None) -> list[Path]:
        # A container's working folder is often the top of its file system.
        return [
            top for top in tops if top and top != top.parent and not any(map(top.is_relative_to, skipped))
        ]

    roots = unsearched(root, project.start if project.start.is_relative_to(root) else None)
    # Any other pattern keeps a folder out for good, but teams do keep gate files in such folders as .ci.
    kept_out = [pattern for pattern in patterns if pattern != ".*"]
    for folder in folders:
        is_reached = any(map(folder.is_relative_to, skipped)) and not is_behind(patterns, root, folder)
        if not is_reached and not is_behind(kept_out, root, folder):
            roots.append(folder)
    roots += [
        path for path in project.expanded_testpaths() if path.is_dir() and is_behind(patterns, root, path)
    ]
    searches = [inner := Search(roots, project, skipped)]
    notes = [inner.note()] if inner.unfinished else []
    if around := [
        top for top in unsearched(repository_of(root), project.start) if not top.is_relative_to(root)
    ]:
        searches.append(outer := Search(around, _enclosing(project), [*skipped, root]))
        # The size of other teams' folders is no news, as long as git has told of their gate files.
        notes += [outer.note()] if not outer.has_asked_git else []
    listed = project.listed_by_others(file for search in searches for file in search.config_files)
    return {*listed, *(file for search in searches for file in search.gate_files)}, notes


def _enclosing(project: Project) -> Project:
    """The project whose `norecursedirs` holds around this one."""
    with suppress(ModelgateError):
        return Project.around([project.root.parent], project.start)
    return project
