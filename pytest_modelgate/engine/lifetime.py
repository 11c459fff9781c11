"""What a model's earlier releases ask of today's run: a baseline, as full a test set, and fresh predictions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace

from .. import spec
from ..data import Dataset, SliceKey, View, identity
from ..data.dataset import LoggedValues, Released
from ..data.fingerprints import model_files
from ..errors import ModelgateError
from ..files import relative
from ..judge.keys import check_key
from ..judge.limits import is_within
from ..judge.messages import slice_name, title
from ..record import Check, Fingerprint
from ..record.models import PastRelease
from ..record.run import Lineage
from ..releases.entries import content_sha256
from ..releases.log import LoggedCheck
from ..tables import fold, local_files
from ..text import counted, listing, number
from .gate_files import Gates

#: Predictions that are older than their model by this many seconds were not made in the same job.
_STALE = 3600
_DRAWN_RELEASES, _DRAWN_CHECKS = 50, 100
#: The name of the check that speaks of vanished classes.
_TEST_SET = "test-set"
_RELEASED = "these predictions are released already, so they are their own baseline: judge a model before promoting it"


class Lifetime:
    """Made before the sources are read. Raises `ModelgateError` if the log is missing, damaged or unfinished."""

    def __init__(self, gates: Gates, is_first_run: bool) -> None:
        self.gates, self.document = gates, gates.document
        self.history = gates.history()
        self.last = self.history.last
        #: As in `Released`.
        self._values = LoggedValues()
        #: As in `Dataset`, once there is one.
        self._blank_in: Callable[[spec.Gate], tuple[str, ...]] = lambda _: ()
        #: Whether the predictions are the very file of the last release.
        self._is_released = False
        self._may_shrink = bool(self.document.test_set and self.document.test_set.max_removed)
        if not (self.last or is_first_run):
            fault = f"has no release of {gates.model}" if self.history.log.exists() else "does not exist"
            raise ModelgateError(
                f"the release log {self.document.releases} {fault}; to start it, pass --modelgate-no-baseline or, in "
                "Python, no_baseline=True"
            )
        if (waiting := self.history.unfinished) and self.last and self.last.baseline:
            raise ModelgateError(
                f"the promotion of release {self.last.release} was interrupted: to finish it, rename "
                f"{relative(waiting, Path.cwd())} to {Path(self.last.baseline.path).name}"
            )

    @property
    def had_baseline(self) -> bool:
        return any(release.baseline for release in self.history.releases)

    def check(self, dataset: Dataset, fingerprints: Sequence[Fingerprint]) -> Lineage:
        """Refuse a dataset that does not follow on from the last release."""
        self._blank_in = dataset.blank_in
        lineage = Lineage(
            self.history.sha256, dataset.examples.rows.number(), _true_classes(dataset), _digest(dataset)
        )
        digests = {each.role: content_sha256(each) for each in fingerprints}
        if self.last is None:
            dataset.notes.append(f"no release is logged yet, so promote will start {self.document.releases}")
            return lineage
        self._is_released = digests["predictions"] == self.last.sha256.get("predictions", "")
        if self._is_scored_anew(digests.get("baseline")):
            self._values = self.last.values_on(lineage.digest)
            dataset.notes.append(
                f"the baseline is not the file that release {self.last.release} wrote, "
                "and is taken to be that model, scored anew"
            )
        dataset.follow(Released(self.history.steps, self._values))
        rows = self.last.test_set.rows
        allowed = self.document.test_set.max_removed if self.document.test_set else 0
        if not is_within((rows - lineage.rows) / (rows or 1), (-np.inf, allowed)):
            lost = number(1 - lineage.rows / rows, [allowed])
            raise ModelgateError(
                f"the test set has {counted(lineage.rows, *dataset.example_nouns)}, and had {rows:,} at release "
                f"{self.last.release}: restore them or, to allow a loss of {lost}, set test_set: {{max_removed: SHARE}}"
            )
        if digests.get("model") not in (None, before := self.last.sha256.get("model")) and before:
            self._check_fresh(dataset)
        return lineage

    def _is_scored_anew(self, digest: str | None) -> bool:
        """Whether the baseline differs from the last release's. Raises if it is known to be an older one."""
        assert self.last
        logged = self.last.baseline
        if logged is None or digest == logged.sha256:
            return False
        for release in reversed(self.history.releases):
            if digest and release.baseline and digest == release.baseline.replaced:
                raise ModelgateError(
                    f"the baseline is the one that release {release.release} replaced, and release {self.last.release} "
                    f"wrote {logged.path}: restore that file and name it as baseline. To roll back, promote the older "
                    "model again"
                )
        return True

    def _check_fresh(self, dataset: Dataset) -> None:
        """For a model that differs from the last release's."""
        if not (self._is_released or dataset.repeats_baseline()):
            return
        source, model, folder = self.document.sources["predictions"], self.document.model, self.gates.folder
        assert model is not None
        name = dataset.outputs["predictions"].source.table.name
        saved = [file.stat().st_mtime for file in local_files(source.path, folder)] if source.path else []
        if saved and max(file.stat().st_mtime for file in model_files(model, folder)) - max(saved) > _STALE:
            raise ModelgateError(
                f"{name} is stale: {model} is a new model, but these are the last release's predictions, saved over an "
                "hour before it. Predict again"
            )
        dataset.notes.append(
            f"{model} is a new model, but {name} has the last release's predictions on every row: see that it made them"
        )

    def amended(self, placed: spec.Placed[spec.Gate], checks: Sequence[Check]) -> list[Check]:
        """A gate's checks, with what only the last release can tell."""
        for check in checks if self._is_released else ():
            if (
                "min_improvement" in check.missed
                and check.against == "baseline"
                and _RELEASED not in check.details
            ):
                check.details.append(_RELEASED)
        return [*map(self._with_sound_reference, checks), *self._lost_slices(placed, checks)]

    def _with_sound_reference(self, check: Check) -> Check:
        """A baseline that was scored anew may differ from its release by noise, but no more."""
        logged = self._values.of(check.key, check.loose_key, check.slice, check.rows)
        if logged is None or check.against != "baseline" or check.reference is None or not check.interval:
            return check
        loss = (logged - check.reference) * (1 if check.direction == "higher" else -1)
        if loss <= (check.interval[1] - check.interval[0]) / 2 or not self.last:
            return check
        message = (
            f"{title(check)} of the baseline is {number(check.reference)}, but was {number(logged)} for release "
            f"{self.last.release} on the same test set, so it seems to be another model: restore the baseline"
        )
        return replace(check, status="error", message=message, details=[], missed=[], waiver=None)

    def _lost_slices(self, placed: spec.Placed[spec.Gate], checks: Sequence[Check]) -> Iterator[Check]:
        """A check for each slice that this gate judged at the last release, and that now has no rows or too few."""
        gate = placed.keys
        is_chosen = not set(map(fold, gate.slice_columns)).isdisjoint(map(fold, gate.where or ()))
        if not (self.last and gate.by) or is_chosen or checks[0].slice is None:
            return
        today = {(_slice_values(check.slice), check.class_): check for check in checks if check.slice}
        present = {values for values, _ in today}
        for old in self.last.checks:
            if not (old.slice and self._is_of(gate, old)):
                continue
            values = _slice_values(old.slice)
            now = today.get((values, old.class_))
            # A check that is skipped for want of a baseline has a value.
            has_shrunk = (
                now and now.value is None and now.status == "skipped" and (now.rows or 0) < (old.rows or 0)
            )
            if has_shrunk or values not in present:
                fault = "has too few rows to be judged" if has_shrunk else "has no rows"
                check = self._vanished(placed, f"{old.subject} in {slice_name(old.slice)} {fault}")
                yield replace(
                    check,
                    subject=old.subject,
                    metric=gate.metric,
                    class_=old.class_,
                    slice=old.slice,
                    rows=now.rows if now else 0,
                )

    def _is_of(self, gate: spec.Gate, old: LoggedCheck) -> bool:
        was_judged = old.value is not None and not old.is_pooled
        return (
            was_judged
            and set(old.slice or ()) == set(gate.slice_columns)
            and old.key == check_key(gate, old.slice, old.class_, blank_in=self._blank_in(gate))
        )

    def vanished_classes(self, placed: spec.Placed[spec.Gate], lineage: Lineage) -> Iterator[Check]:
        present = set(lineage.classes)
        if lost := [
            each for each in (self.last.test_set.classes if self.last else ()) if each not in present
        ]:
            check = self._vanished(placed, f"no row is of the class{'es' * (len(lost) > 1)} {listing(lost)}")
            check.gate = _TEST_SET
            yield check

    def _vanished(self, placed: spec.Placed[spec.Gate], fault: str) -> Check:
        assert self.last
        advice = (
            ""
            if self._may_shrink
            else ": restore them or, if rows may go, set test_set: {max_removed: SHARE}"
        )
        message = f"{fault}, unlike at release {self.last.release}{advice}"
        return Check(
            placed.name, placed.file, placed.line, "warned" if self._may_shrink else "error", message, rows=0
        )

    def past_releases(self) -> list[PastRelease]:
        """For the report: the latest, with the checks of whole gates before those of slices."""
        return [
            PastRelease(
                release.release,
                release.created,
                release.by,
                release.commit,
                release.test_set.rows,
                {
                    check.key: check.value
                    for check in sorted(release.checks, key=lambda check: bool(check.slice))[:_DRAWN_CHECKS]
                    if check.value is not None
                },
                list(dict.fromkeys(check.gate for check in release.checks if check.status == "waived")),
                release.loosened,
            )
            for release in self.history.releases[-_DRAWN_RELEASES:]
        ]


def _slice_values(key: SliceKey) -> object:
    return identity(dict(sorted(key.items())))


def _digest(dataset: Dataset) -> str | None:
    """Polars may hash otherwise in its next release, which only makes the test set look changed."""
    examples, ids = dataset.examples, dataset.examples.namer.ids
    if dataset.is_merged:
        return None
    arrays = [
        each for each in (examples.truth, examples.rows.weight, examples.rows.count) if each is not None
    ]
    columns = [
        *([pl.int_range(examples.rows.length, eager=True)] if ids is None else ids),
        *map(pl.Series, arrays),
    ]
    hashes = pl.DataFrame({str(place): column for place, column in enumerate(columns)}).hash_rows()
    return f"{hashes.to_numpy().sum():016x}"


def _true_classes(dataset: Dataset) -> list[str]:
    if not dataset.vocabulary.labels:
        return []
    true_rows = dataset.whole("predictions", View((), weighted=False)).true_rows
    return [dataset.vocabulary.labels[place] for place in np.flatnonzero(true_rows).tolist()]
