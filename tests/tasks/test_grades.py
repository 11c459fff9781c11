"""Weighted kappa rests on the order of the classes."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from pytest_modelgate import run


def kappa(truth, predicted, baseline=None, **top):
    sources = {"predictions": {"y_true": truth, "y_pred": predicted}} | (
        {"baseline": {"y_pred": baseline}} if baseline else {}
    )
    return run({**top, "gates": [{"metric": "kappa", "weights": "quadratic", "min": -1}]}, **sources).checks[
        0
    ]


def test_numbers_are_in_their_own_order_whatever_the_baseline_says():
    truth, predicted = [-1, 2, 10, 10, 2, -1, 9], [2, 2, 9, 10, 0, -1, 10]
    wanted = cohen_kappa_score(truth, predicted, weights="quadratic")
    assert kappa(truth, predicted).value == pytest.approx(wanted)
    assert kappa(truth, predicted, baseline=[5, *truth[1:]]).value == pytest.approx(wanted)


def test_words_need_their_order_unless_they_are_two():
    order = ["low", "medium", "high"]
    truth, predicted = np.array(order)[[[0, 1, 2, 2, 0], [0, 2, 2, 1, 1]]].tolist()
    assert "under classes" in kappa(truth, predicted).message
    wanted = cohen_kappa_score(truth, predicted, labels=order, weights="quadratic")
    assert kappa(truth, predicted, classes=order).value == pytest.approx(wanted)
    assert kappa(["cat", "dog", "dog"], ["cat", "dog", "cat"]).value == pytest.approx(0.4)


def test_an_invalid_prediction_is_as_far_off_as_can_be():
    top = {"classes": [0, 1, 2], "invalid_predictions": "wrong"}
    assert kappa(["0", "1", "2"], ["?", "1", "2"], **top).value == pytest.approx(1 - (4 / 3) / (16 / 9))
