"""A classifier's saved output, and how it becomes predicted labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl

from ...data import Dataset, Outputs, View
from ...data.columns import SourceColumns
from ...data.outputs import ENOUGH_ROWS, NO_REFERENCE
from ...data.spelling import as_labels
from ...data.vocabulary import Vocabulary, in_order
from ...spec import Inputs, Threshold
from ...stats import Array, Need, RowWeights, Sample
from ...stats.arrays import code_type, recode
from ...stats.scores import may_be_top_scores, separation
from ...text import listing, number
from .predictions import ClassPredictions, as_classes, top_class

_ENOUGH_SCORES = 20


@dataclass(eq=False)
class ClassOutputs(Outputs):
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    threshold: Threshold | None = None
    #: Whether `predictions` has a cut-off, in which case 0.5 would be a guess for any other set.
    others_have_threshold: bool = False
    why_no_scores: str | None = None

    sample_type: ClassVar[type[ClassPredictions]] = ClassPredictions

    @classmethod
    def of(
        cls,
        source: SourceColumns,
        inputs: Inputs,
        vocabulary: Vocabulary,
        predicted: Array | None,
        score: Array | None,
    ) -> Self:
        """`score` has its columns in the order of the vocabulary."""
        main = inputs.sources["predictions"].threshold if inputs.threshold is None else inputs.threshold
        own = main if source.name == "predictions" else source.spec.threshold
        score_type = source.spec.score_type or inputs.score_type
        outputs = cls(source, predicted, score, None, score_type, vocabulary, own, main is not None)
        if score is not None and score_type == "logit":
            outputs._check_logits(score)
            outputs.logit, outputs.score = outputs._from_logits(score)
        elif score is not None and score_type == "probability":
            outputs._check_probabilities(score)
        if own is not None and score is None:
            raise source.error(
                f"{source.name} has a threshold but no scores to cut; name them with columns: {{score: NAME}}",
                "score",
            )
        return outputs

    @property
    def _score_name(self) -> str:
        return f"column {listing(self.source.roles['score'].columns, 4)}"

    def _from_logits(self, logits: Array) -> tuple[Array | None, Array]:
        if logits.ndim == 1:
            return logits, sigmoid(logits)
        wide = logits.astype(np.float64)
        powers = np.exp(wide - wide.max(axis=1, keepdims=True))
        # Of two logits, their distance from their mean orders the rows as the probabilities do.
        centred = wide - wide.mean(axis=1, keepdims=True) if wide.shape[1] == 2 else None
        return centred, powers / powers.sum(axis=1, keepdims=True)

    def _check_logits(self, score: Array) -> None:
        if score.min() >= 0 and score.max() <= 1 and len(np.unique(score[:1000])) >= _ENOUGH_SCORES:
            raise self.source.error(
                f"{self._score_name} lies between 0 and 1, so it looks like probabilities and not logits: give "
                f"{self.source.name} its own score_type: probability, or raw",
                "score_type",
            )

    def _check_probabilities(self, score: Array) -> None:
        lowest, highest = score.min(), score.max()
        if lowest < 0 or highest > 1:
            outside = ((score < 0) | (score > 1)).reshape(len(score), -1)
            first = float(score.reshape(outside.shape)[outside][0])
            raise self.source.error(
                f"{self._score_name} holds {number(first, (0, 1), 6)}, which is not a probability, at "
                f"{self.source.where(np.asarray(outside.any(axis=1)))}; "
                "if that is meant, set score_type to logit or raw",
                "score_type",
            )
        if (
            score.ndim == 1
            and self.predicted is not None
            and len(self.vocabulary.scored) == 2
            and may_be_top_scores(score)
        ):
            self._check_not_winners(score, self.predicted)

    def _check_not_winners(self, score: Array, predicted: Array) -> None:
        def is_cut(positive: int) -> bool:
            return separation(score[predicted == positive], score[predicted == 1 - positive]) > 0

        known = self.vocabulary.positive
        if not any(map(is_cut, (0, 1) if known is None else (known,))):
            raise self.source.error(
                f"{self._score_name} is never below 0.5, and no cut-off of it gives the saved labels: it looks "
                "like the score of the predicted class. Save the positive class's, or leave it out with "
                "columns: {score: []}",
                "score: []",
            )

    def provenance(self, need: Need, threshold: Threshold | None) -> object:
        """Equal for two sets in which a gate with this need and threshold would see the very same thing."""
        cut_off = self.cut_off(threshold) if need == "labels" else None
        if need == "labels" and cut_off is None and self.predicted is not None:
            return self.source.origin, self.source.roles["predicted"]
        return self.source.origin, self.source.roles.get("score"), self.score_type, cut_off

    def require(self, need: Need) -> None:
        if need == "labels":
            self._labels_from(self.cut_off(None), slice(1))
        else:
            self.check_scores(need)

    def sample(
        self, truth: Array, rows: RowWeights, needs: Sequence[Need], threshold: Threshold | None
    ) -> Sample:
        vocabulary, score_needs = self.vocabulary, [need for need in needs if need != "labels"]
        for need in score_needs:
            self.check_scores(need)
        if threshold is not None and self.score_type == "raw" and self.source.name != "predictions":
            self._check_cut_off_fits(threshold)
        return self.sample_type(
            rows,
            truth,
            self.labels(threshold) if "labels" in needs else None,
            self.score if score_needs else None,
            self.logit if score_needs else None,
            vocabulary.labels,
            vocabulary.positive,
            vocabulary.predicted_only_classes,
            vocabulary.is_declared,
        )

    def constant(self, whole: Sample, threshold: Threshold | None) -> Sample:
        constant = super().constant(whole, threshold)
        if threshold is not None and self.score_type != "raw":
            constant.predicted = self.cut(whole.constant_like(whole, with_scores=True).scores, threshold)
        return constant

    def check_as_reference(self, sample: Sample) -> None:
        check_not_mixed_up(self.source, as_classes(sample))

    def to_save(self, values: Array, labels: Mapping[str, str] | None) -> pl.Series:
        return pl.Series([*self._before_renaming(labels), None], dtype=pl.String).gather(values)

    def _before_renaming(self, labels: Mapping[str, str] | None) -> list[str]:
        """For each class, the word that a source's `labels` turns into it."""
        words = dict(zip(as_labels((labels or {}).values()), labels or {}, strict=True))
        return [words.get(label, label) for label in self.vocabulary.labels]

    def to_show(self, values: Array) -> pl.Series:
        names = pl.Series(list(map(self.vocabulary.name, range(len(self.vocabulary.labels) + 1))))
        # Given an array and not a list, Polars imports numpy.ma, which a small run would notice.
        return names.gather(values.tolist())

    def scores_to_show(self, rows: Array) -> dict[str, pl.Series]:
        if not self.has("scores"):
            return {}
        score = self.check_scores("scores")[rows]
        name, shown = ("score", score) if score.ndim == 1 else ("top score", score.max(axis=1))
        return {
            name: pl.Series(shown.tolist(), dtype=pl.Float32 if shown.dtype == np.float32 else pl.Float64)
        }

    def gravity(self, rows: Array, truth: Array) -> Array | None:
        if not self.has("scores"):
            return None
        score = self.check_scores("scores")[rows]
        if score.ndim == 2:
            return np.asarray(score.max(axis=1) - score[np.arange(len(rows)), truth])
        middle = 0.5 if self.score_type != "raw" else self.threshold or 0.0
        return np.asarray(np.where(truth == self.vocabulary.positive, -1, 1) * (score - np.array(middle)))

    def check_scores(self, need: Need) -> Array:
        if self.why_no_scores:
            raise self.source.error(self.why_no_scores)
        if self.score is None:
            raise self.source.error(
                f"this needs scores, and {self.source.name} has none; its columns are "
                f"{listing(self.source.table.columns, 20)}. Name them with columns: {{score: NAME}}",
                "score",
            )
        if need == "probabilities" and self.score_type == "raw":
            raise self.source.error("this needs probabilities, and score_type is raw")
        if self.score.ndim == 1:
            self._positive("one score column")
        return self.score

    def _positive(self, purpose: str) -> int:
        vocabulary = self.vocabulary
        if len(vocabulary.scored) != 2:
            raise self.source.error(f"{purpose} needs two classes, and the classes are {vocabulary.listed()}")
        if vocabulary.positive is None or vocabulary.positive > 1:
            raise self.source.error(
                f"{purpose} needs a positive class: set positive to one of {vocabulary.listed()}", "positive"
            )
        return vocabulary.positive

    def cut_off(self, threshold: Threshold | None) -> Threshold | None:
        """The threshold that decides the labels, if one does."""
        if threshold is not None:
            return threshold
        if self.threshold is not None:
            return self.threshold
        if self.predicted is not None:
            return None
        if self.others_have_threshold:
            raise self.source.error(
                f"predictions has a threshold, which is never applied to another model: give {self.source.name} "
                "its own threshold, or save its labels"
            )
        if self._takes_top_class():
            return None
        if self.score_type == "raw":
            raise self.source.error("raw scores need a threshold to give labels")
        return 0.5

    def _takes_top_class(self) -> bool:
        return self.check_scores("scores").ndim == 2

    def labels(self, threshold: Threshold | None) -> Array:
        """With a gate's threshold, or else the model's own."""
        return self._labels_from(self.cut_off(threshold), slice(None))

    def _labels_from(self, cut_off: Threshold | None, rows: slice) -> Array:
        if cut_off is None and self.predicted is not None:
            return self.predicted[rows]
        score = self.check_scores("scores")[rows]
        if cut_off is None:
            return top_class(score, self.vocabulary.labels)
        return self.cut(score, cut_off)

    def _check_cut_off_fits(self, cut_off: Threshold) -> None:
        """A gate's threshold is in the units of `predictions`, which another set need not share."""
        score = self.check_scores("scores")
        if not isinstance(cut_off, dict) and not 0 < cut_off <= 1 and score.min() >= 0 and score.max() <= 1:
            raise self.source.error(
                f"{self._score_name} lies between 0 and 1, so the gate's threshold of {number(cut_off)} gives every "
                f"row of {self.source.name} the same class: give each source its own threshold instead"
            )

    def cut(self, score: Array, cut_off: Threshold) -> Array:
        """A score meets a cut-off at its stored precision."""
        positive = self._positive("a threshold")
        reached = (score if score.ndim == 1 else score[:, positive]) >= np.array(cut_off, score.dtype)
        codes = np.array([1 - positive, positive], code_type(len(self.vocabulary.labels)))
        return recode(codes, reached.view(np.int8))


