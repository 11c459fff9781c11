"""The `modelgate` command."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from ..engine.outputs import BASE_HELP, KINDS, LOOSENING_HELP, NO_BASELINE_HELP, OutputOption, prepare_outputs
from ..errors import ModelgateError
from ..redaction import shown, without_credentials
from ..text import one_line
from ..version import __version__
from .overrides import add_overrides, nested

GATE_FILE = Path("modelgate.yaml")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As stderr does already: a console that lacks a character shows its escape.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _options(sys.argv[1:] if arguments is None else arguments)
    command = options.pop("command")
    try:
        # Each command is a module with a function of its name, imported only when it is run.
        code: int | None = getattr(import_module(f".{command}", __name__), command)(**options)
    except (ModelgateError, OSError) as error:
        print(one_line(without_credentials(f"modelgate {command}: {error}")), file=sys.stderr)
        return 1
    return code or 0


def _options(arguments: Sequence[str]) -> dict[str, Any]:
    parser = _parser(arguments)
    # Without a leading space, argparse would take the pair in `--labels -1=0` for a flag.
    spaced = [f" {each}" if re.match(r"-[\d.]+=", each) else each for each in arguments]
    options, unknown = parser.parse_known_args(spaced)
    if unknown:
        # As under pytest, a mistyped option must not leave an earlier run's record.
        outputs = {kind: path for kind in KINDS if (path := getattr(options, kind, None))}
        prepare_outputs(outputs, Path.cwd(), "--", getattr(options, "overridden_outputs", ()))
        # argparse would print a URL with its password.
        parts = ("=".join(map(shown, each.split("=", 1) if each[:1] == "-" else [each])) for each in unknown)
        parser.error(one_line(f"unrecognized arguments: {' '.join(parts)}"))
    return nested(vars(options))


def _add_check(check: argparse.ArgumentParser) -> None:
    check.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="gate files, or folders to search (default: here)"
    )
    for kind, text in KINDS.items():
        check.add_argument(f"--{kind}", action=OutputOption, const=kind, metavar="PATH", help=text)
    # Messages about a missing baseline advise the plugin's spelling.
    check.add_argument("--no-baseline", "--modelgate-no-baseline", action="store_true", help=NO_BASELINE_HELP)
    check.add_argument("--base", metavar="REV", help=BASE_HELP)
    check.add_argument(
        "--allow-loosening", "--modelgate-allow-loosening", action="store_true", help=LOOSENING_HELP
    )
    check.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="first import this module or .py file, which registers your own metrics; may be repeated",
    )


def _parser(given: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("modelgate", description="Quality gates for machine-learning models.")
    parser.add_argument("--version", action="version", version=f"modelgate {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    _add_check(commands.add_parser("check", help="run gate files without pytest; succeed only if they pass"))
    init = commands.add_parser("init", help="write a first gate file for saved predictions")
    init.add_argument("predictions", help="a file, a folder of parts, a pattern or a URL")
    init.add_argument(
        "--baseline",
        metavar="FILE",
        help="the predictions of the model in production; if there are none yet, the file for promote to write",
    )
    init.add_argument("--model", metavar="PATH", help="the model to tie a passing run to")
    init.add_argument(
        "--retrains",
        nargs="+",
        default=[],
        metavar="FILE",
        help="the same recipe's predictions under other seeds",
    )
    init.add_argument("--force", action="store_true", help="replace the gate file if it exists")
    report = commands.add_parser(
        "report", help="analyse or compare saved predictions, or draw a record again"
    )
    report.add_argument("files", nargs="+", metavar="FILE", help="one model's predictions, or a run's record")
    for command, output in ((init, GATE_FILE), (report, Path("report.html"))):
        command.add_argument("--truth", metavar="FILE", help="the true labels, if they are saved apart")
        command.add_argument("--output", type=Path, default=output, metavar="PATH", help=f"default: {output}")
    # Any number of files may be given, so flags such as `--model3-where` are made as they are met.
    numbered = set(re.findall(r"--(?:no-)?((?:model|retrain)\d+)-", " ".join(given)))
    add_overrides(init, ["baseline", *(name for name in numbered if name.startswith("retrain"))], "baseline")
    add_overrides(report, {name for name in numbered if name.startswith("model")}, "model2")
    verify = commands.add_parser("verify", help="succeed only if a run passed and nothing has changed since")
    promote = commands.add_parser("promote", help="make the predictions of a verified run the baseline")
    for command in (verify, promote):
        command.add_argument("record", type=Path, help="written by --modelgate-json or check --json")
        command.add_argument(
            "--root", type=Path, default=Path(), help="where the run was started (default: here)"
        )
        command.add_argument(
            "--only",
            action="append",
            default=[],
            metavar="NAME",
            help="one model, or gate file; may be repeated",
        )
        command.add_argument(
            "--strict", action="store_true", help="refuse a miss that waive or severity excused"
        )
    verify.add_argument(
        "--model",
        dest="models",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="check only the verdict and this file or folder; may be repeated",
    )
    promote.add_argument(
        "--to", type=Path, metavar="FILE", help="write this new file, and leave the baseline's alone"
    )
    history = commands.add_parser("history", help="list the releases that promote has logged")
    history.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="logs, gate files or folders (default: here)"
    )
    history.add_argument(
        "--only", action="append", default=[], metavar="NAME", help="one model; may be repeated"
    )
    history.add_argument("--last", type=int, metavar="N", help="only each model's latest N releases")
    commands.add_parser("schema", help="print the gate file's JSON Schema")
    return parser
