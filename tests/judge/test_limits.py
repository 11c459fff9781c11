"""A limit must be able to block, whatever the size of the numbers."""

import pytest

from tests.tools import csv, gates

FILES = dict.fromkeys(("p.csv", "b.csv"), "y_true,y_score,shop\n1,0.9,a\n0,0.6,a\n1,0.7,b\n0,0.1,b\n")


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("metric: log_loss, min: 0.5", "write max instead"),
        ("metric: recall, max: 0.9", "write min instead"),
        ("metric: recall, max: 1", "write min instead"),
        ("metric: fpr, min: 0.1, by: shop, max_gap: 0.2", "write max instead"),
        ("metric: fpr, max: 1", "write 0.01"),
        ("metric: selection_rate, max: 1", "write 0.01"),
        ("metric: accuracy, max_regression: 1", "write 0.01"),
        ("metric: accuracy, min: 0.5, max_regression: 1", "write 0.01"),
        ("metric: accuracy, max_regression: 1, relative: true", "write 0.01"),
        ("metric: accuracy, by: shop, max_gap: 1", "write 0.01"),
    ],
)
def test_a_limit_that_cannot_block_is_refused(run, entry, said):
    assert said in run(gates(entry, baseline="b.csv"), FILES).refusal


@pytest.mark.parametrize(
    "entries",
    [
        ["metric: accuracy, min: 0, max: 0.99"],
        ["metric: accuracy, max: 0.99, max_regression: 0"],
        ["metric: accuracy, max: 0.99", "metric: accuracy, min: 0.5"],
        ["metric: fpr, min: 0, max: 1"],
        ["metric: log_loss, max: 1"],
        ["metric: log_loss, max_regression: 1, relative: true"],
        ["metric: selection_rate, min: 0.1", "metric: selection_rate, max: 0.9"],
    ],
)
def test_a_limit_that_is_meant_is_not(run, entries):
    assert run(gates(*entries, baseline="b.csv"), FILES).statuses == ["passed"] * len(entries)


def test_a_floor_on_another_class_does_not_excuse_a_lone_ceiling(run):
    entries = ("metric: recall, class: 0, min: 0.1", "metric: recall, class: 1, max: 0.9")
    assert "write min instead" in run(gates(*entries), FILES).refusal


def test_tiny_values_are_compared_and_shown(run):
    files = {"p.csv": "y_true,y_pred,old\n0.000001,0.0000015,0.0000011\n0.000002,0.0000025,0.0000021\n"}
    entries = ("max: 1e-14", "max: 2.5e-13", "max_regression: 0", "max_regression: 0.5, relative: true")
    baseline = "{path: p.csv, columns: {predicted: old}}"
    outcome = run(
        gates(*(f"metric: mse, {each}" for each in entries), task="regression", baseline=baseline), files
    )
    assert outcome.statuses == ["failed", "passed", "failed", "failed"]
    assert outcome.checks[0]["message"] == "mse is 2.5e-13, above the maximum 1e-14"


def test_a_small_drop_from_a_large_value_is_on_its_limit(run):
    files = {"p.csv": "y_true,y_pred,old,n\n1,1,1,999998\n1,0,1,1\n1,0,0,1\n"}
    top = {"baseline": "{path: p.csv, columns: {predicted: old}}", "columns": "{count: n}"}
    entries = (f"metric: accuracy, max_regression: {limit}" for limit in ("0.000001", "0.00000099"))
    outcome = run(gates(*entries, **top), files)
    assert outcome.statuses == ["passed", "failed"]
    assert "by 1e-06, which meets" in outcome.checks[0]["message"]


def test_a_first_run_still_needs_the_baseline_key(run):
    text = gates("metric: accuracy, min: 0.5, max_regression: 0")
    files = {"p.csv": csv("y_true,y_pred", {"1,1": 3})}
    assert "set baseline" in run(text, files, "--modelgate-no-baseline").refusal


@pytest.mark.parametrize(
    ("limits", "status"), [("max: 5", "error"), ("max: 20", "passed"), ("min: 0, max: 5", "passed")]
)
def test_a_percentage_on_a_column_of_zeros_and_ones(run, limits, status):
    own = gates(f"metric: mean, column: toxic, {limits}", task="scored")
    assert run(own, {"p.csv": csv("toxic,other", {"0,a": 9, "1,a": 1})}).statuses == [status]
