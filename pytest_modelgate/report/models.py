"""The parts of a record, gathered by the model that they are about."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..record import BLOCKING, Loosening, Model, Record, RecordedInputs, Verdict
from ..record.analysis import Analysis
from ..record.models import NotRun
from ..record.studies import Study
from ..text import listing
from .cells import LONGEST_NAME, loosening_text, model_of
from .gates import GateChecks, tally

_WORST_FIRST = ("failed", "incomplete", None, "passed")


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
    def summary(self) -> str:
        """`8 gates: 2 failed, 6 passed; 1 not run; 1 loosened`."""
        counts = {"not run": len(self.not_run), "loosened": len(self.loosened)}
        return "; ".join([tally(self.gates, "gate"), *(f"{n:,} {what}" for what, n in counts.items() if n)])


def by_model(record: Record, gates: Iterable[GateChecks]) -> list[ModelResults]:
    """The worst verdict first."""
    models = {model.name: ModelResults(model, model.verdict) for model in record.models}

    def named(name: str) -> ModelResults:
        if name not in models:
            models[name] = ModelResults(Model(name), "passed" if record.verdict == "passed" else None)
        return models[name]

    for gate in gates:
        model = named(gate.model)
        model.gates.append(gate)
        if gate.status in BLOCKING and model.verdict is None:
            model.verdict = "failed"
    for kind in "not_run", "studies", "analyses":
        for part in getattr(record, kind):
            getattr(named(model_of(part)), kind).append(part)
    # These alone make no model: one that was removed has no verdict to show.
    for kind in "loosened", "inputs":
        for part in getattr(record, kind):
            if model_of(part) in models:
                getattr(models[model_of(part)], kind).append(part)
    return sorted(models.values(), key=lambda model: _WORST_FIRST.index(model.verdict))


def own_reasons(model: ModelResults, record: Record) -> list[str]:
    """Those for the model's verdict that the run's do not repeat."""
    return [reason for reason in model.about.reasons if reason not in record.reasons]


def loosenings(record: Record) -> list[list[Loosening]]:
    """Models that share a policy share an entry, so that one edit to it cannot crowd out the others."""
    grouped = defaultdict(list)
    for each in record.loosened:
        grouped[loosening_text(each)].append(each)
    return list(grouped.values())


def loosened_models(group: list[Loosening]) -> str:
    return listing(dict.fromkeys(each.model for each in group), 5, longest=LONGEST_NAME)
