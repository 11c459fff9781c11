import numpy as np
import pytest
from sklearn import metrics

from tests.explain.frames import HTML, analysis_of, parquet, scored, sigmoid
from tests.tools import csv, gates

ANY_GATE = "metric: rows, min: 1"


def analysed(run, table, *limits, **top):
    files = {"p.parquet": parquet(table)}
    return analysis_of(run(gates(*limits or [ANY_GATE], predictions="p.parquet", **top), files, HTML))


def noisy_labels(classes, rows=600):
    random = np.random.default_rng(0)
    truth = np.arange(rows) % classes
    return truth, np.where(random.random(rows) < 0.3, random.integers(classes, size=rows), truth)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_the_classification_report_is_scikit_learns(run, task, is_weighted):
    truth, predicted = noisy_labels(4)
    if task == "multilabel":
        truth, predicted = (np.stack([each % 2, each // 2, each == 3], axis=1) for each in (truth, predicted))
    weight = 0.5 + np.arange(len(truth)) % 7 if is_weighted else None
    columns = {"y_true": truth, "y_pred": predicted} | ({"w": weight} if is_weighted else {})
    report = analysed(run, columns, task=task, columns="{weight: w}" if is_weighted else "{}")["classes"]
    expected = metrics.classification_report(
        truth, predicted, sample_weight=weight, output_dict=True, zero_division=0
    )
    for row in report["rows"] + report["averages"]:
        theirs = expected[row["name"].replace("average", "avg")]
        assert [row["precision"], row["recall"], row["f1"]] == pytest.approx(list(theirs.values())[:3])
        assert is_weighted or row["support"] == theirs["support"]
    if task == "classification":
        assert report["matrix"]["cells"] == metrics.confusion_matrix(truth, predicted).tolist()
    if task == "classification" and is_weighted:
        weights = np.array(report["matrix"]["weights"])
        by_weight = metrics.confusion_matrix(truth, predicted, sample_weight=weight, normalize="all")
        assert weights / weights.sum() == pytest.approx(by_weight)


def test_a_class_that_the_averages_leave_out_is_named(run):
    assert analysed(run, {"y_true": [0, 1, 1], "y_pred": [0, 1, 2]})["classes"]["not_averaged"] == ["2"]
    assert "not_averaged" not in analysed(run, {"y_true": [0, 1, 2], "y_pred": [0, 1, 1]})["classes"]


def test_of_a_thousand_classes_the_worst_are_listed(run):
    truth, predicted = noisy_labels(1000, 10_000)
    report = analysed(run, {"y_true": truth, "y_pred": predicted})["classes"]
    assert report["total"] == 1000
    assert "matrix" not in report
    worst = np.sort(metrics.f1_score(truth, predicted, average=None))[:20]
    assert [row["f1"] for row in report["rows"]] == pytest.approx(worst)


def test_the_overview_keeps_a_metric_that_the_constant_model_lacks(run):
    truth, logits = scored()
    overview = analysed(run, {"y_true": truth, "y_score": sigmoid(logits)})["overview"]
    constant = {row["metric"]: row.get("constant") for row in overview}
    assert constant["precision of class 1"] is None
    assert constant["accuracy"] == pytest.approx(1 - truth.mean())


def test_the_overview_is_not_taken_from_a_gate_on_some_classes(run):
    truth, predicted = noisy_labels(4)
    gate = "metric: f1, average: macro, classes: [0, 1], min: 0"
    first = analysed(run, {"y_true": truth, "y_pred": predicted}, gate)["overview"][0]
    assert first["model"]["value"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))


def test_areas_and_best_cutoffs(run):
    truth, logits = scored()
    score = sigmoid(logits)
    found = analysed(run, {"y_true": truth, "y_score": score}, "metric: cost, costs: {fp: 1, fn: 5}, max: 9")
    assert found["roc"][0]["area"] == pytest.approx(metrics.roc_auc_score(truth, score))
    assert found["precision_recall"][0]["area"] == pytest.approx(
        metrics.average_precision_score(truth, score)
    )
    flagged = score >= score[:, None]
    costs = (flagged * (1 - truth) + 5 * ~flagged * truth).mean(axis=1)
    f1 = 2 * (flagged * truth).sum(axis=1) / (flagged.sum(axis=1) + truth.sum())
    assert found["cutoffs"]["least_cost"][1] == pytest.approx(costs.min())
    assert found["cutoffs"]["best_f1"] == pytest.approx([score[f1.argmax()], f1.max()])


@pytest.mark.parametrize(
    ("limits", "is_whole"),
    [
        (["metric: recall, min: 0.8", "metric: precision, min: 0.55"], True),
        (["metric: recall, class: 0, by: shop, min: 0.6, max_gap: 0.1", "metric: mcc, min: 0.3"], True),
        (["metric: f1, max_regression: 0.03", "metric: recall, min: 1, severity: warn"], True),
        (["metric: recall, min: 0.99", "metric: precision, min: 0.99"], True),
        (["metric: recall, min: 0.5", "metric: roc_auc, min: 0.99"], True),
        (["metric: flip_rate, max: 0.03"], True),
        (["metric: recall, of: baseline, against: predictions, min_improvement: 0.1"], True),
        (["metric: recall, min: 0.85, judge: worst_case", "metric: fpr, max: 0.7, judge: best_case"], False),
    ],
)
def test_passing_ranges_are_where_the_judge_passes(run, limits, is_whole):
    truth, logits = scored()
    score = (20 * sigmoid(logits)).round() / 20
    columns = {"y_true": truth, "y_score": score, "old": score >= 0.5, "shop": np.arange(len(truth)) % 2}
    top = {"baseline": "{path: p.parquet, columns: {predicted: old}}"}
    ranges = analysed(run, columns, *limits, **top)["cutoffs"]["passing"]
    cutoffs = [step / 20 for step in range(21)]
    files = {
        f"{each}.modelgate.yaml": gates(*limits, predictions="p.parquet", threshold=each, **top)
        for each in cutoffs
    }
    blocked = {check["file"] for check in run(None, files).checks if check["status"] in ("failed", "error")}
    passing = {each for each in cutoffs if f"{each}.modelgate.yaml" not in blocked}
    promised = {each for each in cutoffs if any(low <= each <= high for low, high in ranges)}
    assert promised == passing if is_whole else set() < promised <= passing


def test_the_best_cutoff_is_not_rounded_past_its_rows(run, pytester):
    analysed(run, {"y_true": [0, 1, 1], "y_score": [1 / 3, 2 / 3, 2 / 3]})
    assert "at a cut-off of 0.6666." in (pytester.path / "report.html").read_text(encoding="utf-8")


def test_the_most_confident_mistakes_come_first(run):
    columns = {
        "id": list("abcd"),
        "y_true": [1, 0, 1, 0],
        "y_score": [0.4, 0.99, 0.1, 0.2],
        "old": [1, 1, 0, 1],
    }
    found = analysed(run, columns, baseline="{path: p.parquet, columns: {predicted: old}}")
    ids = {kind: [row[0] for row in found[kind]["rows"]] for kind in ("wrong", "broken", "fixed")}
    assert ids == {"wrong": ["b", "c", "a"], "broken": ["a"], "fixed": ["d"]}


@pytest.mark.parametrize(
    ("limits", "is_noted"),
    [
        (["metric: accuracy, min: 0.9"], True),
        (["metric: accuracy, min: 0.9", "metric: recall, min: 0.5"], False),
        (["metric: accuracy, min: 0.9", "metric: precision, min: 0.5"], False),
        (["metric: accuracy, against: trivial, min_improvement: 0.01"], False),
    ],
)
def test_a_note_says_when_the_constant_model_would_pass(run, limits, is_noted):
    outcome = run(gates(*limits), {"p.csv": csv("y_true,y_pred", {"0,0": 95, "1,1": 4, "1,0": 1})})
    assert outcome.record["verdict"] == "passed"
    assert ("a constant model" in outcome.output) == is_noted
