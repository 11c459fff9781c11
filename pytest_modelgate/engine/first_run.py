"""Telling a baseline or release log that does not exist yet from one whose path is mistyped."""

import glob
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path, PurePath

from ..errors import ModelgateError
from ..files import relative
from ..redaction import is_url, shown
from ..tables.formats import format_by_name
from .neighbours import named_files, project_inputs, source_files
from .project import Project, repository_of
from .search import is_environment

# $NAME, ${NAME}, $(NAME), %NAME%, {{ name }} and ~, which only a shell or a template would expand.
_VARIABLE = re.compile(r"\$[A-Za-z_{(]|%[A-Za-z_]{3,}%|\{\{|^~")
#: How far below the gate file's folder, and below each folder above it, a file counts as nearby.
_LEVELS_BELOW, _LEVELS_ASIDE = 3, 2
_MOST_FOLDERS = 500
_MOST_ENTRIES = 1_000


def check_not_mistyped(
    what: str, path: str, folder: Path, sources: Iterable[str | None], project: Project
) -> None:
    """`path` is that of the missing baseline or log, and `sources` are the paths that were named with it."""
    if _VARIABLE.search(shown(path)):
        raise ModelgateError(
            f"the {what} {shown(path)} does not exist, and variables and ~ are not expanded in it: write the path out"
        )
    if is_url(path):
        return
    if shown(path) != path:
        raise ModelgateError(f"the {what} {shown(path)} looks like a mistyped URL: correct it")
    # A path may also have been written from where the run starts, and not from the gate file.
    candidates = [*_lookalikes(folder / path), project.start / path, *_namesakes(path, folder, project)]
    extension = PurePath(path).suffix
    tables = {
        candidate: files
        for candidate in candidates
        if (files := source_files([str(candidate)], folder))
        and (not candidate.is_dir() or all(format_by_name(file.name) for file in files))
        and (candidate.is_dir() or candidate.suffix == extension or format_by_name(candidate.name))
    }
    if not tables:
        return
    named = {*source_files(sources, folder), *named_files(project_inputs(project, [folder]))}
    for candidate, files in tables.items():
        if not files <= named:
            raise ModelgateError(
                f"the {what} {path} does not exist, but {relative(candidate, folder)} does, so this may be no "
                "first run: correct the path. If that file is something else, move it or name it in a gate file"
            )


def _namesakes(path: str, folder: Path, project: Project) -> Iterator[Path]:
    """Files of the same name in nearby folders of the project, nearest first."""
    name = PurePath(path).name
    # A table that is a folder may have any name, such as `production`, which other folders have by chance.
    if glob.has_magic(name) or not PurePath(name).suffix:
        return
    tops = project.root, project.start, repository_of(project.root) or project.root
    above = [each for each in folder.parents if each != each.parent and any(map(each.is_relative_to, tops))]
    queue = deque([(folder, _LEVELS_BELOW), *((each, _LEVELS_ASIDE) for each in above)])
    seen = {folder, *above}
    for _ in range(_MOST_FOLDERS):
        if not queue:
            return
        place, levels = queue.popleft()
        if os.access(place / name, os.F_OK):
            yield place / name
        if levels:
            queue += ((each, levels - 1) for each in _folders_in(place) if each not in seen)


def _folders_in(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        folders = [each for each in islice(entries, _MOST_ENTRIES) if each.is_dir()]
        # Tools keep their caches and copies in hidden folders.
        return sorted(Path(each) for each in folders if each.name[0] != "." and not is_environment(each.path))
    return []


def _lookalikes(missing: Path) -> Iterator[Path]:
    """Paths with a similar name in place of the first one that does not exist."""
    existing = next(parent for parent in missing.parents if parent.is_dir())
    name, *rest = missing.relative_to(existing).parts
    if not glob.has_magic(name):
        for entry in sorted(entry for entry in existing.iterdir() if _are_alike(name, entry.name)):
            yield entry.joinpath(*rest)
            if rest and entry.name != name and not entry.joinpath(*rest).exists():
                yield from _lookalikes(entry.joinpath(*rest)) if entry.is_dir() else ()


def _are_alike(one: str, other: str) -> bool:
    """Equal but for the extension, the letter case, the order of the letters or a few of them; or abbreviated."""
    one, other = _stem(one), _stem(other)
    short, long = sorted((one, other), key=len)
    # prod is short for production, but production-fr and production2 are other files.
    if len(short) >= 4 and long.startswith(short) and long[len(short) :].isalpha():
        return True
    matcher = SequenceMatcher(None, one, other)
    # One wrong letter of four is a typo, but production is no typo for predictions (0.76).
    least = 0.75 if len(one) == len(other) else 0.8
    return sorted(one) == sorted(other) or (matcher.quick_ratio() >= least and matcher.ratio() >= least)


def _stem(name: str) -> str:
    return PurePath(name.casefold().removesuffix(".gz")).stem
