"""Which slices and classes can be judged: those that are too small or have vanished, and the level of the others."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data import identity
from ..spec import Gate, flow
from ..stats import Undefined, joint_level
from ..text import counted, listing
from . import messages
from .measurement import Measurement
from .plan import CheckTarget, Plan
from .power import Capacity, is_blocked

#: By the slices and the class of a check, among how many tests it could be failed.
Capacities = dict[tuple[tuple[int, ...], int | None], int]


class Selection:
    def __init__(
        self,
        gate: Gate,
        plan: Plan,
        measure: Callable[[CheckTarget], Measurement] | None,
        capacities: Capacities,
    ) -> None:
        """`measure` is None if no slice has a limit of its own. `capacities` may be kept for the same gate."""
        self.gate, self.plan, self._measure, self.capacities = gate, plan, measure, capacities
        #: Those that get no check of their own, with the reason.
        self.too_small = {each: why for each in plan.targets if (why := self.under_min_rows([each]))}
        large = [each for each in plan.targets if each not in self.too_small]
        #: The checks that noise could fail.
        self.number_of_tests = self._tests(large)
        self._capacity = Capacity(gate, self.number_of_tests + len(plan.targets))
        has_power_test = gate.judge == "best_case" and measure is not None
        if has_power_test:
            self.number_of_tests = self._fewest_tests(large)
            self._set_aside_unfailable(large)
        pools = [plan.pool(each) for each in self._pools(self.too_small)]
        if has_power_test:
            self._set_aside_unfailable(pools)
        #: One for each check, but those across slices. Small slices come again, pooled.
        self.targets = [*plan.targets, *pools]

    @property
    def level(self) -> float:
        """Under best_case any check may block, so the intervals are widened to hold all at once."""
        confidence = self.gate.confidence
        return joint_level(confidence, self.number_of_tests) if self.gate.judge == "best_case" else confidence

    @property
    def is_empty(self) -> bool:
        return all(each in self.too_small for each in self.plan.targets)

    def under_min_rows(self, targets: list[CheckTarget]) -> str | None:
        """The reason to skip these, if there is one."""
        fewest = self.gate.min_rows
        if fewest and (rows := self.plan.rests_on(targets)) < fewest:
            return (
                f"rests on {counted(rows, *self.plan.dataset.example_nouns)}, fewer than min_rows: {fewest}"
            )
        return None

    def _pools(self, small: Iterable[CheckTarget]) -> list[list[CheckTarget]]:
        """For each class its small slices, if together they reach min_rows."""
        by_class = defaultdict(list)
        for target in sorted(small, key=lambda each: each.slices):
            by_class[target.args.class_].append(target)
        return [each for each in by_class.values() if each[1:] and not self.under_min_rows(each)]

    def _tests(self, judged: list[CheckTarget]) -> int:
        pools = self._pools(set(self.plan.targets).difference(judged))
        classes = {each.args.class_ for each in (*judged, *(pool[0] for pool in pools))}
        of_slices = len(judged) + len(pools) if self._measure else 0
        return of_slices + len(classes) * len(self.gate.disparity_limits)

    def _fewest_tests(self, targets: list[CheckTarget]) -> int:
        """Tarone's rule: the least K such that at most K checks could fail at the level of K tests."""

        def suffices(tests: int) -> bool:
            return self._tests([each for each in targets if self._capacity_of(each) >= tests]) <= tests

        return 1 + bisect_left(range(1, self._capacity.most_tests), True, key=suffices)

    def _capacity_of(self, target: CheckTarget) -> int:
        assert self._measure is not None
        if (key := (target.slices, target.args.class_)) not in self.capacities:
            # What is undefined fails, as an error.
            self.capacities[key] = self._capacity.most_tests
            with suppress(Undefined):
                self.capacities[key] = self._capacity.of(self._measure(target))
        return self.capacities[key]

    def _set_aside_unfailable(self, targets: list[CheckTarget]) -> None:
        """The models that were tried may not be the very worst, so a check that does block is never set aside."""
        assert self._measure is not None
        for target in (each for each in targets if self._capacity_of(each) < self.number_of_tests):
            with suppress(Undefined):
                if not is_blocked(self.gate, self._measure(target), self.level):
                    self.too_small[target] = messages.CANNOT_FAIL


class Vanished(NamedTuple):
    #: Its sample is the other set's, or has no rows.
    target: CheckTarget
    why: str


def vanished(plan: Plan) -> Iterator[Vanished]:
    yield from _emptied_by_where(plan)
    if plan.against and not plan.is_paired:
        yield from _only_in_other_set(plan, plan.against)


def _emptied_by_where(plan: Plan) -> Iterator[Vanished]:
    examples, where = plan.dataset.examples_of[plan.rows_of], plan.keys.where
    if len(where or ()) < 2:
        return
    why = "where lists it, but its other conditions leave no such row"
    empty = CheckTarget({}, (), plan.args, plan.targets[0].sample.take(slice(0)), None)
    for name in plan.view.by:
        yield from (
            Vanished(replace(empty, key={name: value or None}), why)
            for value in examples.emptied(where, name)
        )
    if plan.dataset.task.truth_shape == "class" and (plan.is_per_class or _is_over_classes(plan)):
        (truth,) = examples.sources[0].roles["truth"].columns
        for label in examples.emptied(where, truth):
            k = plan.dataset.vocabulary.places.get(label)
            yield Vanished(replace(empty, args=replace(plan.args, class_=k)), why)


def _only_in_other_set(plan: Plan, against: str) -> Iterator[Vanished]:
    own = {(identity(target.key), target.args.class_) for target in plan.targets}
    keys = plan.dataset.partition(against, plan.view).keys
    why = f"only {against} has such rows; to leave them out of both, use {'classes or ' * plan.is_per_class}where"
    for key, sample in zip(keys, plan.dataset.samples(against, plan.view), strict=True):
        for k in plan.classes_in(sample):
            if (identity(key), k) not in own:
                yield Vanished(CheckTarget(key, (), replace(plan.args, class_=k), sample, None), why)


def _is_over_classes(plan: Plan) -> bool:
    """Whether the value is an average over whichever classes have true rows."""
    keys = plan.keys
    is_average = keys.average in ("macro", "weighted") or (plan.metric.is_class_average and not keys.class_)
    return is_average and not keys.classes and not plan.is_per_class


def check_same_classes(plan: Plan, target: CheckTarget) -> None:
    """An average over other classes is no reference: one hard class fewer would look like a gain."""
    if plan.is_paired or target.other is None or not _is_over_classes(plan):
        return
    own, others = target.sample.support > 0, target.other.support > 0
    for name, only in ((plan.against, others & ~own), (plan.of, own & ~others)):
        if only.any():
            lone, shared = (
                [plan.dataset.vocabulary.name(k) for k in np.flatnonzero(each).tolist()]
                for each in (only, own & others)
            )
            example = f", as in classes: {flow(shared)}" if 0 < len(shared) <= 10 else " under classes"
            instead = "" if plan.keys.average else "use recall with average: macro, and "
            raise Undefined(
                f"only {name} has true rows of {listing(lone)}, so the two averages are over different classes; "
                f"{instead}list those to compare{example}"
            )
