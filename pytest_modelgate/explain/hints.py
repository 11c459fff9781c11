"""The two or three lines under a miss that say what to do next."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..judge.gates import Judging
from ..judge.limits import CHANGE_LIMITS, allowed_changes, allowed_values, missed_by_any
from ..judge.readings import Reading
from ..metrics import Array, Sample
from ..metrics.confusion import FN, FP, TN, TP
from ..metrics.probabilities import probability_of_truth
from ..metrics.ratios import PRECISION, RECALL
from ..record import Check
from ..text import counted, exact, number, signed
from .mistakes import largest, losses
from .sweep import candidates, ranking_of, scored_samples, values_at, would_pass

# Metrics that only one kind of error can lower.
_ONLY_MISSES = ("recall", "fnr", "tp", "fn")
_ONLY_ALARMS = ("precision", "specificity", "fpr", "fp", "tn")
_MOST_TIMES = 1e6


def hints(judging: Judging, check: Check, reading: Reading) -> list[str]:
    lines = [". ".join(filter(None, [_tally(judging, check, reading), _interval(check)]))]
    if check.status == "warned" and check.judge == "best_case" and check.severity == "block":
        return [*lines, "the interval still reaches the limit, so this may be noise"]
    if check.judge == "worst_case":
        lines.append(_rows_to_settle(judging, check, reading))
    if not judging.plan.dataset.is_merged:
        lines += _rows_at_fault(check, reading)
    if check.rounding:
        lines.append(
            f"scores were rounded on the cluster, which can move this by {number(check.rounding, digits=2)}"
        )
    return [line for line in [*lines, _cutoff(judging, check, reading)] if line]


def _interval(check: Check) -> str:
    if check.confidence is None or check.interval is None:
        return ""
    level = f"{number(100 * check.confidence, [100])}% interval"
    if check.change_interval and check.change_limit is not None and set(check.missed) & set(CHANGE_LIMITS):
        ends = (signed(end, [check.change_limit], 2) for end in check.change_interval)
        return f"{level} of the change {' to '.join(ends)}"
    limits = [*check.limits.values(), 0, 1]
    return f"{level} {' to '.join(number(end, [*limits, check.value or 0], 2) for end in check.interval)}"


def _as_binary(reading: Reading) -> tuple[Sample, int | None]:
    """The sample that the metric saw, and the class that it is about, if any."""
    sample, k = reading.part.sample, reading.part.query.class_
    if sample.task == "multilabel" and k is not None:
        return sample.binary(k), 1 if "classification" in reading.plan.metric.by_class_in else None
    return sample, k


def _tally(judging: Judging, check: Check, reading: Reading) -> str:
    """Such as `50 of 58 found; 3 more would pass`."""
    sample, k = _as_binary(reading)
    if sample.task != "classification" or sample.predicted is None or reading.plan.metric.compares_sets:
        return counted(check.rows or 0, "row")
    counts = sample.confusion.outcomes(0)
    if k is None:
        right, rows = counts[:, TP].sum(), counts[:, [TP, FN]].sum()
        said, more = f"{right:,.0f} of {rows:,.0f} right", "more"
    else:
        tp, fp, fn, tn = counts[k]
        alarms = counted(fp, "false alarm")
        said, more = f"{tp:,.0f} of {tp + fn:,.0f} found, with {alarms}", "more found"
        if check.metric in _ONLY_MISSES:
            said, more = f"{tp:,.0f} of {tp + fn:,.0f} found", "more"
        elif check.metric in _ONLY_ALARMS:
            among = f"{tp + fp:,.0f} flagged" if check.metric == "precision" else f"{tn + fp:,.0f} negative"
            said, more = f"{alarms} among {among} rows", "fewer"
    needed = _fixes_needed(judging, check, reading, counts, k)
    return f"{said}; {needed:,} {more} would pass" if needed else said


def _fixes_needed(
    judging: Judging, check: Check, reading: Reading, counts: Array, k: int | None
) -> int | None:
    """How many wrong rows would have to be right. Under weights that depends on which."""
    formula, query = reading.plan.metric.formula, reading.part.query
    is_plain = check.metric in ("accuracy", "error_rate")
    if formula is None or check.weighted or check.judge != "estimate" or query.average:
        return None
    if k is None:
        if not is_plain:
            return None
        counts, k = counts.sum(axis=0, keepdims=True), 0
    wrong, right = (FP, TN) if check.metric in _ONLY_ALARMS else (FN, TP)
    alone = replace(query, class_=k)

    def passes(fixes: int) -> bool:
        fixed = counts.copy()
        fixed[k, wrong] -= fixes
        fixed[k, right] += fixes
        return bool(would_pass(judging, check, formula(fixed[None], alone))[0])

    most = int(counts[k, wrong])
    return bisect_left(range(most), True, key=passes) if passes(most) else None


def _rows_to_settle(judging: Judging, check: Check, reading: Reading) -> str:
    gate, level = judging.gate, judging.level
    changes = allowed_changes(gate, reading.plan.metric, reading.reference) if reading.other else {}

    def is_proven(times: float) -> bool:
        missed = missed_by_any(reading.interval(level, times), allowed_values(gate))
        return not (missed or (changes and missed_by_any(reading.change_interval(level, times), changes)))

    if not is_proven(_MOST_TIMES):
        return ""
    growth = [1.02**step for step in range(math.ceil(math.log(_MOST_TIMES, 1.02)))]
    rows = (check.rows or 0) * growth[min(bisect_left(growth, True, key=is_proven), len(growth) - 1)]
    unit = 10 ** max(0, math.floor(math.log10(rows)) - 1)
    return f"too few rows to be sure: about {math.ceil(rows / unit) * unit:,} like these {check.rows:,} would settle it"


def _rows_at_fault(check: Check, reading: Reading) -> Iterator[str]:
    plan, part = reading.plan, reading.part
    namer = plan.dataset.populations[plan.rows_of].namer

    def named(rows: Array, total: int) -> str:
        return namer.name_rows(plan.partition.row_numbers(part.run, rows[:5]), total)

    def marked(is_meant: Array) -> str:
        rows = np.flatnonzero(is_meant)
        return named(rows, len(rows))

    sample = part.sample
    if sample.task == "regression" and sample.predicted is not None:
        errors = losses(sample)
        title = "largest errors"
        if part.other is not None and plan.is_paired:
            errors, title = errors - losses(part.other), "errors grew most"
        rows = largest(errors, 5)
        yield f"{title}: {named(rows, len(rows))}"
    elif sample.predicted is not None:
        wrong = _wrong(check, sample, part.query.class_)
        if part.other is not None and plan.is_paired and plan.against != "trivial":
            before = _wrong(check, part.other, part.query.class_)
            broke, fixed = wrong & ~before, sample.rows.number(before & ~wrong)
            if broke.any():
                yield f"{sample.rows.number(broke):,} broke and {fixed:,} got fixed; broken: {marked(broke)}"
        elif wrong.any():
            word = (
                "missed"
                if check.metric in _ONLY_MISSES
                else "false alarms"
                if check.metric in _ONLY_ALARMS
                else "wrong"
            )
            yield f"{word}: {marked(wrong)}"
        yield _commonest_confusion(reading)
    elif sample.task == "classification" and "probabilities" in plan.metric.needs:
        rows = largest(-probability_of_truth(sample, sample.scores), 5)
        yield f"most confidently wrong: {named(rows, len(rows))}"


def _wrong(check: Check, sample: Sample, k: int | None) -> Array:
    """The wrong rows that this metric minds."""
    if k is None:
        return sample.wrong()
    is_true = sample.is_class(k)
    is_said = sample.labels[:, k] if sample.task == "multilabel" else sample.labels == k
    if check.metric in _ONLY_MISSES:
        return is_true & ~is_said
    return np.asarray(is_said & ~is_true if check.metric in _ONLY_ALARMS else is_said != is_true)


def _commonest_confusion(reading: Reading) -> str:
    sample, k = reading.part.sample, reading.part.query.class_
    if sample.task != "classification" or len(sample.classes) <= 2:
        return ""
    confusion, name = sample.confusion, reading.plan.dataset.vocabulary.name
    rows = confusion.cells.power(0) * (confusion.truth != confusion.predicted)
    if k is not None:
        rows *= (confusion.truth == k) | (confusion.predicted == k)
    cell = int(rows.argmax())
    mix_up = f"{name(confusion.truth[cell])} taken for {name(confusion.predicted[cell])}"
    return f"commonest confusion: {mix_up}, in {counted(rows[cell], 'row')}" if rows[cell] else ""


def _cutoff(judging: Judging, check: Check, reading: Reading) -> str:
    plan, part = reading.plan, reading.part
    outputs = plan.dataset.outputs[plan.rows_of]
    is_one_cut = (
        part.query.class_ is not None if part.sample.task == "multilabel" else len(part.sample.classes) == 2
    )
    if not (plan.metric.formula and is_one_cut and check.judge == "estimate" and outputs.has("scores")):
        return ""
    # A gate's own threshold cuts both sides, so moving it would move the reference too.
    moves_both = plan.keys.threshold is not None and plan.against
    if moves_both or (part.sample.task != "multilabel" and part.sample.positive is None):
        return ""
    sample = scored_samples(plan)[part.run.start]
    ranking = ranking_of(sample, part)

    def passing(cutoffs: Array) -> Array:
        return np.asarray(cutoffs[would_pass(judging, check, values_at(plan, part, sample, cutoffs))])

    found = passing(candidates(ranking))
    if not len(found):
        return "no cut-off would pass"
    # The nearest is the one that changes the fewest labels, written with the fewest digits that change none.
    binary, _ = _as_binary(reading)
    flagged = binary.confusion.counts[1 if binary.positive is None else binary.positive, [TP, FP]].sum()
    nearest = found[np.abs(ranking.counts_at(found)[:, [TP, FP]].sum(axis=1) - flagged).argmin()]
    spellings = np.array(
        [
            round(float(nearest) + nudge * 10.0**-places, places)
            for places in range(2, 17)
            for nudge in (0, -0.5)
        ]
    )
    cutoff = next(iter(passing(spellings)), nearest)
    counts = ranking.counts_at(np.array([cutoff]))[0]
    is_about_positive = part.sample.task == "multilabel" or part.query.class_ in (None, part.sample.positive)
    name, ratio = ("recall", RECALL) if check.metric in _ONLY_ALARMS else ("precision", PRECISION)
    price = float(ratio.of(counts if is_about_positive else counts[::-1], 0.0))
    return f"a cut-off of {exact(cutoff)} would pass, at {name} {number(price, [1], 2)}"
