"""From a run that is being promoted to its lines in the release log."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from .. import spec
from ..data.dataset import LoggedValues
from ..data.fingerprints import ABSENT
from ..errors import ModelgateError
from ..files import relative
from ..record import Check, Fingerprint, Loosening, Provenance, Record
from ..redaction import without_credentials
from ..spec.convert import convert
from ..spec.loosening import loosenings, without_blanks
from ..spec.nodes import from_python
from ..spec.policy import with_paths
from .judged import JudgedModel
from .log import LOG_FORMAT, History, LoggedBaseline, LoggedCheck, LoggedTestSet, Release


@dataclass
class Entry:
    """One release: a model, under all the gate files that share its log and baseline."""

    history: History
    models: list[JudgedModel]
    run: Record

    @property
    def _run_id(self) -> str:
        return hashlib.sha256(msgspec.json.encode((self.run.created, self.models[0].inputs))).hexdigest()[:16]

    @property
    def is_logged(self) -> bool:
        """By an earlier `promote` of the same record."""
        return self.history.last is not None and self.history.last.run == self._run_id

    def release(self, by: str | None, baseline: tuple[Path, str] | None, taken: set[str]) -> Release:
        """`baseline` is the new one's place and SHA-256. `taken` are the names of the log's series."""
        first, last, folder = self.models[0], self.history.last, self.history.log.parent
        names = [model.name for model in self.models]
        card = next(each for each in self.run.models if each.name == first.name)
        made = self.run.provenance or Provenance("")
        digests = {role: digest for role, each in first.by_role.items() if (digest := content_sha256(each))}
        documents = {
            relative(model.gate_file.absolute(), folder): _seen_from(folder, model) for model in self.models
        }
        series = last.series if last else first.name
        while not last and series in taken:
            series += "+"
        lineage = first.inputs.lineage
        assert lineage
        before = LoggedValues()
        if last and last.baseline and last.baseline.sha256 != digests.get("baseline"):
            before = last.values_on(lineage.digest)
        return Release(
            LOG_FORMAT,
            len(self.history.releases) + 1,
            series,
            first.name,
            datetime.now(UTC).replace(microsecond=0),
            self._run_id,
            LoggedTestSet(lineage.rows, lineage.classes, card.turnover, lineage.digest),
            {file: _public(without_blanks(document)) for file, document in documents.items()},
            [
                _logged(check, before)
                for check in self.run.checks
                if check.model in names and check.key and not check.revision
            ],
            by,
            made.commit,
            made.dirty,
            made.run_url,
            first.variables,
            {role: digest for role, digest in digests.items() if role not in ("gates", "baseline")},
            baseline
            and LoggedBaseline(
                relative(baseline[0].absolute(), folder), baseline[1], digests.get("baseline")
            ),
            list(_loosened(first.name, last, documents, digests)) if last else [],
        )


def entries_of(run: Record, models: Sequence[JudgedModel]) -> list[Entry]:
    entries: dict[object, Entry] = {}
    for model in models:
        if history := model.history:
            baseline = model.by_role.get("baseline")
            which = baseline.path if baseline else model.name
            key = history.log.resolve(), history.last.series if history.last else which
            entries.setdefault(key, Entry(history, [], run)).models.append(model)
    for entry in entries.values():
        if len({model.by_role["baseline"].path for model in entry.models if "baseline" in model.by_role}) > 1:
            raise ModelgateError(
                f"{entry.models[0].name} and {entry.models[1].name} both continue the releases of "
                f"{entry.models[0].document.releases}, but from different baselines: give one a log of its own"
            )
    return list(entries.values())


def content_sha256(fingerprint: Fingerprint) -> str | None:
    """That of one file, or of a folder's files with their names. None for what is no local file."""
    files = {
        name.removeprefix(fingerprint.path): each
        for name, each in fingerprint.files.items()
        if each != ABSENT
    }
    if len(files) > 1:
        return hashlib.sha256(msgspec.json.encode(files, order="sorted")).hexdigest()
    return next(iter(files.values()), None)


def _logged(check: Check, before: LoggedValues) -> LoggedCheck:
    """`before` are the last release's values on the same test set, which are surer than a baseline scored anew."""
    change = check.change if (check.of, check.against) == ("predictions", "baseline") else None
    logged = before.of(check.key, check.loose_key, check.slice, check.rows)
    if (
        change is not None
        and check.value is not None
        and logged is not None
        and check.shared_rows in (None, check.rows)
    ):
        change = check.value - logged
    return LoggedCheck(
        check.key or "",
        check.gate,
        check.subject or check.gate,
        check.status,
        check.value,
        change,
        check.class_,
        check.slice,
        bool(check.pooled),
        check.rows,
        check.limits,
        check.missed,
        check.waiver,
        check.loose_key,
    )


def _seen_from(folder: Path, model: JudgedModel) -> spec.Document:
    """With paths from the log's folder, which stay the same when the gate file moves."""
    return with_paths(
        model.document, lambda _, path: relative(model.gate_file.absolute().parent / path, folder)
    )


def _public(keys: Any) -> Any:
    if isinstance(keys, dict):
        return {key: _public(each) for key, each in keys.items()}
    if isinstance(keys, list):
        return list(map(_public, keys))
    return without_credentials(keys) if isinstance(keys, str) else keys


def as_logged(keys: object) -> spec.Document:
    return convert(from_python(keys), spec.Document, "the logged gates")


def _loosened(
    name: str, last: Release, documents: Mapping[str, spec.Document], digests: Mapping[str, str]
) -> Iterator[Loosening]:
    today = {file: as_logged(_public(without_blanks(document))) for file, document in documents.items()}
    every_gate = [gate for document in today.values() for gate in document.gates]
    # A file that has only moved, or that `promote --to` wrote, is no other file.
    known = last.sha256 | ({"baseline": last.baseline.sha256} if last.baseline else {})
    same = {role for role, digest in digests.items() if known.get(role) == digest}
    for file, keys in last.gates.items():
        for change in loosenings(as_logged(keys), today.get(file) or next(iter(today.values())), every_gate):
            is_promoted = change.key == "baseline" and last.baseline and change.new == last.baseline.path
            if not (is_promoted or (change.gate is None and change.key in same)):
                yield Loosening(name, file, change.gate, change.key, change.old, change.new)
