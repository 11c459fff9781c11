"""A quick slice of benchmarks/simulation.py. The bounds leave room for its few trials."""

import numpy as np
import pytest

from benchmarks import simulation


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
@pytest.mark.parametrize("family", [name for name in simulation.FAMILIES if name != "own metric"])
def test_intervals_cover_the_truth(family, design):
    assert simulation.coverage(family, design, rows=300, trials=60, population=100_000).mean() >= 0.9


def test_the_interval_of_an_own_metric_covers_the_truth():
    assert simulation.coverage("own metric", "groups", rows=200, trials=30, population=100_000).mean() >= 0.85


def test_best_case_lets_noise_through_and_catches_a_worse_slice():
    gate = {"metric": "accuracy", "max_regression": 0, "judge": "best_case", "by": "slice"}
    equal, one_worse = np.full(4_000, 0.03), np.where(np.arange(4_000) < 200, 0.13, 0.03)
    assert simulation.pass_rate(simulation.two_models(equal, 0.03), 60, **gate) >= 0.95
    assert simulation.pass_rate(simulation.two_models(one_worse, 0.03), 60, **gate) <= 0.4


@pytest.mark.parametrize(("limit", "rows"), [(0.99, 30), (0.9, 50), (0.8, 400)])
def test_worst_case_rarely_passes_a_model_just_under_its_limit(limit, rows):
    assert simulation.passes_under_limit(limit, rows, trials=200) <= 0.05
