"""The SHA-256 of what a run reads, and of the model that it is tied to."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ..errors import ModelgateError
from ..files import relative, sha256, stamp
from ..record import Fingerprint
from ..redaction import shown
from ..spec import Inputs
from ..tables import MissingSource, local_files
from ..tables.locations import delta_snapshot
from .sources import location

#: In place of a SHA-256, for a baseline that does not exist yet.
ABSENT = "absent"


def model_files(path: str | Path, folder: Path = Path()) -> list[Path]:
    """Every file of a model, hidden ones too, since any of them may change what it does."""
    files = [folder / path]
    if os.path.isdir(files[0]):  # noqa: PTH112 (Path.is_dir raises on a long URL, and quotes it)
        walk = os.walk(files[0], onerror=_refuse_unreadable, followlinks=True)
        files = sorted(Path(parent, name) for parent, _, names in walk for name in names)
    if not files or not os.path.isfile(files[0]):  # noqa: PTH113
        raise ModelgateError(
            f"the model {shown(str(path))} is missing or empty (looked in {folder.absolute()}); "
            "save it as a local file or folder before the gates run, or correct the path"
        )
    return files


def _refuse_unreadable(error: OSError) -> None:
    raise ModelgateError(f"{error.filename} cannot be read: {error.strerror}")


def _files(role: str, path: str, folder: Path) -> list[Path]:
    return model_files(path, folder) if role == "model" else local_files(path, folder)


def fingerprint(
    role: str, path: str, folder: Path, start: Path, digest: Callable[[Path], str] = sha256
) -> Fingerprint:
    """`path` is relative to `folder`, and the result to `start`."""
    place = relative(folder / path, start)
    try:
        if role != "model" and (snapshot := delta_snapshot(path, folder)):
            digests = {relative(file, start): digest(file) for file in snapshot.data_files}
            digests[relative(snapshot.log, start)] = snapshot.log_digest()
            return Fingerprint(role, place, digests, snapshot.version)
        digests = {relative(file, start): digest(file) for file in _files(role, path, folder)}
    except MissingSource:
        if role != "baseline":
            raise
        # A run that went without a baseline says nothing about one that appears later.
        digests = {place: ABSENT} if shown(path) == path else {}
    except OSError as error:
        raise ModelgateError(f"{shown(path)} cannot be read: {error.strerror}") from None
    return Fingerprint(role, place if digests else shown(path), digests)


def fingerprints(
    inputs: Inputs,
    folder: Path,
    objects: Mapping[str, object],
    start: Path,
    digest: Callable[[Path], str] = sha256,
) -> list[Fingerprint]:
    """One for each source, and for the model."""
    return [
        Fingerprint(
            role, f"fixture {name}" if (name := inputs.sources[role].fixture) else "data in memory", {}
        )
        if path is None
        else fingerprint(role, path, folder, start, digest)
        for role, path in locations(inputs, objects)
    ]


def locations(inputs: Inputs, objects: Mapping[str, object]) -> list[tuple[str, str | None]]:
    """The role and path of each source, and of the model. Data in memory has no path."""
    found = [(role, location(spec, objects)) for role, spec in inputs.sources.items()]
    return found if inputs.model is None else [*found, ("model", inputs.model)]


class Watch:
    """Tells whether files stayed untouched, so that what was hashed is also what was read.

    Hashing them again would miss a file that was swapped and then put back.
    """

    def __init__(self, locations: Iterable[tuple[str, str | None]], folder: Path) -> None:
        self._folder = folder
        self._before = {(role, path): self._stamps(role, path) for role, path in locations if path}

    def check(self) -> None:
        """Refuse if any file was touched since the watch began."""
        for (role, path), before in self._before.items():
            if self._stamps(role, path) != before:
                raise ModelgateError(
                    f"{shown(path)} ({role}) changed while it was being read: "
                    "let whatever writes it finish, and run the gates again"
                )

    def _stamps(self, role: str, path: str) -> list[tuple[int, ...]]:
        try:
            return [stamp(file) for file in _files(role, path, self._folder)]
        except (ModelgateError, OSError):
            # Whoever reads it says what is wrong.
            return []
