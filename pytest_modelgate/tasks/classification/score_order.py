"""Metrics of the order of the scores: areas under curves, the best cut-off, and top-k accuracy."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...stats.arrays import Array, blocks, dot
from ...stats.estimate import Estimate, Noise, Undefined, share
from ...stats.metric import UNIT, Metric, MetricArgs
from .predictions import ClassPredictions
from .ratios import F1, FPR, PRECISION, RECALL, Ratio
from .sorted_scores import RankInfluence, SortedScores


def sorted_scores_for(
    sample: ClassPredictions, args: MetricArgs, needs_negatives: bool = False
) -> SortedScores:
    assert args.class_ is not None
    name = sample.classes[args.class_]
    if args.class_ >= sample.scored_classes or not (ranked := sample.ranked(args.class_)).positives.total:
        raise Undefined(f"class {name} has no true rows")
    if needs_negatives and not ranked.negatives.total:
        raise Undefined(f"class {name} is the true class of every row")
    return ranked


def _gains(found: Array) -> Array:
    """The positive mass at each level, from the mass at or above it."""
    gains = found.copy()
    gains[:-1] -= found[1:]
    return gains


def _roc_auc(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    ranked = sorted_scores_for(sample, args, needs_negatives=True)
    positives, negatives = ranked.positives.total, ranked.negatives.total
    tied, tied_mass = ranked.ties

    def outranking() -> Array:
        """For each level, the share of negative rows above it, ties counting half."""
        above = ranked.false_alarms()
        above[tied] -= tied_mass / 2
        above /= negatives
        return above

    value = 1 - dot(_gains(ranked.found()), outranking()) / positives

    def noise() -> Noise:
        # DeLong's placement values. The negative rows between two levels share their mean.
        of_positives = outranking()
        of_positives -= 1 - value
        of_positives /= -positives
        of_negatives = np.append(ranked.found(), 0.0)
        if len(tied):
            between = _gains(ranked.false_alarms())[tied]
            level_mass = of_negatives[tied] - of_negatives[tied + 1]
            of_negatives[tied + 1] += level_mass * tied_mass / np.maximum(between, 1e-300) / 2
        of_negatives -= value * positives
        of_negatives /= positives * negatives
        sizes = ranked.effective
        of_rarer_side = partial(ranked.leverage, of_positives=sizes[0] <= sizes[1])
        # An unseen row is taken to be ranked by chance, which costs half of what the worst place would.
        return Noise(
            RankInfluence(ranked, of_positives, of_negatives, basis=of_rarer_side), 2 * min(sizes), UNIT
        )

    return Estimate(value, noise)


def _one_by_one(gains: Array, precision: Array, flagged: Array) -> Array:
    """At worst, rows with one rounded score come one by one, and each has the precision of the first."""
    return np.where(precision < 1, (precision * flagged - gains) / np.maximum(flagged - gains, 1e-300), 1.0)


def _as_if_tied(gains: Array, precision: Array, flagged: Array) -> Array:
    """At best, a row was really tied with those at a lower score, and shared their precision."""
    return np.maximum.accumulate(precision)


def _average_precision(
    sample: ClassPredictions, args: MetricArgs, adjust: Callable[[Array, Array, Array], Array] | None = None
) -> Estimate:
    ranked = sorted_scores_for(sample, args)
    positives = ranked.positives.total

    def steps() -> tuple[Array, Array, Array]:
        found = ranked.found()
        flagged = ranked.false_alarms()
        flagged += found
        return _gains(found), np.divide(found, flagged, out=found), flagged

    gains, precision, flagged = steps()
    value = dot(gains, adjust(gains, precision, flagged) if adjust else precision) / positives

    def noise() -> Noise:
        # A row moves the precision at every level that it reaches.
        pull, precision, flagged = steps()
        pull /= flagged
        of_negatives = np.append(0.0, np.cumsum(pull * precision)) / -positives
        of_positives = (precision - value + np.cumsum(pull)) / positives + of_negatives[1:]
        size = ranked.rows.effective(ranked.is_positive)
        influence = RankInfluence(ranked, of_positives, of_negatives, basis=ranked.leverage)
        # Each positive row counts itself among those found, which flatters a model where they are few.
        return Noise(influence, size, UNIT, overshoot=(1 - value) / size)

    return Estimate(value, noise)


def _top_k_accuracy(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    if args.parameters["k"] >= sample.scored_classes:
        raise Undefined(
            f"k is {args.parameters['k']} and there are {sample.scored_classes} classes, so no row could miss"
        )
    scores, credit = sample.score_matrix(), np.empty(sample.rows.length)
    for block in blocks(len(credit)):
        own = np.take_along_axis(scores[block], sample.truth[block, None], axis=1)
        ahead = np.count_nonzero(scores[block] > own, axis=1)
        credit[block] = (args.parameters["k"] - ahead) / np.count_nonzero(scores[block] == own, axis=1)
    credit = credit.clip(0, 1)
    return share(sample.rows, credit == 1 if np.isin(credit, (0, 1)).all() else credit)


AREAS = [
    Metric("roc_auc", _roc_auc, "higher", needs=("scores",), by_class=True, rests_on="both"),
    Metric(
        "average_precision",
        _average_precision,
        "higher",
        needs=("scores",),
        by_class=True,
        rests_on="positives",
        bounds=(
            partial(_average_precision, adjust=_one_by_one),
            partial(_average_precision, adjust=_as_if_tied),
        ),
    ),
]
TOP_K_ACCURACY = Metric("top_k_accuracy", _top_k_accuracy, "higher", needs=("scores",), parameters=("k",))


def _counts(ranked: SortedScores, level: int) -> Array:
    return np.asarray(ranked.counts_at(ranked.levels[level : level + 1])[0])


def _size(ranked: SortedScores, ratio: Ratio, counts: Array) -> float:
    """The effective number of rows below the ratio's line."""
    positives, negatives = ranked.effective
    typical = ranked.positives.total / positives, ranked.negatives.total / (negatives or 1)
    return float(ratio.size(counts, counts * np.tile(typical, 2)))


