"""The command-line options, and the project and outputs that they describe."""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest

from ..engine.outputs import (
    BASE_HELP,
    KINDS,
    LOOSENING_HELP,
    NO_BASELINE_HELP,
    OutputOption,
    Outputs,
    output_path,
    prepare_outputs,
)
from ..engine.project import Project, common_folder, nearest_config, normal
from ..errors import ModelgateError

_PREFIX = "--modelgate-"
_ALLOW = f"{_PREFIX}allow-loosening"
_WITH_PATHS = ("--modelgate", f"{_PREFIX}base", *(_PREFIX + kind for kind in KINDS))


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("modelgate", "quality gates for models")
    group.addoption("--modelgate", action="append", default=[], metavar="FILE", help="run this gate file too")
    for kind, text in KINDS.items():
        group.addoption(_PREFIX + kind, action=OutputOption, const=kind, metavar="PATH", help=text)
    group.addoption(f"{_PREFIX}no-baseline", action="store_true", help=NO_BASELINE_HELP)
    group.addoption(f"{_PREFIX}base", metavar="REV", help=BASE_HELP)
    group.addoption(_ALLOW, action="store_true", help=LOOSENING_HELP)
    parser.addini(
        "modelgate_files", "gate files whose names are not modelgate.yaml or *.modelgate.yaml", type="paths"
    )


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def project_of(config: pytest.Config) -> Project:
    listed = [*map(normal, config.getini("modelgate_files")), *named_gate_files(config)]
    patterns = config.getini("norecursedirs"), config.getini("python_files")
    start, testpaths = config.invocation_params.dir, config.getini("testpaths")
    return Project(
        start, config.rootpath, config.inipath, *patterns, listed, testpaths, addopts=config.getini("addopts")
    )


def base_of(config: pytest.Config) -> tuple[str, bool] | None:
    """The base revision, and whether its gates may be loosened."""
    revision = config.getoption("modelgate_base")
    return None if revision is None else (revision, config.getoption("modelgate_allow_loosening"))


def check_loosening_is_asked_for(config: pytest.Config) -> None:
    """In pytest's configuration file, a change could allow its own loosening."""
    if config.getoption("modelgate_allow_loosening") and _ALLOW not in config.invocation_params.args:
        raise pytest.UsageError(f"{_ALLOW} counts only on the command line: remove it from addopts")


def named_gate_files(config: pytest.Config) -> list[Path]:
    """Those of `--modelgate`."""
    return [normal(config.invocation_params.dir / name) for name in config.getoption("modelgate")]


def outputs_of(config: pytest.Config) -> Outputs:
    return {
        kind: output_path(path, config.invocation_params.dir) for kind, path in _given(config.option).items()
    }


def _given(arguments: Namespace) -> dict[str, str]:
    return {kind: path for kind in KINDS if (path := getattr(arguments, f"modelgate_{kind}", None))}


def prepare(config: pytest.Config, arguments: Namespace) -> None:
    """Refuse options that would do harm, and remove the outputs of an earlier run."""
    given = _given(arguments)
    has_values = given or getattr(arguments, "modelgate", None) or getattr(arguments, "modelgate_base", None)
    if getattr(arguments, "help", False) or not has_values:
        return
    refusals = _misread_values(config, arguments) + prepare_outputs(
        given, config.invocation_params.dir, _PREFIX, getattr(arguments, "overridden_outputs", ())
    )
    if refusals:
        raise pytest.UsageError(*refusals)


def _misread_values(config: pytest.Config, parsed: Namespace) -> list[str]:
    """A refusal for each of our options that may have led pytest to the wrong configuration file, or to none.

    pytest looks for that file before it loads plugins. So in `--modelgate-json ../record.json` it does not know the
    option yet, takes the value for a test path if it exists, and starts looking from there.
    """
    start = config.invocation_params.dir
    given = [
        pair for pair in pairwise(_words(config)) if pair[0] in _WITH_PATHS and _existing(start, pair[1])
    ]
    if not given or parsed.inifilename:
        return []
    chosen = list(filter(None, (_existing(start, path) for path in parsed.file_or_dir))) or [start]
    found = config.inipath and config.inipath.parent
    # A broken file is one that pytest has not read, or it would have stopped.
    with suppress(ModelgateError):
        meant = nearest_config(common_folder(chosen))
        if found == (meant and meant.parent) or (
            meant is None and found and any(each.is_relative_to(found) for each in chosen)
        ):
            return []
    return [
        f"pytest took {value} for a test path, and so missed this project's configuration: write {option}={value}"
        for option, value in given
    ]


def _words(config: pytest.Config) -> Iterator[str]:
    for word in (
        *shlex.split(os.environ.get("PYTEST_ADDOPTS", "")),
        *map(str, config.invocation_params.args),
    ):
        is_file_of_words = word.startswith("@") and Path(word[1:]).is_file()
        yield from os.fsdecode(Path(word[1:]).read_bytes()).splitlines() if is_file_of_words else [word]


def _existing(start: Path, argument: str) -> Path | None:
    path = normal(start / str(argument).partition("::")[0])
    return path if os.access(path, os.F_OK) else None
