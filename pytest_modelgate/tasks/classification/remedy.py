"""The cut-off that would make a missed gate pass, and fail no other on the same predictions."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...judge.gates import JudgedGate, Judging
from ...record import BLOCKING
from ...spec import Gate, Placed
from ...stats import Array
from ...stats.arrays import blocks, distinct
from ...text import listing, number
from .confusion import FP, TP
from .cutoffs import MOST_SWEPT_CHECKS, depends_on_cutoff, missing_at, passing_ranges
from .hints import ClassMiss
from .outputs import outputs_of
from .ratios import PRECISION, RECALL
from .sorted_scores import SortedScores
from .sweep import candidates, scored_sample, sorted_scores_of, spaced, values_at, would_pass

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
    every_gate = miss.gates() if depends_on_cutoff(miss.judging) else []
    gates = [each for each in every_gate if each.judging and depends_on_cutoff(each.judging)]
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
            return f"a cut-off that passes this would fail {_gate_names(spoiled, miss)}"
    said = f"a cut-off of {repr(cutoff).removesuffix('.0')} would pass{here}{_price(miss, ranked, cutoff)}"
    return "; ".join([said, *_for_other_gates(miss, every_gate, missed, label)])


def _for_other_gates(
    miss: ClassMiss, gates: Sequence[JudgedGate], missed: list[Judging], label: str | None
) -> Iterator[str]:
    """What the cut-off means for them. `missed` are those that it would miss without blocking."""
    moved, stuck = set(), {}
    for judging, checks in gates:
        is_moved = judging is not None and depends_on_cutoff(judging)
        for check in (check for check in checks if check.file != miss.check.file):
            if is_moved and (label is None or check.class_ in (None, label)):
                moved.add(check.file)
            elif check.status in BLOCKING:
                stuck[f"{check.gate} in {check.file}"] = check.file
    if holding := moved - {*stuck.values(), *(each.placed.file for each in missed)}:
        yield f"it holds for {listing(sorted(holding))} too"
    if excused := [each for each in missed if each.placed is not miss.judging.placed]:
        yield f"it would miss {_gate_names(excused, miss)}, without blocking"
    if stuck:
        yield f"{listing(stuck, 3, longest=120)} would still block"
    if gates and (untried := miss.untried()):
        yield f"it was not tried on {listing(untried, 3)}"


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
