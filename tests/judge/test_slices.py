"""Every row of a sliced gate is seen by some check, or is listed as too few to judge."""

import msgspec
import numpy as np
import pytest

import pytest_modelgate
from tests.tools import csv, gates

SHOPS = {"1,1,big": 50, "1,0,a": 10, "1,0,b": 10, "1,1,c": 5, "1,0,c": 5}
UNPAIRED = "{path: b.csv, paired: false}"


def by_slice(outcome):
    return {(*check["slice"].values(), check.get("class")): check for check in outcome.checks}


def test_small_slices_are_judged_together(run):
    text = gates("metric: recall, by: shop, min_rows: 20, min: 0.9, max_gap: 0.5")
    outcome = run(text, {"p.csv": csv("y_true,y_pred,shop", SHOPS)}, "--modelgate-html=r.html")
    checks = by_slice(outcome)
    pooled = checks["(small slices)", "1"]
    assert (pooled["status"], pooled["rows"], pooled["value"]) == ("failed", 30, 5 / 30)
    assert [checks[shop, "1"]["status"] for shop in "abc"] == ["skipped"] * 3
    assert checks["1",]["value"] == pytest.approx(25 / 30)
    assert "missed: lines 52, 53" in outcome.output
    assert "modelgate left out" not in outcome.output


@pytest.mark.parametrize(("min_rows", "statuses"), [(10, "fffp"), (11, "ssspf"), (30, "ssspf"), (31, "sssp")])
def test_min_rows_is_inclusive(run, min_rows, statuses):
    text = gates(f"metric: recall, by: shop, min_rows: {min_rows}, min: 0.9")
    outcome = run(text, {"p.csv": csv("y_true,y_pred,shop", SHOPS)})
    assert sorted(status[0] for status in outcome.statuses) == sorted(statuses)


@pytest.mark.parametrize(
    ("metric", "rests_on"), [("recall", 7), ("specificity", 3), ("fpr", 3), ("roc_auc", 3), ("accuracy", 10)]
)
def test_min_rows_counts_the_rows_that_a_metric_rests_on(run, metric, rests_on):
    files = {"p.csv": csv("y_true,y_score,shop", {"1,0.9,a": 7, "0,0.1,a": 3, "1,0.9,b": 20, "0,0.1,b": 20})}
    entries = (
        f"metric: {metric}, by: shop, min_rows: {rows}, min: 0, max: 1" for rows in (rests_on, rests_on + 1)
    )
    assert run(gates(*entries), files).statuses == ["passed", "passed", "skipped", "passed"]


def test_a_class_that_is_small_in_every_slice_is_judged(run):
    rows = {"cat,cat,a": 30, "cat,cat,b": 30, "lynx,cat,a": 12, "lynx,cat,b": 12}
    text = gates("metric: recall, per_class: true, by: shop, min_rows: 20, min: 0.9")
    pooled = by_slice(run(text, {"p.csv": csv("y_true,y_pred,shop", rows)}))["(small slices)", "lynx"]
    assert (pooled["status"], pooled["value"]) == ("failed", 0)


@pytest.mark.parametrize(
    ("baseline", "against", "reference"),
    [("b.csv", "baseline", 1), (UNPAIRED, "baseline", 1), ("b.csv", "trivial", 1)],
)
def test_pooled_slices_are_compared(run, baseline, against, reference):
    before = {"1,1,big": 50, "1,1,a": 10, "1,1,b": 10, "1,1,c": 10}
    files = {"p.csv": csv("y_true,y_pred,shop", SHOPS), "b.csv": csv("y_true,y_pred,shop", before)}
    text = gates(
        f"metric: accuracy, by: shop, min_rows: 20, max_regression: 0.1, against: {against}",
        baseline=baseline,
    )
    pooled = by_slice(run(text, files))["(small slices)", None]
    assert (pooled["status"], pooled["reference"]) == ("failed", reference)


def test_a_gate_that_judges_no_slice_is_an_error(run):
    text = gates("metric: recall, by: shop, min_rows: 60, min: 0.1")
    assert "every slice" in run(text, {"p.csv": csv("y_true,y_pred,shop", SHOPS)}).refusal


