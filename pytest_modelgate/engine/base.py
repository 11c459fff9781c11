"""Holding a change to the gates of the revision that it started from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from .. import spec
from ..errors import ModelgateError
from ..files import relative
from ..record import Loosening
from ..record.models import Base
from ..spec.loosening import (
    Change,
    differences,
    loosenings,
)
from ..spec.policy import read_content, with_paths
from .gate_files import IF_MEANT, Gates, place_of, read_gates
from .neighbours import source_files
from .old_baseline import OldBaseline
from .project import Project, normal
from .revision import Revision, merge_base
from .rewrites import Rewrites
from .succession import (
    Scope,
    earlier_gate_files,
    has_same_rows,
    may_succeed,
    moves,
    same_models,
    selects_other_tests,
)
from .versions import Version, local_paths, versions_of

#: In place of a gate file, for a fault of the revision itself.
_WHOLE = "<base>"


@dataclass
class BaseGates:
    """What the base revision asks of one model."""

    revision: str
    model: str
    file: Path
    #: None if the model is gone.
    today: Gates | None = None
    versions: list[Version] = field(default_factory=list)
    old_baselines: list[OldBaseline] = field(default_factory=list)
    loosened: list[Loosening] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Why the run cannot pass, whatever the gates say.
    fault: str | None = None

    @property
    def to_load(self) -> list[Gates]:
        """All that may be judged for it."""
        return [
            *(each.gates for each in self.versions),
            *(gates for each in self.old_baselines for gates in each.attempts),
        ]


def describe_base(name: str, allows_loosening: bool, project: Project) -> Base | None:
    """For the record. None if the revision cannot be read, which a check then says."""
    with suppress(ModelgateError):
        return Base(name, merge_base(name, project).commit, allows_loosening)
    return None


def deselection_faults(base: Base, project: Project) -> list[str]:
    """For a run that left gates out. That fails it only if the change itself may have deselected them."""
    with suppress(ModelgateError), closing(merge_base(base.revision, project)) as revision:
        if not base.allows_loosening and selects_other_tests(revision, project):
            return [
                f"pytest's addopts select other tests than at {base.revision}, and not every gate ran. {IF_MEANT}"
            ]
    return []


def base_gates(
    name: str,
    allows_loosening: bool,
    running: Mapping[Path, Sequence[Gates]],
    project: Project,
    scope: Scope,
) -> list[BaseGates]:
    """One for each model that differs. `running` has the run's gate files, and no models for a broken one."""
    try:
        with closing(merge_base(name, project)) as revision:
            found = _Comparison(name, revision, project, running).of_run(scope)
    except ModelgateError as error:
        return [BaseGates(name, _WHOLE, project.start / _WHOLE, fault=str(error))]
    if allows_loosening:
        found = [
            replace(each, versions=[], old_baselines=[], fault=None if each.loosened else each.fault)
            for each in found
        ]
    return [each for each in found if each.to_load or each.loosened or each.fault or each.notes]