def _influence(ranked: SortedScores, ratio: Ratio, level: int) -> RankInfluence:
    counts = _counts(ranked, level)
    influence = RankInfluence.at_level(ranked, level, ratio.gradient(counts))
    return replace(
        influence, basis=lambda: RankInfluence.at_level(ranked, level, ratio.leverage(counts)).per_row()
    )


def _overshoot(value: float, size: float) -> float:
    """The best of many noisy values is too high, by an amount that falls as the size to the power 2/3."""
    return float(math.sqrt(value * (1 - value)) * size ** (-2 / 3))


def _best_f1(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    ranked = sorted_scores_for(sample, args)
    level = int(ranked.over_levels(F1.of).argmax())
    counts = _counts(ranked, level)
    value = float(F1.of(counts))

    def noise() -> Noise:
        size = _size(ranked, F1, counts)
        influence = _influence(ranked, F1, level)
        return Noise(influence, size, UNIT, discrete=True, overshoot=_overshoot(value, size))

    return Estimate(value, noise)


def _ks(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    ranked = sorted_scores_for(sample, args, needs_negatives=True)
    gaps = ranked.over_levels(lambda counts: RECALL.of(counts) - FPR.of(counts))
    level = int(gaps.argmax())
    # A cut-off above every score has a gap of 0.
    value = max(float(gaps[level]), 0.0)

    def noise() -> Noise:
        counts, sizes = _counts(ranked, level), ranked.effective
        influence = RankInfluence.at_level(ranked, level, RECALL.gradient(counts) - FPR.gradient(counts))
        influence.basis = partial(ranked.leverage, of_positives=sizes[0] <= sizes[1])
        size = 1 / (1 / sizes[0] + 1 / sizes[1])
        # Scores that separate nothing still show a gap, whose mean is 0.63 over the root of the size.
        overshoot = max(_overshoot(value, size), min(value, 0.63 / math.sqrt(size)) * (1 - value) ** 2)
        # Two models overshoot alike, so it is given as a bias, which cancels in their change.
        return Noise(influence, min(sizes), UNIT, discrete=True, biases=(overshoot, 0.0))

    return Estimate(value, noise)


@dataclass(frozen=True)
class _BestAt:
    """The best `goal` among the cut-offs at which `bound` is at least `at` or, with a sign of -1, at most."""

    goal: Ratio
    bound: Ratio
    sign: int = 1

    def __call__(self, sample: ClassPredictions, args: MetricArgs) -> Estimate:
        ranked = sorted_scores_for(sample, args, needs_negatives=self.bound is FPR)
        goal = ranked.over_levels(self.goal.of)
        slack = self.sign * (ranked.over_levels(self.bound.of) - args.parameters["at"])

        def best(least_slack: float) -> tuple[float, int]:
            """The best value and its level; failing any, zero and the level that comes nearest."""
            allowed = np.where(slack >= least_slack - 1e-12, goal, 0.0)
            level = int(allowed.argmax())
            return (float(allowed[level]), level) if allowed[level] else (0.0, int(slack.argmax()))

        value, level = best(0)

        def noise() -> Noise:
            # Noise in the bound moves the cut-off, and with it the goal, along the steeper side of the curve.
            counts = _counts(ranked, level)
            bound_size = _size(ranked, self.bound, counts)
            step = (
                2 * math.sqrt(args.parameters["at"] * (1 - args.parameters["at"]) / bound_size)
                + 2 / bound_size
            )
            (eased, eased_level), (tightened, _) = best(-step), best(step)
            slope = self.sign * max(eased - value, value - tightened) / step
            own = _influence(ranked, self.goal, level)
            # A bound at 0 or 1 shows no noise of its own.
            bound_level = level if 0 < self.bound.of(counts) < 1 else eased_level
            bound_gradient = self.bound.gradient(_counts(ranked, bound_level))
            moved = RankInfluence.at_level(ranked, bound_level, slope * bound_gradient)
            own.of_positives += moved.of_positives
            own.of_negatives += moved.of_negatives
            return Noise(own, _size(ranked, self.goal, counts), UNIT, discrete=True)

        return Estimate(value, noise)


_BEST_F1 = Metric("best_f1", _best_f1, "higher", needs=("scores",), by_class=True, rests_on="positives")
_AT = replace(_BEST_F1, parameters=("at",))

BEST_CUTOFFS = [
    _BEST_F1,
    replace(_BEST_F1, name="ks", compute=_ks, rests_on="both"),
    replace(_AT, name="recall_at_precision", compute=_BestAt(RECALL, PRECISION)),
    replace(_AT, name="precision_at_recall", compute=_BestAt(PRECISION, RECALL)),
    replace(_AT, name="recall_at_fpr", compute=_BestAt(RECALL, FPR, -1), rests_on="both"),
]
