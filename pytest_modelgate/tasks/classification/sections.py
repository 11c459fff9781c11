"""A classifier's sections of the report: its classes, its confusions, and the curves of its scores."""

import numpy as np

from ...data import LABELS, SCORES, Dataset
from ...record.analysis import Analysis, Classes, ClassRow, Curve, Histogram, Matrix, MixUp, Reliability
from ...stats import Array, MetricArgs, Undefined
from ...stats.arrays import distinct
from ...stats.sorting import largest
from .confusion import FN, FP, TP
from .outputs import outputs_of, whole
from .predictions import ClassPredictions
from .probabilities import Calibration
from .ratios import F1, FPR, PRECISION, RECALL, Ratio
from .sorted_scores import Side
from .sweep import spaced

_MOST_IN_MATRIX = 20
_MOST_LISTED, _WORST_LISTED = 30, 20
_CONFUSIONS = 10
_MOST_NOT_AVERAGED = 8


def outcomes(sample: ClassPredictions) -> Array:
    """By class or label, the four outcomes."""
    if sample.is_multilabel:
        return np.array([sample.binary(k).confusion.counts[1] for k in range(len(sample.classes))])
    return sample.confusion.counts


def worst_first(sample: ClassPredictions) -> Array:
    """The classes that have true rows, by F1."""
    present = np.flatnonzero(sample.support)
    return present[np.argsort(F1.of(outcomes(sample)[present]), kind="stable")]


def classes(dataset: Dataset) -> Classes:
    sample, name = whole(dataset, "predictions", LABELS), dataset.vocabulary.name
    counts, before = outcomes(sample), None
    if "baseline" in dataset.outputs and dataset.outputs["baseline"].has("labels"):
        before = outcomes(whole(dataset, "baseline", LABELS))

    def row(title: str, terms: Array, shares: Array | None = None) -> ClassRow:
        """The terms' ratios averaged with `shares`, or without them the ratios of their sums."""

        def value(ratio: Ratio, tally: Array | None) -> float | None:
            if tally is None:
                return None
            result = ratio.of(tally[terms].sum(axis=0)) if shares is None else ratio.of(tally[terms]) @ shares
            return None if np.isnan(result) else float(result)

        precision, recall, f1 = (value(ratio, counts) for ratio in (PRECISION, RECALL, F1))
        return ClassRow(title, int(sample.true_rows[terms].sum()), precision, recall, f1, value(F1, before))

    seen, present = np.flatnonzero(counts[:, [TP, FP, FN]].any(axis=1)), np.flatnonzero(sample.support)
    listed = seen if len(seen) <= _MOST_LISTED else worst_first(sample)[:_WORST_LISTED]
    averages = [row("micro average", seen)] if sample.is_multilabel else []
    if len(present):
        averages.append(row("macro average", present, np.full(len(present), 1 / len(present))))
        averages.append(row("weighted average", present, sample.support[present] / sample.support.sum()))
    report = Classes(len(seen), [row(name(k), np.array([k])) for k in listed.tolist()], averages)
    report.not_averaged = list(map(name, np.flatnonzero(sample.support == 0)[:_MOST_NOT_AVERAGED].tolist()))
    if not sample.is_multilabel:
        _add_confusions(report, dataset, sample)
    return report


def _add_confusions(report: Classes, dataset: Dataset, sample: ClassPredictions) -> None:
    tally, name = sample.confusion, dataset.vocabulary.name
    rows = tally.cells.power(0)
    weights = tally.cells.power(1)[rows > 0]
    truth, predicted, rows = tally.truth[rows > 0], tally.predicted[rows > 0], rows[rows > 0].astype(int)
    true_classes, said_classes = distinct(truth), distinct(truth, predicted)
    if len(said_classes) <= _MOST_IN_MATRIX:
        cells = np.zeros((2, len(true_classes), len(said_classes)))
        cells[:, np.searchsorted(true_classes, truth), np.searchsorted(said_classes, predicted)] = (
            rows,
            weights,
        )
        names = list(map(name, true_classes)), list(map(name, said_classes))
        by_weight = None if sample.rows.weight is None else cells[1].tolist()
        report.matrix = Matrix(*names, cells[0].astype(int).tolist(), by_weight)
    if len(said_classes) > 2:
        wrong = rows * (truth != predicted)
        report.confusions = [
            MixUp(name(truth[cell]), name(predicted[cell]), int(rows[cell]))
            for cell in largest(wrong, _CONFUSIONS)
            if wrong[cell]
        ]


