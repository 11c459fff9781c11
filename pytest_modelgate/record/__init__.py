"""The record of a run: everything that was decided, and all that any output needs."""

from .checks import BLOCKING, Check, Status, Waiver
from .models import Loosening, Model, Verdict
from .run import FORMAT, Fingerprint, Provenance, Record, RecordedInputs, read_record, write_record

__all__ = [
    "BLOCKING",
    "FORMAT",
    "Check",
    "Fingerprint",
    "Loosening",
    "Model",
    "Provenance",
    "Record",
    "RecordedInputs",
    "Status",
    "Verdict",
    "Waiver",
    "read_record",
    "write_record",
]
