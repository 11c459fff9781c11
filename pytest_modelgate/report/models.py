"""The parts of a record, gathered by the model that they are about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..record import BLOCKING, Fingerprint, Loosening, Model, Record, RecordedInputs, Verdict
from ..record.analysis import Analysis, Cutoffs
from ..record.models import NotRun, PastRelease
from ..record.studies import Study
from ..text import LONGEST_NAME, counted, listing, shorten
from .cells import loosening_text, model_of, nouns, place, statement, whole
from .gates import MISSED, GateChecks, misses, tally

_WORST_FIRST = ("failed", "held back", "incomplete", "", "passed")


@dataclass(eq=False)
class ModelResults:
    """All that a run found out about one model."""

    about: Model
    #: None where a record of 0.1.0 does not tell.
    verdict: Verdict | None
    gates: list[GateChecks] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)
    loosened: list[Loosening] = field(default_factory=list)
    inputs: list[RecordedInputs] = field(default_factory=list)
    studies: list[Study] = field(default_factory=list)
    analyses: list[Analysis] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.about.name

    @property
    def standing(self) -> str:
        """Its verdict, in words that do not blame gates which passed."""
        return "held back" if self.about.held_back_by else self.verdict or ""

    @property
    def summary(self) -> str:
        """`8 gates: 2 failed, 6 passed; 1 not run; 1 loosened`."""
        counts = {"not run": len(self.not_run), "loosened": len(self.loosened)}
        return "; ".join([tally(self.gates, "gate"), *(f"{n:,} {what}" for what, n in counts.items() if n)])

    @property
    def is_clean(self) -> bool:
        """Whether it passed with no gate missed, not even one that does not block, and nothing loosened."""
        return (
            self.verdict == "passed"
            and not self.loosened
            and not any(gate.status in MISSED for gate in self.gates)
        )

    def headline(self, record: Record) -> str:
        """The first thing to know about it."""
        missed = (f"{gate.name}: {statement(gate.worst)}" for gate in self.gates if gate.status in MISSED)
        loosened = (loosening_text(each, "→") for each in self.loosened[:1])
        return next(iter([*missed, *own_reasons(self, record), *loosened]), "")

    @cached_property
    def misses(self) -> list[list[GateChecks]]:
        return misses(self.gates)

    @property
    def split_gates(self) -> list[GateChecks]:
        return [gate for gate in self.gates if gate.is_split]

    @property
    def all_gates(self) -> list[GateChecks | NotRun]:
        return [*self.gates, *self.not_run]

    @property
    def has_facts(self) -> bool:
        """Whether there is anything to put on a card, as there is not for a gate file that cannot be read."""
        return bool(self.inputs) or any(gate.status != "error" for gate in self.gates)

    @property
    def releases(self) -> list[PastRelease]:
        return self.about.releases

    @property
    def gates_with_history(self) -> list[GateChecks]:
        logged = {key for release in self.releases for key in release.values}
        return [gate for gate in self.gates if gate.worst.key in logged and not gate.worst.revision]

    @property
    def fingerprints(self) -> list[tuple[Fingerprint, bool]]:
        """Each once and the model's first, with whether `run` was given it in place of the gate file's."""
        found = {
            repr(each): (each, each.role in read.replaced)
            for read in self.inputs
            for each in read.fingerprints
        }
        return sorted(found.values(), key=lambda entry: entry[0].role != "model")

    @cached_property
    def overview_titles(self) -> list[str]:
        """For each analysis, no more than it takes to tell it from the others."""
        if len(self.analyses) == 1:
            return ["Overview"]
        names = [whole(each.loaded_as or each.source) for each in self.analyses]
        if len(set(names)) < len(names):
            places = (whole(each.file.partition("::")[2] or each.file) for each in self.analyses)
            names = [f"{name} in {at}" for name, at in zip(names, places, strict=True)]
        if len(set(names)) < len(names):
            names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
        return [f"Overview of {name}" for name in names]

    def source(self, file: str) -> str:
        """What a gate file's `predictions` are, if the record tells."""
        return next((each.source for each in self.analyses if each.file == file), "")

    @cached_property
    def _has_many_files(self) -> bool:
        return len({gate.file for gate in self.gates}) > 1

    def small_print(self, gate: GateChecks) -> str:
        """What a table says under the name of one of its gates."""
        worst = gate.worst
        about = (
            shorten(statement(worst), 300) if worst.value is None else "" if gate.is_split else worst.subject
        )
        said = [self._has_many_files and place(worst), about != worst.gate and about, *gate.remarks]
        return " · ".join(text for text in said if text)


