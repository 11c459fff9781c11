"""A two-class model against its threshold, and the cut-offs at which every gate would pass."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...data import SCORES, Dataset
from ...judge.gates import JudgedGate, Judging
from ...judge.limits import is_within
from ...record import BLOCKING, Check
from ...record.analysis import Cutoffs
from ...stats import Array, Interval
from ...stats.arrays import distinct
from .outputs import outputs_of, whole
from .ratios import F1, PRECISION, RECALL, Ratio, cost_ratio
from .sorted_scores import SortedScores
from .sweep import candidates, scored_sample, spaced, values_at, would_pass

_DRAWN = 100


def cutoffs(dataset: Dataset, judged_gates: Callable[[], Sequence[JudgedGate]]) -> Cutoffs | None:
    outputs = outputs_of(dataset)
    sample = whole(dataset, "predictions", SCORES).without_logits
    if sample.positive not in (0, 1) or sample.scored_classes != 2 or sample.is_multilabel:
        return None
    ranked = sample.ranked(sample.positive)
    if not (ranked.positives.total and ranked.negatives.total):
        return None
    gates, tried = judged_gates(), candidates(ranked)
    low, high = (tried[0], tried[-1]) if outputs.score_type == "raw" else (0.0, 1.0)
    drawn = distinct(np.linspace(low, high, _DRAWN + 1), spaced(tried, _DRAWN // 2))
    ratios = {"precision": PRECISION, "recall": RECALL, "f1": F1}
    if cost := _cost(gates, sample.positive):
        ratios["cost"] = cost
    counts = ranked.counts_at(drawn)
    current = outputs.cut_off(None) if outputs.has("labels") else None
    assert not isinstance(current, dict)
    tried = np.append(tried, drawn.astype(tried.dtype))
    # Saved labels do not say where they were cut.
    likeliest = (low + high) / 2 if current is None else current
    passing = passing_ranges(gates, tried, float(likeliest))
    excused = {judging.placed.name for judging, _ in gates if passing and judging and not judging.can_block}
    return Cutoffs(
        drawn.tolist(),
        {name: _rounded_or_none(ratio.of(counts)) for name, ratio in ratios.items()},
        _optimum(ranked, F1, np.argmax),
        _optimum(ranked, cost, np.argmin) if cost else None,
        current,
        passing,
        excused=sorted(excused),
    )


def _rounded_or_none(values: Array) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.round(5).tolist()]


def _cost(gates: Sequence[JudgedGate], positive: int) -> Ratio | None:
    """From the first gate that prices the positive class's outcomes."""
    plans = (judging.plan for judging, _ in gates if judging and judging.gate.costs)
    queries = (plan.args for plan in plans)
    return next((cost_ratio(args) for args in queries if args.class_ == positive), None)


def _optimum(ranked: SortedScores, ratio: Ratio, pick: Callable[[Array], np.intp]) -> tuple[float, float]:
    values = ranked.over_levels(ratio.of)
    level = pick(values)
    return float(ranked.levels[level]), float(values[level])


# How many cut-offs are tried for a gate that must be judged in full at each.
_FULL_TRIALS = 12
_MOST_VERIFIED_RANGES = 4
MOST_SWEPT_CHECKS = 2_000
# Beyond this, judging every interval again would take longer than the gates themselves.
_MOST_VERIFIED_CHECKS = 40


def passing_ranges(gates: Sequence[JudgedGate], tried: Array, likeliest: float) -> list[Interval] | None:
    """None if the cut-off matters to no check that can block, or to too many. `likeliest` is always tried."""
    tried = distinct(tried, np.array([likeliest], tried.dtype))
    movable, is_lost = [], False
    for judging, checks in gates:
        if not (judging and depends_on_cutoff(judging)):
            is_lost |= any(check.status in BLOCKING for check in checks)
        elif judging.can_block:
            movable.append((judging, checks))
    if not movable or sum(len(checks) for _, checks in movable) > MOST_SWEPT_CHECKS:
        return None
    if is_lost:
        return []
    passes, estimated, unswept = np.ones(len(tried), bool), [], []
    for judging, checks in movable:
        if not _can_be_swept(judging, checks):
            unswept.append(judging)
        elif passes.any():
            passes[passes] = _swept(judging, checks, tried[passes])
            estimated += [judging] if judging.gate.judge != "estimate" else []
    if sum(len(judging.plan.targets) for judging in estimated) > _MOST_VERIFIED_CHECKS:
        estimated = []
    runs = _runs(tried, passes)
    if estimated or unswept:
        widest = sorted(runs, key=lambda run: (run[0] <= likeliest <= run[-1], len(run)))[
            -_MOST_VERIFIED_RANGES:
        ]
        trials = _FULL_TRIALS if unswept else 3
        runs = [kept for run in widest for kept in _verified([*estimated, *unswept], run, trials, likeliest)]
    return sorted((float(run[0]), float(run[-1])) for run in runs)


