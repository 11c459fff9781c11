"""The release log: one line of JSON for each release. docs/releases.md describes the format."""

import codecs
import hashlib
import math
import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import field

from .. import spec
from ..data.dataset import LoggedValues, Step
from ..errors import ModelgateError
from ..files import relative, replacing, sha256, stamp
from ..record import Loosening, Status, Waiver
from ..record.checks import RecordStruct
from ..record.models import Turnover

LOG_FORMAT = 1


class LoggedCheck(RecordStruct):
    """Without its message, which may name rows."""

    key: str
    gate: str
    subject: str
    status: Status
    value: float | None = None
    #: From the baseline that this release replaced.
    change: float | None = None
    class_: str | None = field(name="class", default=None)
    slice: dict[str, str | None] | None = None
    is_pooled: bool = False
    rows: int | None = None
    limits: dict[str, float] = {}
    missed: list[str] = []
    waiver: Waiver | None = None
    loose_key: str | None = None


class LoggedBaseline(RecordStruct):
    path: str
    sha256: str
    #: That of the baseline before it.
    replaced: str | None = None


class LoggedTestSet(RecordStruct):
    rows: int
    classes: list[str] = []
    turnover: Turnover | None = None
    #: As in `Lineage`.
    digest: str | None = None


class Release(RecordStruct):
    """Paths are relative to the log."""

    format: int
    #: Counts from 1 within the series.
    release: int
    #: The model's name at its first release, which stays when the model is renamed or moved.
    series: str
    model: str
    created: datetime
    #: Tells the run that was promoted from every other.
    run: str
    test_set: LoggedTestSet
    #: The keys of each gate file, with all that it inherits.
    gates: dict[str, dict[str, Any]]
    checks: list[LoggedCheck]
    by: str | None = None
    commit: str | None = None
    dirty: bool | None = None
    run_url: str | None = None
    variables: dict[str, str] = {}
    #: By role: the model and each source.
    sha256: dict[str, str] = {}
    baseline: LoggedBaseline | None = None
    loosened: list[Loosening] = []

    def values_on(self, digest: str | None) -> LoggedValues:
        """Its values, if that is its test set."""
        checks = self.checks if digest and digest == self.test_set.digest else []
        return LoggedValues(
            {
                (key, check.rows if check.slice else None): check.value
                for check in checks
                for key in filter(None, (check.key, check.loose_key))
                if check.value is not None
            }
        )

    @property
    def is_named(self) -> bool:
        return any("name" in keys for keys in self.gates.values())


class _LogVersion(msgspec.Struct):
    format: int


@dataclass
class History:
    """One model's releases, oldest first."""

    log: Path
    releases: list[Release]

    @property
    def last(self) -> Release | None:
        return self.releases[-1] if self.releases else None

    @property
    def sha256(self) -> str:
        """Whatever line ends the file has."""
        return hashlib.sha256(msgspec.json.encode(self.releases)).hexdigest()

    @cached_property
    def steps(self) -> dict[str, list[Step]]:
        """By each check's `key` and `loose_key`, what the releases added to its decline.

        A release that lacks a key adds the change of another with the same `loose_key`.
        """
        families: dict[str, dict[str, list[Step]]] = {}
        for release in self.releases:
            compared = defaultdict[str, dict[str, list[LoggedCheck]]](dict)
            for check in (check for check in release.checks if check.change is not None):
                compared[check.loose_key or check.key].setdefault(check.key, []).append(check)
            for loose, by_key in compared.items():
                own = {
                    key: Step(each[0].change or 0.0, _forgiven_below(each)) for key, each in by_key.items()
                }
                family, first = families.setdefault(loose, {loose: []}), next(iter(own.values()))
                family |= {key: list(family[loose]) for key in own if key not in family}
                for key, steps in family.items():
                    steps.append(own.get(key, first))
        return {key: steps for family in families.values() for key, steps in family.items()}

    @property
    def unfinished(self) -> Path | None:
        """The last release's baseline, if it was written but has not taken the old one's place."""
        if not (self.last and self.last.baseline):
            return None
        waiting = next_baseline(self.log.parent / self.last.baseline.path)
        is_ours = waiting.is_file() and sha256(waiting) == self.last.baseline.sha256
        return waiting if is_ours else None


