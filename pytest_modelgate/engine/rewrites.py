"""What a change has done to the truth, the baseline, the sets and the release log that git tracks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from .. import spec
from ..errors import ModelgateError
from ..files import sha256 as file_sha256
from ..releases.entries import as_logged
from ..releases.log import History, Release, history_of
from ..spec.loosening import Change, loosenings
from .gate_files import IF_MEANT, Gates
from .neighbours import source_files
from .old_baseline import OldBaseline, old_baselines
from .project import normal
from .revision import Revision
from .versions import local_paths

# A release under looser values of these still adds its change to the decline, which today's gates then judge.
_FORGIVE_NOTHING = ("severity", "judge", "confidence", "relative")


class Rewrites:
    def __init__(self, name: str, revision: Revision, old: Gates, keys: spec.Document, today: Gates) -> None:
        """`name` is the base's, and `keys` are those of `old`, with paths from today's folder."""
        self.name, self.revision, self.old, self.today = name, revision, old, today
        self._keys, self._then = keys, local_paths(old.document)
        #: Why the run cannot pass. `changes` sets it.
        self.fault: str | None = None
        #: The old keys, following a log that has moved and grown, and a baseline that `promote --to` has written.
        self.document = self._followed()

    def _followed(self) -> spec.Document:
        keys, new = self._keys, self.today.document
        was, now = local_paths(keys), local_paths(new)
        if "releases" not in was or "releases" not in now:
            return keys
        if was["releases"] != now["releases"]:
            if not (self.revision.has(self._at_base("releases")) and self._keeps_every_release(new)):
                return keys
            keys = structs.replace(keys, releases=new.releases)
        if "baseline" not in was or was["baseline"] == now.get("baseline") or not self._was_promoted(new):
            return keys
        # A shared log also has the baselines of other models.
        is_own = self._history_under(keys, self.today.folder).releases == self._releases
        return structs.replace(keys, baseline=new.baseline) if is_own else keys

    def _at_base(self, role: str) -> Path:
        return normal(self.old.folder / self._then[role])

    @cached_property
    def _changed(self) -> dict[str, Path]:
        """By role, today's place of what the model is judged against, where git shows that to have changed."""
        # Other sets hold the model's own answers, which change with it.
        rivals = {
            gate.against
            for gate in self.document.gates
            if gate.limits_change and gate.against != "predictions"
        }
        watched = {"truth", "baseline", "releases", *rivals}
        places = {role: normal(self.today.folder / path) for role, path in local_paths(self.document).items()}
        return {
            role: now
            for role, now in places.items()
            if role in watched and self.revision.was_rewritten(self._at_base(role), now)
        }

    def changes(self) -> list[Change]:
        return [*self._unexplained(), *self._forgiven_declines()]

    def _unexplained(self) -> Iterator[Change]:
        """The rewrites that are not the work of `promote`."""
        explained = {"baseline": self._was_promoted, "releases": self._keeps_every_release}
        for role, now in self._changed.items():
            # One file may hold the truth, or the baseline, beside the new predictions.
            is_shared = self._then[role] == self._then.get("predictions")
            if is_shared or (role in explained and explained[role](self.document)):
                continue
            was, exists = self._then[role], now.exists() or source_files([str(now)], Path())
            yield Change(None, role, f"{was} at {self.name}", "rewritten" if exists else "removed")
            if role in explained and not exists:
                self.fault = (
                    f"{was} exists at {self.name} and was removed, so this is no first run. {IF_MEANT}"
                )

    def old_baselines(self) -> list[OldBaseline]:
        if "baseline" not in self._changed:
            return []
        keys = structs.replace(self.document, baseline=self._keys.baseline)
        roles = self._changed.keys() & {"baseline", "truth"}
        copies = {role: self.revision.checked_out(self._at_base(role)) for role in roles}
        return old_baselines(self.old, keys, self.today, copies, self.revision.scratch, self._earlier.steps)

    @cached_property
    def _earlier(self) -> History:
        """The model's releases in the base's own log. There are none if git does not have that."""
        with suppress(ModelgateError):
            if "releases" in self._then and self.revision.has(log := self._at_base("releases")):
                return self._history_under(self.old.document, self.old.folder, self.revision.checked_out(log))
        return History(Path(), [])

    def _history_under(self, keys: spec.Document, folder: Path, copy: Path | None = None) -> History:
        old = self.old
        return history_of(keys, folder / Path(old.file).name, old.model, old.tree.variables, copy)

    @cached_property
    def _releases(self) -> list[Release]:
        """Today's."""
        with suppress(ModelgateError):
            return self.today.history().releases if self.today.document.releases else []
        return []

    def _forgiven_declines(self) -> Iterator[Change]:
        """`max_decline` rests on the log, so a change may only add releases that measured it without a waiver."""
        document, log = self.document, self._changed.get("releases")
        gates = [gate for gate in document.gates if gate.max_decline is not None]
        if not (gates and log and log.exists() and self.revision.has(self._at_base("releases"))):
            return
        if not self._keeps_every_release(document):
            self.fault = f"{document.releases} has lost releases that it has at {self.name}. {IF_MEANT}"
            return
        logged = self.revision.read(self._at_base("releases"))
        for release in (each for each in self._releases if each.run.encode() not in logged):
            in_force = [gate for keys in release.gates.values() for gate in as_logged(keys).gates]
            due, applied = (structs.replace(document, gates=each) for each in (gates, in_force))
            for change in loosenings(due, applied):
                if not (change.key in _FORGIVE_NOTHING or (change.key in spec.LIMITS and change.new)):
                    self.fault = (
                        f"release {release.release} was promoted in this change, under looser gates than {self.name} "
                        f"has. {IF_MEANT}"
                    )
                    yield change._replace(gate=f"{change.gate} at release {release.release}", place=None)

    def _keeps_every_release(self, document: spec.Document) -> bool:
        """In any order, as a merge may interleave the releases of several models."""
        was, now = self._at_base("releases"), self.today.folder / str(document.releases)
        lines = self.revision.read(was).splitlines() if self.revision.has(was) else []
        return now.is_file() and set(lines) <= set(now.read_bytes().splitlines())

    def _was_promoted(self, document: spec.Document) -> bool:
        """Whether releases alone lead from the base's baseline to this document's."""
        was, now = self._at_base("baseline"), self.today.folder / local_paths(document).get("baseline", "")
        if not (self._releases and now.is_file()):
            return False
        logged = self._earlier.last and self._earlier.last.baseline
        origins = {logged.sha256} if logged else set()
        origins |= {sha256(self.revision.read(was)).hexdigest()} if self.revision.has(was) else set()
        digest: str | None = file_sha256(now)
        for baseline in (release.baseline for release in reversed(self._releases)):
            if baseline is None or baseline.sha256 != digest:
                break
            digest = baseline.replaced
            if not origins or not origins.isdisjoint((baseline.sha256, digest)):
                return True
        return False
