"""The whole record, and reading and writing it."""

from datetime import datetime
from pathlib import Path

import msgspec

from ..errors import ModelgateError
from ..files import replacing
from .analysis import Analysis
from .checks import Check, RecordStruct
from .models import Base, Loosening, Model, NotRun, Verdict
from .studies import Study

FORMAT = 1


class Fingerprint(RecordStruct):
    """A gate file, source or model as it was when the run read it."""

    #: gates (with the files that it extends), model, predictions, truth, baseline, or the name of a set.
    role: str
    #: A file, folder or pattern, relative to where pytest started; or a URL, or a fixture's name.
    path: str
    #: The SHA-256 of each file there. Empty for what is not a local file.
    files: dict[str, str]
    #: Of a Delta table.
    version: int | None = None


class Lineage(RecordStruct):
    """Where a model with a release log stood when it was judged, and what the next release is to log."""

    #: Of its earlier releases in the log.
    sha256: str
    rows: int
    #: Those that have true rows.
    classes: list[str] = []
    #: Equal for the same ids, truth and weights, in any order. None on a cluster.
    digest: str | None = None


class RecordedInputs(RecordStruct):
    """What the checks of one gate file or Python test were made from."""

    file: str
    fingerprints: list[Fingerprint]
    #: The roles for which `run` was given something else than the gate file names. Their fingerprints are of that.
    replaced: list[str] = []
    #: As in the checks.
    model: str | None = None
    lineage: Lineage | None = None


class Provenance(RecordStruct):
    """What made the record."""

    #: Of pytest-modelgate.
    version: str
    commit: str | None = None
    #: Whether a file that git tracks differed from that commit. None if git could not be asked.
    dirty: bool | None = None
    #: In GitHub Actions or GitLab CI: the run's address, and who started it.
    run_url: str | None = None
    actor: str | None = None


class Record(RecordStruct):
    """Everything that a run decided, and all that any output needs."""

    format: int
    verdict: Verdict
    checks: list[Check]
    #: Why the verdict is not `passed`, where the checks alone do not say.
    reasons: list[str] = []
    #: Things to know that change no verdict, such as gates that a constant model would pass.
    notes: list[str] = []
    #: Whether limits on the change were skipped for want of a baseline.
    no_baseline: bool = False
    created: datetime | None = None
    inputs: list[RecordedInputs] = []
    studies: list[Study] = []
    analyses: list[Analysis] = []
    provenance: Provenance | None = None
    #: In gate order. Records of 0.1.0 have none, and their checks have no `model`.
    models: list[Model] = []
    not_run: list[NotRun] = []
    base: Base | None = None
    loosened: list[Loosening] = []


class _Version(msgspec.Struct):
    format: int


def write_record(record: Record, path: Path) -> None:
    with replacing(path.resolve()) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def read_record(path: Path) -> Record:
    try:
        content = path.read_bytes()
        found = msgspec.json.decode(content, type=_Version).format
        if found != FORMAT:
            raise ModelgateError(f"{path} has record format {found}, not {FORMAT}: upgrade pytest-modelgate")
        return msgspec.json.decode(content, type=Record)
    except OSError as error:
        raise ModelgateError(f"cannot read the record {path}: {error.strerror}") from None
    except msgspec.DecodeError as error:
        raise ModelgateError(f"{path} is not a record written by --modelgate-json: {error}") from None
