"""Importing this package quickly. On a small file, imports are most of what a run costs."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType


def use_installed_bytecode() -> None:
    """Keep this package's modules out of pytest's assertion rewriting.

    pytest compiles every module of a plugin anew wherever it may not cache the result, as in most containers, even one
    marked PYTEST_DONT_REWRITE. It only takes modules whose loader is a `SourceFileLoader`, so the package's own folders
    get a finder that wraps that loader. No other import is affected.
    """
    source = Path(__file__)
    if source.suffix in SOURCE_SUFFIXES and source.is_file():
        _PackageFinder.install(str(source.parent))


class _WrappedLoader:
    def __init__(self, name: str, path: str) -> None:
        self._loader = SourceFileLoader(name, path)

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)


class _PackageFinder(FileFinder):
    @classmethod
    def install(cls, folder: str) -> None:
        sys.path_importer_cache[folder] = cls(folder, (_WrappedLoader, SOURCE_SUFFIXES))  # type: ignore[arg-type]

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        for folder in (spec and spec.submodule_search_locations) or ():
            self.install(folder)
        return spec


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work, such as a large import, that leaves no garbage but would set off many collections."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def freeze_imports(program: str) -> None:
    """Keep what has been imported out of every later garbage collection, which saves a fifth of a small run.

    Only for a process that is this program and will run nothing but gates: frozen objects are never finalized by a
    collection, and a user's own tests or script may count on that.
    """
    script = Path(sys.argv[0])
    if program == (script.parent.name if script.stem == "__main__" else script.stem):
        gc.freeze()
