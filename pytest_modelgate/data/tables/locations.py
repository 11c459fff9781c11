"""From a path as the user wrote it to the files that it stands for."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePath
from urllib.parse import unquote

from ...errors import ModelgateError

_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_HIVE_BLANK = "__HIVE_DEFAULT_PARTITION__"


class MissingSource(ModelgateError):
    """Nothing exists at a location, as opposed to something that cannot be read."""


@dataclass(frozen=True)
class File:
    #: For messages.
    name: str
    #: A local path, or a URL that Polars reads.
    address: Path | str = field(repr=False)
    #: Its path below the source's folder, if the source is more than one file's path.
    within: PurePath = field(default_factory=PurePath)
    #: Holds on to the temporary folder of a download, which goes when nothing refers to it.
    scratch: object = None

    @property
    def partition(self) -> dict[str, str | None]:
        """The columns that folders such as `region=EU/` give."""
        pairs = (folder.split("=", 1) for folder in self.within.parts[:-1] if "=" in folder[1:])
        return {unquote(key): None if value == _HIVE_BLANK else unquote(value) for key, value in pairs}


def is_url(path: str) -> bool:
    return bool(_SCHEME.match(path))


def shown(path: str) -> str:
    """The path for messages: a URL loses its credentials and its query string."""
    scheme = _SCHEME.match(path)
    if not scheme:
        return path
    rest = path[scheme.end() :]
    # A password may hold an unescaped `/`, `?` or `#`, which a URL parser would take for its end.
    rest = re.sub(r"^(?:[^/?#:]*:(?!\d+[/?#])[^@]*@)?(?:[^/?#]*@)?", "", rest)
    return scheme[0] + re.split(r"[?#]", rest)[0]


def local_files(path: str, folder: Path) -> list[Path]:
    """The files that a source is read from, in order. A URL has none."""
    return [] if is_url(path) else [Path(file.address) for file in find_files(path, folder)]


def find_files(path: str, folder: Path) -> list[File]:
    try:
        return _find_files(path, folder)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ModelgateError(f"{path} cannot be read: {cause}; check the path and its permissions") from None


def fixed_part(path: PurePath) -> PurePath:
    """The folders of a pattern that come before its first wildcard."""
    return PurePath(*takewhile(lambda part: not glob.has_magic(part), path.parts))


def is_skipped(match: PurePath, pattern: PurePath) -> bool:
    return any(_is_hidden(part) and part not in pattern.parts for part in match.parts)


def check_not_delta(path: str, names: Iterable[str]) -> None:
    if "_delta_log" in names:
        raise ModelgateError(
            f"{path} is a Delta table, whose files include deleted rows; export it as Parquet"
        )


def _is_hidden(name: str) -> bool:
    # Spark reads `_key=value` as a partition, and so must we, or its rows would go missing.
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _find_files(path: str, folder: Path) -> list[File]:
    literal = folder / path
    if literal.is_dir():
        root, found = PurePath(path), list(_walk(literal, path))
    elif literal.exists():
        return [File(path, literal)]
    else:
        root = fixed_part(PurePath(path))
        found = list(_matches(path, folder, root))
    if not found:
        raise ModelgateError(f"{path} holds no data files (names that start with _ or . are skipped)")
    parts = sorted({file.relative_to(folder / root) for file in _without_pointers(found, path)})
    return [File((root / part).as_posix(), folder / root / part, part) for part in parts]


def _matches(path: str, folder: Path, root: PurePath) -> Iterator[Path]:
    base = folder / root
    pattern = PurePath(path).relative_to(root)
    names = glob.glob(str(pattern), root_dir=base, recursive=True) if pattern.parts else []  # noqa: PTH207
    if not names and pattern.parts:
        # Files that DVC has not fetched are not absent.
        names = glob.glob(f"{pattern}.dvc", root_dir=base, recursive=True)  # noqa: PTH207
    if not names:
        raise _absence(path, folder, is_pattern=bool(pattern.parts))
    for name in map(PurePath, names):
        if is_skipped(name, pattern):
            continue
        yield from _walk(base / name, path) if (base / name).is_dir() else [base / name]


def _absence(path: str, folder: Path, *, is_pattern: bool) -> ModelgateError:
    for place in (PurePath(path), *PurePath(path).parents):
        if (folder / place).exists():
            break
        if (folder / place).is_symlink():
            return ModelgateError(f"{path} is behind a broken link; restore what {place} points to")
        if (folder / f"{place}.dvc").exists():
            return ModelgateError(f"{path} is tracked by DVC but is not here; run `dvc pull {place}.dvc`")
    problem = "matches no file" if is_pattern else "does not exist"
    return MissingSource(f"{path} {problem} (looked in {folder}); save the predictions or correct the path")


def _walk(folder: Path, path: str) -> Iterator[Path]:
    names = os.listdir(folder)  # noqa: PTH208
    check_not_delta(path, names)
    for entry in (folder / name for name in names if not _is_hidden(name)):
        yield from _walk(entry, path) if entry.is_dir() else [entry]


def _without_pointers(files: Iterable[Path], path: str) -> Iterator[Path]:
    for file in files:
        if file.suffix != ".dvc":
            yield file
        elif not file.with_suffix("").exists():
            raise ModelgateError(f"{path} lacks {file.stem}, which is tracked by DVC; run `dvc pull`")
