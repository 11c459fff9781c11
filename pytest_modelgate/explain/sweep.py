"""What a gate would say at other cut-offs."""

from dataclasses import replace

import numpy as np

from ..judge.gates import Judging
from ..judge.limits import Allowed, allowed_changes, allowed_values, is_within
from ..judge.plan import Part, Plan
from ..metrics import Array, Interval, Sample
from ..metrics.ranking import Ranking
from ..record import Check

_QUANTILES = 500
# How many cut-offs are tried for a gate that must be judged in full at each.
_FULL_TRIALS = 12


def depends_on_cutoff(plan: Plan) -> bool:
    return plan.of == "predictions" and "labels" in plan.metric.needs and plan.keys.threshold is None


def spaced(values: Array, most: int) -> Array:
    """Evenly by place, with both ends."""
    return (
        values if len(values) <= most else values[np.linspace(0, len(values) - 1, most).round().astype(int)]
    )


def candidates(ranking: Ranking) -> Array:
    """Each positive row's score where they are few, since no other cut-off can do better than those."""
    found = [spaced(ranking.levels, 2 * _QUANTILES), spaced(ranking.negatives.scores, _QUANTILES)]
    return np.unique(np.concatenate(found))


def scored_samples(plan: Plan) -> dict[int | None, Sample]:
    """The plan's slices with their scores, by the start of their run."""
    samples = plan.dataset.samples(plan.of, replace(plan.view, needs=("scores",), threshold=None))
    return {run.start: sample for run, sample in zip(plan.partition.runs, samples, strict=True)}


def ranking_of(sample: Sample, part: Part) -> Ranking:
    """Of the class that a threshold decides."""
    k = part.query.class_ if sample.task == "multilabel" else sample.positive
    assert k is not None
    return sample.without_logits.ranking(k)


def values_at(plan: Plan, part: Part, sample: Sample, cutoffs: Array) -> Array:
    """The part's value at each cut-off, or NaN."""
    assert plan.metric.formula is not None
    own = ranking_of(sample, part).counts_at(cutoffs)
    is_label = sample.task == "multilabel"
    counts = np.stack([own[:, ::-1], own] if is_label or sample.positive else [own, own[:, ::-1]], axis=1)
    return plan.metric.formula(counts, replace(part.query, class_=1) if is_label else part.query)


def would_pass(judging: Judging, check: Check, values: Array) -> Array:
    """An interval is taken to keep the width that it has at the present cut-off."""
    passes = _meets(judging, values, allowed_values(judging.gate), check.value, check.interval)
    if check.reference is not None:
        allowed = allowed_changes(judging.gate, judging.plan.metric, check.reference)
        passes &= _meets(judging, values - check.reference, allowed, check.change, check.change_interval)
    return passes


def _meets(
    judging: Judging, values: Array, allowed: Allowed, now: float | None, interval: Interval | None
) -> Array:
    below, above = (now - interval[0], interval[1] - now) if interval and now is not None else (0.0, 0.0)
    lower, upper = {"estimate": (0, 0), "worst_case": (below, -above), "best_case": (-above, below)}[
        judging.gate.judge
    ]
    passes = np.asarray(~np.isnan(values))
    for low, high in allowed.values():
        passes &= is_within(values, (low + lower, high + upper))
    return passes


def surviving(judging: Judging, checks: list[Check], cutoffs: Array) -> tuple[Array, Array]:
    """The cut-offs that were tried for a gate of a two-class task, and whether it passes at each."""
    plan, gate = judging.plan, judging.gate
    if plan.metric.formula is None or plan.dataset.vocabulary.strays:
        tried = spaced(cutoffs, _FULL_TRIALS)
        return tried, np.array([passes_at(judging, cutoff) for cutoff in tried.tolist()], bool)
    samples, passes = scored_samples(plan), np.ones(len(cutoffs), bool)
    extremes: dict[int | None, tuple[Array, Array]] = {}
    for part, check in zip(plan.parts, checks, strict=False):
        if check.status != "skipped" and passes.any():
            values = values_at(plan, part, samples[part.run.start], cutoffs)
            passes &= would_pass(judging, check, values)
            low, high = extremes.get(part.query.class_, (values, values))
            extremes[part.query.class_] = np.minimum(low, values), np.maximum(high, values)
    for low, high in extremes.values() if gate.max_gap is not None else ():
        passes &= is_within(high - low, (0, gate.max_gap))
    return cutoffs, passes


def passes_at(judging: Judging, cutoff: float) -> bool:
    """The judge's own word."""
    dataset = judging.plan.dataset.with_threshold(cutoff)
    return Judging(judging.placed, dataset, judging.lacks_baseline, with_intervals=False).passes()
