"""Seeded populations from which the simulation draws two models' predictions on the same rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pytest_modelgate.metrics import Array, Rows, Sample

GROUP_SIZE = 5
# The share of each random term's variance that the rows of a group have in common.
_WITHIN_GROUP = 0.5


class Draw:
    """Random terms for `length` rows: `plain`, with lognormal `weights`, or in correlated `groups`."""

    def __init__(self, random: np.random.Generator, length: int, design: str) -> None:
        self.random, self.length = random, length
        weight = random.lognormal(size=length) if design == "weights" else None
        group = np.arange(length) // GROUP_SIZE if design == "groups" else None
        self.rows = Rows(length, None, weight, group)

    def normal(self, *columns: int) -> Array:
        own = self.random.normal(size=(self.length, *columns))
        if self.rows.group is None:
            return own
        shared = self.random.normal(size=own.shape)[self.rows.group]
        return _WITHIN_GROUP**0.5 * shared + (1 - _WITHIN_GROUP) ** 0.5 * own

    def two_errors(self, *columns: int) -> tuple[Array, Array]:
        """Each with unit variance, and correlated as two versions of one model are."""
        first = self.normal(*columns)
        return first, 0.85 * first + 0.527 * self.normal(*columns)


def _sigmoid(logit: Array) -> Array:
    return 1 / (1 + np.exp(-logit))


def _two_class_scores(draw: Draw, *columns: int) -> tuple[Array, list[Array]]:
    truth = draw.normal(*columns) > 0.524
    errors = draw.two_errors(*columns)
    return truth, [
        _sigmoid(gap * (gap * (truth - 0.5) + error) - 0.6)
        for gap, error in zip((2.0, 1.8), errors, strict=True)
    ]


def binary(draw: Draw) -> list[Sample]:
    """30% positives, and a ROC AUC of about 0.92 and 0.90."""
    truth, scores = _two_class_scores(draw)
    blank = Sample("classification", draw.rows, truth.view(np.int8), classes=("0", "1"), positive=1)
    return [replace(blank, predicted=(score >= 0.5).view(np.int8), score=score) for score in scores]


def multiclass(draw: Draw) -> list[Sample]:
    """Four classes with shares from 10% to 40%."""
    truth = np.digitize(draw.normal(), [-0.253, 0.524, 1.282])
    blank = Sample("classification", draw.rows, truth, classes=tuple("abcd"))
    samples = []
    for gap, error in zip((2.0, 1.8), draw.two_errors(4), strict=True):
        powers = np.exp(gap * (gap * np.eye(4)[truth] + error))
        samples.append(
            replace(blank, predicted=powers.argmax(axis=1), score=powers / powers.sum(axis=1, keepdims=True))
        )
    return samples


def multilabel(draw: Draw) -> list[Sample]:
    truth, scores = _two_class_scores(draw, 4)
    blank = Sample("multilabel", draw.rows, truth, classes=tuple("abcd"))
    return [replace(blank, predicted=score >= 0.5, score=score) for score in scores]


def regression(draw: Draw) -> list[Sample]:
    truth = 20 + 3 * draw.normal()
    errors = zip((1.0, 1.1), draw.two_errors(), strict=True)
    return [Sample("regression", draw.rows, truth, truth + 0.2 + scale * error) for scale, error in errors]


World = Callable[[Draw], list[Sample]]
