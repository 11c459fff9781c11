"""A quick slice of benchmarks/simulation. The bounds leave room for its few trials."""

import pytest

from benchmarks.simulation import comparison, decline, families, scenarios, worst_case
from benchmarks.simulation.__main__ import main


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
@pytest.mark.parametrize("family", [name for name in families.FAMILIES if name != "own metric"])
def test_intervals_cover_the_truth(family, design):
    assert families.coverage(family, design, rows=300, trials=60, examples=100_000).mean() >= 0.9


def test_the_interval_of_an_own_metric_covers_the_truth():
    assert families.coverage("own metric", "groups", rows=200, trials=30, examples=100_000).mean() >= 0.85


@pytest.mark.parametrize(
    ("title", "least_power"),
    [
        ("20 slices of 200 rows", 0.6),
        ("10 even groups", 0.7),
        ("20 uneven", 0.7),
        ("t(3) errors", 0.6),
        ("25 positives", 0.6),
        ("100 long-tailed", 0.9),
    ],
)
def test_best_case_lets_noise_through_and_catches_a_worse_model(title, least_power):
    (scenario,) = [each for each in scenarios.ORDINARY + scenarios.HARD if title in each.title]
    (coverage, _, blocked, caught), _ = comparison.rates(scenario, 40)
    assert coverage >= 0.85
    assert blocked <= 0.1
    assert caught >= least_power


def test_the_rows_that_would_settle_it_do_four_times_in_five():
    _, draw, rows, gate = worst_case.UNSETTLED[0]
    assert 0.72 <= worst_case.settled(draw, rows, gate, 120)[0] <= 0.92


def test_one_section_can_be_run(capsys):
    main(2, "settling")
    assert capsys.readouterr().out.count("###") == 1


@pytest.mark.parametrize(("limit", "rows"), [(0.99, 30), (0.9, 50), (0.8, 400)])
def test_worst_case_rarely_passes_a_model_just_under_its_limit(limit, rows):
    assert worst_case.passes_under_limit(limit, rows, trials=200) <= 0.05


def test_a_slow_decline_is_stopped_while_equal_releases_pass():
    stopped, passed, _ = decline.outcomes(4_000, 0.1, trials=6)
    assert stopped == 1
    assert passed > 0.9
