"""The results of promptfoo, with an id for each test that holds from run to run."""

import hashlib
import json
from collections import Counter
from typing import Any

from ..errors import ModelgateError
from .locations import File
from .reading import open_bytes
from .records import RecordReader, fields_of
from .table import FileReader, Hints

_KEPT = ("success", "score", "latencyMs", "cost", "namedScores", "promptIdx", "provider", "vars")
#: The `failureReason` of a call that broke. Under any other, `error` is the text of a failed assertion.
_BROKE = 2


def open_reader(file: File, hints: Hints) -> FileReader:
    with open_bytes(file) as stream:
        results = json.load(stream)
    while isinstance(results, dict):
        results = results.get("results")
    if not results or not all(isinstance(result, dict) and "testIdx" in result for result in results):
        raise ModelgateError(f"{file.name} holds no results of promptfoo; correct its `format`", "format")
    rows, repeats = [], Counter[object]()
    for result in results:
        test = result.get("testCase") or {}
        run = _test_id(result, test), result.get("promptIdx")
        repeats[run] += 1
        error = (result.get("error") or "failed") if result.get("failureReason") == _BROKE else None
        own = {"id": run[0], "repeat": repeats[run], "error": error, "metadata": test.get("metadata")}
        rows.append(own | {key: result.get(key) for key in _KEPT})
    reader = RecordReader(file.name, [(fields_of(rows), len(rows))], place=lambda row: f"result {row + 1}")
    reader.roles = {role: role for role in ("id", "repeat", "error")}
    return reader


def _test_id(result: dict[str, Any], test: dict[str, Any]) -> str:
    """From what the test is, since `id` is random and `testIdx` rises with every repeat."""
    content = json.dumps([test.get("vars") or result.get("vars"), test.get("assert")], sort_keys=True)
    return f"{test.get('description') or 'test'} {hashlib.sha256(content.encode()).hexdigest()[:12]}"