@pytest.mark.parametrize(
    ("keys", "lost", "status"),
    [
        ("metric: accuracy, by: region", "region=north", "error"),
        ("metric: accuracy, by: region, min_rows: 6", "region=north", "skipped"),
        ("metric: recall, per_class: true", "class c", "error"),
        ("metric: recall, average: macro", "of c", "error"),
        ("metric: balanced_accuracy", "of c", "error"),
    ],
)
def test_what_only_the_other_set_has_does_not_vanish(run, keys, lost, status):
    rows = {"a,a,south": 10, "b,b,south": 10}
    files = {
        "p.csv": csv("y_true,y_pred,region", rows),
        "b.csv": csv("y_true,y_pred,region", rows | {"c,a,north": 5}),
    }
    last = run(gates(f"{keys}, max_regression: 0.01", baseline=UNPAIRED), files).checks[-1]
    assert (last["status"], lost in last["message"]) == (status, True)


def test_listed_classes_settle_an_unpaired_average(run):
    files = {"p.csv": "y_true,y_pred\na,a\nb,a\n", "b.csv": "y_true,y_pred\na,a\nb,b\nc,a\n"}
    outcome = run(
        gates("metric: recall, average: macro, classes: [a, b], max_regression: 0.1", baseline=UNPAIRED),
        files,
    )
    assert (outcome.statuses, outcome.checks[0]["reference"]) == (["failed"], 1)


@pytest.mark.parametrize(
    ("keys", "listed", "lost"),
    [
        ("metric: accuracy, by: region", "region: [north, south]", "region=south"),
        ("metric: recall, per_class: true", "y_true: [a, b]", "class b"),
        ("metric: recall, average: macro", "y_true: [a, b]", "class b"),
    ],
)
def test_what_where_lists_and_then_empties_does_not_vanish(run, keys, listed, lost):
    files = {"p.csv": "y_true,y_pred,region,age\na,a,north,70\nb,a,south,\n"}
    outcome = run(
        gates(f"{keys}, where: {{{listed}, age: {{min: 65}}}}, min: 0.9"), files, "--modelgate-html=r.html"
    )
    assert outcome.statuses == ["passed", "error"]
    assert lost in outcome.checks[1]["message"]


def test_too_many_classes_by_slices_are_refused(run):
    files = {"p.csv": csv("y_true,y_pred,shop", {f"{k},{k},{k}": 1 for k in range(300, 2300)})}
    assert "over the limit" in run(gates("metric: f1, average: macro, by: shop, min: 0.5"), files).refusal


@pytest.mark.parametrize(
    "gate",
    [
        {"metric": "recall", "per_class": True, "min": 0.6, "max_gap": 0.5},
        {"metric": "accuracy", "max_regression": 0.05, "judge": "worst_case"},
        {"metric": "accuracy", "min": 0.99, "judge": "best_case"},
        {
            "metric": "f1",
            "average": "macro",
            "against": "trivial",
            "min_improvement": 0.2,
            "judge": "worst_case",
        },
        {"metric": "flip_rate", "max": 0.3, "min_rows": 6},
    ],
)
def test_slices_with_the_same_tally_get_the_checks_that_each_would_alone(monkeypatch, gate):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=1_500)
    new, old = (
        {
            "y_true": truth,
            "y_pred": truth ^ (random.random(1_500) < 0.2),
            "shop": np.arange(1_500) * 7 % 1_501 // 6,
        }
        for _ in range(2)
    )
    keys = {"predictions": new, "baseline": old, "columns": {"id": []}, "gates": [gate | {"by": "shop"}]}
    together = pytest_modelgate.run(keys, analyse=False).checks
    monkeypatch.setattr("pytest_modelgate.judge.gates.first_twins", lambda plan: None)
    assert len(together) > 200
    alone = pytest_modelgate.run(keys, analyse=False).checks
    # The order in which rows are summed moves an interval's last digits.
    for one, other in zip(together, alone, strict=True):
        assert one.interval == pytest.approx(other.interval)
        assert msgspec.structs.replace(one, interval=other.interval) == other