def by_model(record: Record, gates: Iterable[GateChecks]) -> list[ModelResults]:
    """The worst verdict first and, of those that passed, the clean ones last."""
    models = {model.name: ModelResults(model, model.verdict) for model in record.models}

    def named(name: str, verdict: Verdict | None = None) -> ModelResults:
        if name not in models:
            models[name] = ModelResults(Model(name), verdict)
        return models[name]

    for gate in gates:
        model = named(gate.model, "passed" if record.verdict == "passed" else None)
        model.gates.append(gate)
        if gate.status in BLOCKING and model.verdict is None:
            model.verdict = "failed"
    for gate_not_run in record.not_run:
        named(gate_not_run.model, "incomplete").not_run.append(gate_not_run)
    for study in record.studies:
        if model_of(study):
            named(model_of(study)).studies.append(study)
    for kind in "analyses", "inputs":
        for part in getattr(record, kind):
            # In a record of 0.1.0, what a shared fixture loads is named after the fixture's file.
            is_lone = len(models) == 1 and record.checks and part.model is None
            getattr(named(next(iter(models)) if is_lone else model_of(part)), kind).append(part)
    for model in list(models.values())[:1]:
        # The comparison of `modelgate report` is from no file.
        model.studies += [study for study in record.studies if not model_of(study)]
    for loosening in record.loosened:
        # A model that was removed has no verdict to show.
        if loosening.model in models:
            models[loosening.model].loosened.append(loosening)
    for model in models.values():
        for gate in model.gates if model.analyses else ():
            gate.example_nouns = nouns(model.analyses[0])
    return sorted(models.values(), key=lambda model: (_WORST_FIRST.index(model.standing), model.is_clean))


def verdicts(models: Sequence[ModelResults]) -> str:
    """`50 models: 2 failed, 48 passed`, or `1 model with 2 sets of gates: 1 failed, 1 held back`."""
    distinct: dict[str, Model] = {}
    # A test module may check several models, so it must not be the one to stand for them.
    for model in sorted((each.about for each in models), key=lambda model: len(model.same_as)):
        if not any(name in distinct and model.name in distinct[name].same_as for name in model.same_as):
            distinct[model.name] = model
    total = counted(len(distinct), "model") + f" with {len(models):,} sets of gates" * (
        len(distinct) < len(models)
    )
    counts = Counter(model.standing for model in models if model.standing)
    return ": ".join(filter(None, [total, ", ".join(f"{n:,} {v}" for v, n in counts.items())]))


def reservations(record: Record, gates: Sequence[GateChecks]) -> str:
    """What a pass leaves out, such as `, with 1 gate waived and 2 loosenings`."""
    counts = Counter(gate.status for gate in gates)
    found = [
        f"{counted(counts[each], 'gate')} {each}" for each in ("waived", "warned", "skipped") if counts[each]
    ]
    found += [counted(len(loosenings(record)), "loosening")] if record.loosened else []
    return f", with {listing(found)}" if found else ""


def studies(models: Iterable[ModelResults]) -> list[tuple[ModelResults, int, Study]]:
    """Each study with its model, and its place among that model's."""
    return [(model, index, study) for model in models for index, study in enumerate(model.studies)]


def untried(models: Iterable[ModelResults], model: ModelResults, cutoffs: Cutoffs) -> list[str]:
    """The files with gates on this model that the advice on a cut-off knows nothing of, as any Python test."""
    same = (each for each in models if each is model or each.name in model.about.same_as)
    modules = {gate.file for each in same for gate in each.all_gates if gate.file.endswith(".py")}
    return [*cutoffs.untried, *sorted(modules)]


def own_reasons(model: ModelResults, record: Record) -> list[str]:
    """Those for the model's verdict that the run's do not repeat."""
    return [reason for reason in model.about.reasons if reason not in record.reasons]


def loosenings(record: Record) -> list[list[Loosening]]:
    """Models that share a policy share an entry, so that one edit to it cannot crowd out the others."""
    grouped = defaultdict(list)
    for each in record.loosened:
        grouped[loosening_text(each)].append(each)
    return list(grouped.values())


def loosened_models(group: list[Loosening], most: int = 5) -> str:
    return listing(dict.fromkeys(each.model for each in group), most, longest=LONGEST_NAME)