def scores_in_order(source: SourceColumns, score: Array, classes: list[str], vocabulary: Vocabulary) -> Array:
    places = {label: place for place, label in enumerate(classes)}
    if lacking := [label for label in vocabulary.scored if label not in places]:
        raise source.error(
            f"there are scores for {listing(classes)} but not for {listing(lacking)}; give a column for every "
            "class or, with two classes, the positive one's alone, as in score: NAME",
            "score",
        )
    if extra := set(classes) - set(vocabulary.scored):
        raise source.error(
            f"there are scores for {listing(sorted(extra))}, but the classes are {vocabulary.listed()}"
        )
    if classes == vocabulary.scored:
        return score
    return score.T[[places[label] for label in vocabulary.scored]].T


def outdated_scores(
    sources: list[SourceColumns], scores: dict[SourceColumns, Array], classes: Collection[str]
) -> dict[SourceColumns, str]:
    """A baseline from before a class came or went still has its labels. Gives why its scores cannot be used."""
    source = next((each for each in scores if each.name == "baseline" and "predicted" in each.roles), None)
    if source is None or scores[source].ndim == 1:
        return {}
    own, today = source.roles["score"].classes, scores.get(sources[0])
    width = scores[source].shape[1]
    if today is not None and today.ndim == 2:
        named = sources[0].roles["score"].classes
        classes = as_labels(named) if named else classes
        isoutdated = today.shape[1] != width
    else:
        isoutdated = len(classes) > width
    had = as_labels(own) if own else [str(place) for place in range(width)]
    lacking = in_order(set(classes) - set(had))
    if not (isoutdated or (own and lacking)):
        return {}
    is_known = lacking and len(lacking) < len(classes)
    fault = (
        f"lacks scores for the class {listing(lacking)}"
        if is_known
        else f"has scores for {width} other classes"
    )
    return {source: f"the baseline {fault}, so only its labels can be compared until the next promotion"}


