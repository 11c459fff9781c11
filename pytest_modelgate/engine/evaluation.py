"""One dataset with its gates: their checks, each decided once, and what explains them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from typing import NamedTuple

from ..data import Dataset
from ..errors import ModelgateError
from ..explain.guard import optional
from ..explain.hints import Miss, hints
from ..explain.mistakes import Mistakes
from ..explain.overview import constant_would_pass, overview
from ..explain.weak_slices import weak_slices
from ..importing import collector_paused
from ..judge.gates import JudgedGate, Judging
from ..judge.joint import sharing_confidence
from ..judge.measurement import Judged
from ..judge.selection import Capacities
from ..judge.shared_rows import joined, judgings
from ..judge.verdict import error_check
from ..record import Check
from ..record.analysis import Analysis, WeakSlice
from ..record.checks import urgency
from ..spec import Gate, Placed
from ..stats.task import ROW_NOUNS
from ..text import counted, number

# As many as a failure's text shows.
_EXPLAINED = 10


class Neighbours(NamedTuple):
    """The other gate files on the same predictions, and the base revision's versions, by their titles."""

    tried: "dict[str, Evaluation]"
    #: Those that cannot be read or loaded, or are too many.
    untried: list[str]


class Evaluation:
    def __init__(self, dataset: Dataset, may_lack_baseline: bool = False) -> None:
        self.dataset, self.may_lack_baseline = dataset, may_lack_baseline
        #: The title and the gates of its gate file, and what finds the other gates on the same predictions.
        self.title = ""
        self.gates: Sequence[Placed[Gate]] = ()
        self.find_neighbours: Callable[[], Neighbours] = lambda: Neighbours({}, [])
        #: A Python test names its measures only after it has loaded the data.
        self._gathers_measures = not dataset.measures
        self._checks: dict[str, list[Check]] = {}
        #: For each gate, what it takes to judge each of its parts again. A `Judging` itself would hold its arrays.
        self._parts: dict[str, list[tuple[Placed[Gate], Dataset, Capacities, list[Check]]]] = {}

    def share_confidence(self, gates: Sequence[Placed[Gate]], confidence: float | None) -> list[Placed[Gate]]:
        return sharing_confidence(gates, confidence, self.dataset, self.may_lack_baseline)

    def checks(self, placed: Placed[Gate]) -> list[Check]:
        if (key := repr(placed)) not in self._checks:
            # Slices make many small objects and no garbage, of which a user's own metric may leave a lot.
            with nullcontext() if self.dataset.metric(placed.keys.metric).is_custom else collector_paused():
                self._checks[key] = self._judge(placed)
        return self._checks[key]

    def _judge(self, placed: Placed[Gate], explains: bool = True) -> list[Check]:
        """Never empty. Bad input is a check with the status `error`."""
        if self._gathers_measures and placed.keys not in self.dataset.measures:
            self.dataset.measures = self.dataset.compared.measures = [*self.dataset.measures, placed.keys]
        try:
            parts = [
                (each, list(each.checks())) for each in judgings(placed, self.dataset, self.may_lack_baseline)
            ]
        except ModelgateError as error:
            check = error_check(placed.name, placed.file, placed.line, str(error))
            check.metric, check.limits = placed.keys.metric, placed.keys.limits
            return [check]
        self._parts[repr(placed)] = [
            (judging.placed, judging.dataset, judging.selection.capacities, [each.check for each in outcome])
            for judging, outcome in parts
        ]
        for judging, outcome in parts if explains else ():
            self._explain(placed, judging, outcome)
        (first, outcome), *others = parts
        if first.gate is not placed.keys:
            return list(joined(placed.keys, outcome, others[0][1] if others else []))
        return [judged.check for judged in outcome]

    def _explain(self, placed: Placed[Gate], judging: Judging, outcome: list[Judged]) -> None:
        missed = [judged for judged in outcome if judged.check.missed]
        missed.sort(key=lambda judged: urgency(judged.check))
        worst = {judged.check.class_: judged for judged in reversed(missed)}
        for judged in missed[:_EXPLAINED]:
            if judged.measurement:
                with optional("a hint"):
                    gates = partial(self._all_gates, [placed])
                    miss = Miss(
                        judging, judged.check, judged.measurement, gates, lambda: self._neighbours.untried
                    )
                    judged.check.details += hints(miss, with_remedy=judged is worst[judged.check.class_])
        is_about_errors = judging.gate.of == "predictions" and judging.plan.metric.direction is not None
        if judging.plan.metric.reads != "answers":
            loss = self.dataset.task.loss_measure(self.dataset) or {}
            is_about_errors &= (
                judging.plan.metric.reads == "column" and loss.get("column") == judging.gate.column
            )
        if missed and missed[0].check.status == "failed" and is_about_errors and self.weak_slices:
            missed[0].check.details.append(self._weakest_slice(judging.plan.against == "baseline"))

    def _weakest_slice(self, prefers_new_errors: bool) -> str:
        weakest = max(self.weak_slices, key=lambda weak: weak.new_errors == prefers_new_errors)
        errors = "new errors" if weakest.new_errors else "errors"
        rates = weakest.rate, weakest.rate_elsewhere
        if self.dataset.task.has_graded_errors:
            inside, outside = f"a mean of {number(rates[0])}", number(rates[1])
        else:
            inside, outside = (f"{number(100 * rate, [100], 2)}%" for rate in rates)
        rows = counted(weakest.rows, *self.dataset.example_nouns)
        return f"{errors} gather where {weakest.description}: {inside} in {rows}, against {outside} elsewhere"

    @cached_property
    def mistakes(self) -> Mistakes | None:
        return Mistakes.of(self.dataset)

    @cached_property
    def _shared_mistakes(self) -> Mistakes | None:
        return Mistakes.of(self.dataset.shared) if self.dataset.shared else None

    @cached_property
    def weak_slices(self) -> list[WeakSlice]:
        with optional("the weak slices"):
            if self.dataset.inputs.features and self.mistakes:
                shared = weak_slices(self._shared_mistakes) if self._shared_mistakes else []
                return [*weak_slices(self.mistakes), *(each for each in shared if each.new_errors)]
        return []

    def constant_would_pass(self, gates: Sequence[Placed[Gate]]) -> bool:
        with optional("the trial of the constant model"):
            return constant_would_pass(self.dataset, gates)
        return False

    def analysis(self, file: str, gates: Sequence[Placed[Gate]]) -> Analysis:
        dataset, outputs = self.dataset, self.dataset.outputs["predictions"]
        task, vocabulary, rows = dataset.task, dataset.vocabulary, dataset.examples.rows
        positive = None if vocabulary.positive is None else vocabulary.name(vocabulary.positive)
        source, is_weighted = outputs.source.table.name, rows.weight is not None
        analysis = Analysis(
            file,
            source,
            task.name,
            rows.number(),
            is_weighted,
            positive,
            task.class_noun,
            task.has_graded_errors,
            example_nouns=None if dataset.example_nouns == ROW_NOUNS else dataset.example_nouns,
        )
        if not rows.total:
            return analysis
        with optional("the overview"):
            # An average over chosen classes has the same subject as one over all.
            usual = [placed for placed in gates if not placed.keys.classes]
            analysis.overview = overview(
                dataset, (check for placed in usual for check in self.checks(placed))
            )
        task.analyse(analysis, dataset, partial(self._all_gates, gates))
        if (cutoffs := analysis.cutoffs) and cutoffs.passing:
            cutoffs.tried = sorted([self.title, *self._neighbours.tried])
            cutoffs.untried = self._neighbours.untried
        if mistakes := self.mistakes:
            with optional("the wrong rows"):
                analysis.wrong = mistakes.wrong()
                compared = self._shared_mistakes or mistakes
                analysis.broken, analysis.fixed = compared.changed(1), compared.changed(-1)
            analysis.weak_slices = self.weak_slices
        return analysis

    def _all_gates(self, also: Sequence[Placed[Gate]]) -> list[JudgedGate]:
        """Every gate on these predictions, in whatever file."""
        own = {repr(placed): placed for placed in (*self.gates, *also)}.values()
        everyone = [(self, own), *((other, other.gates) for other in self._neighbours.tried.values())]
        return [judged for each, gates in everyone for placed in gates for judged in each._judged(placed)]

    @cached_property
    def _neighbours(self) -> Neighbours:
        return self.find_neighbours()

    def _judged(self, placed: Placed[Gate]) -> Iterator[JudgedGate]:
        if repr(placed) not in self._parts:
            # Without hints, which would ask for this gate again.
            checks = self._judge(placed, explains=False)
            if repr(placed) not in self._parts:
                yield JudgedGate(None, checks)
        for part, dataset, capacities, own in self._parts.get(repr(placed), ()):
            judging = Judging(part, dataset, self.may_lack_baseline, capacities=capacities)
            yield JudgedGate(None if judging.selection.is_empty else judging, own)
