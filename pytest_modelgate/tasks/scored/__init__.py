"""Rows that something else has scored, such as an evaluation harness or a load test. There is no truth."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from ...data import Dataset, Decoded, Outputs, SourceColumns
from ...data import ids as row_ids
from ...data.recognition import Recognised, SavedFile
from ...explain.guard import optional
from ...record.analysis import Analysis
from ...spec import Inputs, Threshold
from ...stats import Array, Metric, MetricChoice, Need, RowWeights, Sample, Task, TruthShape
from ...stats.column_values import ColumnRequest, ColumnValues, Trials
from ...stats.task import by_name
from ...tables import Kind
from . import harnesses
from .measures import as_choice, gated_means, gated_measures
from .passes import PASSES
from .sections import sections


class ScoredOutputs(Outputs):
    shows_answers = False

    def require(self, need: Need) -> None:
        raise self.source.error("this needs a model's answers, and a scored task has only columns to measure")

    def sample(
        self, truth: Array, rows: RowWeights, needs: Sequence[Need], threshold: Threshold | None
    ) -> Sample:
        for need in needs:
            self.require(need)
        nothing = Trials(
            truth.astype(float), truth.argsort(kind="stable"), ColumnRequest(None), truth != 0, str
        )
        return ColumnValues.of(nothing, rows)

    def constant(self, whole: Sample, threshold: Threshold | None) -> Sample:
        return whole


class Scored(Task):
    name = "scored"
    truth_shape: TruthShape = "none"
    roles: Mapping[str, Kind] = {"repeat": "id"}
    metrics: Mapping[str, Metric[Any]] = by_name(*PASSES)
    loss_metric = "mean"
    example_nouns = ("prompt", "prompts")
    has_graded_errors = True

    def form_examples(self, source: SourceColumns) -> None:
        harnesses.check_error_role(source)
        if "repeat" not in source.roles:
            return
        (repeat,) = source.roles["repeat"].columns
        if "id" not in source.roles:
            raise source.error(
                f"column {repeat} numbers the trials of an id, and there is none: set columns: {{id: NAME}} or, "
                "if each row stands alone, repeat: []",
                "id",
            )
        names = source.roles["id"].columns
        if repeat in names:
            raise source.error(f"column {repeat} cannot be both part of the id and repeat: remove it from id")
        ids = pl.DataFrame([source.identifiers(name, "id") for name in names])
        trials = ids.with_columns(source.identifiers(repeat, "repeat"))
        if row_ids.has_repeats(trials):
            raise source.error(
                f"one id has the same {repeat} twice, at {source.where(trials.is_duplicated().to_numpy())}; remove "
                f"the repeated rows, or keep one model with where{harnesses.where_example(source)}",
                "where",
            )
        source.merge(row_ids.first_rows(ids), varying=[*names, repeat])

    def decode(self, sources: list[SourceColumns], inputs: Inputs) -> Decoded:
        harnesses.check_same_documents(sources)
        outputs = {source: ScoredOutputs(source, None) for source in sources}
        return Decoded({}, outputs, unmixed=harnesses.unmixed(sources[0]))

    def recognise(self, files: Mapping[str, SavedFile], is_named: bool) -> Recognised | None:
        from .recognition import recognise

        return recognise(files, is_named)

    def loss_measure(self, dataset: Dataset) -> MetricChoice | None:
        return next(iter(gated_means(dataset)), None)

    def usual_metrics(self, dataset: Dataset) -> list[MetricChoice]:
        return gated_measures(dataset)

    def first_gates(self, dataset: Dataset) -> list[MetricChoice]:
        return [as_choice(dataset, keys) for keys in dataset.measures]

    def analyse(self, analysis: Analysis, dataset: Dataset, gates: object) -> None:
        with optional("the scores"):
            analysis.sections += sections(dataset)


TASK = Scored()
