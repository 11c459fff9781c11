"""What a gate asks to have measured: one part for each slice and class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from ..data import Dataset, Outputs, Partition, SliceKey, View, identity
from ..data.columns import holders_of
from ..data.dataset import Step
from ..errors import ModelgateError
from ..spec import Gate, Measure, describe_parameters, describe_where, flow
from ..stats import MetricArgs, Sample
from ..stats.column_values import ColumnValues
from ..stats.metric import UNIT
from ..text import exact
from .keys import check_key, loose_key

MOST_CHECKS = 100_000
MOST_TALLIES = 2_000_000
#: In the key of small slices that are judged together, the value of each column.
POOLED = "(small slices)"


@dataclass(eq=False)
class CheckTarget:
    key: SliceKey
    #: Its place in the plan's partition or, if it pools small slices, theirs.
    slices: tuple[int, ...]
    args: MetricArgs
    sample: Sample
    #: The same slice of the set compared with. None if there is no such set, or it lacks the slice.
    other: Sample | None


class Plan:
    """`of` and `against` are names of sets, or `trivial`."""

    def __init__(
        self, dataset: Dataset, keys: Measure, of: str = "predictions", against: str | None = None
    ) -> None:
        self._released = dataset.released
        dataset = dataset.grouped_for(keys)
        self.dataset, self.keys, self.of, self.against = dataset, keys, of, against
        self.metric = dataset.metric_of(keys)
        self.rows_of = "predictions" if of == "trivial" else of
        self.view = dataset.view(keys)
        samples = self._samples(of)
        self.partition: Partition = dataset.partition(self.rows_of, self.view)
        self.is_weighted = self.view.weighted and dataset.is_weighted(self.rows_of)
        self._check_meaningful()
        others, self.is_paired = self._others(len(samples))
        self._settle_scale([samples[0], *filter(None, others[:1])])
        self.args = args = self._args()
        self._check_size(samples)
        self.targets = [
            CheckTarget(key, (place,), self._for_target(args, k, other), sample, other)
            for place, (key, sample, other) in enumerate(
                zip(self.partition.keys, samples, others, strict=True)
            )
            for k in self.classes_in(sample)
        ]

    @cached_property
    def _by_slice_and_class(self) -> dict[tuple[int, int | None], CheckTarget]:
        return {(target.slices[0], target.args.class_): target for target in self.targets}

    def target_at(self, place: int, class_: int | None) -> CheckTarget:
        return self._by_slice_and_class[place, class_]

    def counterpart(self, target: CheckTarget) -> CheckTarget:
        """This plan's part for the same slices and class as a part of a plan like it."""
        return self.pool([self.target_at(place, target.args.class_) for place in target.slices])

    def pool(self, targets: Sequence[CheckTarget]) -> CheckTarget:
        """Parts of one class as one."""
        if len(targets) == 1:
            return targets[0]
        slices = tuple(target.slices[0] for target in targets)
        sample, other = self.sample_of(self.of, slices, self.view), None
        if self.against and self.is_paired:
            other = self.sample_of(self.against, slices, self.view)
        elif self.against and any(target.other for target in targets):
            theirs = self.dataset.partition(self.against, self.view).places_of(
                [target.key for target in targets]
            )
            other = self.sample_of(self.against, theirs, self.view)
        key: SliceKey = dict.fromkeys(targets[0].key, POOLED)
        return CheckTarget(
            key, slices, self._for_target(self.args, targets[0].args.class_, other), sample, other
        )

    def rests_on(self, targets: Sequence[CheckTarget]) -> int:
        """The rows behind a value, counted by truth, so that no model can shrink its way out of a check."""
        rows, k = sum(target.sample.rows.number() for target in targets), targets[0].args.class_
        if k is None or self.metric.rests_on == "all":
            return rows
        positives = sum(int(target.sample.true_rows[k]) for target in targets)
        negatives = rows - positives
        counts = {"positives": positives, "negatives": negatives, "both": min(positives, negatives)}
        return counts[self.metric.rests_on]

    def sample_of(self, name: str, slices: Sequence[int], view: View) -> Sample:
        """The rows of some slices, as a set or the constant model answers them."""
        if name != "trivial":
            return self.dataset.pooled(name, view, slices)
        (constant,) = self.dataset.constants(
            self.rows_of, view, [self.dataset.pooled(self.rows_of, view, slices)]
        )
        return constant

    def _settle_scale(self, samples: list[Sample]) -> None:
        """A column has no range of its own, so its values must show when it is a share."""
        columns = [each.trials for each in samples if isinstance(each, ColumnValues)]
        if self.metric.reads != "column" or not isinstance(self.keys, Gate):
            return
        if all(each.is_binary for each in columns):
            self.metric = replace(self.metric, range=UNIT)
        key = max(("max_regression", "max_decline"), key=lambda each: getattr(self.keys, each) or 0)
        allowed = getattr(self.keys, key) or 0
        is_share = all(((each.usable >= 0) & (each.usable <= 1)).all() for each in columns if allowed >= 1)
        if allowed >= 1 and is_share and self.metric.direction == "higher":
            raise ModelgateError(
                f"{self.keys.column} runs from 0 to 1, so {key}: {exact(allowed)} could not fail; "
                f"for {exact(allowed)}%, write {exact(allowed / 100)}"
            )

    def _check_unmixed(self) -> None:
        view, examples = self.view, self.dataset.examples_of[self.rows_of]
        named = {name.casefold() for name in (*(view.where or ()), *view.by)}
        for column, what in self.dataset.unmixed.items():
            if column.casefold() not in named and holders_of(column, examples.sources):
                apart = examples.partition(view.where, [*view.by, column])
                if len(apart.keys) > len(self.partition.keys):
                    raise ModelgateError(
                        f"by column {column}, the rows are of several {what}: give the source "
                        f"where: {flow({column: apart.keys[0][column]})} or the like, or the gate by: {column}"
                    )

    def _provenance(self, outputs: Outputs) -> list[object]:
        source = outputs.source
        if column := self.view.column:
            return [source.origin, column.name or source.roles.get("error")]
        return [outputs.provenance(need, self.keys.threshold) for need in self.metric.needs]

    def _check_size(self, samples: list[Sample]) -> None:
        """Each slice keeps a tally of every class."""
        slices, classes = len(samples), len(self.dataset.vocabulary.labels)
        if slices > 1 and slices * classes > MOST_TALLIES:
            raise ModelgateError(
                f"{slices:,} slices of {classes:,} classes are over the limit of {MOST_TALLIES:,} for their "
                "product: slice by a coarser column, or keep fewer slices with where"
            )
        checks = sum(len(self.classes_in(sample)) for sample in samples) if self.is_per_class else slices
        if checks > MOST_CHECKS:
            raise ModelgateError(
                f"per_class gives {checks:,} checks, over the limit of {MOST_CHECKS:,}: list fewer classes, or "
                "slice by a coarser column"
            )

    def _check_meaningful(self) -> None:
        """Refuse what would measure something other than what was asked for."""
        keys, dataset = self.keys, self.dataset
        if keys.weighted and not self.is_weighted:
            raise ModelgateError("weighted is true, but no column is the weight: set columns: {weight: NAME}")
        if self.metric.is_custom and dataset.is_merged:
            raise ModelgateError(f"{keys.metric} needs the rows themselves, which stay on the Spark cluster")
        if (
            isinstance(keys, Gate)
            and (self.metric.needs or self.view.column)
            and dataset.examples_of[self.rows_of] is dataset.examples
        ):
            named = {
                name.rpartition(".")[2].casefold() for name in (*(keys.where or ()), *keys.slice_columns)
            }
            if split := next((each for each in dataset.mixed_splits if each.casefold() not in named), None):
                raise ModelgateError(
                    f"by column {split}, training rows are mixed with held-out ones: give the gate or the source "
                    f"where: {{{split}: VALUE}}, with the values that are meant"
                )
        if self.view.column:
            self._check_unmixed()
        if isinstance(keys, Gate) and keys.min_rows:
            for name in keys.slice_columns:
                dataset.examples_of[self.rows_of].check_one_spelling(name)
        own, other = dataset.outputs.get(self.of), dataset.outputs.get(self.against or "")
        if other and isinstance(keys, Gate) and keys.limits_change and self.against != "predictions":
            dataset.check_reference(other.source.name, keys)
        if own and other:
            seen = self._provenance(own), self._provenance(other)
            if seen[0] and seen[0] == seen[1]:
                raise ModelgateError(
                    f"for {keys.metric}, {self.of} and {self.against} are the same columns of the same file, "
                    "so no difference could show"
                )

    def _samples(self, name: str) -> list[Sample]:
        if name == "trivial":
            return self.dataset.constants(
                self.rows_of, self.view, self.dataset.samples(self.rows_of, self.view)
            )
        return self.dataset.samples(name, self.view)

    def _others(self, slices: int) -> tuple[list[Sample | None], bool]:
        if self.against is None:
            return [None] * slices, True
        others, examples_of = self._samples(self.against), self.dataset.examples_of
        if self.against == "trivial" or examples_of[self.against] is examples_of[self.rows_of]:
            return [*others], True
        if self.metric.compares_sets:
            raise ModelgateError(
                f"{self.metric.name} compares row by row, and {self.of} and {self.against} are not paired"
            )
        keys = self.dataset.partition(self.against, self.view).keys
        by_values = {identity(key): other for key, other in zip(keys, others, strict=True)}
        return [by_values.get(identity(key)) for key in self.partition.keys], False

    @property
    def is_per_class(self) -> bool:
        return isinstance(self.keys, Gate) and self.keys.per_class

    def _args(self) -> MetricArgs:
        keys, vocabulary = self.keys, self.dataset.vocabulary
        class_ = None
        if keys.class_ is not None:
            (class_,) = vocabulary.find([keys.class_])
        elif self.metric.by_class and not (keys.average or self.is_per_class):
            class_ = vocabulary.positive
            if class_ is None:
                raise ModelgateError(
                    f"{keys.metric} is measured for a class, and the classes are {vocabulary.listed()}: "
                    "set class, average or per_class here, or positive at the top of the file"
                )
        return MetricArgs(
            class_,
            keys.average,
            tuple(dict.fromkeys(vocabulary.find(keys.classes))) if keys.classes else None,
            keys.zero_division is not None,
            {
                key: msgspec.to_builtins(getattr(keys, key))
                for key in self.metric.all_parameters
                if getattr(keys, key) is not None
            },
            model_bytes=self.dataset.model_bytes() if self.metric.reads == "model" else 0,
        )

    def classes_in(self, sample: Sample) -> list[int | None]:
        """The class of each of a slice's checks."""
        args = self.args
        if not self.is_per_class:
            return [args.class_]
        if args.classes:
            return [*args.classes]
        present = np.flatnonzero(sample.support).tolist()
        is_whole = not (self.view.by or self.view.where)
        # A slice without true rows of any class must not drop out unseen.
        if not present or (is_whole and self.dataset.vocabulary.is_declared):
            return [*range(len(self.dataset.vocabulary.scored))]
        return [*present]

    def _for_target(self, args: MetricArgs, class_: int | None, other: Sample | None) -> MetricArgs:
        if self.metric.compares_sets:
            return replace(args, before=other)
        return args if class_ == args.class_ else replace(args, class_=class_, classes=None)

    def earlier_decline(self, target: CheckTarget, reference: float) -> float:
        """How far the baseline lies behind the best release, by the sum of each release's change."""
        if not isinstance(self.keys, Gate) or self.keys.max_decline is None:
            return 0.0
        key = check_key(
            self.keys, target.key, self.class_name(target), blank_in=self.dataset.blank_in(self.keys)
        )
        loose = loose_key(self.keys, target.key, self.class_name(target))
        logged = self._released.values.of(key, loose, target.key, target.sample.rows.number())
        drift = Step(0.0 if logged is None else reference - logged)
        sign, decline = 1 if self.metric.direction == "higher" else -1, 0.0
        steps = self._released.steps.get(key) or self._released.steps.get(loose, ())
        for change, forgiven_below in (*steps, drift):
            decline = 0.0 if self.keys.max_decline < forgiven_below else max(0.0, decline - sign * change)
        return decline

    def class_name(self, target: CheckTarget) -> str | None:
        return None if target.args.class_ is None else self.dataset.vocabulary.name(target.args.class_)

    def subject(self, target: CheckTarget) -> str:
        """What is measured, in words, without the slice."""
        keys, words = self.keys, [self.metric.name]
        if keys.average:
            words.insert(0, "weighted-average" if keys.average == "weighted" else keys.average)
        if keys.column:
            words.append(f"of {keys.column}")
        words += [f"({key} {value})" for key, value in describe_parameters(keys).items()]
        if (name := self.class_name(target)) is not None:
            words.append(f"of {self.dataset.task.class_noun} {name}")
        if isinstance(keys.threshold, float):
            words.append(f"at threshold {exact(keys.threshold)}")
        if self.of != "predictions":
            words.append(f"on {self.of}")
        if keys.where:
            words.append(f"where {' and '.join(describe_where(keys.where))}")
        return " ".join(words)
