"""Models that give each row one class."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data import Dataset, Decoded, SourceColumns, View
from ...explain.guard import optional
from ...record.analysis import Analysis
from ...spec import Inputs
from ...stats import Metric, MetricChoice, Task, TruthShape
from ...stats.task import by_name
from ...tables import Kind
from .agreement import AGREEMENTS, FLIP_RATES, INVALID_RATE
from .probabilities import OF_PROBABILITIES
from .ratios import OF_ONE_CLASS
from .reading import decode
from .score_order import AREAS, BEST_CUTOFFS, TOP_K_ACCURACY

if TYPE_CHECKING:
    from ...explain.hints import Miss
    from ...judge.gates import JudgedGate

# A class is rare if it has less than this part of an even share of the rows.
_RARE = 0.6


class Classification(Task):
    name = "classification"
    truth_shape: TruthShape = "class"
    roles: Mapping[str, Kind] = {"truth": "label", "predicted": "label", "score": "number"}
    metrics: Mapping[str, Metric[Any]] = by_name(
        *OF_ONE_CLASS,
        *AGREEMENTS,
        INVALID_RATE,
        *AREAS,
        *BEST_CUTOFFS,
        TOP_K_ACCURACY,
        *OF_PROBABILITIES,
        *FLIP_RATES,
    )
    loss_metric = "accuracy"
    settings = frozenset({"classes", "positive", "invalid_predictions", "threshold", "labels"})

    def decode(self, sources: list[SourceColumns], inputs: Inputs) -> Decoded:
        return decode(sources, inputs)

    def usual_metrics(self, dataset: Dataset) -> list[MetricChoice]:
        if dataset.vocabulary.positive is None:
            plain = ("accuracy", "balanced_accuracy", "mcc", "log_loss")
            return [{"metric": "f1", "average": "macro"}, *({"metric": name} for name in plain)]
        return [{"metric": name} for name in ("f1", "accuracy", "precision", "recall", "roc_auc", "log_loss")]

    def first_gates(self, dataset: Dataset) -> list[MetricChoice]:
        vocabulary, support = dataset.vocabulary, dataset.whole("predictions", View([])).support
        present = np.flatnonzero(support)
        rarest = int(present[support[present].argmin()])
        is_skewed = support[rarest] < _RARE * support.sum() / len(present)
        if len(present) == 2 and is_skewed:
            # Accuracy and ROC AUC stay high while a rare class is lost.
            of_rarest = ("recall", "precision", "average_precision")
            return [
                *({"metric": name, "class": vocabulary.name(rarest)} for name in of_rarest),
                {"metric": "log_loss"},
            ]
        positive = vocabulary.positive
        scope = {"average": "macro"} if positive is None else {"class": vocabulary.name(positive)}
        return [
            {"metric": "balanced_accuracy" if is_skewed else "accuracy"},
            {"metric": "f1", **scope},
            {"metric": "recall", "per_class": True},
            {"metric": "roc_auc", **scope},
            {"metric": "log_loss"},
        ]

    # Hints and sections are imported on use, since a passing run without a report needs neither.

    def tally(self, miss: "Miss") -> str | None:
        from .hints import ClassMiss, tally

        return tally(ClassMiss(**vars(miss)))

    def rows_at_fault(self, miss: "Miss") -> list[str]:
        from .hints import ClassMiss, rows_at_fault

        return rows_at_fault(ClassMiss(**vars(miss)))

    def remedy(self, miss: "Miss") -> str | None:
        from .hints import ClassMiss
        from .remedy import nearest_cutoff

        return nearest_cutoff(ClassMiss(**vars(miss)))

    def analyse(
        self, analysis: Analysis, dataset: Dataset, gates: "Callable[[], Sequence[JudgedGate]]"
    ) -> None:
        from .cutoffs import cutoffs
        from .sections import add_curves, classes

        outputs = dataset.outputs["predictions"]
        if outputs.has("labels"):
            with optional("the classification report"):
                analysis.classes = classes(dataset)
        if outputs.has("scores"):
            with optional("the curves"):
                add_curves(analysis, dataset)
            with optional("the cut-offs"):
                analysis.cutoffs = cutoffs(dataset, gates)


TASK = Classification()
