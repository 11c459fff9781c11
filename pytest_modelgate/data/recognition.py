"""What `init` shows a task of some files, and what the task says of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import ModelgateError
from ..stats import MetricChoice
from ..tables import Table, local_files
from ..tables.locations import File
from ..tables.reading import open_bytes
from .roles import find_column

_START = 1 << 14


@dataclass
class SavedFile:
    path: str
    #: The keys of a source that flags have set, such as `where` and `columns`. They override the task's.
    given: dict[str, Any]
    #: Opens it, given further keys such as `format`. Raises `ModelgateError`.
    open: Callable[..., Table]
    #: What `--measure` asks for.
    measured: list[MetricChoice] = field(default_factory=list)

    @cached_property
    def start(self) -> bytes:
        """The first bytes of a local file, for formats that no extension tells."""
        with suppress(ModelgateError, OSError, EOFError):
            for path in local_files(self.path, Path.cwd())[:1]:
                if path.is_file():
                    with open_bytes(File(self.path, path)) as stream:
                        return stream.read(_START)
        return b""

    @cached_property
    def table(self) -> Table | None:
        """None if it cannot be opened without further keys."""
        with suppress(ModelgateError):
            return self.open()
        return None

    def find(self, *names: str) -> str | None:
        """The first of these columns that it has."""
        found = (find_column(self.table, name) for name in names if self.table)
        return next(filter(None, found), None)


@dataclass
class Recognised:
    #: By the name of a source, its keys besides the path.
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: Top-level keys besides the sources and the task, such as `columns`.
    settings: dict[str, Any] = field(default_factory=dict)
    #: A sentence on each guess.
    notes: list[str] = field(default_factory=list)
    #: Columns to measure, which become `Dataset.measures`.
    measures: list[MetricChoice] = field(default_factory=list)