_MOST_CLASSES = 6
_POINTS = 60
_BINS = 25


def add_curves(analysis: Analysis, dataset: Dataset) -> None:
    sample, outputs = whole(dataset, "predictions", SCORES), outputs_of(dataset)
    is_binary = not sample.is_multilabel and sample.scored_classes == 2
    drawn = [0 if sample.positive == 0 else 1] if is_binary else _worst_classes(dataset, sample)
    for name in ("predictions", "baseline") if is_binary else ("predictions",):
        if name in dataset.outputs and dataset.outputs[name].has("scores"):
            for k in drawn:
                _add_class(analysis, dataset, name, k)
    rankings = {k: sample.without_logits.ranked(k) for k in drawn}
    sides = {k: ranked.positives for k, ranked in rankings.items()}
    if is_binary:
        sides[1 - drawn[0]] = rankings[drawn[0]].negatives
    noun = dataset.task.class_noun
    named = {f"{noun} {dataset.vocabulary.name(k)}": side for k, side in sides.items() if side.total}
    analysis.scores = _histogram(named, outputs.score_type == "raw") if named else None
    if not sample.is_multilabel and outputs.has("probabilities"):
        analysis.reliability = _reliability(sample)


def _worst_classes(dataset: Dataset, scored: ClassPredictions) -> list[int]:
    has_labels = outputs_of(dataset).has("labels")
    order = (
        worst_first(whole(dataset, "predictions", LABELS)) if has_labels else np.flatnonzero(scored.support)
    )
    return list(order[:_MOST_CLASSES].tolist())


def _add_class(analysis: Analysis, dataset: Dataset, name: str, k: int) -> None:
    sample = whole(dataset, name, SCORES)
    ranked = sample.ranked(k)
    if not (ranked.positives.total and ranked.negatives.total):
        return
    cutoffs = np.append(spaced(ranked.levels, _POINTS), spaced(ranked.negatives.scores, _POINTS))
    counts = ranked.counts_at(np.append(np.inf, distinct(cutoffs)[::-1]))
    found = counts[RECALL.of(counts) > 0]
    now = outcomes(whole(dataset, name, LABELS))[k] if dataset.outputs[name].has("labels") else None
    prevalence = ranked.positives.total / (ranked.positives.total + ranked.negatives.total)
    title, of_baseline = dataset.vocabulary.name(k), name == "baseline"

    def curve(points: Array, across: Ratio, up: Ratio, metric: str, chance: float | None = None) -> Curve:
        area = dataset.metric(metric).compute(sample, MetricArgs(k)).value
        point = None if now is None or np.isnan(up.of(now)) else (float(across.of(now)), float(up.of(now)))
        x, y = _rounded(across.of(points)), _rounded(up.of(points))
        if x[0] > 0:
            # Average precision holds the first precision from a recall of 0.
            x, y = [0.0, *x], [y[0], *y]
        return Curve(title, x, y, area, point, chance, of_baseline)

    analysis.roc.append(curve(counts, FPR, RECALL, "roc_auc"))
    analysis.precision_recall.append(curve(found, RECALL, PRECISION, "average_precision", prevalence))


def _rounded(values: Array) -> list[float]:
    return list(values.round(5).tolist())


def _histogram(sides: dict[str, Side], is_raw: bool) -> Histogram:
    low, high = 0.0, 1.0
    if is_raw:
        low = min(float(side.scores[0]) for side in sides.values())
        high = max(float(side.scores[-1]) for side in sides.values())
    edges = np.linspace(low, high if high > low else low + 1, _BINS + 1)
    starts = np.append(edges[:-1], np.inf)
    shares = {name: _rounded(-np.diff(side.at_or_above(starts)) / side.total) for name, side in sides.items()}
    return Histogram(edges.tolist(), shares)


def _reliability(sample: ClassPredictions) -> Reliability | None:
    try:
        bins = Calibration(sample)
    except Undefined:
        return None
    mass = bins.total(None, sample.rows.mass)
    rows = mass if sample.rows.weight is None else bins.total(None, sample.rows.count)
    stated, observed = (
        bins.total(values, sample.rows.mass)[mass > 0] / mass[mass > 0]
        for values in (bins.stated, bins.came_true)
    )
    return Reliability(_rounded(stated), _rounded(observed), rows[mass > 0].astype(int).tolist())