def sigmoid(logits: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-logits.astype(np.float64))))


def outputs_of(dataset: Dataset, name: str = "predictions") -> ClassOutputs:
    outputs = dataset.outputs[name]
    assert isinstance(outputs, ClassOutputs)
    return outputs


def whole(dataset: Dataset, name: str, view: View) -> ClassPredictions:
    return as_classes(dataset.whole(name, view))


def check_not_mixed_up(source: SourceColumns, sample: ClassPredictions) -> None:
    """Even a poor model is not far worse than guessing, but one whose classes are mixed up is."""
    rows, classes = sample.rows, len(sample.classes)
    if sample.predicted is not None:
        said = np.bincount(sample.predicted, rows.count, classes + 1)
        by_chance = said[:classes] @ sample.true_rows / rows.number()
        right = rows.number(sample.predicted == sample.truth)
        if (by_chance >= ENOUGH_ROWS and 2 * right < by_chance) or said[
            classes
        ] == rows.number() >= ENOUGH_ROWS:
            raise source.error(
                f"{source.name} is right far less often than guessing would be, so its classes seem to be mixed up: "
                f"check its labels, the order of classes, and whose score it saves. {NO_REFERENCE}",
                "labels",
            )
    if sample.score is not None:
        lead = replace(sample, predicted=None).leads_over(sample.shuffle)
        wins, losses = np.count_nonzero(lead > 0), np.count_nonzero(lead < 0)
        if losses >= ENOUGH_ROWS and losses > 4 * wins and 2 * losses > len(lead):
            raise source.error(
                f"the scores of {source.name} rank the rows backwards, so they seem to be another class's: check "
                f"positive, the order of classes, and which column it saves. {NO_REFERENCE}",
                "positive",
            )