def _forgiven_below(checks: list[LoggedCheck]) -> float:
    """A waiver of one gate's `max_decline` forgives nothing to a wider one that was in force beside it."""
    limited = [check for check in checks if "max_decline" in check.limits]
    if not any(check.status == "waived" and "max_decline" in check.missed for check in limited):
        return 0.0
    return min(
        (check.limits["max_decline"] for check in limited if check.status != "waived"), default=math.inf
    )


def next_baseline(baseline: Path) -> Path:
    """Where a new baseline waits while its release is being logged."""
    return baseline.with_name(f".next.{baseline.name}")


def history_of(
    document: spec.Document, gate_file: Path, name: str, variables: dict[str, str], copy: Path | None = None
) -> History:
    """The releases of this model, among those of any others that share its log. `copy` is read in the log's place."""
    assert document.releases is not None
    log = Path(os.path.normpath(gate_file.absolute().parent / document.releases))
    releases, own_file = read_log(copy or log), relative(gate_file.absolute(), log.parent)
    source = document.sources.get("baseline")
    baseline = source and source.path and relative(gate_file.absolute().parent / source.path, log.parent)
    latest = list({release.series: release for release in releases}.values())
    # Each change is measured from one baseline, so that file says most surely which releases came before.
    found = [each for each in latest if each.baseline and each.baseline.path == baseline]
    if not found:
        free = [
            each
            for each in latest
            if own_file in each.gates or not any((log.parent / file).exists() for file in each.gates)
        ]
        found = [each for each in free if each.model == name] or [
            each
            for each in free
            if each.variables == variables
            and (own_file in each.gates or not (document.name and each.is_named))
        ]
    series = (
        found[0].series
        if len(found) == 1
        else next((each.series for each in found if each.model == name), None)
    )
    return History(log, [release for release in releases if release.series == series])


def read_log(path: Path) -> list[Release]:
    """Empty if there is no such file."""
    try:
        return _read(path, stamp(path))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise ModelgateError(f"the release log {path} cannot be read: {error.strerror}") from None


@lru_cache(maxsize=2)
def _read(path: Path, _stamp: object) -> list[Release]:
    releases: list[Release] = []
    counts = Counter[str]()
    lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    # A merge in git may repeat a line.
    for line, number in {
        line.strip(): number for number, line in enumerate(lines, 1) if line.strip()
    }.items():
        place = f"{relative(path, Path.cwd())}:{number}"
        try:
            if (found := msgspec.json.decode(line, type=_LogVersion).format) != LOG_FORMAT:
                raise ModelgateError(
                    f"{place} has log format {found}, not {LOG_FORMAT}: upgrade pytest-modelgate"
                )
            releases.append(release := msgspec.json.decode(line, type=Release))
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ModelgateError(
                f"{place}: line {number} of the release log is damaged ({error}): restore it from version control"
            ) from None
        counts[release.series] += 1
        if release.release != counts[release.series]:
            raise ModelgateError(
                f"{place}: line {number} of the release log is release {release.release} of {release.series}, where "
                f"release {counts[release.series]} belongs: restore the log from version control"
            )
    return releases


def append(log: Path, releases: list[Release]) -> None:
    """All of them or, after a crash, none."""
    old = log.read_bytes() if log.exists() else b""
    new = b"".join(msgspec.json.encode(release) + b"\n" for release in releases)
    with replacing(log.resolve(), is_durable=True) as scratch:
        scratch.write_bytes(old + b"\n" * (not old.endswith(b"\n") and bool(old)) + new)
