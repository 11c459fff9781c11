"""From a path as the user wrote it to its files, which must be finished and complete."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path, PurePath
from typing import TYPE_CHECKING
from urllib.parse import unquote

from ..errors import ModelgateError
from ..redaction import is_mistyped_url, is_url, shown
from ..text import one_line

if TYPE_CHECKING:
    from .delta import DeltaSnapshot

DELTA_LOG = "_delta_log"
_HIVE_BLANK = "__HIVE_DEFAULT_PARTITION__"

#: Where Hadoop, Spark, Hive and Beam keep a job's output until it is committed.
_STAGING = re.compile(r"_temporary|\.spark-staging-.*|\.hive-staging.*|_tmp\..*|beam-temp-.*|\.temp-beam.*")
#: What is added to the name of a file while it is written. A bare `0.part` is how Dask names a finished one.
_IN_PROGRESS = re.compile(
    r"(?:\.(?:in-?progress(?:\..*)?|pending|_COPYING_|te?mp|partial|incomplete|crdownload|filepart)|_\.gstmp"
    r"|(?<=[a-z])\.part)$",
    re.IGNORECASE,
)
_ICEBERG_METADATA = re.compile(r"(?:v\d+|\d{5,}-[\w-]+)(?:\.gz)?\.metadata\.json(?:\.gz)?|version-hint\.text")
#: `fold-1-of-5` is a whole test set, so a part is known by its word or by its padded numbers.
_NUMBERED = re.compile(r"(?P<stem>.*?)(?<!\d)(?P<number>\d{1,9})[-_]of[-_](?P<total>\d{1,9})(?!\d)")
_PART_WORD = re.compile(r"(?:part|shard|chunk)[-_.]?$", re.IGNORECASE)
_FEW_FOLDERS = 50


class MissingSource(ModelgateError):
    """Nothing exists at a location, as opposed to something that cannot be read."""


@dataclass(frozen=True)
class File:
    """One file of a source."""

    #: For messages.
    name: str
    #: A local path, or a URL that Polars reads.
    address: Path | str = field(repr=False)
    #: Its path below the source's folder, if the source is more than one file's path.
    within: PurePath = field(default_factory=PurePath)
    #: Keeps a download's temporary folder alive. The folder is deleted once nothing refers to it.
    scratch: object = None

    @property
    def partition(self) -> dict[str, str | None]:
        """The columns that folders such as `region=EU/` give."""
        pairs = (folder.split("=", 1) for folder in self.within.parts[:-1] if "=" in folder[1:])
        return {unquote(key): None if value == _HIVE_BLANK else unquote(value) for key, value in pairs}


def local_files(path: str, folder: Path) -> list[Path]:
    """The files that a source is read from, in order. A URL has none."""
    if snapshot := delta_snapshot(path, folder):
        return snapshot.files
    return [] if is_url(path) else [Path(file.address) for file in find_files(path, folder)]


def delta_snapshot(path: str, folder: Path) -> "DeltaSnapshot | None":
    """The table whose own folder this is, if any."""
    if is_url(path) or not os.path.isdir(folder / path / DELTA_LOG):  # noqa: PTH112 (Path.is_dir may raise)
        return None
    from .delta import DeltaSnapshot

    return DeltaSnapshot(shown(path), folder / path)


def find_files(path: str, folder: Path) -> list[File]:
    """The files that a path, a folder or a pattern stands for, in order. `path` is relative to `folder`."""
    try:
        return _find_files(path, folder)
    except (OSError, ValueError) as error:
        # The text of an `OSError` repeats the path, but its `strerror` does not.
        cause = getattr(error, "strerror", None) or "it is no valid path"
        raise ModelgateError(
            f"{shown(path)} cannot be read: {cause}; check the path and its permissions"
        ) from None


def fixed_part(path: PurePath) -> PurePath:
    """The folders of a pattern that come before its first wildcard."""
    return PurePath(*takewhile(lambda part: not glob.has_magic(part), path.parts))


def is_skipped(match: PurePath, pattern: PurePath) -> bool:
    """Whether a match is hidden, or lies in a hidden folder, that the pattern does not name outright."""
    return any(_is_hidden(part) and part not in pattern.parts for part in match.parts)


def job_folders(folders: Iterable[PurePath]) -> set[PurePath]:
    """Where a job may stage its output: these folders and, for partitions such as `day=1`, their parents."""
    found = set()
    for folder in set(folders):
        for place in (folder, *folder.parents):
            found.add(place)
            if "=" not in place.name:
                break
    return found


def _is_hidden(name: str) -> bool:
    # Spark reads `_key=value` as a partition, and so must we, or its rows would go missing.
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _find_files(path: str, folder: Path) -> list[File]:
    name, literal = shown(path), folder / path
    if literal.is_dir():
        root = PurePath(path)
        check_outside_tables(name, [literal.resolve()], _names_in)
        _check_folders(name, job_folders([literal.resolve()]))
        found = list(_walk(literal, name))
    elif literal.exists():
        check_outside_tables(name, [literal.resolve().parent], _names_in)
        check_all_parts(name, [literal])
        return [File(name, literal)]
    else:
        # A path that was made absolute starts with the working folder, whose name is no pattern.
        pattern, here = PurePath(path), Path.cwd()
        root = (
            here / fixed_part(pattern.relative_to(here))
            if pattern.is_relative_to(here)
            else fixed_part(pattern)
        )
        found = list(_matches(path, folder, root))
    if not found:
        raise ModelgateError(f"{name} holds no data files (names that start with _ or . are skipped)")
    parts = sorted({file.relative_to(folder / root) for file in _without_pointers(found, name)})
    check_outside_tables(name, {(folder / root / part).resolve().parent for part in parts}, _names_in)
    check_all_parts(name, parts)
    return [File(shown((root / part).as_posix()), folder / root / part, part) for part in parts]


def _matches(path: str, folder: Path, root: PurePath) -> Iterator[Path]:
    base = folder / root
    pattern = PurePath(path).relative_to(root)
    names = glob.glob(str(pattern), root_dir=base, recursive=True) if pattern.parts else []  # noqa: PTH207
    if not names and pattern.parts:
        # Files that DVC has not fetched are not absent.
        names = glob.glob(f"{pattern}.dvc", root_dir=base, recursive=True)  # noqa: PTH207
    matches = [name for name in map(PurePath, names) if not is_skipped(name, pattern)]
    if pattern.parts:
        # A folder may hold nothing yet but what a job has staged.
        folders = glob.glob(f"{pattern.parent}/", root_dir=base, recursive=True)  # noqa: PTH207
        above = {base, *(base / each for each in folders)}
        _check_folders(shown(path), job_folders(above), pattern.name)
    if not names:
        raise _absence(path, folder, is_pattern=bool(pattern.parts))
    for match in matches:
        yield from _walk(base / match, shown(path)) if (base / match).is_dir() else [base / match]


def _absence(path: str, folder: Path, *, is_pattern: bool) -> ModelgateError:
    """The error for a path that matches nothing. A broken link or an unfetched file is no `MissingSource`."""
    name = shown(path)
    for place in (PurePath(path), *PurePath(path).parents):
        if (folder / place).exists():
            break
        if (folder / place).is_symlink():
            return ModelgateError(
                f"{name} is behind a broken link; restore what {shown(str(place))} points to"
            )
        if (folder / f"{place}.dvc").exists():
            return ModelgateError(
                f"{name} is tracked by DVC but is not here; run `dvc pull {shown(str(place))}.dvc`"
            )
    if is_mistyped_url(path):
        return ModelgateError(f"{name} is no file and no URL; a URL starts like https:// or s3://")
    problem = "matches no file" if is_pattern else "does not exist"
    return MissingSource(
        f"{name} {problem} (looked in {shown(str(folder))}); save the predictions or correct the path"
    )


def _walk(folder: Path, name: str, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        raise ModelgateError(f"{name} has a link to a folder that holds the link; remove it")
    _check_folders(name, [folder])
    for entry in folder.iterdir():
        if not _is_hidden(entry.name):
            yield from _walk(entry, name, above | {real}) if entry.is_dir() else [entry]


def _check_folders(name: str, folders: Iterable[PurePath], pattern: str = "*") -> None:
    for folder in folders:
        entries = set(_names_in(folder) or ())
        if "_temporary" in entries and not _names_in(folder / "_temporary"):
            # Some file systems keep the empty folder after a job has finished.
            entries.remove("_temporary")
        check_finished(name, entries, pattern)


def _names_in(folder: PurePath) -> list[str] | None:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return None


def _without_pointers(files: Iterable[Path], name: str) -> Iterator[Path]:
    for file in files:
        if file.suffix != ".dvc":
            yield file
        elif not file.with_suffix("").exists():
            raise ModelgateError(f"{name} lacks {file.stem}, which is tracked by DVC; run `dvc pull`")


def check_outside_tables(
    name: str, folders: Iterable[PurePath], names_in: Callable[[PurePath], Collection[str] | None]
) -> None:
    """Refuse folders inside a Delta, Hudi or Iceberg table, whose files include deleted rows.

    `names_in` lists a folder, or gives None if it does not exist.
    """
    places = dict.fromkeys(place for folder in folders for place in (folder, *folder.parents))
    for place in places:
        # Asking a cloud store about each of many partitions would be slow, and a table starts above them.
        if "=" in place.name and len(places) > _FEW_FOLDERS:
            continue
        if names_in(place / DELTA_LOG) is not None:
            raise _in_table(name, "a Delta", "name a local table's own folder and pick rows with `where`, ")
        if names_in(place / ".hoodie") is not None:
            raise _in_table(name, "a Hudi")
        is_icebergs = place.name in ("data", "metadata")
        if is_icebergs and any(map(_ICEBERG_METADATA.fullmatch, names_in(place.parent / "metadata") or ())):
            raise _in_table(name, "an Iceberg")


def is_in_table(file: Path) -> bool:
    """Whether this path, which need not exist, lies inside a Delta, Hudi or Iceberg table."""
    try:
        check_outside_tables("", [file.parent.resolve()], _names_in)
    except ModelgateError:
        return True
    return False


def _in_table(name: str, kind: str, own_advice: str = "") -> ModelgateError:
    return ModelgateError(
        f"{name} belongs to {kind} table, whose files include deleted rows; {own_advice}export the table as "
        "Parquet to another folder, or load it in a fixture"
    )


def check_finished(name: str, entries: Collection[str], pattern: str = "*") -> None:
    """Refuse a folder that a job is still writing to.

    `entries` are all the names in it, hidden ones too. The source reads those that match `pattern`.
    """
    for entry in entries:
        finished, is_partial = _IN_PROGRESS.subn("", entry)
        # Databricks marks the start and the end of each write.
        is_open = entry.startswith("_started_") and entry.replace("started", "committed") not in entries
        would_be_read = is_partial and finished and fnmatch(finished.lstrip("."), pattern)
        if is_open or would_be_read or _STAGING.fullmatch(entry):
            raise ModelgateError(
                one_line(
                    f"{name} is still being written, as {entry} shows; wait for the job to finish or, "
                    f"if a failed job left it, remove {entry} and save the predictions again"
                )
            )


def check_all_parts(name: str, files: Iterable[PurePath]) -> None:
    """Refuse an incomplete series of numbered parts, such as `p-00000-of-00002.csv` alone."""
    series: dict[tuple[str, int], list[tuple[PurePath, int]]] = {}
    for file in files:
        match = _NUMBERED.match(file.name)
        if match and (len(match["number"]) > 2 or _PART_WORD.search(match["stem"])):
            series.setdefault((match["stem"], int(match["total"])), []).append(
                (file.parent, int(match["number"]))
            )
    totals: dict[tuple[PurePath, str], int] = {}
    for (stem, total), parts in series.items():
        by_folder: dict[PurePath, set[int]] = {}
        for folder, number in parts:
            by_folder.setdefault(folder, set()).add(number)
        if any(totals.setdefault((folder, stem), total) != total for folder in by_folder):
            raise ModelgateError(
                f"{name} mixes parts of two runs, which say different totals; remove those of the older run"
            )
        # Each worker may have a folder of its own.
        is_spread = len(parts) == len({number for _, number in parts}) == total
        fewest = min(map(len, by_folder.values()))
        if fewest < total and not is_spread:
            raise ModelgateError(
                f"{name} has only {fewest:,} of {total:,} numbered parts; name all of them with their folder or a "
                "pattern or, if these rows are meant to be the whole set, save them under a name without `-of-`"
            )
