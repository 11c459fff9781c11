"""Loading sources, judging gates and running studies, in the process that has the data."""

import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .. import spec
from ..data.dataset import Released
from ..data.fingerprints import Watch, fingerprints, locations
from ..data.sources import location
from ..errors import ModelgateError
from ..explain.failed_rows import failed_row_notes
from ..files import sha256
from ..judge.gates import lacks_baseline
from ..judge.keys import set_keys
from ..judge.verdict import error_check
from ..progress import progress
from ..record import Check, Fingerprint, Model, RecordedInputs
from ..record.checks import urgency
from ..record.run import Lineage
from ..redaction import shown, without_credentials
from ..tables.reuse import ReusedTables
from ..text import listing
from .evaluation import Evaluation
from .findings import Findings, ModelIdentity
from .gate_files import BASE, IF_MEANT, WITH_OLD_BASELINE, Gates, unnamed
from .loading import check_variables_matter, load_dataset
from .neighbours import identify, source_files
from .outputs import Outputs, inside_model, is_inside
from .project import Project, as_text
from .same_predictions import SamePredictions

if TYPE_CHECKING:
    from .base import BaseGates
    from .lifetime import Lifetime
    from .old_baseline import OldBaseline


@dataclass
class Loaded:
    """A dataset, and what is still to be recorded about it."""

    evaluation: Evaluation
    identity: ModelIdentity
    #: None if they are not wanted, or have been recorded.
    fingerprints: Future[list[Fingerprint]] | None
    #: None in a Python test.
    gate_file: Gates | None = None
    #: Those of the gate file, at the confidence that each is judged with.
    gates: Sequence[spec.Placed[spec.Gate]] = ()
    is_described: bool = False
    #: Such as `[gpu]`, where a parametrized fixture has the gate file run more than once.
    variant: str = ""
    #: Both are set if the gate file has a release log.
    lifetime: "Lifetime | None" = None
    lineage: Lineage | None = None
    #: In a Python test, what tells these predictions from its others.
    loaded_as: str | None = None


