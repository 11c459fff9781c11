"""What a gate asks to have measured: one part for each slice and class."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ..data import Dataset, Partition, SliceKey, View
from ..errors import ModelgateError
from ..metrics import METRICS, Metric, Query, Sample
from ..spec import Gate, Measure, describe_where
from ..text import exact


@dataclass
class Part:
    key: SliceKey
    run: slice
    query: Query
    sample: Sample
    #: The same slice of the set compared with. None if there is no such set, or it lacks the slice.
    other: Sample | None

    def rests_on(self, metric: Metric) -> int:
        """The rows behind the value, counted by truth, so that no model can shrink its way out of a check."""
        rows, k = self.sample.rows.number(), self.query.class_
        if k is None or metric.rests_on == "all":
            return rows
        positives = int(self.sample.true_rows[k])
        negatives = rows - positives
        counts = {"positives": positives, "negatives": negatives, "both": min(positives, negatives)}
        return counts[metric.rests_on]


class Plan:
    """`of` and `against` are names of sets, or `trivial`."""

    def __init__(
        self, dataset: Dataset, keys: Measure, of: str = "predictions", against: str | None = None
    ) -> None:
        dataset = dataset.grouped_for(keys)
        self.dataset, self.keys, self.of, self.against = dataset, keys, of, against
        self.metric = METRICS[keys.metric]
        self.rows_of = "predictions" if of == "trivial" else of
        weighted = keys.weighted is not False and self.metric.takes_weights
        by = keys.slice_columns if isinstance(keys, Gate) else []
        self.view = View(self.metric.needs, keys.threshold, weighted, keys.where, by)
        samples = self._samples(of)
        self.partition: Partition = dataset.partition(self.rows_of, self.view)
        self.is_weighted = weighted and dataset.is_weighted(self.rows_of)
        self._check_meaningful()
        others, self.is_paired = self._others(len(samples))
        query = self._query()
        slices = zip(self.partition.keys, self.partition.runs, samples, others, strict=True)
        self.parts = [
            Part(key, run, self._for_part(query, k, other), sample, other)
            for key, run, sample, other in slices
            for k in self._classes(query, sample)
        ]

    def _check_meaningful(self) -> None:
        """Refuse what would measure something other than what was asked for."""
        keys, dataset = self.keys, self.dataset
        if keys.weighted and not self.is_weighted:
            raise ModelgateError("weighted is true, but no column is the weight: set columns: {weight: NAME}")
        if self.metric.is_custom and dataset.is_merged:
            raise ModelgateError(f"{keys.metric} needs the rows themselves, which stay on the Spark cluster")
        if keys.metric == "invalid_rate" and dataset.vocabulary.strays:
            raise ModelgateError(
                "invalid_rate needs invalid_predictions: wrong; without it any answer is a class"
            )
        if isinstance(keys, Gate) and keys.min_rows:
            for name in keys.slice_columns:
                dataset.populations[self.rows_of].check_one_spelling(name)
        own, other = dataset.outputs.get(self.of), dataset.outputs.get(self.against or "")
        if own and other:
            seen = [
                [each.provenance(need, keys.threshold) for need in self.metric.needs] for each in (own, other)
            ]
            if seen[0] and seen[0] == seen[1]:
                raise ModelgateError(
                    f"for {keys.metric}, {self.of} and {self.against} are the same columns of the same file, "
                    "so no difference could show"
                )

    def _samples(self, name: str) -> list[Sample]:
        if name == "trivial":
            return self.dataset.constant_samples(self.rows_of, self.view)
        return self.dataset.samples(name, self.view)

    def _others(self, slices: int) -> tuple[list[Sample | None], bool]:
        if self.against is None:
            return [None] * slices, True
        others, populations = self._samples(self.against), self.dataset.populations
        if self.against == "trivial" or populations[self.against] is populations[self.rows_of]:
            return [*others], True
        if self.metric.compares_sets:
            raise ModelgateError(
                f"{self.metric.name} compares row by row, and {self.of} and {self.against} are not paired"
            )
        keys = self.dataset.partition(self.against, self.view).keys
        by_values = {tuple(key.values()): other for key, other in zip(keys, others, strict=True)}
        return [by_values.get(tuple(key.values())) for key in self.partition.keys], False

    @property
    def _is_per_class(self) -> bool:
        return isinstance(self.keys, Gate) and self.keys.per_class

    def _query(self) -> Query:
        keys, vocabulary = self.keys, self.dataset.vocabulary
        class_ = None
        if keys.class_ is not None:
            (class_,) = vocabulary.find([keys.class_])
        elif self.dataset.inputs.task in self.metric.by_class_in and not (keys.average or self._is_per_class):
            class_ = vocabulary.positive
            if class_ is None:
                raise ModelgateError(
                    f"{keys.metric} is measured for a class, and the classes are {vocabulary.listed()}: "
                    "set class, average or per_class here, or positive at the top of the file"
                )
        return Query(
            class_,
            keys.average,
            tuple(dict.fromkeys(vocabulary.find(keys.classes))) if keys.classes else None,
            keys.zero_division is not None,
            keys.beta or 1.0,
            keys.k or 1,
            keys.at or 0.0,
            msgspec.structs.asdict(keys.costs) if keys.costs else {},
        )

    def _classes(self, query: Query, sample: Sample) -> list[int | None]:
        if not self._is_per_class:
            return [query.class_]
        if query.classes:
            return [*query.classes]
        present = np.flatnonzero(sample.support).tolist()
        is_whole = not (self.view.by or self.view.where)
        # A slice without true rows of any class must not drop out unseen.
        if not present or (is_whole and self.dataset.vocabulary.is_declared):
            return [*range(sample.scored_classes)]
        return [*present]

    def _for_part(self, query: Query, class_: int | None, other: Sample | None) -> Query:
        if self.metric.compares_sets:
            return replace(query, before=other)
        return query if class_ == query.class_ else replace(query, class_=class_, classes=None)

    def class_name(self, part: Part) -> str | None:
        return None if part.query.class_ is None else self.dataset.vocabulary.name(part.query.class_)

    def subject(self, part: Part) -> str:
        """What is measured, in words, without the slice."""
        keys, words = self.keys, [self.metric.name]
        if keys.average:
            words.insert(0, "weighted-average" if keys.average == "weighted" else keys.average)
        words += [
            f"({key} {exact(getattr(keys, key))})"
            for key in ("beta", "k", "at")
            if key in self.metric.parameters
        ]
        if (name := self.class_name(part)) is not None:
            words.append(f"of {'label' if part.sample.task == 'multilabel' else 'class'} {name}")
        if isinstance(keys.threshold, float):
            words.append(f"at threshold {exact(keys.threshold)}")
        if self.of != "predictions":
            words.append(f"on {self.of}")
        if keys.where:
            words.append(f"where {' and '.join(describe_where(keys.where))}")
        return " ".join(words)
