"""The project that a run belongs to, and what its pytest configuration says about gate files."""

import glob
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ModelgateError
from ..files import relative

#: In the order in which pytest tries them.
CONFIG_NAMES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_PYTEST_DEFAULTS = {
    "norecursedirs": "*.egg .* _darcs build CVS dist node_modules venv {arch}",
    "python_files": "test_*.py *_test.py",
}


class Project(NamedTuple):
    """Where a run starts, and the settings that decide which gate files belong to it."""

    #: The working folder. Paths in the record are relative to it.
    start: Path
    #: pytest's rootdir.
    root: Path
    config_file: Path | None
    norecursedirs: Sequence[str]
    python_files: Sequence[str]
    #: Gate files that were named in `modelgate_files` or with `--modelgate`.
    listed: Sequence[Path]
    testpaths: Sequence[str]
    #: These two are for finding plugins without pytest: its `pythonpath`, and the modules that `-p` names.
    pythonpath: Sequence[str] = ()
    plugins: Sequence[str] = ()
    addopts: Sequence[str] = ()

    @classmethod
    def around(cls, paths: Iterable[Path], start: Path) -> "Project":
        """The project that pytest would choose if it were given these paths."""
        folder = common_folder([path for path in paths if os.access(path, os.F_OK)] or [start])
        file = nearest_config(folder)
        if file is None:
            markers = (each / name for name in ("pyproject.toml", "setup.py") for each in _upwards(folder))
            root = next((marker.parent for marker in markers if marker.is_file()), folder)
        else:
            root = file.parent
        return cls._of(start, root, file, (file and _settings(file)) or {})

    @classmethod
    def configured_by(cls, file: Path, start: Path, read: Callable[[Path], bytes]) -> "Project | None":
        """None if this file, as `read` gives it, does not configure pytest."""
        settings = _settings(file, read)
        return None if settings is None else cls._of(start, file.parent, file, settings)

    @classmethod
    def _of(cls, start: Path, root: Path, file: Path | None, own: dict[str, Any]) -> "Project":
        settings = _PYTEST_DEFAULTS | own
        added = _words(os.environ.get("PYTEST_ADDOPTS", ""))
        return cls(
            start,
            root,
            file,
            norecursedirs=_words(settings["norecursedirs"]),
            python_files=_words(settings["python_files"]),
            listed=[*_listed(settings, root), *_listed({"addopts": added}, start)],
            testpaths=_words(settings.get("testpaths", [])),
            pythonpath=_words(settings.get("pythonpath", [])),
            plugins=_values_of("-p", [*_words(settings.get("addopts", [])), *added]),
            addopts=_words(settings.get("addopts", [])),
        )

    def unconfigured(self) -> "Project":
        return self._of(self.start, self.root, None, {})

    def expanded_testpaths(self) -> list[Path]:
        """The files and folders that the patterns of `testpaths` match."""
        matches = (glob.glob(each, root_dir=self.root, recursive=True) for each in self.testpaths)  # noqa: PTH207
        return [normal(self.root / name) for names in matches for name in sorted(names)]

    def name(self, path: Path) -> str:
        """The path as the record gives it."""
        return as_text(relative(path, self.start))

    def listed_by_others(self, config_files: Iterable[Path]) -> dict[Path, Path]:
        """For each gate file that another project's configuration lists, that configuration's file."""
        listed: dict[Path, Path] = {}
        for file in sorted(set(config_files) - {self.config_file}):
            # A broken configuration is the business of its own project.
            with suppress(OSError, ModelgateError):
                if b"modelgate" in file.read_bytes():
                    listed |= dict.fromkeys(_listed(_settings(file) or {}, file.parent), file)
        return {path: file for path, file in listed.items() if path.is_file()}


def as_text(path: str) -> str:
    """A file name as JSON can hold it. In an ASCII locale, Python keeps other bytes as lone surrogates."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def normal(path: Path) -> Path:
    """As pytest spells paths: without `..`, and with links left as they are."""
    return Path(os.path.normpath(path))


def common_folder(paths: Iterable[Path]) -> Path:
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))


def nearest_config(folder: Path) -> Path | None:
    """The first file in or above `folder` that configures pytest."""
    files = (each / name for each in _upwards(folder) for name in CONFIG_NAMES)
    return next((file for file in files if file.is_file() and _settings(file) is not None), None)


def repository_of(folder: Path) -> Path | None:
    """The top of the git work tree that holds `folder`."""
    return next((each for each in _upwards(folder) if os.access(each / ".git", os.F_OK)), None)


def _upwards(folder: Path) -> tuple[Path, ...]:
    return (folder, *folder.parents)


def _settings(file: Path, read: Callable[[Path], bytes] = Path.read_bytes) -> dict[str, Any] | None:
    """None if the file is shared with other tools and has no section for pytest."""
    is_dedicated = "pytest" in file.name
    try:
        text = read(file).decode("utf-8-sig")
        if not (is_dedicated or "pytest" in text):
            return None
        section = _toml_section(text, is_dedicated) if file.suffix == ".toml" else _ini_section(text, file)
    except (OSError, ValueError) as error:
        raise ModelgateError(f"the configuration {file} cannot be read: {error}") from None
    return {} if section is None and is_dedicated else section


def _toml_section(text: str, is_dedicated: bool) -> Any:
    import tomllib

    document = tomllib.loads(text)
    section = (document if is_dedicated else document.get("tool", {})).get("pytest")
    return section.get("ini_options", section) if section else None


def _ini_section(text: str, file: Path) -> dict[str, str] | None:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text, file.name)
    except configparser.Error as error:
        raise ValueError(error) from None
    name = "tool:pytest" if file.suffix == ".cfg" else "pytest"
    return dict(parser[name]) if name in parser else None


def _words(setting: str | list[str]) -> list[str]:
    try:
        return shlex.split(setting) if isinstance(setting, str) else setting
    except ValueError as error:
        raise ModelgateError(f"pytest's setting {setting} cannot be read: {error}") from None


def _values_of(option: str, words: Iterable[str]) -> list[str]:
    parts = [part for word in words for part in word.split("=", 1)]
    return [value for name, value in pairwise(parts) if name == option]


def _listed(settings: dict[str, Any], folder: Path) -> list[Path]:
    added = _values_of("--modelgate", _words(settings.get("addopts", [])))
    return [normal(folder / name) for name in (*_words(settings.get("modelgate_files", [])), *added)]
