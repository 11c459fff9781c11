"""The lines under a classifier's miss: the counts behind it, and the rows to look at."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from ...explain.hints import Miss
from ...stats import Array
from ...text import counted
from .confusion import FN, FP, TN, TP
from .predictions import ClassPredictions, as_classes
from .probabilities import probability_of_truth
from .ratios import OF_ONE_CLASS
from .score_order import AREAS, BEST_CUTOFFS
from .sweep import would_pass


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
