"""The files that a run is asked to write, and what must hold before it starts."""

import os
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import ModelgateError

#: Each kind of output, with its option's help.
KINDS = {
    "html": "write the HTML report",
    "json": "write the record, which `modelgate verify` reads",
    "markdown": "write the summary as Markdown",
    "errors": "write every wrong row, as .csv or .parquet",
}
NO_BASELINE_HELP = "if the baseline does not exist yet, skip limits on the change instead of failing"
BASE_HELP = (
    "also judge the gates of this git revision, such as origin/main, so that no change can loosen them"
)
LOOSENING_HELP = "with a base, pass on today's gates alone, and only list what was loosened"
_ERROR_FORMATS = (".csv", ".parquet")

#: A path for each kind that was asked for.
Outputs = Mapping[str, Path]


class OutputOption(Action):
    """An option for the kind `const`. The last path counts, and earlier ones are kept in `overridden_outputs`."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, path: object, option: str | None = None
    ) -> None:
        if earlier := getattr(namespace, self.dest, None):
            namespace.overridden_outputs = [
                *getattr(namespace, "overridden_outputs", ()),
                (self.const, earlier),
            ]
        setattr(namespace, self.dest, path)


def output_path(given: str | os.PathLike[str], start: Path) -> Path:
    try:
        return start / Path(given).expanduser()
    except RuntimeError:
        raise ModelgateError(
            f"{given} starts with the home folder of an unknown user: correct the path"
        ) from None


def prepare_outputs(
    given: Mapping[str, str], start: Path, prefix: str, overridden: Iterable[tuple[str, str]] = ()
) -> list[str]:
    """Remove the outputs of an earlier run, so that however this one ends, they cannot be taken for its own.

    Returns a refusal for each path that must not be written. `prefix` and a kind make the name of an option.
    """
    for kind, name in overridden:
        # Nothing will be written there, so an unfit path is no fault.
        prepare_outputs({kind: name}, start, prefix)
    refusals = []
    owners: dict[str, str] = {}
    for kind, name in given.items():
        try:
            path = output_path(name, start)
            if (owner := owners.setdefault(os.path.realpath(path), kind)) != kind:
                refusals.append(
                    f"{prefix}{owner} and {prefix}{kind} both name {name}: give each its own file"
                )
            refusals += [f"{prefix}{kind} {fault}" for fault in _clear(kind, name, path)]
        except ModelgateError as error:
            refusals.append(f"{prefix}{kind}: {error}")
        except OSError as error:
            refusals.append(f"{prefix}{kind} cannot replace {name}: {error.strerror}")
    return refusals


def _clear(kind: str, name: str, path: Path) -> Iterator[str]:
    """Remove an earlier output, or say why the path is unfit."""
    from ..report.recognition import may_replace

    if is_console(path):
        yield f"names {name}, where this run's own output goes: name another file, and print that afterwards"
    elif path.exists() and not path.is_file():
        yield f"names {name}, which is a folder or a device: name a file"
    elif kind == "errors":
        # An earlier one is known only by comparing it with the new one.
        if not name.lower().endswith(_ERROR_FORMATS):
            yield f"writes .csv or .parquet, not {name}"
    elif not may_replace(path, kind):
        yield f"would replace {name}, which is no output of its kind, or was edited: name another, or move it"
    elif path.exists() and path.stat().st_size:
        # An empty file may be the run's log, which pytest hides while it captures the output.
        path.resolve().unlink(missing_ok=True)


def is_console(path: Path) -> bool:
    """Whether this is standard output or error, such as /dev/stdout, or the log that they are redirected to."""
    for descriptor in (1, 2):
        with suppress(OSError):
            status = path.stat()
            # Pipes on Windows, and some network drives, have the inode 0.
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return True
    return False


def is_inside(path: Path, model: Path) -> bool:
    """Whether a file written at `path` would become a part of the model."""
    places = path.resolve(), path.parent.resolve() / path.name
    return any(place.is_relative_to(model.resolve()) for place in places)


def inside_model(output: object, model: str) -> str:
    return f"writing {output} would change the model {model}, so that it no longer verifies: name a file outside it"


def is_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"
