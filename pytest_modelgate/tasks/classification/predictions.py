"""A classifier's answers on some rows, with the tallies that its metrics share."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ...data.spelling import label_order
from ...stats import Estimate, Metric, MetricArgs, RowWeights, Sample
from ...stats.arrays import Array, blocks, by_columns, code_type, combine, totals
from .averages import average
from .confusion import Confusion
from .sorted_scores import SortedScores


@dataclass(eq=False)
class ClassPredictions(Sample):
    """`truth` and `predicted` are places in `classes`. `score` has a column for each, or is the positive one's."""

    positive: int | None = None
    #: How many of the last classes are only ever predicted. They have no scores.
    predicted_only_classes: int = 0
    #: Whether the gate file lists the classes.
    has_declared_order: bool = False

    #: Whether the arrays have a column for each label.
    is_multilabel: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._rankings: dict[int, SortedScores] = {}
        self._binaries: dict[tuple[int, ...], ClassPredictions] = {}

    @property
    def scored_classes(self) -> int:
        return len(self.classes) - self.predicted_only_classes

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion(self.rows, self.truth, self.labels, len(self.classes))

    @cached_property
    def support(self) -> Array:
        """The mass of each class's true rows."""
        return self._per_class(self.rows.mass)

    @cached_property
    def true_rows(self) -> Array:
        """The number of each class's true rows."""
        return self.support if self.rows.weight is None else self._per_class(self.rows.count)

    @cached_property
    def is_lone(self) -> Array:
        """Whether each class is true of a single row, or within a single group, so a sample may well lack it."""
        group, mass = self.rows.group, self.rows.mass
        if group is None:
            return np.asarray(self.true_rows == 1)
        kept = slice(None) if mass is None else mass > 0
        return self._is_in_one_group(group[kept], self.truth[kept])

    def _is_in_one_group(self, group: Array, truth: Array) -> Array:
        one_group = np.zeros(len(self.classes), group.dtype)
        one_group[truth] = group
        return np.asarray(
            (self.support > 0) & (totals(truth, len(self.classes), group != one_group[truth]) == 0)
        )

    def _per_class(self, amounts: Array | None) -> Array:
        return totals(self.truth, len(self.classes), amounts)

    def row_kinds(self) -> tuple[Array, int] | None:
        if self.is_multilabel or self.rows.mass is not None or self.rows.group is not None:
            return None
        classes = len(self.classes)
        return combine(self.truth, classes, self.labels, classes + 1), classes * (classes + 1)

    def is_class(self, k: int) -> Array:
        return np.asarray(self.truth == k)

    def is_said(self, k: int) -> Array:
        """Whether the model gives each row this class."""
        return np.asarray(self.labels == k)

    @property
    def losses(self) -> Array:
        return np.asarray(self.truth != self.labels)

    def score_matrix(self) -> Array:
        """Probabilities with a column for each class."""
        if self.scores.ndim == 2:
            return self.scores
        columns = [1 - self.scores, self.scores]
        return np.stack(columns if self.positive else columns[::-1]).T

    @cached_property
    def _ranked_by(self) -> Array:
        score = self.scores if self.logit is None else self.logit
        return by_columns(score) if score.ndim == 2 and score.strides[0] > score.itemsize else score

    def ranked(self, k: int) -> SortedScores:
        if k not in self._rankings:
            score = self._ranked_by
            if score.ndim == 2:
                score = score[:, k]
            elif k != self.positive:
                score = -score
            self._rankings[k] = SortedScores(self.rows, score, self.is_class(k))
        return self._rankings[k]

    @cached_property
    def without_logits(self) -> Self:
        """Ranked by the probabilities, which are what a threshold cuts."""
        return self if self.logit is None else replace(self, logit=None)

    @cached_property
    def invalid_as_wrong(self) -> Self:
        """With two classes, each invalid prediction as the class that its row is not."""
        if self.is_multilabel or len(self.classes) != 2 or not self.labels.max() > 1:
            return self
        return replace(self, predicted=np.where(self.labels > 1, 1 - self.truth, self.labels))

    def binary(self, *classes: int) -> "ClassPredictions":
        """One class against the rest as a two-class task; for several, those tasks laid end to end."""
        if classes not in self._binaries:
            truth, predicted, score, logit = self._against_the_rest(classes)
            name = self.classes[classes[0]] if len(classes) == 1 else "any"
            self._binaries[classes] = ClassPredictions(
                self.rows if len(classes) == 1 else self.rows.repeated(len(classes)),
                truth.view(np.int8),
                None if predicted is None else predicted.view(np.int8),
                score,
                logit,
                classes=(f"not {name}", name),
                positive=1,
            )
        return self._binaries[classes]

    def _against_the_rest(
        self, classes: tuple[int, ...]
    ) -> tuple[Array, Array | None, Array | None, Array | None]:
        score = None if self.score is None else stacked(self.score_matrix(), classes)
        return np.concatenate([self.is_class(k) for k in classes]), None, score, None

    def of_class(self, metric: "Metric[Any]", args: MetricArgs) -> Estimate:
        return metric.compute(self, args)

    def measure(self, metric: "Metric[Any]", args: MetricArgs) -> Estimate:
        sample = self.invalid_as_wrong if metric.credits_negatives else self
        if args.average is None:
            return sample.of_class(metric, args)
        # A metric of the confusion matrix averages over its classes by itself.
        return average(metric, sample, args, averages_itself=bool(metric.formula) and not self.is_multilabel)

    def signature(self, metric: "Metric[Any]", args: MetricArgs, other: Self | None) -> Hashable | None:
        rows, k = self.rows, args.class_
        if k is None or not metric.formula or self.is_multilabel or not (rows.weight is rows.group is None):
            return None
        return rows.total, self.support[k], other and other.confusion.counts[k].tobytes()

    def leads_over(self, rival: Array) -> Array:
        if self.predicted is not None:
            return super().leads_over(rival)
        scores = self.score_matrix()
        pairs = np.flatnonzero((self.truth != self.truth[rival]) & (self.truth < scores.shape[1]))
        return np.asarray(scores[pairs, self.truth[pairs]] - scores[rival[pairs], self.truth[pairs]])

    def condensed(self) -> Self:
        classes = self.scored_classes
        return replace(self, rows=RowWeights(classes, self.support[:classes]), truth=np.arange(classes))

    def constant_like(self, whole: Self, with_scores: bool) -> Self:
        frequency = whole.support[: self.scored_classes] / whole.rows.total
        score = np.broadcast_to(frequency, (self.rows.length, len(frequency))) if with_scores else None
        return replace(self, predicted=self._likeliest(frequency), score=score, logit=None)

    def _likeliest(self, frequency: Array) -> Array:
        return top_class(frequency[None], self.classes).repeat(self.rows.length)

    def extreme_models(self, args: MetricArgs) -> Iterator[Self]:
        before = [] if args.before is None else [args.before.labels]
        for labels in self._extreme_labels(args.class_ or 0, before):
            if self.score is None:
                yield replace(self, predicted=labels)
                continue
            certain = self._certain_of(labels)
            yield replace(self, predicted=labels, score=certain, logit=None)
            # Tied scores are not the worst ranking.
            doubt = np.linspace(0.01, 0.4, len(labels)).reshape(-1, *[1] * (certain.ndim - 1))
            even = 1 / certain.shape[1] if certain.ndim > self.truth.ndim else 0.5
            yield replace(self, predicted=labels, score=certain + doubt * (even - certain), logit=None)

    def _extreme_labels(self, k: int, before: list[Array]) -> list[Array]:
        """Wrong on every row, right on every row, always and never the class, and unlike the other model."""
        truth, other = self.truth, (k + 1) % max(self.scored_classes, 2)
        wrong, *flipped = (np.where(each == k, other, k) for each in (truth, *before))
        return [wrong, truth, np.full_like(truth, k), np.full_like(truth, other), *flipped]

    def _certain_of(self, labels: Array) -> Array:
        """Scores in the shape of this model's, which leave no doubt."""
        if self.scores.ndim == 1:
            return np.asarray(labels == self.positive, float)
        return np.asarray(labels[:, None] == np.arange(self.scores.shape[1]), float)

    def for_custom_metric(self) -> Callable[[Array], Any]:
        return self._names.take

    def custom_classes(self) -> list[Any]:
        return list(self._names[:-1].tolist())

    @cached_property
    def _names(self) -> Array:
        """By code, with one more for an invalid prediction. What the model says never changes their type."""
        numbers = [
            int(name) if not label_order(name)[0] and name == str(int(name)) else None
            for name in self.classes
        ]
        if None in numbers[: self.scored_classes] or not numbers:
            return np.array([*self.classes, ""])
        no_class = min(0, *(number for number in numbers if number is not None)) - 1
        return np.array([no_class if number is None else number for number in (*numbers, None)])


def stacked(matrix: Array, classes: tuple[int, ...]) -> Array:
    """These columns, end to end."""
    return matrix.T[slice(classes[0], classes[0] + 1) if len(classes) == 1 else list(classes)].ravel()


def as_classes(sample: Sample) -> ClassPredictions:
    assert isinstance(sample, ClassPredictions)
    return sample


def top_class(scores: Array, classes: Sequence[str]) -> Array:
    """Each row's highest-scoring class; on a tie, the label that sorts first."""
    classes = classes[: scores.shape[1]]
    order = np.array(
        sorted(range(len(classes)), key=lambda k: label_order(classes[k])), code_type(len(classes))
    )
    top = np.empty(len(scores), order.dtype)
    columns = slice(None) if (np.diff(order) > 0).all() else order
    for block in blocks(len(scores), max(1, (1 << 19) // len(classes))):
        top[block] = order[scores[block, columns].argmax(axis=1)]
    return top
