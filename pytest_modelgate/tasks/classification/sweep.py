"""What a gate would say at other cut-offs."""

from dataclasses import replace

import numpy as np

from ...judge.gates import Judging
from ...judge.limits import Allowed, allowed_changes, allowed_values, meets
from ...judge.plan import CheckTarget, Plan
from ...record import Check
from ...stats import Array, Interval
from ...stats.arrays import distinct
from .predictions import ClassPredictions, as_classes
from .sorted_scores import SortedScores

_QUANTILES = 500


def spaced(values: Array, most: int) -> Array:
    """Evenly by place, with both ends."""
    if len(values) <= most:
        return values
    return np.asarray(values[np.linspace(0, len(values) - 1, most).round().astype(int)])


def candidates(ranked: SortedScores) -> Array:
    """Each positive row's score where they are few, since no other cut-off can do better than those."""
    found = [spaced(ranked.levels, 2 * _QUANTILES), spaced(ranked.negatives.scores, _QUANTILES)]
    return distinct(*found)


def scored_sample(plan: Plan, target: CheckTarget) -> ClassPredictions:
    """The part's rows with their scores."""
    return as_classes(
        plan.sample_of(plan.of, target.slices, replace(plan.view, needs=("scores",), threshold=None))
    )


def sorted_scores_of(sample: ClassPredictions, target: CheckTarget) -> SortedScores:
    """Of the class that a threshold decides."""
    k = target.args.class_ if sample.is_multilabel else sample.positive
    assert k is not None
    return sample.without_logits.ranked(k)


def values_at(plan: Plan, target: CheckTarget, sample: ClassPredictions, cutoffs: Array) -> Array:
    """The part's value at each cut-off, or NaN."""
    assert plan.metric.formula is not None
    own = sorted_scores_of(sample, target).counts_at(cutoffs)
    rest = own[:, ::-1]
    if sample.is_multilabel:
        return plan.metric.formula(np.stack([rest, own], axis=1), replace(target.args, class_=1))
    return plan.metric.formula(np.stack([rest, own] if sample.positive else [own, rest], axis=1), target.args)


def would_pass(judging: Judging, target: CheckTarget, check: Check, values: Array) -> Array:
    """An interval is taken to keep the width that it has at the present cut-off."""
    passes = _meets_all(judging, values, allowed_values(judging.gate), check.value, check.interval)
    if check.reference is not None:
        allowed = allowed_changes(
            judging.gate,
            judging.plan.metric,
            check.reference,
            judging.plan.earlier_decline(target, check.reference),
        )
        passes &= _meets_all(judging, values - check.reference, allowed, check.change, check.change_interval)
    return passes


def _meets_all(
    judging: Judging, values: Array, allowed: Allowed, now: float | None, interval: Interval | None
) -> Array:
    below, above = (now - interval[0], interval[1] - now) if interval and now is not None else (0.0, 0.0)
    passes = np.asarray(~np.isnan(values))
    for ends in allowed.values():
        passes &= meets(judging.gate.judge, values, (values - below, values + above), ends)
    return passes