class _Comparison:
    def __init__(
        self, name: str, revision: Revision, project: Project, running: Mapping[Path, Sequence[Gates]]
    ) -> None:
        self.name, self.revision, self.project, self.running = name, revision, project, running
        self._today = {
            gates: BaseGates(name, gates.model, file, gates)
            for file, models in running.items()
            for gates in models
        }
        self._gone: list[BaseGates] = []

    def of_run(self, scope: Scope) -> list[BaseGates]:
        new, lost = dict.fromkeys(self._today), dict[Gates, bool]()
        for file, models in self.running.items():
            by_variables = {frozenset(each.tree.variables.items()): each for each in models}
            for old in self._models_then(file, models) if models else ():
                if today := by_variables.get(frozenset(old.tree.variables.items())):
                    self._hold(today, old)
                    del new[today]
                    # A deploy knows a model by its name, so whichever has that name now answers for it too.
                    if old.document.name and old.model != today.model:
                        for heir in (each for each in self._today if each.model == old.model):
                            self._hold(heir, old)
                else:
                    lost[old] = True
        for file, is_due in earlier_gate_files(self.revision, self.project, scope).items():
            if file not in self.running and not file.exists():
                lost |= dict.fromkeys(self._models_then(file, (), is_due), is_due)
            elif file not in self.running and is_due:
                why = "is no longer collected"
                self._remove(self.project.name(file), file, why)
        self._follow(lost, list(new))
        return [*self._today.values(), *self._gone]

    def _models_then(self, file: Path, today: Sequence[Gates], is_due: bool = True) -> Sequence[Gates]:
        """Those of an unchanged file are today's own."""
        name = self.project.name(file)
        if today and not self.revision.covers(file):
            self._today[today[0]].fault = f"{name} is outside the git repository of the base {self.name}"
        if not self.revision.has(file):
            return []
        digests = {each: digest for gates in today for each, digest in gates.digests.items()}
        try:
            with suppress(OSError):
                if today and all(
                    sha256(self._read(self.project.start / each)).hexdigest() == digest
                    for each, digest in digests.items()
                ):
                    return today
            return read_gates(file, self.project, read=self._read)
        except spec.Problem as problem:
            if is_due:
                held = BaseGates(self.name, name, file)
                held.fault = (
                    f"the gates of {self.name} cannot be judged: {place_of(problem, name)[2]}. {IF_MEANT}"
                )
                held.loosened = [Loosening(name, name, None, "gates", "invalid", "replaced")]
                self._gone.append(held)
            return []

    def _read(self, file: Path) -> bytes:
        """A policy that git never tracked, as one that CI downloads, is as it is today."""
        try:
            return self.revision.read(file)
        except FileNotFoundError:
            if relative(file, self.revision.top) in self.revision.changed:
                raise
            return read_content(file)

    def _follow(self, lost: Mapping[Gates, bool], new: Sequence[Gates]) -> None:
        """Find the models whose gate file or variables have changed. `lost` says whether this run owes each."""
        successors, owed = {}, dict(lost)
        for old in lost:
            same = same_models(old, list(self._today))
            losses = {each: len(loosenings(self._seen_from(each, old), each.document)) for each in same}
            # A file that was there before succeeds another only by taking over its rows and all its gates.
            heirs = [
                each
                for each in same
                if (has_same_rows(old, each) and not losses[each])
                or (each in new and (has_same_rows(old, each) or may_succeed(old, each)))
            ]
            if heirs:
                successors[old] = min(heirs, key=losses.__getitem__)
            owed[old] |= bool(same)
        unclaimed = [each for each in new if each not in successors.values()]
        successors |= moves([old for old in lost if old not in successors], unclaimed, self.revision)
        for old in lost:
            if today := successors.get(old):
                self._today[today].notes.append(
                    f"{today.model} is held to the gates that {old.model} has at {self.name}"
                )
                self._hold(today, old)
            elif owed[old]:
                self._remove(old.model, normal(self.project.start / old.file), "is gone")

    def _remove(self, model: str, file: Path, why: str) -> None:
        fault = f"{model} has gates at {self.name}, and {why}. {IF_MEANT}"
        loosened = [Loosening(model, self.project.name(file))]
        self._gone.append(BaseGates(self.name, model, file, loosened=loosened, fault=fault))

    def _hold(self, today: Gates, old: Gates) -> None:
        rewrites = Rewrites(self.name, self.revision, old, self._seen_from(today, old), today)
        held, document, changes = self._today[today], rewrites.document, rewrites.changes()
        held.fault = rewrites.fault or held.fault
        if old is not today:
            changes = [*loosenings(document, today.document, self._gates_beside(today)), *changes]
            is_narrowed = _is_narrowed(document, today)
            changes += self._repointed(document, today, is_narrowed)
            held.versions += versions_of(old, document, today, is_narrowed)
        held.old_baselines += rewrites.old_baselines()
        for change in changes:
            gate = None if change.place is None else today.parsed.gates[change.place]
            file, line = (gate.file, gate.line) if gate else (today.file, None)
            held.loosened.append(
                Loosening(today.model, file, change.gate, change.key, change.old, change.new, line)
            )

    def _repointed(self, document: spec.Document, today: Gates, is_narrowed: bool) -> Iterator[Change]:
        """The predictions and the model may move. These moves are unlikely to lead to a new model."""
        was, now = (each.sources["predictions"] for each in (document, today.document))
        is_another_s = was.path != now.path and any(
            has_same_rows(today, each) and not _has_same_model(today, each) for each in self._today
        )
        if was.records != now.records and is_narrowed:
            yield Change(None, "predictions.records", was.records, now.records)
        elif is_narrowed or is_another_s:
            yield Change(None, "predictions", was.path, now.path)
        is_measured = any(gate.metric == "model_bytes" for gate in document.gates)
        if (
            is_measured
            and document.model
            and today.document.model not in (None, document.model)
            and (today.folder / document.model).exists()
        ):
            yield Change(None, "model", document.model, today.document.model)

    def _gates_beside(self, today: Gates) -> list[spec.Gate]:
        """Those of other files that read the same, as when one file was split in two."""
        own = today.document
        others = [
            each for each in self._today if each.file != today.file and each.document.name in (None, own.name)
        ]
        return [
            gate
            for each in others
            if has_same_rows(today, each) and not differences(own, self._seen_from(today, each))
            for gate in each.document.gates
        ]

    def _seen_from(self, today: Gates, old: Gates) -> spec.Document:
        """The old keys, with paths from today's folder to where those files are now."""
        paths = local_paths(today.document)

        def follow(role: str, path: str) -> str:
            was, now = normal(old.folder / path), normal(today.folder / paths.get(role, path))
            if was == now or (
                role in paths and self.revision.tracks(was) and self.revision.is_moved(was, now)
            ):
                return paths.get(role, path)
            has_moved_along = (
                old.folder != today.folder and not was.exists() and not any(was.parent.glob(was.name))
            )
            return path if has_moved_along or Path(path).is_absolute() else relative(was, today.folder)

        return old.document if old is today else with_paths(old.document, follow)


def _has_same_model(one: Gates, other: Gates) -> bool:
    """As far as they say. Stages of one model share their predictions."""
    paths = {normal(each.folder / each.document.model) for each in (one, other) if each.document.model}
    return len(paths) < 2


def _is_narrowed(document: spec.Document, today: Gates) -> bool:
    """Whether today's predictions are only some of the files, or another part of the file, that the old ones are."""
    was, now = (each.sources["predictions"] for each in (document, today.document))
    before, after = (source_files([each.path], today.folder) for each in (was, now))
    return bool(after) and (
        after < before
        or (after == before and None not in (was.records, now.records) and was.records != now.records)
    )
