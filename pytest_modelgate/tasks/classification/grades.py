"""Cohen's weighted kappa, for classes that have an order."""

import numpy as np

from ...stats.arrays import Array, recode
from ...stats.estimate import Estimate, Noise, Undefined
from ...stats.influence import RowInfluence
from ...stats.metric import MetricArgs
from .confusion import FP, TP
from .predictions import ClassPredictions

# The distance of every class from every other is held in memory.
_MOST_GRADES = 2_000


def _places(sample: ClassPredictions) -> Array:
    """Each class's place in the order. A label that only another model predicts takes up none."""
    if len(sample.classes) > _MOST_GRADES:
        raise Undefined(
            f"weights takes at most {_MOST_GRADES:,} classes; for amounts, use mae in a regression"
        )
    if sample.has_declared_order or len(sample.classes) <= 2:
        return np.arange(len(sample.classes))
    try:
        order = np.argsort([float(label) for label in sample.classes])
    except ValueError:
        raise Undefined(
            "weights needs the order of the classes: list them in order, under classes at the top of the file"
        ) from None
    is_used = sample.confusion.counts[:, [TP, FP]].sum(axis=1) > 0
    is_used[: sample.scored_classes] = True
    return np.asarray((np.cumsum(is_used[order]) - 1).clip(0)[np.argsort(order)])


def weighted_kappa(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    """One minus the mean distance of a prediction from its truth, over that of a prediction from any truth."""
    confusion, rows, places = sample.confusion, sample.rows, _places(sample)
    distance = np.abs(places[:, None] - places) ** (2.0 if args.parameters["weights"] == "quadratic" else 1.0)
    # An invalid prediction is as far from the truth as a class can be.
    distance = np.c_[distance, distance.max(axis=1)]
    shares, truth, predicted = confusion.cells.power(1) / rows.total, confusion.truth, confusion.predicted
    true_shares = np.bincount(truth, shares, len(places))
    of_true, of_predicted = distance @ np.bincount(predicted, shares, len(places) + 1), true_shares @ distance
    by_chance = float(true_shares @ of_true)
    if not (by_chance or args.zero_division):
        raise Undefined(
            "every row has one class, true and predicted; to count that as zero, add zero_division: 0"
        )
    ratio = float(shares @ distance[truth, predicted]) / by_chance if by_chance else 1.0

    def noise() -> Noise:
        pulls = ratio * (of_true[truth] + of_predicted[predicted] - by_chance) - distance[truth, predicted]
        scale = 1 / ((by_chance or 1) * rows.total)
        influence = RowInfluence(rows, recode(pulls, confusion.cells.index), 0.0, scale)
        # As without weights, it rests on the rows outside the commonest class.
        size = rows.effective(sample.truth != true_shares.argmax())
        return Noise(influence, 2 * size, (-1.0, 1.0), discrete=len(places) <= 2)

    return Estimate(1 - ratio, noise)
