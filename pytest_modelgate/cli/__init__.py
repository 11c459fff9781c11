"""The `modelgate` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ..errors import ModelgateError
from ..text import one_line


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    try:
        # Each command is a module with a function of its name, imported only when it is run.
        getattr(import_module(f".{command}", __name__), command)(**options)
    except (ModelgateError, OSError) as error:
        print(one_line(f"modelgate {command}: {error}"), file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "modelgate", description="Quality gates for models. pytest runs the gates."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    verify = commands.add_parser("verify", help="succeed only if a run passed and nothing has changed since")
    promote = commands.add_parser("promote", help="make the predictions of a verified run the baseline")
    for command in (verify, promote):
        command.add_argument("record", type=Path, help="written by pytest --modelgate-json")
        command.add_argument(
            "--root", type=Path, default=Path(), help="where pytest was started (default: here)"
        )
    verify.add_argument("--model", type=Path, help="check only this file or folder, and the verdict")
    commands.add_parser("schema", help="print the gate file's JSON Schema")
    return parser
