import re

import numpy as np
import pytest

from tests.explain.frames import parquet, scored, sigmoid
from tests.tools import csv, gates

# Each is missed at a cut-off of 0.5, for either class.
LIMITS = {
    "recall": "min: 0.9",
    "fnr": "max: 0.1",
    "tp": "min: {most}",
    "fn": "max: 5",
    "precision": "min: 0.9",
    "specificity": "min: 0.92",
    "fpr": "max: 0.05",
    "fp": "max: 4",
    "npv": "min: 0.92",
    "f1": "min: 0.82",
    "jaccard": "min: 0.69",
    "fbeta, beta: 3": "min: 0.85",
    "cost, costs: {fp: 1, fn: 10}": "max: 0.5",
}


def found(pattern, check):
    match = re.search(pattern, "\n".join(check.get("details", [])))
    return match and match[1]


def cutoff_of(check):
    return found(r"a cut-off of (\S+) would pass", check)


def entries(truth, k):
    most = int(0.9 * (truth == k).sum())
    return [f"metric: {metric}, class: {k}, {limit.format(most=most)}" for metric, limit in LIMITS.items()]


def test_a_failure_says_what_to_do_next(run):
    rows = (
        [(1, 0.9)] * 50 + [(1, 0.45 - 0.04 * step) for step in range(8)] + [(0, 0.4)] * 5 + [(0, 0.01)] * 40
    )
    table = "id,y_true,y_score\n" + "".join(
        f"{n},{true},{score:.2f}\n" for n, (true, score) in enumerate(rows)
    )
    outcome = run(gates("metric: recall, min: 0.9"), {"p.csv": table})
    outcome.result.stdout.fnmatch_lines(
        [
            "modelgate.yaml:3: recall of class 1 is 0.862, below the minimum 0.9",
            "  50 of 58 found; 3 more would pass. 95% interval 0.75 to 0.93",
            "  missed: ids 50, 51, 52, 53, 54 and 3 more",
            "  a cut-off of 0.37 would pass, at precision 0.91",
        ],
        consecutive=True,
    )


@pytest.mark.parametrize("k", [0, 1])
def test_the_number_that_would_pass_does_and_one_fewer_does_not(run, k):
    truth, logits = scored(positives=0.5)
    predicted = (logits > 0).astype(int)
    limits = [*entries(truth, k), "metric: accuracy, min: 0.85", "metric: error_rate, max: 0.15"]
    files = {"p.parquet": parquet({"y_true": truth, "y_pred": predicted})}
    checks = run(gates(*limits, predictions="p.parquet"), files).checks
    mended, sets, again = {}, {}, []
    for place, (limit, check) in enumerate(zip(limits, checks, strict=True)):
        needed = int(found(r"; (\d+) (more|more found|fewer) would pass", check))
        kind = True if "class" not in check else (truth == k) != ("fewer" in check["details"][0])
        for fixes in (needed, needed - 1):
            name = f"s{place}-{fixes}"
            mended[name] = predicted.copy()
            mended[name][np.flatnonzero((truth != predicted) & kind)[:fixes]] ^= 1
            sets[name] = {"path": "m.parquet", "columns": {"predicted": name}}
            again.append(f"{limit}, of: {name}")
    outcome = run(gates(*again, predictions="p.parquet", sets=sets), {"m.parquet": parquet(mended)})
    assert outcome.statuses == ["passed", "failed"] * len(limits)


@pytest.mark.parametrize(
    ("kind", "top"),
    [
        ("float64", {}),
        ("float32", {}),
        ("rounded", {}),
        ("reversed", {"positive": 0}),
        ("matrix", {}),
        ("logit", {"score_type": "logit"}),
        ("raw", {"score_type": "raw", "threshold": 0}),
        ("float64", {"columns": "{weight: w}"}),
        ("float64", {"columns": "{count: n}"}),
    ],
)
def test_a_suggested_cutoff_passes_and_none_is_overlooked(run, kind, top):
    truth, logits = scored(80)
    probability = sigmoid(logits)
    score = {
        "float64": probability,
        "float32": probability.astype("f4"),
        "rounded": probability.round(1),
        "reversed": 1 - probability,
        "matrix": np.stack([1 - probability, probability], axis=1),
        "logit": logits,
        "raw": 1000 * logits,
    }[kind]
    rows = np.arange(len(truth))
    columns = {"y_true": truth, "y_score": score, "w": 0.5 + rows % 3, "n": rows % 4, "shop": rows % 2}
    limits = [*entries(truth, 0), *entries(truth, 1), "metric: selection_rate, min: 0.7, max: 0.8"]
    limits += [f"metric: {name}, min: 0.7" for name in ("mcc", "kappa", "f1, average: macro")]
    limits += [f"metric: {name}, min: 0.8" for name in ("accuracy", "balanced_accuracy")]
    limits += ["metric: recall, min: 0.95, where: {shop: 1}"]
    # No one cut-off passes them all, so none of them may block.
    apart = [f"{limit}, severity: warn" for limit in limits]
    first = run(gates(*apart, predictions="p.parquet", **top), {"p.parquet": parquet(columns)})
    missed = [
        (limit, cutoff_of(check))
        for limit, check in zip(limits, first.checks, strict=True)
        if "missed" in check
    ]
    suggested = [f"{limit}, threshold: {cutoff}" for limit, cutoff in missed if cutoff]
    assert len(suggested) > 15
    assert set(run(gates(*suggested, predictions="p.parquet", **top)).statuses) == {"passed"}
    if kind == "rounded":
        others = [
            f"{limit}, threshold: {step / 10}" for limit, cutoff in missed if not cutoff for step in range(11)
        ]
        assert "passed" not in run(gates(*others, predictions="p.parquet")).statuses


