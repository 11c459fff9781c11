"""The tally that every label metric shares: rows by true and predicted class."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...stats.arrays import Array, blocks, combine, compact, recode, totals
from ...stats.influence import Influence, Moments, moments_of
from ...stats.weights import RowWeights

#: The last axis of `Confusion.counts`: one class's outcomes against the rest.
TP, FP, FN, TN = range(4)


class Cells:
    """Rows that share a key, merged."""

    def __init__(self, rows: RowWeights, key: Array, size: int) -> None:
        self.rows = rows
        self.keys, self.index = compact(key, size)
        self._powers: dict[int, Array] = {}

    def total(self, values: Array | None) -> Array:
        return totals(self.index, len(self.keys), values)

    def _of_weights(self, exponent: int) -> Array:
        """In blocks, so that no power of the weights is held whole."""
        total = np.zeros(len(self.keys))
        for block in blocks(self.rows.length, max(1 << 16, 8 * len(total))):
            total += totals(self.index[block], len(total), self.rows.take(block).power(exponent))
        return total

    def power(self, exponent: int) -> Array:
        if self.rows.weight is None:
            exponent = 0
        if exponent not in self._powers:
            self._powers[exponent] = self._of_weights(exponent) if exponent else self.total(self.rows.count)
        return self._powers[exponent]

    @cached_property
    def by_group(self) -> Array | None:
        """The mass in each cell and group. None if that would take much more room than the rows."""
        groups, place = self.rows.groups
        size = len(self.keys) * groups
        if size > 2 * self.rows.length:
            return None
        key = combine(self.index, len(self.keys), place, groups)
        return totals(key, size, self.rows.mass).reshape(-1, groups)


class Confusion:
    """The predicted code `classes` is an invalid prediction, which belongs to no class."""

    def __init__(self, rows: RowWeights, truth: Array, predicted: Array, classes: int) -> None:
        self.rows, self.classes = rows, classes
        width = classes + 1
        self.cells = Cells(rows, combine(truth, classes, predicted, width), classes * width)
        self.truth, self.predicted = np.divmod(self.cells.keys, width)
        self._outcomes: dict[int, Array] = {}
        self._joints: dict[Confusion, Cells] = {}

    def outcomes(self, exponent: int) -> Array:
        """By class and outcome, the sum of count times weight to this power."""
        if self.rows.weight is None:
            exponent = 0
        if exponent not in self._outcomes:
            self._outcomes[exponent] = self._by_outcome(self.cells.power(exponent))
        return self._outcomes[exponent]

    @property
    def counts(self) -> Array:
        return self.outcomes(1)

    def _by_outcome(self, amounts: Array) -> Array:
        counts = self._sum_outcomes(amounts)
        if self.rows.weight is not None:
            # True negatives come from a subtraction, whose rounding must not make an empty cell look filled.
            counts[self._sum_outcomes(np.sign(amounts)) == 0] = 0
        return counts

    def _sum_outcomes(self, amounts: Array) -> Array:
        wrong = amounts * (self.truth != self.predicted)
        counts = np.empty((self.classes, 4))
        counts[:, TP] = np.bincount(self.truth, amounts - wrong, self.classes)
        counts[:, FP] = np.bincount(self.predicted, wrong, self.classes + 1)[:-1]
        counts[:, FN] = np.bincount(self.truth, wrong, self.classes)
        counts[:, TN] = np.maximum(amounts.sum() - counts[:, :TN].sum(axis=1), 0)
        return counts

    def joint(self, other: "Confusion") -> Cells:
        """The rows by their cell here and their cell in another model's tally."""
        if other not in self._joints:
            own, others = len(self.truth), len(other.truth)
            key = combine(self.cells.index, own, other.cells.index, others)
            self._joints[other] = Cells(self.rows, key, own * others)
        return self._joints[other]


@dataclass
class ConfusionInfluence(Influence):
    """The influence of rows on a function of `Confusion.counts`, from its gradient for some classes."""

    confusion: Confusion
    classes: Array
    gradient: Array
    #: The rows' leverage, in the same form.
    resting: "ConfusionInfluence | None" = None

    def __post_init__(self) -> None:
        self.rows = self.confusion.rows

    def resting_on(self, leverage: Array) -> "ConfusionInfluence":
        """With the rows' leverage, which is given like the gradient."""
        resting = ConfusionInfluence(self.confusion, self.classes, leverage)
        return replace(self, resting=resting, basis=resting.per_row)

    def _leverage(self) -> Influence:
        return self.resting or super()._leverage()

    def _per_cell(self) -> Array:
        truth, predicted = self.confusion.truth, self.confusion.predicted
        if len(self.classes) == 1:
            (k,), (gradient,) = self.classes, self.gradient
            return np.asarray(gradient[(truth != k) + 2 * (predicted != k)])
        # A row is a true negative of every class but the one or two that it touches.
        extra = np.zeros((self.confusion.classes + 1, 4))
        extra[self.classes] = self.gradient - self.gradient[:, [TN]]
        touched = np.where(truth == predicted, extra[truth, TP], extra[truth, FN] + extra[predicted, FP])
        return np.asarray(touched + self.gradient[:, TN].sum())

    def per_row(self) -> Array:
        return recode(self._per_cell(), self.confusion.cells.index)

    def by_group(self) -> Array:
        tally = self.confusion.cells.by_group
        return (
            super().by_group() if tally is None else np.asarray(np.einsum("c,cg->g", self._per_cell(), tally))
        )

    def folded(self, length: int) -> Array:
        # A run at a time, since a float for every pair of row and label can take gigabytes.
        per_cell, total = self._per_cell(), np.zeros(length)
        for run in self.confusion.cells.index.reshape(-1, length):
            total += recode(per_cell, run)
        return total

    def moments(self) -> Moments:
        if len(self.classes) == 1:
            return moments_of(self.gradient[0], lambda power: self.confusion.outcomes(power)[self.classes[0]])
        return moments_of(self._per_cell(), self.confusion.cells.power)

    def minus(self, other: Influence) -> Moments:
        if not isinstance(other, ConfusionInfluence):
            return super().minus(other)
        joint = self.confusion.joint(other.confusion)
        own, others = np.divmod(joint.keys, len(other.confusion.truth))
        return moments_of(self._per_cell()[own] - other._per_cell()[others], joint.power)
