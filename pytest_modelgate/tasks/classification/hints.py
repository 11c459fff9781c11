"""The lines under a classifier's miss: the counts behind it, the rows to look at, and a cut-off that would pass."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...explain.hints import Miss
from ...judge.gates import Judging
from ...spec import Gate, Placed
from ...stats import Array
from ...stats.arrays import blocks, distinct
from ...text import counted, listing, number
from .confusion import FN, FP, TN, TP
from .cutoffs import MOST_SWEPT_CHECKS, depends_on_cutoff, missing_at, passing_ranges
from .outputs import outputs_of
from .predictions import ClassPredictions, as_classes
from .probabilities import probability_of_truth
from .ratios import OF_ONE_CLASS, PRECISION, RECALL
from .score_order import AREAS, BEST_CUTOFFS
from .sorted_scores import SortedScores
from .sweep import candidates, scored_sample, sorted_scores_of, spaced, values_at, would_pass


class ClassMiss(Miss):
    @property
    def sample(self) -> ClassPredictions:
        return as_classes(self.target.sample)

    @property
    def minds_only_misses(self) -> bool:
        return self.check.metric in ("recall", "fnr", "tp", "fn")

    @property
    def minds_only_alarms(self) -> bool:
        return self.check.metric in ("precision", "specificity", "fpr", "fp", "tn")

    def as_measured(self) -> tuple[ClassPredictions, int | None]:
        """The sample that the metric saw, and the class that it is about. A label is a two-class task."""
        sample, k = self.sample, self.target.args.class_
        if sample.is_multilabel and k is not None:
            return sample.binary(k), 1 if self.plan.metric.name in _OF_ONE_CLASS else None
        return sample, k


_OF_ONE_CLASS = {metric.name for metric in (*OF_ONE_CLASS, *AREAS, *BEST_CUTOFFS)}


def tally(miss: ClassMiss) -> str | None:
    """Such as `50 of 58 found; 3 more would pass`."""
    sample, k = miss.as_measured()
    if sample.is_multilabel or sample.predicted is None or miss.plan.metric.compares_sets:
        return None
    counts = sample.confusion.outcomes(0)
    said, more = _of_all_classes(miss, counts) if k is None else _of_class(miss, counts[k])
    needed = _fixes_needed(miss, counts, k)
    return f"{said}; {needed:,} {more} would pass" if needed else said


def _of_all_classes(miss: ClassMiss, counts: Array) -> tuple[str, str]:
    right, alarms, wrong, _ = counts.sum(axis=0)
    if miss.check.metric == "invalid_rate":
        return f"{wrong - alarms:,.0f} of {right + wrong:,.0f} invalid", "fewer"
    return f"{right:,.0f} of {right + wrong:,.0f} right", "more"


def _of_class(miss: ClassMiss, outcomes: Array) -> tuple[str, str]:
    tp, fp, fn, tn = outcomes
    found, alarms = f"{tp:,.0f} of {tp + fn:,.0f} found", counted(fp, "false alarm")
    if miss.minds_only_misses:
        return found, "more"
    if miss.check.metric == "precision":
        return f"{alarms} among {counted(tp + fp, 'flagged row')}", "fewer"
    if miss.minds_only_alarms:
        return f"{alarms} among {counted(tn + fp, 'negative row')}", "fewer"
    return f"{found}, with {alarms}", "more found"


def _fixes_needed(miss: ClassMiss, counts: Array, k: int | None) -> int | None:
    """How many wrong rows would have to be right. Under weights or an average, that depends on which."""
    check, formula, args = miss.check, miss.plan.metric.formula, miss.target.args
    if formula is None or check.weighted or check.judge != "estimate" or args.average:
        return None
    if k is None:
        if check.metric not in ("accuracy", "error_rate"):
            return None
        counts, k = counts.sum(axis=0, keepdims=True), 0
    wrong, right = (FP, TN) if miss.minds_only_alarms else (FN, TP)

    def passes(fixes: int) -> bool:
        fixed = counts.copy()
        fixed[k, wrong] -= fixes
        fixed[k, right] += fixes
        return bool(
            would_pass(miss.judging, miss.target, check, formula(fixed[None], replace(args, class_=k)))[0]
        )

    most = int(counts[k, wrong])
    return bisect_left(range(most), True, key=passes) if passes(most) else None


def rows_at_fault(miss: ClassMiss) -> list[str]:
    sample = miss.sample
    if sample.predicted is not None:
        return [_changed_rows(miss) or _wrong_rows(miss), _commonest_confusion(miss)]
    if not sample.is_multilabel and "probabilities" in miss.plan.metric.needs:
        doubt = 1 - probability_of_truth(sample, sample.scores)
        return [miss.worst_rows("lowest probability for the true class", doubt)]
    return []


def _changed_rows(miss: ClassMiss) -> str:
    sample, before = miss.sample, miss.model_before()
    if before is None:
        return ""
    if miss.check.metric == "flip_rate":
        differs = (sample.labels != before.labels).reshape(sample.rows.length, -1)
        return miss.first_rows("flipped", differs.any(axis=1))
    is_wrong, was_wrong = _minded_errors(miss, sample), _minded_errors(miss, as_classes(before))
    broke, fixed = is_wrong & ~was_wrong, was_wrong & ~is_wrong
    title = f"{sample.rows.number(broke):,} broke and {sample.rows.number(fixed):,} got fixed; broken"
    return miss.first_rows(title, broke)


def _wrong_rows(miss: ClassMiss) -> str:
    sample = miss.sample
    if miss.check.metric == "invalid_rate":
        return miss.first_rows("invalid", sample.labels == len(sample.classes))
    title = "missed" if miss.minds_only_misses else "false alarms" if miss.minds_only_alarms else "wrong"
    return miss.first_rows(title, _minded_errors(miss, sample))


def _minded_errors(miss: ClassMiss, sample: ClassPredictions) -> Array:
    """Whether each row is wrong in a way that moves the metric."""
    k = miss.target.args.class_
    if k is None:
        return sample.losses
    is_true = sample.is_class(k)
    is_said = sample.is_said(k)
    if miss.minds_only_misses:
        return is_true & ~is_said
    return np.asarray(is_said & ~is_true if miss.minds_only_alarms else is_said != is_true)


def _commonest_confusion(miss: ClassMiss) -> str:
    sample, k = miss.sample, miss.target.args.class_
    if sample.is_multilabel or len(sample.classes) <= 2:
        return ""
    truth, predicted = sample.confusion.truth, sample.confusion.predicted
    rows = sample.confusion.cells.power(0) * (truth != predicted)
    if k is not None:
        misses, alarms = truth == k, predicted == k
        rows *= misses if miss.minds_only_misses else alarms if miss.minds_only_alarms else misses | alarms
    cell, name = int(rows.argmax()), miss.plan.dataset.vocabulary.name
    if rows[cell] < 2:
        return ""
    mix_up = f"{name(truth[cell])} taken for {name(predicted[cell])}"
    return f"commonest confusion: {mix_up}, in {counted(rows[cell], 'row')}"


# For the sake of a short number, a cut-off may change this many times the labels that the nearest does.
_LEEWAY = 1.1


def nearest_cutoff(miss: ClassMiss) -> str:
    if not _has_one_cutoff(miss):
        return ""
    plan, target = miss.plan, miss.target
    sample = scored_sample(plan, target)
    ranked = sorted_scores_of(sample, target)
    is_raw = outputs_of(plan.dataset, plan.rows_of).score_type == "raw"

    def passing(cutoffs: Array) -> Array:
        cutoffs = cutoffs if is_raw else cutoffs[cutoffs <= 1]
        if not len(cutoffs):
            return cutoffs
        return np.asarray(
            cutoffs[would_pass(miss.judging, target, miss.check, values_at(plan, target, sample, cutoffs))]
        )

    found = next(filter(len, map(passing, _trials(miss, ranked))), None)
    here = " here" if target.key else ""
    if found is None:
        return f"no cut-off would pass{here}"

    def nearest_of(cutoffs: Array, kept: Callable[[Array], Array]) -> float:
        changes = _labels_changed(miss, ranked, cutoffs)
        nearest = float(cutoffs[changes.argmin()])
        spellings = kept(passing(_shorter_spellings(nearest)))
        near_enough = spellings[_labels_changed(miss, ranked, spellings) <= _LEEWAY * changes.min()]
        return float(next(iter(near_enough), nearest))

    cutoff = nearest_of(found, lambda cutoffs: cutoffs)
    # A gate's own threshold moves no other gate.
    gates = miss.gates() if depends_on_cutoff(miss.judging) else []
    gates = [each for each in gates if each.judging and depends_on_cutoff(each.judging)]
    if sum(len(each.checks) for each in gates) > MOST_SWEPT_CHECKS:
        return ""
    judgings = [each.judging for each in gates if each.judging]
    label = miss.check.class_ if sample.is_multilabel else None
    missed = list(missing_at(judgings, cutoff, label))
    if spoiled := [each for each in missed if each.can_block]:
        ranges = (
            None
            if label
            else passing_ranges(gates, distinct(candidates(ranked), spaced(found, 1_000)), cutoff)
        )

        def within(cutoffs: Array) -> Array:
            return np.asarray(
                cutoffs[sum((low <= cutoffs) & (cutoffs <= high) for low, high in ranges or ()) > 0]
            )

        if ranges and len(jointly := passing(np.append(within(found), ranges))):
            cutoff = nearest_of(jointly, within)
            missed = list(missing_at(judgings, cutoff))
        if any(each.can_block for each in missed):
            return f"moving the cut-off until this passes would fail {_gate_names(spoiled, miss)}"
    excused = [each for each in missed if each.placed is not miss.judging.placed]
    also = f"; it would miss {_gate_names(excused, miss)}, without blocking" if excused else ""
    others = {each.placed.file for each in judgings} - {miss.check.file}
    shared = f"; it holds for {listing(sorted(others))} too" if others else ""
    price = _price(miss, ranked, cutoff)
    return f"a cut-off of {repr(cutoff).removesuffix('.0')} would pass{here}{price}{shared}{also}"


def _gate_names(gates: list[Judging], miss: ClassMiss) -> str:
    def name(placed: Placed[Gate]) -> str:
        if placed.file != miss.check.file:
            return f"{placed.name} in {placed.file}"
        return "this gate's other checks" if placed.name == miss.check.gate else placed.name

    return listing(dict.fromkeys(name(each.placed) for each in gates), 3, longest=120)


def _has_one_cutoff(miss: ClassMiss) -> bool:
    plan, sample = miss.plan, miss.sample
    # A gate's own threshold cuts both sides, so moving it would move the reference too.
    moves_both = plan.keys.threshold is not None and plan.against
    if moves_both or not plan.metric.formula or miss.check.judge != "estimate":
        return False
    if sample.is_multilabel:
        is_two_way = miss.target.args.class_ is not None
    else:
        is_two_way = len(sample.classes) == 2 and sample.positive is not None
    return is_two_way and outputs_of(plan.dataset, plan.rows_of).has("scores")


def _trials(miss: ClassMiss, ranked: SortedScores) -> Iterator[Array]:
    """A few cut-offs, and then all that could matter, so that "none would pass" is no guess."""
    few = candidates(ranked)
    yield few
    yield from (ranked.levels[block] for block in blocks(len(ranked.levels)))
    if miss.plan.metric.direction is None or len(miss.check.limits) > 1:
        scores = ranked.negatives.scores
        yield from (scores[block] for block in blocks(len(scores)))
    yield np.nextafter(few[-1:], np.inf)


def _labels_changed(miss: ClassMiss, ranked: SortedScores, cutoffs: Array) -> Array:
    sample, _ = miss.as_measured()
    flagged_now = sample.confusion.counts[sample.positive, [TP, FP]].sum()
    return np.asarray(np.abs(ranked.counts_at(cutoffs)[:, [TP, FP]].sum(axis=1) - flagged_now))


def _shorter_spellings(cutoff: float) -> Array:
    """Rounded to the nearest, down and up, with the fewest digits first."""
    nudges = (0, -0.5, 0.5)
    return np.array(
        [round(cutoff + nudge / 10**places, places) for places in range(2, 17) for nudge in nudges]
    )


def _price(miss: ClassMiss, ranked: SortedScores, cutoff: float) -> str:
    """What the cut-off gives up."""
    counts, sample = ranked.counts_at(np.array([cutoff]))[0], miss.sample
    if not sample.is_multilabel and miss.target.args.class_ not in (None, sample.positive):
        counts = counts[::-1]
    ratios = {"precision": PRECISION, "recall": RECALL}
    if miss.minds_only_misses or miss.minds_only_alarms:
        del ratios["recall" if miss.minds_only_misses else "precision"]
    values = {name: float(ratio.of(counts)) for name, ratio in ratios.items()}
    said = [f"{name} {number(value, [1], 2)}" for name, value in values.items() if not np.isnan(value)]
    return f", at {' and '.join(said)}" if said else ""
