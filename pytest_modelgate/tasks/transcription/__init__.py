"""Models that write down speech, or the text in an image."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ...data import Dataset, Decoded, SourceColumns
from ...explain.guard import optional
from ...record.analysis import Analysis
from ...spec import Inputs
from ...stats import Metric, MetricChoice, Task, TruthShape
from ...stats.task import by_name
from ...tables import Kind
from ...text import counted
from .metrics import METRICS, UNITS, as_transcripts
from .reading import decode, drop_empty_rows, drop_surplus_lines

if TYPE_CHECKING:
    from ...data.recognition import Recognised, SavedFile
    from ...explain.hints import Miss


class Transcription(Task):
    name = "transcription"
    truth_shape: TruthShape = "other"
    roles: Mapping[str, Kind] = {"truth": "feature", "predicted": "feature"}
    metrics: Mapping[str, Metric[Any]] = by_name(*METRICS)
    loss_metric = "wer"
    settings = frozenset({"normalize"})
    example_nouns = ("utterance", "utterances")
    has_graded_errors = True
    reads_free_text = True

    def form_examples(self, source: SourceColumns) -> None:
        drop_empty_rows(source)

    def align(self, sources: Mapping[str, SourceColumns], inputs: Inputs) -> list[str]:
        return drop_surplus_lines(sources.values())

    def decode(self, sources: list[SourceColumns], inputs: Inputs) -> Decoded:
        return decode(sources, inputs)

    def recognise(self, files: "Mapping[str, SavedFile]", is_named: bool) -> "Recognised | None":
        from .recognition import recognise

        return recognise(files, is_named)

    def usual_metrics(self, dataset: Dataset) -> list[MetricChoice]:
        return [{"metric": metric.name} for metric in METRICS]

    def first_gates(self, dataset: Dataset) -> list[MetricChoice]:
        return [{"metric": name} for name in UNITS]

    def tally(self, miss: "Miss") -> str | None:
        if not (unit := UNITS.get(miss.plan.metric.name)):
            return None
        sample = as_transcripts(miss.target.sample)
        edits, length = (sample.rows.number_of(each) for each in sample.tally(unit))
        utterances = counted(sample.rows.number(), *self.example_nouns)
        return f"{counted(edits, 'edit')} for {counted(length, f'true {unit}')} in {utterances}"

    def rows_at_fault(self, miss: "Miss") -> list[str]:
        return (
            [] if miss.target.sample.predicted is None else [miss.largest_errors("most edits", "got worse")]
        )

    def analyse(self, analysis: Analysis, dataset: Dataset, gates: object) -> None:
        from .sections import error_rates, wrong_words

        with optional("the wrong words"):
            analysis.sections += [*wrong_words(dataset), error_rates(dataset)]


TASK = Transcription()
