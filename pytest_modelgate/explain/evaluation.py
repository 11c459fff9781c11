"""One dataset with its gates: their checks, each decided once, and what explains them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import msgspec

from ..data import Dataset
from ..errors import ModelgateError
from ..judge.gates import Judged, Judging
from ..judge.verdict import error_check
from ..metrics import METRICS
from ..record import Check
from ..record.analysis import Analysis, WeakSlice
from ..record.order import urgency
from ..spec import Gate, Placed
from ..text import counted, number
from .classes import classes
from .curves import add_curves
from .cutoffs import cutoffs
from .fit import fit
from .hints import hints
from .mistakes import LABELS, Mistakes
from .overview import overview
from .weak_slices import weak_slices

# As many as a failure's text shows.
_EXPLAINED = 10


class Evaluation:
    def __init__(self, dataset: Dataset, may_lack_baseline: bool = False) -> None:
        self.dataset, self.may_lack_baseline = dataset, may_lack_baseline
        self._checks: dict[str, list[Check]] = {}

    def checks(self, placed: Placed[Gate]) -> list[Check]:
        if (key := repr(placed)) not in self._checks:
            self._checks[key] = self._judge(placed)
        return self._checks[key]

    def _judge(self, placed: Placed[Gate]) -> list[Check]:
        """Never empty. Bad input is a check with the status `error`."""
        try:
            judging = Judging(placed, self.dataset, self.may_lack_baseline)
            outcome = list(judging.checks())
        except ModelgateError as error:
            check = error_check(placed.name, placed.file, placed.line, str(error))
            check.metric, check.limits = placed.keys.metric, placed.keys.limits
            return [check]
        self._explain(judging, outcome)
        return [judged.check for judged in outcome]

    def _explain(self, judging: Judging, outcome: list[Judged]) -> None:
        missed = sorted(
            (judged for judged in outcome if judged.check.missed), key=lambda judged: urgency(judged.check)
        )
        for judged in missed[:_EXPLAINED]:
            if judged.reading:
                judged.check.details += hints(judging, judged.check, judged.reading)
        if (
            missed
            and missed[0].check.status == "failed"
            and judging.gate.of == "predictions"
            and self.weak_slices
        ):
            missed[0].check.details.append(self._weakest_slice())

    def _weakest_slice(self) -> str:
        weakest = self.weak_slices[0]
        is_numeric = self.dataset.inputs.task == "regression"
        inside, outside = (
            number(rate) if is_numeric else f"{number(100 * rate, digits=2)}%"
            for rate in (weakest.rate, weakest.rate_elsewhere)
        )
        return (
            f"{'new errors' if weakest.new_errors else 'errors'} gather where {weakest.description}: "
            f"{inside} in {counted(weakest.rows, 'row')}, against {outside} elsewhere"
        )

    @cached_property
    def mistakes(self) -> Mistakes | None:
        """None where there are no labels to be wrong, or no rows to name."""
        has_rows = self.dataset.outputs["predictions"].has("labels") and not self.dataset.is_merged
        return Mistakes(self.dataset) if has_rows else None

    @cached_property
    def weak_slices(self) -> list[WeakSlice]:
        return weak_slices(self.mistakes) if self.dataset.inputs.features and self.mistakes else []

    def constant_would_pass(self, gates: Sequence[Placed[Gate]]) -> bool:
        """Whether a model that ignores its input would get past every gate on the predictions."""
        own = [placed for placed in gates if placed.keys.of == "predictions"]
        # A label metric is the quickest to show that it would not.
        own.sort(key=lambda placed: METRICS[placed.keys.metric].formula is None)
        as_constant = (
            replace(placed, keys=msgspec.structs.replace(placed.keys, of="trivial")) for placed in own
        )
        try:
            return bool(own) and all(
                Judging(each, self.dataset, False, with_intervals=False).passes() for each in as_constant
            )
        except ModelgateError:
            return False

    def analysis(self, file: str, gates: Sequence[Placed[Gate]]) -> Analysis:
        dataset, outputs = self.dataset, self.dataset.outputs["predictions"]
        task, vocabulary, rows = dataset.inputs.task, dataset.vocabulary, dataset.population.rows
        positive = None if vocabulary.positive is None else vocabulary.name(vocabulary.positive)
        analysis = Analysis(
            file, outputs.sheet.table.name, task, rows.number(), rows.weight is not None, positive
        )
        if not rows.total:
            return analysis
        analysis.overview = overview(dataset, (check for placed in gates for check in self.checks(placed)))
        if task != "regression" and outputs.has("labels"):
            analysis.classes = classes(dataset)
        if outputs.has("scores"):
            add_curves(analysis, dataset)
            analysis.cutoffs = cutoffs(
                dataset, ((self._judging(placed), self.checks(placed)) for placed in gates)
            )
        if task == "regression":
            analysis.fit = fit(dataset.whole("predictions", LABELS))
        if mistakes := self.mistakes:
            analysis.wrong, analysis.broken, analysis.fixed = (
                mistakes.wrong(),
                mistakes.changed(1),
                mistakes.changed(-1),
            )
            analysis.weak_slices = self.weak_slices
        return analysis

    def _judging(self, placed: Placed[Gate]) -> Judging | None:
        try:
            judging = Judging(placed, self.dataset, self.may_lack_baseline)
        except ModelgateError:
            return None
        return None if all(judging.is_small) else judging
