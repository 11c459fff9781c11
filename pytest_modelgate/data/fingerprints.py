"""The SHA-256 of what a run reads, and of the model that it is tied to."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..errors import ModelgateError
from ..files import relative, sha256
from ..record import Fingerprint
from ..spec import Inputs
from .opening import location
from .tables import MissingSource, local_files, shown

#: In place of a SHA-256, for a baseline that does not exist yet.
ABSENT = "absent"


def model_files(path: Path) -> list[Path]:
    """Every file of a model, hidden ones too, since any of them may change what it does."""
    files = [path]
    if path.is_dir():
        walk = os.walk(path, onerror=_refuse_unreadable, followlinks=True)
        files = sorted(Path(folder, name) for folder, _, names in walk for name in names)
    if not files or not files[0].is_file():
        raise ModelgateError(
            f"the model {path} is missing or empty; save it before the gates run, or correct the path"
        )
    return files


def _refuse_unreadable(error: OSError) -> None:
    raise ModelgateError(f"{error.filename} cannot be read: {error.strerror}")


def fingerprint(role: str, path: str, folder: Path, start: Path) -> Fingerprint:
    """`path` is relative to `folder`, and the result to `start`."""
    place = relative(folder / path, start)
    try:
        files = model_files(folder / path) if role == "model" else local_files(path, folder)
        digests = {relative(file, start): sha256(file) for file in files}
    except MissingSource:
        if role != "baseline":
            raise
        # A run that went without a baseline says nothing about one that appears later.
        digests = {place: ABSENT}
    except OSError as error:
        raise ModelgateError(f"{path} cannot be read: {error.strerror}") from None
    return Fingerprint(role, place if digests else shown(path), digests)


def fingerprints(
    inputs: Inputs, folder: Path, objects: Mapping[str, object], start: Path
) -> list[Fingerprint]:
    found = [
        Fingerprint(role, f"fixture {source.fixture}", {})
        if (path := location(source, objects)) is None
        else fingerprint(role, path, folder, start)
        for role, source in inputs.sources.items()
    ]
    return found if inputs.model is None else [*found, fingerprint("model", inputs.model, folder, start)]