class Runner:
    """Adds what it finds to `findings`. Bad input raises `ModelgateError`, which the caller passes to `refuse`."""

    def __init__(
        self,
        project: Project,
        outputs: Outputs,
        no_baseline: bool,
        terminal: int | None = None,
        prepare_for: Collection[str] = (),
        bases: "Iterable[BaseGates]" = (),
    ) -> None:
        """`prepare_for` are kinds of output that have no path yet, but may be written later."""
        self.project, self.findings = project, Findings()
        self._outputs, self._no_baseline, self._terminal = outputs, no_baseline, terminal
        self._wanted = {*outputs, *prepare_for}
        self._hashing = ThreadPoolExecutor(1)
        self._same_predictions = SamePredictions(project, bases)

    def close(self) -> None:
        self._hashing.shutdown()

    def _working_on(self, activity: str) -> AbstractContextManager[None]:
        return progress(activity, self._terminal)

    def load_gates(
        self,
        gates: Gates,
        fixtures: Mapping[str, object] = {},
        variant: str = "",
        tables: ReusedTables | None = None,
        is_recorded: bool = True,
    ) -> Loaded:
        """Only the base's version of a gate file is not recorded."""
        parsed, document = gates.parsed, gates.document
        measures = [*document.gates, *(study.keys for study in parsed.studies)]
        card, lifetime = Model(gates.model, files=[gates.file], description=document.description), None
        self.findings.cards += [card] * is_recorded
        if document.releases:
            from .lifetime import Lifetime

            lifetime = Lifetime(gates, self._no_baseline)
            if lifetime.last is None and not lifetime.history.log.exists():
                self._check_first_run("release log", document.releases, gates.folder, [])
        objects = {**gates.data, **fixtures}
        loaded = self.load(
            gates.file, gates.model, document, gates.folder, objects, measures, tables, lifetime
        )
        loaded.gate_file, loaded.variant, dataset = (
            gates,
            without_credentials(variant),
            loaded.evaluation.dataset,
        )
        check_variables_matter(gates, dataset)
        if lifetime:
            loaded.lifetime, loaded.lineage = lifetime, lifetime.check(dataset, self.wait_for_hashes(loaded))
            card.releases = lifetime.past_releases()
        card.turnover = dataset.turnover
        if not is_recorded:
            loaded.fingerprints = None
        loaded.gates = loaded.evaluation.share_confidence(parsed.gates, document.joint_confidence)
        loaded.evaluation.gates = loaded.gates
        loaded.evaluation.title = gates.title
        loaded.evaluation.find_neighbours = partial(
            self._same_predictions.neighbours, gates, dataset, objects
        )
        return loaded

    def load(
        self,
        file: str,
        name: str,
        inputs: spec.Inputs,
        folder: Path,
        objects: Mapping[str, object],
        measures: Collection[spec.Measure] = (),
        tables: ReusedTables | None = None,
        lifetime: "Lifetime | None" = None,
    ) -> Loaded:
        """`objects` has the value of each fixture, and the data of each source in memory."""
        for role, source in inputs.sources.items():
            if source.fixture and source.fixture not in objects:
                raise ModelgateError(
                    f"{role} comes from the fixture {source.fixture}, which only a gate file under pytest can ask "
                    "for: run it with pytest, give it a path, or pass its data to pytest_modelgate.run"
                )
        paths = {role: location(source, objects) for role, source in inputs.sources.items()}
        self._protect_inputs(paths.values(), inputs.model, folder)
        identity = identify(file, name, inputs, folder, paths["predictions"])
        self.findings.models.append(identity)
        watch = hashes = None
        if lifetime or "json" in self._wanted or (inputs.model and "html" in self._wanted):
            watch = Watch(locations(inputs, objects), folder)
            hashes = self._hashing.submit(self._hash, watch, inputs, folder, objects, tables)
        with self._working_on("reading predictions"):
            dataset = load_dataset(
                inputs,
                folder,
                objects,
                measures,
                self._no_baseline or bool(lifetime and lifetime.had_baseline),
                tables,
            )
        if watch:
            watch.check()
        if inputs.baseline is not None and "baseline" not in dataset.compared.outputs:
            if lifetime and lifetime.had_baseline:
                raise ModelgateError(
                    f"the baseline {shown(paths['baseline'] or '')} does not exist, and a release is logged, so "
                    "this is no first run: restore it, or save the released model's predictions there"
                )
            if baseline := paths["baseline"]:
                self._check_first_run("baseline", baseline, folder, [*paths.values(), inputs.model])
        return Loaded(Evaluation(dataset, self._no_baseline), identity, hashes)

    def _check_first_run(self, what: str, path: str, folder: Path, others: Iterable[str | None]) -> None:
        from .first_run import check_not_mistyped

        check_not_mistyped(what, path, folder, others, self.project)

    def _protect_inputs(self, sources: Iterable[str | None], model: str | None, folder: Path) -> None:
        name = self.project.name
        if model and (
            inside := [kind for kind, path in self._outputs.items() if is_inside(path, folder / model)]
        ):
            self.findings.refused_outputs += inside
            raise ModelgateError(inside_model(name(self._outputs[inside[0]]), model))
        errors = self._outputs.get("errors")
        if errors and errors.exists() and errors.resolve() in source_files(sources, folder):
            self.findings.refused_outputs.append("errors")
            raise ModelgateError(f"the wrong rows would replace {name(errors)}, a source: name another file")

    def _hash(
        self,
        watch: Watch,
        inputs: spec.Inputs,
        folder: Path,
        objects: Mapping[str, object],
        tables: ReusedTables | None,
    ) -> list[Fingerprint]:
        found = fingerprints(inputs, folder, objects, self.project.start, tables.sha256 if tables else sha256)
        watch.check()
        for each in found:
            each.path = as_text(each.path)
            each.files = {as_text(file): digest for file, digest in each.files.items()}
        return found

    def wait_for_hashes(self, loaded: Loaded) -> list[Fingerprint]:
        with self._working_on("hashing files"):
            return loaded.fingerprints.result() if loaded.fingerprints else []

    def judge(self, loaded: Loaded, gate: spec.Placed[spec.Gate]) -> list[Check]:
        evaluation, findings, is_first = loaded.evaluation, self.findings, gate in loaded.gates[:1]
        gate = replace(gate, name=gate.name + loaded.variant)
        with self._working_on(f"judging {gate.name}"):
            checks = evaluation.checks(gate)
        blank_in = evaluation.dataset.blank_in(gate.keys)
        if lifetime := loaded.lifetime:
            set_keys(checks, gate.keys, blank_in)
            checks = lifetime.amended(gate, checks)
        if loaded.is_described and not loaded.gates and gate.keys.on_error is not None:
            # A Python test's later checks were not known when its data was described.
            findings.notes += [
                f"{loaded.identity.title}: {note}" for note in failed_row_notes(evaluation.dataset)
            ]
        for check in checks if loaded.loaded_as else ():
            check.loaded_as = loaded.loaded_as
        self._record_inputs(loaded)
        self._add(checks, loaded.identity.name, gate.keys, blank_in)
        if lifetime and loaded.lineage and is_first:
            self._add(
                lost := list(lifetime.vanished_classes(gate, loaded.lineage)), loaded.identity.name, None
            )
            checks += lost
        is_judged = any(check.status != "skipped" for check in checks)
        (findings.judged if is_judged else findings.skipped).append(loaded.identity)
        findings.no_baseline |= self._no_baseline and lacks_baseline(gate.keys, evaluation.dataset)
        return checks

    def list_loosenings(self, base: "BaseGates") -> None:
        self.findings.loosened += base.loosened
        self.findings.notes += base.notes

    def judge_base(
        self,
        base: "BaseGates",
        today: Loaded | None,
        fixtures: Mapping[str, object] = {},
        tables: ReusedTables | None = None,
    ) -> list[Check]:
        """Judge the gates that a change has replaced. `today` is needed if there are any."""
        if base.fault:
            return [self.refuse(base.model, BASE, self.project.name(base.file), 1, base.fault)]
        checks: list[Check] = []
        for version in base.versions:
            assert today
            gates = version.gates.parsed.gates
            try:
                if version.reads_as_today:
                    confidence = version.gates.document.joint_confidence
                    old = replace(today, gates=today.evaluation.share_confidence(gates, confidence))
                    judged = [unnamed(gate.keys) for gate in today.gates]
                else:
                    old, judged = self.load_gates(version.gates, fixtures, today.variant, tables, False), []
                for gate in (gate for gate in old.gates if unnamed(gate.keys) not in judged):
                    checks += self.judge(old, gate)
            except ModelgateError as error:
                checks.append(self.refuse(base.model, BASE, version.gates.file, 1, str(error)))
                checks[-1].details.append(f"this is the gate file as {base.revision} has it. {IF_MEANT}")
        for baseline in base.old_baselines:
            assert today
            checks += self._judge_old_baseline(base, baseline, today.variant, fixtures, tables)
        for check in checks:
            check.revision = base.revision
        return checks

    def _judge_old_baseline(
        self,
        base: "BaseGates",
        baseline: "OldBaseline",
        variant: str,
        fixtures: Mapping[str, object],
        tables: ReusedTables | None,
    ) -> list[Check]:
        """Only failures count. An error is the old file's, which the change cannot mend, and so is a note."""
        from .old_baseline import is_soundly_paired, weaker_comparison

        checks: list[Check] = []
        left = [gate.name for gate in baseline.attempts[0].parsed.gates]
        for gates in (each for each in baseline.attempts if left):
            with suppress(ModelgateError):
                old = self.load_gates(gates, fixtures, variant, tables, False)
                if not is_soundly_paired(old.evaluation.dataset):
                    continue
                old.evaluation.dataset.follow(Released(baseline.steps))
                if how := weaker_comparison(old.evaluation.dataset, gates is not baseline.attempts[0]):
                    self.findings.notes.append(
                        f"{base.model} is compared with the baseline as it is at {base.revision} {how}"
                    )
                rows = "" if gates.document.sources["baseline"].paired else ", on its own rows"
                for gate in (gate for gate in old.gates if gate.name in left):
                    statuses = {check.status for check in old.evaluation.checks(gate)}
                    if "failed" in statuses:
                        checks += (judged := self.judge(old, gate))
                        min(judged, key=urgency).details.append(
                            f"the baseline is the file at {base.revision}{rows}"
                        )
                    if "failed" in statuses or not ("error" in statuses or statuses == {"skipped"}):
                        left.remove(gate.name)
        if left:
            names = listing([name.replace(WITH_OLD_BASELINE, "") for name in left])
            self.findings.notes.append(
                f"{base.model} was not compared with the baseline as it is at {base.revision} in all of {names}, "
                "since git has no copy that fits today's rows"
            )
        return checks

    def refuse(
        self, model: str, name: str, file: str, line: int, message: str, gate: spec.Gate | None = None
    ) -> Check:
        """Record that a gate, a study or a whole gate file could not be run."""
        check = error_check(name, file, line, message)
        self._add([check], model, gate)
        return check

    def _add(
        self, checks: list[Check], model: str, gate: spec.Gate | None, blank_in: tuple[str, ...] = ()
    ) -> None:
        for check in checks:
            check.model = model
        if gate:
            set_keys(checks, gate, blank_in)
        self.findings.checks += checks

    def _record_inputs(self, loaded: Loaded) -> None:
        """Every xdist worker does this, since each reads the sources for itself."""
        if not (hashes := self.wait_for_hashes(loaded)):
            return
        inputs = RecordedInputs(
            loaded.identity.file, hashes, model=loaded.identity.name, lineage=loaded.lineage
        )
        if (gates := loaded.gate_file) and gates.digests:
            read = [Fingerprint("gates", file, {file: digest}) for file, digest in gates.digests.items()]
            inputs.fingerprints = [*read, *hashes]
            inputs.replaced = gates.replaced
        self.findings.inputs.append(inputs)
        loaded.fingerprints = None

    def study(self, loaded: Loaded, study: spec.Placed[spec.Study]) -> None:
        from ..explain.studies import run_study

        study, dataset = replace(study, name=study.name + loaded.variant), loaded.evaluation.dataset
        dataset = dataset.compared if "baseline" in study.keys.sets else dataset
        if self._no_baseline and "baseline" in set(study.keys.sets) - set(dataset.outputs):
            self.findings.notes.append(f"{study.name} was left out, as there is no baseline")
            return
        with self._working_on(f"running {study.name}"):
            result = run_study(study, dataset)
        result.model = loaded.identity.name
        self.findings.studies.append(result)

    def describe(self, loaded: Loaded) -> None:
        """Record, once, what belongs to the dataset and not to any one gate."""
        if loaded.is_described:
            return
        loaded.is_described = True
        evaluation, notes = loaded.evaluation, []
        with self._working_on("analysing predictions"):
            if evaluation.constant_would_pass(loaded.gates):
                notes.append(
                    "a constant model, which ignores its input, would pass every gate here. "
                    "Add a gate that it would miss, such as one with against: trivial"
                )
            if "html" in self._wanted:
                analysis = evaluation.analysis(loaded.identity.file, loaded.gates)
                analysis.model, analysis.loaded_as = loaded.identity.name, loaded.loaded_as
                self.findings.analyses.append(analysis)
            if "errors" in self._wanted:
                self._save_wrong_rows(loaded)
        notes += evaluation.dataset.notes + failed_row_notes(evaluation.dataset)
        if (turnover := evaluation.dataset.turnover) and (
            turnover.added or turnover.removed or turnover.relabelled
        ):
            from ..explain.turnover import turnover_note

            notes.append(turnover_note(evaluation.dataset, turnover))
        if evaluation.dataset.is_merged:
            notes.append("rows stay on the Spark cluster, so wrong rows and weak slices are unavailable")
        self.findings.notes += [f"{loaded.identity.title}: {note}" for note in notes]

    def _save_wrong_rows(self, loaded: Loaded) -> None:
        if mistakes := loaded.evaluation.mistakes:
            with tempfile.NamedTemporaryFile(prefix="modelgate-", suffix=".arrow", delete=False) as scratch:
                mistakes.everything_wrong().write_ipc(scratch.file)
            self.findings.wrong_rows[loaded.identity.title + loaded.variant] = scratch.name
