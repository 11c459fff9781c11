"""What a change has done to the truth, the baseline and the release log that git tracks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from .. import spec
from ..errors import ModelgateError
from ..files import sha256 as file_sha256
from ..releases.entries import as_logged
from ..spec.loosening import (
    Change,
    loosenings,
    sources_in_use,
)
from ..spec.policy import with_paths
from .gate_files import Gates
from .project import normal
from .revision import Revision
from .versions import Version, local_paths, versions_of

IF_MEANT = "If that is meant, pass --modelgate-allow-loosening or, in the Action, set its label"


@dataclass
class Rewrites:
    #: The base, as the user named it.
    name: str
    revision: Revision
    old: Gates
    #: The old keys, with paths from today's folder.
    document: spec.Document
    today: Gates
    #: Why the run cannot pass. `changes` sets it.
    fault: str | None = None

    def changes(self) -> list[Change]:
        return [*self._rewritten(), *self._forgiven_declines()]

    def _rewritten(self) -> Iterator[Change]:
        """What git shows to have changed among the things that the model is judged against."""
        old, document = self.old, self.document
        then, folder = local_paths(old.document), self.today.folder
        watched = {*sources_in_use(document), "releases"} - {"predictions"}
        for role, path in local_paths(document).items():
            was, now = normal(old.folder / then[role]), normal(folder / path)
            # One file may hold the truth, or the baseline, beside the new predictions.
            if (
                role in watched
                and then[role] != then.get("predictions")
                and self.revision.was_rewritten(was, now)
            ):
                if role in ("baseline", "releases") and now.exists() and self._was_promoted(role, was, now):
                    continue
                yield Change(
                    None, role, f"{then[role]} at {self.name}", "rewritten" if now.exists() else "removed"
                )
                if role in ("baseline", "releases") and not now.exists():
                    self.fault = (
                        f"{path} exists at {self.name} and was removed, so this is no first run. {IF_MEANT}"
                    )

    def with_old_baseline(self) -> Iterator[Version]:
        """A change that replaces the baseline, even by `promote`, must not be compared with itself alone."""
        old, document, today = self.old, self.document, self.today
        then, now = (local_paths(each).get("baseline") for each in (old.document, document))
        gates = [
            replace(gate, keys=structs.replace(gate.keys, max_decline=None))
            for gate in old.parsed.gates
            if gate.keys.against in (None, "baseline")
            and (gate.keys.max_regression, gate.keys.min_improvement) != (None, None)
        ]
        if not (then and now and gates) or then == local_paths(old.document).get("predictions"):
            return
        was = normal(old.folder / then)
        if not (self.revision.was_rewritten(was, normal(today.folder / now)) and self.revision.has(was)):
            return
        copy = str(self.revision.checked_out(was))
        document = with_paths(document, lambda role, path: copy if role == "baseline" else path)
        document = structs.replace(document, releases=None, gates=[gate.keys for gate in gates])
        gates = [replace(gate, name=f"{gate.name}-with-its-baseline") for gate in gates]
        old = replace(old, parsed=spec.GateFile(document, gates, []))
        for version in versions_of(old, document, today, is_narrowed=False):
            yield version._replace(has_old_baseline=True)

    def _forgiven_declines(self) -> Iterator[Change]:
        """`max_decline` rests on the log, so a change may only add releases that were held to it."""
        old, document = self.old, self.document
        gates = [gate for gate in document.gates if gate.max_decline is not None]
        if not (gates and old.document.releases and document.releases):
            return
        was, now = normal(old.folder / old.document.releases), normal(self.today.folder / document.releases)
        if not (now.exists() and self.revision.was_rewritten(was, now) and self.revision.has(was)):
            return
        if not self._was_promoted("releases", was, now):
            self.fault = f"{document.releases} has lost releases that it has at {self.name}. {IF_MEANT}"
            return
        logged = self.revision.read(was)
        with suppress(ModelgateError):
            releases = self.today.history().releases if self.today.document.releases else []
            for release in (each for each in releases if each.run.encode() not in logged):
                in_force = [gate for keys in release.gates.values() for gate in as_logged(keys).gates]
                due, applied = (structs.replace(document, gates=each) for each in (gates, in_force))
                for change in loosenings(due, applied):
                    self.fault = (
                        f"release {release.release} was promoted in this change, under looser gates than {self.name} "
                        f"has. {IF_MEANT}"
                    )
                    yield change._replace(gate=f"{change.gate} at release {release.release}", place=None)

    def _was_promoted(self, role: str, was: Path, now: Path) -> bool:
        """Whether the log has only grown, or the baseline is the one that its last line names."""
        if role == "releases":
            lines = self.revision.read(was).splitlines() if self.revision.has(was) else []
            return now.read_bytes().splitlines()[: len(lines)] == lines
        with suppress(ModelgateError):
            last = self.today.document.releases and self.today.history().last
            return bool(last and last.baseline and now.is_file() and last.baseline.sha256 == file_sha256(now))
        return False