def depends_on_cutoff(judging: Judging) -> bool:
    plan = judging.plan
    has_labels = "predictions" in (plan.of, plan.against) and "labels" in plan.metric.needs
    return has_labels and plan.keys.threshold is None and not judging.has_nothing_to_judge


def _can_be_swept(judging: Judging, checks: list[Check]) -> bool:
    """Whether counts at each cut-off are all that the gate needs."""
    plan = judging.plan
    is_compared = plan.against or judging.gate.disparity_limits
    lacks_reference = is_compared and any(check.status == "error" for check in checks)
    is_plain = plan.metric.formula is not None and plan.of == "predictions"
    return is_plain and not lacks_reference and not plan.dataset.vocabulary.predicted_only_classes


def _swept(judging: Judging, checks: list[Check], cutoffs: Array) -> Array:
    plan, gate = judging.plan, judging.gate
    passes = np.ones(len(cutoffs), bool)
    extremes: dict[int | None, tuple[Array, Array]] = {}
    for target, check in zip(judging.selection.targets, checks, strict=False):
        if check.status != "skipped" and passes.any():
            values = values_at(plan, target, scored_sample(plan, target), cutoffs)
            passes &= would_pass(judging, target, check, values)
            low, high = extremes.get(target.args.class_, (values, values))
            extremes[target.args.class_] = np.minimum(low, values), np.maximum(high, values)
    for low, high in extremes.values() if gate.judge != "best_case" else ():
        if gate.max_gap is not None:
            passes &= is_within(high - low, (0, gate.max_gap))
        if gate.min_ratio is not None:
            passes &= (high > 0) & is_within(low / np.where(high > 0, high, 1), (gate.min_ratio, 1))
    return passes


def _runs(values: Array, is_kept: Array) -> list[Array]:
    bounds = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2)
    return [values[start:end] for start, end in bounds]


def _verified(gates: list[Judging], run: Array, trials: int, likeliest: float) -> list[Array]:
    """The parts of a run that the judge passes: it is asked at a few cut-offs, and the ends are bisected."""

    def passes(place: int) -> bool:
        return not any(gate.can_block for gate in missing_at(gates, float(run[place])))

    def last_to_pass(start: int, beyond: int) -> int:
        between = range(start, beyond, 1 if beyond > start else -1)
        return between[bisect_left(between, True, 1, key=lambda place: not passes(place)) - 1]

    asked = distinct(spaced(np.arange(len(run)), trials), np.flatnonzero(run == likeliest))
    neighbours = [-1, *asked.tolist(), len(run)]
    kept = []
    for places in _runs(np.arange(len(asked)), np.array([passes(place) for place in asked])):
        first = last_to_pass(asked[places[0]], neighbours[places[0]])
        last = last_to_pass(asked[places[-1]], neighbours[places[-1] + 2])
        kept.append(run[first : last + 1])
    return kept


def missing_at(gates: Sequence[Judging], cutoff: float, label: str | None = None) -> Iterator[Judging]:
    """The gates that would miss their limits, in the judge's own words. `label` is the one to cut, of many."""
    cut = {each: _with_cutoff(each, cutoff, label) for each in {gate.plan.dataset for gate in gates}}
    for gate in gates:
        checks = (judged.check for judged in gate.again(cut[gate.plan.dataset]).checks())
        checks = (check for check in checks if label is None or check.class_ in (None, label))
        if any(check.status == "error" or (check.missed and not check.within_noise) for check in checks):
            yield gate


def _with_cutoff(dataset: Dataset, cutoff: float, label: str | None) -> Dataset:
    """As if `predictions` had been given this cut-off."""
    outputs = outputs_of(dataset)
    if label is None:
        outputs = replace(outputs, threshold=cutoff)
    else:
        (k,), labels = dataset.vocabulary.find([label]), outputs.labels(None).copy()
        labels[:, k] = outputs.cut(outputs.check_scores("scores"), cutoff)[:, k]
        outputs = replace(outputs, predicted=labels, threshold=None)
    return replace(dataset, outputs={**dataset.outputs, "predictions": outputs})