def test_each_label_gets_a_cutoff_that_holds_in_every_slice(run):
    (first, first_logits), (second, second_logits) = scored(seed=1), scored(seed=2)
    columns = {
        "y_true": np.stack([first, second], axis=1),
        "y_score": sigmoid(np.stack([first_logits, second_logits], axis=1)),
        "shop": np.arange(len(first)) % 2,
    }
    top = {"predictions": "p.parquet", "task": "multilabel"}
    sliced = gates("metric: recall, per_class: true, by: shop, min: 0.95", **top)
    checks = run(sliced, {"p.parquet": parquet(columns)}).checks
    cutoffs = {check["class"]: float(cutoff) for check in checks if (cutoff := cutoff_of(check))}
    assert len(cutoffs) == 2
    assert run(f"threshold: {cutoffs}\n{sliced}").statuses == ["passed"] * 4


def test_one_passing_cutoff_among_thousands_is_found(run):
    truth, logits = scored(20_000)
    files = {"p.parquet": parquet({"y_true": truth, "y_score": sigmoid(logits)})}
    (best,) = run(gates("metric: best_f1, min: 0", predictions="p.parquet"), files).values
    limit = f"metric: f1, min: {best!r}"
    (check,) = run(gates(limit, predictions="p.parquet")).checks
    assert run(gates(limit, predictions="p.parquet", threshold=cutoff_of(check))).statuses == ["passed"]


def test_a_cutoff_above_every_score_is_tried(run):
    outcome = run(gates("metric: fp, max: 0"), {"p.csv": "y_true,y_score\n1,0.7\n0,0.8\n0,0.1\n"})
    assert outcome.checks[0]["details"][-1] == "a cut-off of 0.81 would pass, at recall 0"


def test_the_rows_needed_to_be_sure_are_enough_and_not_far_too_many(run):
    def judged(times):
        table = csv("y_true,y_pred", {"1,1": 19 * times, "1,0": times, "0,0": 20 * times})
        return run(gates("metric: recall, min: 0.9, judge: worst_case"), {"p.csv": table}).checks[0]

    needed = int(found(r"about (\d+) like these 40 would settle it", judged(1)))
    assert judged(-(-needed // 40))["status"] == "passed"
    assert judged(int(0.5 * needed / 40))["status"] == "failed"


def test_more_rows_are_no_cure_for_a_miss_or_a_count(run):
    limits = "metric: recall, min: 0.96, judge: worst_case", "metric: fn, max: 2, judge: worst_case"
    outcome = run(gates(*limits), {"p.csv": csv("y_true,y_pred", {"1,1": 19, "1,0": 1, "0,0": 20})})
    assert outcome.statuses == ["failed", "failed"]
    assert "settle" not in outcome.output


@pytest.mark.parametrize(
    ("gate", "line"),
    [
        ("metric: accuracy, max_regression: 0", "2 broke and 1 got fixed; broken: ids b and e"),
        ("metric: accuracy, min: 0.9, max_regression: 0.5", "wrong: ids b, c and e"),
        ("metric: flip_rate, max: 0", "flipped: ids b, d and e"),
        ("metric: invalid_rate, max: 0", "invalid: id e"),
        ("metric: precision, class: 0, min: 1", "false alarms: id b"),
    ],
)
def test_the_rows_named_are_those_behind_the_miss(run, gate, line):
    table = "id,y_true,y_pred,old,n\na,1,1,1,1\nb,1,0,1,1\nc,0,1,1,1\nd,0,0,1,1\ne,0,?,0,1\nf,1,0,1,0\n"
    top = {"baseline": "{path: p.csv, columns: {predicted: old}}", "columns": "{count: n}"}
    assert line in run(gates(gate, invalid_predictions="wrong", **top), {"p.csv": table}).checks[0]["details"]


def test_a_regression_names_its_largest_errors(run):
    files = {"p.csv": "id,y_true,y_pred\na,1,1\nb,2,4\nc,3,-5\n"}
    outcome = run(gates("metric: mae, max: 1", task="regression"), files)
    assert "largest errors: ids c and b" in outcome.checks[0]["details"]
