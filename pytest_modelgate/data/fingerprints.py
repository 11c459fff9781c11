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


def model_files(path: Path) -> list[Path]:
    """Every file of a model, hidden ones too, since any of them may change what it does."""
    files = [path]
    if path.is_dir():
        files = sorted(
            Path(folder, name) for folder, _, names in os.walk(path, followlinks=True) for name in names
        )
    if not files or not files[0].is_file():
        raise ModelgateError(
            f"the model {path} is missing or empty; save it before the gates run, or correct the path"
        )
    return files


def fingerprint(role: str, path: str, folder: Path, start: Path) -> Fingerprint:
    """`path` is relative to `folder`, and the result to `start`."""
    files = model_files(folder / path) if role == "model" else local_files(path, folder)
    if not files:
        return Fingerprint(role, shown(path), {})
    try:
        return Fingerprint(
            role, relative(folder / path, start), {relative(file, start): sha256(file) for file in files}
        )
    except OSError as error:
        raise ModelgateError(f"{path} cannot be read: {error.strerror}") from None


def fingerprints(
    inputs: Inputs, folder: Path, objects: Mapping[str, object], start: Path
) -> list[Fingerprint]:
    found = []
    for role, source in inputs.sources.items():
        path = location(source, objects)
        try:
            found.append(
                Fingerprint(role, f"fixture {source.fixture}", {})
                if path is None
                else fingerprint(role, path, folder, start)
            )
        except MissingSource:
            # Reading decides whether a run may go without it.
            continue
    return found if inputs.model is None else [*found, fingerprint("model", inputs.model, folder, start)]
