"""Telling where gates are, without collecting or importing anything."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pytest

_MENTION = re.compile(rb"\bmodelgate(_session)?\b")


def has_gate_name(path: Path) -> bool:
    return f".{path.name.lower()}".endswith((".modelgate.yaml", ".modelgate.yml"))


def files_with_gates(path: Path, config: pytest.Config) -> Iterator[Path]:
    """The gate files at or below `path`, and the test modules there that mention the fixtures."""
    if has_gate_name(path) or _is_python_gate(path, config):
        yield path
    for folder, below, names in os.walk(path):
        if _is_never_entered(Path(folder), config):
            below.clear()
            continue
        below.sort()
        for name in sorted(names):
            yield from files_with_gates(Path(folder, name), config)


def broken_links(folder: Path) -> list[Path]:
    """Gate files that pytest passes over without a word."""
    return sorted(
        path for path in folder.glob("*modelgate.y*ml") if has_gate_name(path) and not path.exists()
    )


def _is_python_gate(path: Path, config: pytest.Config) -> bool:
    is_test = path.suffix == ".py" and any(map(path.match, config.getini("python_files")))
    return is_test and path.is_file() and bool(_MENTION.search(path.read_bytes()))


def _is_never_entered(folder: Path, config: pytest.Config) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return is_environment or any(map(folder.match, config.getini("norecursedirs")))
