"""The logs of Inspect AI, as `.json` or as `.eval`, with one row for each sample and epoch."""

import json
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..errors import ModelgateError
from .locations import File
from .reading import open_bytes
from .records import RecordReader, fields_of
from .table import FileReader, Hints

_GRADES = {"C": 1, "I": 0, "P": 0.5, "N": 0}
_ANSWERS = {"yes": 1, "no": 0, "true": 1, "false": 0}
_KEPT = ("total_time", "working_time", "input", "target", "metadata")


def open_reader(file: File, hints: Hints) -> FileReader:
    with open_bytes(file) as stream:
        is_archive = stream.read(2) == b"PK"
        stream.seek(0)
        log = _of_archive(file.name, stream) if is_archive else json.load(stream)
    if not isinstance(log, dict) or not {"status", "eval"} <= log.keys():
        raise ModelgateError(f"{file.name} is no log of Inspect AI; correct its `format`", "format")
    _check_whole(file.name, log)
    rows = list(map(_row, log["samples"]))
    reader = RecordReader(file.name, [(fields_of(rows), len(rows))], place=lambda row: f"sample {row + 1}")
    reader.roles = {"id": "id", "repeat": "epoch", "error": "error"}
    return reader


def _of_archive(name: str, stream: Any) -> Any:
    """The summaries hold every score, so no transcript is read."""
    has_backport = find_spec("backports") and find_spec("backports.zstd")
    with import_module("backports.zstd.zipfile" if has_backport else "zipfile").ZipFile(stream) as archive:
        if not {"header.json", "summaries.json"} <= set(archive.namelist()):
            raise ModelgateError(
                f"{name} is the log of an evaluation that has not ended; let it finish, or retry it"
            )
        try:
            return json.loads(archive.read("header.json")) | {
                "samples": json.loads(archive.read("summaries.json"))
            }
        except NotImplementedError:
            raise ModelgateError(
                f"{name} is compressed with zstd: install pytest-modelgate[inspect]"
            ) from None


def _check_whole(name: str, log: dict[str, Any]) -> None:
    if log["status"] != "success":
        raise ModelgateError(
            f"{name} has the status {log['status']}, so it lacks samples; finish it with `inspect eval-retry`"
        )
    run, found = log["eval"], len(log.get("samples") or ())
    planned = len(run.get("dataset", {}).get("sample_ids") or ()) * (run.get("config", {}).get("epochs") or 1)
    expected = (log.get("results") or {}).get("total_samples") or planned
    if found < max(expected, 1):
        raise ModelgateError(
            f"{name} holds {found:,} of its {expected:,} samples; run the evaluation again, with every sample logged"
        )


def _row(sample: dict[str, Any]) -> dict[str, Any]:
    scores = {scorer: _number(score.get("value")) for scorer, score in (sample.get("scores") or {}).items()}
    error = sample.get("error")
    own = {
        "id": sample["id"],
        "epoch": sample.get("epoch", 1),
        "error": (error.get("message") or "failed") if isinstance(error, dict) else error,
    }
    return own | {key: sample.get(key) for key in _KEPT} | scores | own


def _number(value: Any) -> Any:
    """As Inspect reads a score, except that what it cannot read stays as it is and does not become 0."""
    if isinstance(value, dict):
        return {key: _number(each) for key, each in value.items()}
    if isinstance(value, str):
        return _GRADES.get(value, _ANSWERS.get(value.lower(), value))
    return int(value) if isinstance(value, bool) else value
