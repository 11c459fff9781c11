"""The command-line options, and the files that they name."""

from pathlib import Path

import pytest

#: For each output, its help and the extensions of a file that it may replace.
_OUTPUTS = {
    "html": ("write the HTML report", (".html", ".htm")),
    "json": ("write the record, which `modelgate verify` reads", (".json",)),
    "markdown": ("write the summary as Markdown", (".md", ".markdown", ".txt")),
}
ERROR_FORMATS = (".csv", ".parquet")


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("modelgate", "quality gates for models")
    group.addoption("--modelgate", action="append", default=[], metavar="FILE", help="run this gate file too")
    for name, (text, _) in _OUTPUTS.items():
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


def remove_stale_outputs(config: pytest.Config) -> None:
    """However this run ends, an earlier one's green record must not be taken for its own."""
    arguments = config.known_args_namespace
    if getattr(arguments, "help", False):
        return
    refusals = []
    for name, (_, extensions) in _OUTPUTS.items():
        given = getattr(arguments, f"modelgate_{name}", None)
        if given and (path := _path(config, given)).exists():
            if path.is_file() and path.suffix.lower() in ("", *extensions) and not _is_other_json(path):
                path.resolve().unlink(missing_ok=True)
            else:
                refusals.append(
                    f"--modelgate-{name} would replace {given}, which is not an output of its kind"
                )
    errors = getattr(arguments, "modelgate_errors", None)
    if errors and not errors.lower().endswith(ERROR_FORMATS):
        refusals.append(f"--modelgate-errors writes .csv or .parquet, not {errors}")
    if refusals:
        raise pytest.UsageError(*refusals)


def _is_other_json(path: Path) -> bool:
    """Predictions are JSON too."""
    with path.open("rb") as file:
        start = file.read(4096).strip()
    return len(start) > 2 and start.startswith((b"{", b"[")) and b'"verdict"' not in start
