"""Label metrics of all classes at once: agreement with the truth, and with another model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...stats.arrays import Array
from ...stats.estimate import Estimate, Noise, Undefined, share
from ...stats.intervals import Interval
from ...stats.metric import UNIT, Direction, Metric, MetricArgs
from .confusion import FN, FP, TN, TP, ConfusionInfluence
from .grades import weighted_kappa
from .predictions import ClassPredictions
from .ratios import FPR, RECALL, RatioMetric


class _Margins:
    """The diagonal and the margins of the confusion matrix, as shares of all rows."""

    def __init__(self, counts: Array) -> None:
        true = counts[..., TP] + counts[..., FN]
        total = true.sum(axis=-1, keepdims=True)
        self.true, self.predicted = true / total, (counts[..., TP] + counts[..., FP]) / total
        self.wrong = counts[..., FN].sum(axis=-1) / total[..., 0]
        self.right = counts[..., TP].sum(axis=-1) / total[..., 0]
        invalid = (counts[..., FN].sum(axis=-1) - counts[..., FP].sum(axis=-1)) / total[..., 0]
        self.invalid = np.where(invalid > 1e-14, invalid, 0.0)

    def chance(self) -> Array:
        return np.asarray((self.true * self.predicted).sum(axis=-1))

    def spreads(self) -> tuple[Array, Array]:
        """How often two true labels differ, and two predicted ones."""
        spreads = 1 - (self.true**2).sum(axis=-1), 1 - (self.predicted**2).sum(axis=-1) - self.invalid**2
        true, predicted = (np.where(spread > 1e-14, spread, 0.0) for spread in spreads)
        return true, predicted


#: How a metric moves with the share of right rows, and with each class's true and predicted share.
Slopes = tuple[float, Array | float, Array | float]


@dataclass(frozen=True)
class _Agreement:
    value: Callable[[_Margins], Array]
    slopes: Callable[[_Margins, float], Slopes]
    range: Interval = UNIT

    def formula(self, counts: Array, args: MetricArgs) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.value(_Margins(counts))
        return np.nan_to_num(values) if args.zero_division else values

    def __call__(self, sample: ClassPredictions, args: MetricArgs) -> Estimate:
        confusion, rows = sample.confusion, sample.rows
        counts = confusion.counts
        value = float(self.formula(counts, args))
        if np.isnan(value):
            only = sample.classes[int(counts[:, TP].argmax())]
            raise Undefined(
                f"every row is {only}, true and predicted; to count that as zero, add zero_division: 0"
            )

        def noise() -> Noise:
            right, true, predicted = self.slopes(_Margins(counts), value)
            gradient = np.zeros_like(counts)
            gradient[:, TP], gradient[:, FP], gradient[:, FN] = right + true + predicted, predicted, true
            gradient[0] -= (gradient * counts).sum() / rows.total
            influence = ConfusionInfluence(confusion, np.arange(len(counts)), gradient / rows.total)
            if self.range == UNIT:
                return Noise(influence, rows.effective(), UNIT, discrete=True)
            # What is corrected for chance rests on the rows outside the commonest class.
            commonest = counts[:, [FP, TN]].sum(axis=1).argmin()
            size = float(FPR.size(counts[commonest], confusion.outcomes(2)[commonest]))
            leverage = np.zeros_like(counts)
            leverage[commonest] = FPR.leverage(counts[commonest])
            influence = influence.resting_on(leverage) if size else influence
            return Noise(influence, 2 * size, self.range, discrete=True)

        return Estimate(value, noise)


def _kappa(margins: _Margins) -> Array:
    room = 1 - margins.chance()
    return np.where(room > 1e-14, (margins.right - margins.chance()) / room, np.nan)


def _kappa_slopes(margins: _Margins, kappa: float) -> Slopes:
    room = float(1 - margins.chance()) or np.inf
    return 1 / room, (kappa - 1) * margins.predicted / room, (kappa - 1) * margins.true / room


def _mcc(margins: _Margins) -> Array:
    # As in scikit-learn, constant predictions correlate with nothing, unless there is but one label at all.
    true, predicted = margins.spreads()
    value = np.where(
        true * predicted > 0, (margins.right - margins.chance()) / np.sqrt(true * predicted), 0.0
    )
    return np.where((true == 0) & (margins.wrong == 0), np.nan, value)


def _mcc_slopes(margins: _Margins, mcc: float) -> Slopes:
    true, predicted = (float(spread) or np.inf for spread in margins.spreads())
    root = (true * predicted) ** 0.5
    return (
        1 / root,
        mcc * margins.true / true - margins.predicted / root,
        mcc * (margins.predicted - margins.invalid) / predicted - margins.true / root,
    )


_MACRO_RECALL = RatioMetric(lambda _: RECALL)


def _as_macro(args: MetricArgs) -> MetricArgs:
    return replace(args, average="macro", classes=None)


def _balanced_accuracy(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    present = np.flatnonzero(sample.support)
    if len(present) < 2:
        raise Undefined(f"every true label is {sample.classes[present[0]]}, so there is nothing to balance")
    return _MACRO_RECALL(sample, _as_macro(args))


def _declare(name: str, direction: Direction, agreement: _Agreement) -> Metric[ClassPredictions]:
    may_be_undefined = agreement.range != UNIT
    return Metric(
        name,
        agreement,
        direction,
        agreement.range,
        formula=agreement.formula,
        takes_zero_division=may_be_undefined,
    )


def _invalid_rate(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    if sample.predicted_only_classes:
        raise Undefined("it needs invalid_predictions: wrong; without that any answer is a class")
    return _INVALID(sample, args)


def _any_kappa(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    return (weighted_kappa if "weights" in args.parameters else _KAPPA)(sample, args)


_KAPPA = _Agreement(_kappa, _kappa_slopes, (-1.0, 1.0))
_INVALID = _Agreement(lambda margins: margins.invalid, lambda *_: (0, 0.0, -1.0))
INVALID_RATE = Metric("invalid_rate", _invalid_rate, "lower", formula=_INVALID.formula)
AGREEMENTS = [
    _declare("accuracy", "higher", _Agreement(lambda margins: margins.right, lambda *_: (1, 0.0, 0.0))),
    _declare("error_rate", "lower", _Agreement(lambda margins: margins.wrong, lambda *_: (-1, 0.0, 0.0))),
    _declare("mcc", "higher", _Agreement(_mcc, _mcc_slopes, (-1.0, 1.0))),
    # `formula` serves the cut-offs of two classes, where `weights` changes nothing.
    replace(_declare("kappa", "higher", _KAPPA), compute=_any_kappa, optional=("weights",)),
    Metric(
        "balanced_accuracy",
        _balanced_accuracy,
        "higher",
        is_class_average=True,
        formula=lambda counts, args: _MACRO_RECALL.formula(counts, _as_macro(args)),
    ),
]


def _flip_rate(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    assert args.before is not None
    changed = np.asarray(sample.labels != args.before.labels)
    return share(sample.rows, np.asarray(changed.reshape(len(changed), -1).any(axis=1)))


def _negative_flip_rate(sample: ClassPredictions, args: MetricArgs) -> Estimate:
    assert args.before is not None
    return share(sample.rows, sample.losses & ~args.before.losses)


FLIP_RATES = [
    Metric("flip_rate", _flip_rate, "lower", compares_sets=True),
    Metric("negative_flip_rate", _negative_flip_rate, "lower", compares_sets=True),
]
