"""The command-line options, and the files that they name."""

import re
from argparse import Namespace
from pathlib import Path

import pytest

#: For each output: its help, the extensions that no input has, and how its content starts.
_OUTPUTS = {
    "html": ("write the HTML report", (".html", ".htm"), rb"(?i)<!doctype html>"),
    "json": (
        "write the record, which `modelgate verify` reads",
        (),
        rb'\{\s*("format":\s*\d+,\s*)?"verdict":\s*"(passed|failed|incomplete)"',
    ),
    "markdown": ("write the summary as Markdown", (".md", ".markdown"), rb"## \S+ Model gates: "),
}
ERROR_FORMATS = (".csv", ".parquet")


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("modelgate", "quality gates for models")
    group.addoption("--modelgate", action="append", default=[], metavar="FILE", help="run this gate file too")
    for name, (text, *_) in _OUTPUTS.items():
        group.addoption(f"--modelgate-{name}", metavar="PATH", help=text)
    group.addoption("--modelgate-errors", metavar="PATH", help="write every wrong row, as .csv or .parquet")
    group.addoption(
        "--modelgate-no-baseline",
        action="store_true",
        help="if the baseline does not exist yet, skip limits on the change instead of failing",
    )
    parser.addini(
        "modelgate_files", "gate files whose names are not modelgate.yaml or *.modelgate.yaml", type="paths"
    )


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def output(config: pytest.Config, name: str) -> Path | None:
    given = config.getoption(f"modelgate_{name}")
    return _path(config, given) if given else None


def _path(config: pytest.Config, given: str) -> Path:
    return config.invocation_params.dir / Path(given).expanduser()


def remove_stale_outputs(config: pytest.Config, arguments: Namespace) -> None:
    """However this run ends, an earlier one's green record must not be taken for its own."""
    if getattr(arguments, "help", False):
        return
    refusals = []
    for name in _OUTPUTS:
        given = getattr(arguments, f"modelgate_{name}", None)
        try:
            if not given or not (path := _path(config, given)).exists():
                continue
            if _is_output(name, path):
                path.resolve().unlink(missing_ok=True)
            else:
                refusals.append(
                    f"--modelgate-{name} would replace {given}, which is not an output of its kind"
                )
        except OSError as error:
            refusals.append(f"--modelgate-{name} cannot replace {given}: {error.strerror}")
    errors = getattr(arguments, "modelgate_errors", None)
    if errors and not errors.lower().endswith(ERROR_FORMATS):
        refusals.append(f"--modelgate-errors writes .csv or .parquet, not {errors}")
    if refusals:
        raise pytest.UsageError(*refusals)


def _is_output(name: str, path: Path) -> bool:
    """Predictions are JSON or text too, and a model can have any name."""
    _, extensions, signature = _OUTPUTS[name]
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(256).strip()
    return path.suffix.lower() in extensions or start in (b"", b"{}") or bool(re.match(signature, start))
