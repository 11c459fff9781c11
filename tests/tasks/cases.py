"""Seeded random predictions, and scikit-learn's value of each metric on them."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import metrics as sk

from pytest_modelgate import spec
from pytest_modelgate.data import load
from pytest_modelgate.judge.measurement import read_whole


@dataclass
class Case:
    task: str
    truth: np.ndarray
    predicted: np.ndarray
    before: np.ndarray
    score: np.ndarray | None
    weight: np.ndarray | None = None
    count: np.ndarray | None = None
    group: np.ndarray | None = None
    classes: list | None = None

    def take(self, rows):
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)

    def expanded(self):
        """With each row repeated as often as its count says."""
        if self.count is None:
            return self
        return replace(self.take(np.repeat(np.arange(len(self.count)), self.count)), count=None)

    def dataset(self):
        roles = {"truth": self.truth, "predicted": self.predicted, "score": self.score}
        roles |= {"weight": self.weight, "count": self.count, "group": self.group}
        table = {role: values for role, values in roles.items() if values is not None}
        old = {"predicted": self.before}
        if self.score is not None:
            old["score"] = (
                np.roll(self.score, 1, axis=-1) if self.score.ndim == 2 else np.sin(9 * self.score) ** 2
            )
        inputs = spec.parse_inputs(
            {
                "predictions": {"fixture": "new", "columns": {role: role for role in table}},
                "baseline": {"fixture": "old", "columns": {role: role for role in old}},
                "task": self.task,
                "classes": self.classes,
            }
        )
        return load(inputs, Path(), {"new": table, "old": old})


def read(dataset, keys, against=None):
    if keys["metric"].endswith("flip_rate"):
        against = "baseline"
    return read_whole(dataset, spec.parse_measure(keys, dataset.inputs), against=against)


def random_case(kind, seed):
    """Small, with tied scores, and by turns with weights, counts, zeros among them, and absent classes."""
    random = np.random.default_rng(seed)
    rows, places = int(random.integers(20, 120)), random.choice([1, 2, 12])
    if kind == "regression":
        truth = random.normal(50, 10, rows).round(places)
        case = Case(kind, truth, *((truth + random.normal(size=rows)).round(places) for _ in range(2)), None)
    elif kind == "multiclass":
        truth = random.integers(3 if seed % 3 == 0 else 4, size=rows)
        votes = random.integers(1, 4 if places == 1 else 10**6, (rows, 4)) * (1 + np.eye(4)[truth])
        said = (np.where(random.random(rows) < 0.6, truth, random.integers(4, size=rows)) for _ in range(2))
        case = Case(
            "classification", truth, *said, votes / votes.sum(axis=1, keepdims=True), classes=[0, 1, 2, 3]
        )
    else:
        shape = (rows, 3) if kind == "multilabel" else rows
        truth = (random.random(shape) < 0.4).astype(int)
        said = (truth ^ (random.random(shape) < 0.25) for _ in range(2))
        score = (0.3 * truth + 0.7 * random.random(shape)).round(places)
        case = Case("multilabel" if kind == "multilabel" else "classification", truth, *said, score)
    if seed % 2:
        case.weight = random.lognormal(size=rows) * (random.random(rows) > 0.1)
    if seed % 4 >= 2:
        case.count = random.integers(0, 5, rows)
    return case


def _outcomes(truth, predicted, weight):
    tn, fp, fn, tp = sk.confusion_matrix(truth, predicted, labels=[0, 1], sample_weight=weight).ravel()
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}


def _best(values, allowed):
    return max(values[allowed], default=0)


def _ece(came_true, stated, weight):
    bins = np.searchsorted(np.linspace(0, 1, 16)[1:-1], stated)
    return np.abs(np.bincount(bins, weight * (came_true - stated))).sum() / weight.sum()


def _of_one_class(name, truth, predicted, score, weight):
    """One class against the rest."""
    if name in ("tp", "fp", "fn", "tn"):
        return _outcomes(truth, predicted, weight)[name]
    if name in ("best_f1", "recall_at_precision", "precision_at_recall"):
        precision, recall, _ = (
            each[:-1] for each in sk.precision_recall_curve(truth, score, sample_weight=weight)
        )
        return {
            "best_f1": (2 * precision * recall / np.maximum(precision + recall, 1e-300)).max(),
            "recall_at_precision": _best(recall, precision >= AT - 1e-12),
            "precision_at_recall": _best(precision, recall >= AT - 1e-12),
        }[name]
    if name in ("recall_at_fpr", "ks"):
        fpr, recall, _ = sk.roc_curve(truth, score, sample_weight=weight, drop_intermediate=False)
        return (recall - fpr).max() if name == "ks" else _best(recall, fpr <= AT + 1e-12)
    labels, scores = (truth, predicted), (truth, score)
    return {
        "precision": lambda: sk.precision_score(*labels, sample_weight=weight),
        "recall": lambda: sk.recall_score(*labels, sample_weight=weight),
        "f1": lambda: sk.f1_score(*labels, sample_weight=weight),
        "fbeta": lambda: sk.fbeta_score(*labels, beta=BETA, sample_weight=weight),
        "jaccard": lambda: sk.jaccard_score(*labels, sample_weight=weight),
        "specificity": lambda: sk.recall_score(*labels, pos_label=0, sample_weight=weight),
        "npv": lambda: sk.precision_score(*labels, pos_label=0, sample_weight=weight),
        "fpr": lambda: 1 - sk.recall_score(*labels, pos_label=0, sample_weight=weight),
        "fnr": lambda: 1 - sk.recall_score(*labels, sample_weight=weight),
        "selection_rate": lambda: np.average(predicted, weights=weight),
        "cost": lambda: np.average((predicted > truth) + 20 * (predicted < truth), weights=weight),
        "roc_auc": lambda: sk.roc_auc_score(*scores, sample_weight=weight),
        "average_precision": lambda: sk.average_precision_score(*scores, sample_weight=weight),
    }.get(name, lambda: _of_all_rows(name, truth, predicted, score, weight))()


def _of_all_rows(name, truth, predicted, score, weight):
    if name == "ece":
        is_one = score.ndim == 1
        return _ece(
            truth if is_one else score.argmax(axis=1) == truth, score if is_one else score.max(axis=1), weight
        )
    if name in ("log_loss", "brier"):
        function = sk.log_loss if name == "log_loss" else sk.brier_score_loss
        return function(truth, score, labels=range(2 if score.ndim == 1 else 4), sample_weight=weight)
    if name == "top_k_accuracy":
        score = score if score.ndim == 2 else np.c_[1 - score, score]
        own = score[np.arange(len(truth)), truth][:, None]
        credit = [
            np.mean(np.arange(ahead, ahead + tied) < 1)
            for ahead, tied in zip((score > own).sum(1), (score == own).sum(1), strict=True)
        ]
        return np.average(credit, weights=weight)
    if name == "max_error":
        return sk.max_error(truth[weight > 0], predicted[weight > 0])
    function = {
        "accuracy": sk.accuracy_score,
        "exact_match": sk.accuracy_score,
        "error_rate": sk.zero_one_loss,
        "hamming_loss": sk.hamming_loss,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "kappa": sk.cohen_kappa_score,
        "invalid_rate": lambda *_, sample_weight: 0,
        "mae": sk.mean_absolute_error,
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "r2": sk.r2_score,
        "mape": sk.mean_absolute_percentage_error,
        "wape": lambda true, said, sample_weight: (
            sample_weight @ abs(said - true) / (sample_weight @ abs(true))
        ),
        "pinball": partial(sk.mean_pinball_loss, alpha=AT),
        "median_ae": sk.median_absolute_error,
        "bias": lambda true, said, sample_weight: np.average(said - true, weights=sample_weight),
    }[name]
    return function(truth, predicted, sample_weight=weight)


AT, BETA = 0.6, 2
# A micro average of these is not padded with the true negatives of a class that has no true rows.
OF_TRUE_CLASSES = ("specificity", "npv", "fpr", "tn", "selection_rate", "cost")
PARAMETERS = {"at": AT, "beta": BETA, "k": 1, "costs": {"fp": 1, "fn": 20}}


def expected(case, keys):
    case, name = case.expanded(), keys["metric"]
    weight = np.ones(len(case.truth)) if case.weight is None or name == "support" else case.weight
    if name == "rows":
        return len(case.truth)
    if name.endswith("flip_rate"):
        right, was_right, same = (
            (a == b).reshape(len(a), -1).all(axis=1)
            for a, b in (
                (case.predicted, case.truth),
                (case.before, case.truth),
                (case.predicted, case.before),
            )
        )
        return np.average(~same if name == "flip_rate" else was_right & ~right, weights=weight)
    if "weights" in keys and case.task == "classification":
        return sk.cohen_kappa_score(
            case.truth, case.predicted, labels=case.classes, weights=keys["weights"], sample_weight=weight
        )
    if "class" not in keys and "average" not in keys:
        return _of_all_rows(name, case.truth, case.predicted, case.score, weight)
    truth, predicted, score = case.truth, case.predicted, case.score
    if case.task == "classification":
        score = score if score.ndim == 2 else np.c_[1 - score, score]
        truth, predicted = (np.eye(score.shape[1], dtype=int)[labels] for labels in (truth, predicted))

    def of(classes):
        if name == "support":
            return truth[:, classes].sum()
        columns = (matrix[:, classes].T.ravel() for matrix in (truth, predicted, score))
        return _of_one_class(name, *columns, np.tile(weight, len(classes)))

    if "class" in keys:
        return of([keys["class"]])
    support = weight @ truth
    present = np.flatnonzero(support)
    if keys["average"] == "micro":
        with_predicted_only = case.task == "multilabel" or name not in OF_TRUE_CLASSES
        return of(np.arange(len(support)) if with_predicted_only else present)
    return np.average(
        [of([k]) for k in present], weights=support[present] if keys["average"] == "weighted" else None
    )
