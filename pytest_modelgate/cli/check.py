"""`modelgate check`: the gate files, without pytest."""

import os
import runpy
import sys
import traceback
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from ..engine.outputs import output_path, prepare_outputs
from ..errors import ModelgateError
from ..importing import collector_paused, freeze_imports
from ..progress import terminal

_ANSI_COLOURS = {"red": 31, "green": 32, "yellow": 33}


def check(
    paths: list[Path],
    modules: list[str],
    no_baseline: bool,
    base: str | None,
    allow_loosening: bool,
    overridden_outputs: Iterable[tuple[str, str]] = (),
    **outputs: str | None,
) -> int:
    """Returns the exit code, which is 0 only if the verdict is `passed`."""
    start, given = Path.cwd(), {kind: path for kind, path in outputs.items() if path}
    if refusals := prepare_outputs(given, start, "--", overridden_outputs):
        raise ModelgateError("; ".join(refusals))
    with collector_paused():
        from ..engine.standalone import run_gates
    freeze_imports("modelgate")
    for module in modules:
        _import(module)
    publication = run_gates(
        paths or [start],
        {kind: output_path(path, start) for kind, path in given.items()},
        no_baseline=no_baseline,
        terminal=terminal(),
        base=base,
        allow_loosening=allow_loosening,
    )
    publication.add_step_summary()
    has_colours = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line, colour in (*publication.miss_lines(), *publication.console_lines()):
        print(f"\x1b[{_ANSI_COLOURS[colour]}m{line}\x1b[0m" if colour and has_colours else line)
    return 0 if publication.record.verdict == "passed" else 1


def _import(module: str) -> None:
    """A module's name or a file's path. As under `python -m`, modules are also looked for in the working folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        (runpy.run_path if module.endswith(".py") else import_module)(module)
    except (Exception, SystemExit) as error:
        said = traceback.format_exception_only(error)[-1].strip()
        raise ModelgateError(f"--import {module} failed: {said}") from None
