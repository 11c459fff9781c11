"""Models that put items in order for each query: search, retrieval and recommenders."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data import LABELS, Dataset, Decoded, SourceColumns
from ...explain.guard import optional
from ...record.analysis import Analysis, Lines, Section
from ...spec import Inputs
from ...stats import Metric, MetricChoice, Task, TruthShape
from ...stats.task import by_name
from ...tables import Kind
from .layouts import form_queries
from .measures import MEASURES
from .metrics import LOSS_DEPTH, METRICS, RankedQueries
from .outputs import decode
from .queries import NOUNS, align_queries

if TYPE_CHECKING:
    from ...data.recognition import Recognised, SavedFile
    from ...explain.hints import Miss

_CHARTED_DEPTHS = 20


class Ranking(Task):
    name = "ranking"
    truth_shape: TruthShape = "other"
    roles: Mapping[str, Kind] = {
        "truth": "feature",
        "predicted": "feature",
        "score": "number",
        "item": "feature",
    }
    mapping_roles = ("truth", "predicted")
    metrics: Mapping[str, Metric[Any]] = by_name(*METRICS)
    loss_metric = "ndcg"
    settings = frozenset({"invalid_predictions", "separator"})
    example_nouns = NOUNS
    has_graded_errors = True

    def form_examples(self, source: SourceColumns) -> None:
        form_queries(source)

    def align(self, sources: Mapping[str, SourceColumns], inputs: Inputs) -> list[str]:
        return align_queries(sources, inputs)

    def decode(self, sources: list[SourceColumns], inputs: Inputs) -> Decoded:
        return decode(sources, inputs)

    def recognise(self, files: "Mapping[str, SavedFile]", is_named: bool) -> "Recognised | None":
        from .recognition import recognise

        return recognise(files, is_named)

    def loss_measure(self, dataset: Dataset) -> MetricChoice:
        return {"metric": "ndcg", "k": LOSS_DEPTH}

    def usual_metrics(self, dataset: Dataset) -> list[MetricChoice]:
        at_depth = [{"metric": name, "k": LOSS_DEPTH} for name in ("ndcg", "recall", "hit_rate")]
        return [*at_depth, {"metric": "mrr"}, {"metric": "map"}]

    def first_gates(self, dataset: Dataset) -> list[MetricChoice]:
        return [{"metric": name, "k": LOSS_DEPTH} for name in ("ndcg", "recall", "mrr")]

    def rows_at_fault(self, miss: "Miss") -> list[str]:
        """By the gate's own metric and depth."""
        sample, before = miss.target.sample, miss.model_before()
        if not isinstance(sample, RankedQueries) or not miss.plan.metric.needs:
            return []
        if sample.run.depth and not len(sample.run.hits.query):
            return [
                "it finds no relevant item for any query: see that items and queries have the ids of the truth"
            ]
        measure, parameters = miss.plan.metric.name, miss.target.args.parameters
        values = sample.values(measure, **parameters).astype(float)
        if isinstance(before, RankedQueries):
            return [miss.worst_rows("queries that fell most", before.values(measure, **parameters) - values)]
        # No model could do better on a query with nothing relevant.
        return [
            miss.worst_rows(
                "lowest queries", (1 - values) * (sample.run.judgements.relevant[sample.truth] > 0)
            )
        ]

    def analyse(self, analysis: Analysis, dataset: Dataset, gates: object) -> None:
        gated = [keys for keys in dataset.measures if keys.metric in MEASURES]
        for measure, gain in dict.fromkeys((keys.metric, keys.gain) for keys in gated) or [("ndcg", None)]:
            deepest = max([_CHARTED_DEPTHS, *(keys.k or 0 for keys in gated if keys.metric == measure)])
            with optional(f"{measure} against k"):
                analysis.sections.append(_against_k(dataset, measure, gain or "linear", deepest))


TASK = Ranking()


def _against_k(dataset: Dataset, measure: str, gain: str, deepest: int) -> Section:
    names = [name for name in ("predictions", "baseline") if name in dataset.outputs]
    samples = {name: each for name in names if isinstance(each := dataset.whole(name, LABELS), RankedQueries)}
    deepest = max(2, min(deepest, max(sample.run.depth for sample in samples.values())))
    depths = sorted(set(np.linspace(1, deepest, _CHARTED_DEPTHS).round().tolist()))
    series: dict[str, list[float | None]] = {
        name: [each.rows.sum(each.values(measure, k=k, gain=gain)) / each.rows.total for k in depths]
        for name, each in samples.items()
    }
    title = measure if gain == "linear" else f"{measure} (gain {gain})"
    note = "The mean over all queries, when only the first k items of each ranking count."
    return Section(f"{title} against k", note, lines=Lines("k", measure, depths, series))
