"""Keeping this package's modules out of pytest's assertion rewriting."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


class _PlainFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith(f"{__package__}.") else None


def use_installed_bytecode() -> None:
    """pytest rewrites every module of a plugin, and does so on each run where it may not cache the result."""
    sys.meta_path.insert(0, _PlainFinder)
