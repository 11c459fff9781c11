"""Opening each source, with those of the flags that fit its file."""

from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from ...data.columns import SourceColumns
from ...data.roles import DEFAULTS, MODEL_ROLES, ROW_ROLES, Binding, find_column, no_such_column
from ...data.selection import select_rows
from ...errors import ModelgateError
from ...tables import open_table
from ...tables.formats import format_by_name
from .flags import Flags, pointing_to_flags
from .saved import FORMATS_WITH, CachedTable, Saved

# These help to find a header below a title.
_USUAL = (*DEFAULTS.values(), "label", "target", "truth", "prediction", "predicted", "score", "probability")


class GivenFiles:
    """The files of a command, by the name of the source. Each is opened once for each way of reading it."""

    def __init__(self, paths: Mapping[str, str], flags: Flags) -> None:
        if unused := set(flags.per_source) - set(map(_prefix, paths)):
            source = min(unused)
            raise ModelgateError(f"a flag starts with --{source}-, but no {source} file is given")
        self.paths = paths
        self.flags = {name: flags.of(_prefix(name), is_alone=len(paths) == 1) for name in paths}
        self.keys = {name: _reading_keys(path, self.flags[name], paths) for name, path in paths.items()}
        self._tables: dict[object, CachedTable] = {}

    def open(self, name: str, **keys: Any) -> CachedTable:
        path, own, keys = self.paths[name], self.flags[name], keys | self.keys[name]
        # The engine knows that a model is compared with itself only if both are one object.
        if (place := (Path(path).resolve(), *sorted(keys.items()))) not in self._tables:
            named = [column for role in _roles(name, self.paths) for column in own.columns(role) or ()]
            with pointing_to_flags(own):
                table = open_table(
                    path, Path.cwd(), expected=[*_USUAL, *named], labels=own.classes or (), **keys
                )
            self._tables[place] = CachedTable(table)
        return self._tables[place]


def open_files(given: GivenFiles, flags: Flags) -> dict[str, Saved]:
    """By the name of the source. Each file shows the rows that its own `where` keeps."""
    files = {
        name: Saved(path, given.open(name), given.keys[name], given.flags[name])
        for name, path in given.paths.items()
    }
    if (
        "truth" in files
        and files["truth"].table is files["predictions"].table
        and not files["truth"].flags.own
    ):
        del files["truth"]
    for column in flags.conditions():
        if not any(find_column(file.table, column) in file.where for file in files.values()):
            raise no_such_column(column, "--where", [file.table for file in files.values()])
    for file in files.values():
        file.read_ahead()
        file.apply_where()
    return files


def _roles(source: str, paths: Mapping[str, str]) -> list[str]:
    """A number that names a column of one file must not change how another is read."""
    describes = source == ("truth" if "truth" in paths else "predictions")
    return [*(ROW_ROLES if describes else ["id"]), *(() if source == "truth" else MODEL_ROLES)]


def _prefix(source: str) -> str:
    """As flags spell it."""
    return source.replace(" ", "")


def _reading_keys(path: str, flags: Flags, paths: Mapping[str, str]) -> dict[str, Any]:
    # `--format` is for the files whose names do not tell or, if all do, for those named like the first.
    formatted = [each for each in paths.values() if not format_by_name(each)] or [
        each for each in paths.values() if PurePath(each).suffix == PurePath(paths["predictions"]).suffix
    ]
    format = flags.format if "format" in flags.own or path in formatted else None
    keys: dict[str, Any] = {"format": format, "encoding": flags.encoding}
    for key, formats in FORMATS_WITH.items():
        if key in flags.own or flags.is_alone or (format or format_by_name(path)) in formats:
            keys[key] = getattr(flags, key)
    return {key: value for key, value in keys.items() if value is not None}


def follow_where(files: Mapping[str, Saved], ids: Mapping[Saved, list[str]]) -> None:
    """Keep the rows that the gate will, where one file's `where` also drops its partners in another."""
    if len(files) == 1 or not any(file.where for file in files.values()):
        return
    sources = {}
    for name, file in files.items():
        roles = {"id": Binding(tuple(ids[file]))} if ids[file] else {}
        sources[file] = SourceColumns(name, file.selection, file.table, None, {}, roles)
        sources[file].read({"id": "id"}, ())
    select_rows(sources.values())
    for file, source in sources.items():
        file.keep(source.places)
