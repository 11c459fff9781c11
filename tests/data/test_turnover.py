"""`test_set`: a baseline of partly other rows."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import pytest_modelgate
from tests.tools import gates

ANY = "{max_added: 9, max_removed: 0.9, max_relabelled: 0.9}"
FILES = {
    "b.csv": "id,y_true,y_pred\n1,1,1\n2,1,1\n3,0,0\n4,0,1\n5,1,0\n",
    "p.csv": "id,y_true,y_pred,region\n1,1,1,n\n2,1,0,n\n3,0,0,s\n4,1,1,s\n6,0,0,w\n7,1,1,w\n",
}


def compared(*entries, test_set=ANY, **top):
    return gates(*entries, baseline="b.csv", test_set=test_set, **top)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("task", "metric", "oracle"),
    [
        (
            "classification",
            "f1",
            lambda rows, weight: metrics.f1_score(rows["y_true"], rows["y_pred"], sample_weight=weight),
        ),
        (
            "classification",
            "roc_auc",
            lambda rows, weight: metrics.roc_auc_score(rows["y_true"], rows["y_score"], sample_weight=weight),
        ),
        (
            "regression",
            "r2",
            lambda rows, weight: metrics.r2_score(rows["y_true"], rows["y_pred"], sample_weight=weight),
        ),
    ],
)
def test_the_value_is_of_all_rows_and_the_change_of_the_shared(task, metric, oracle, seed):
    random = np.random.default_rng(seed)
    truth = random.integers(2, size=400) if task == "classification" else random.random(400)

    def model(rows, truth):
        score = np.clip(0.2 + 0.6 * truth + random.normal(0, 0.25, 400), 0, 1)
        said = (
            {"y_pred": (score > 0.5) * 1, "y_score": score} if task == "classification" else {"y_pred": score}
        )
        return pl.DataFrame({"id": range(400), "y_true": truth, **said})[random.permutation(rows)]

    old = model(np.arange(300), truth)
    new = model(np.arange(50, 400), np.where(np.arange(400) % 40 == 0, 1 - truth, truth))
    new = new.with_columns(weight=random.random(350) + 0.1, region=pl.col("id") % 2)
    gate = {"metric": metric, "by": "region", "min": 0.01, "max_regression": 0.5}
    keys = {
        "task": task,
        "columns": {"weight": "weight"},
        "test_set": {"max_added": 1, "max_removed": 0.2, "max_relabelled": 0.1},
    }
    checks = pytest_modelgate.run({"predictions": new, "baseline": old, "gates": [gate], **keys}).checks
    for region, check in enumerate(checks):
        own = new.filter(region=region)
        shared = own.filter(pl.col("id") < 300)
        before = shared.select("id", "y_true").join(old.drop("y_true"), on="id", maintain_order="left")
        reference = oracle(before, shared["weight"])
        expected = (
            oracle(own, own["weight"]),
            reference,
            oracle(shared, shared["weight"]) - reference,
            175,
            125,
        )
        assert (check.value, check.reference, check.change, check.rows, check.shared_rows) == pytest.approx(
            expected, abs=1e-9
        )
    assert len(checks) == 2


def test_every_output_says_what_changed(run, pytester):
    own = compared("metric: accuracy, min: 0.5, max_regression: 0.01", features="[region]")
    outcome = run(own, FILES, "--modelgate-html=r.html", "--modelgate-markdown=s.md")
    assert "accuracy fell from 1 to 0.75, by 0.25 on the 4 that both have" in outcome.output
    assert "broken: id 2" in outcome.output
    for text in (outcome.output, *((pytester.path / name).read_text() for name in ("r.html", "s.md"))):
        assert "2 added, 1 removed and 1 relabelled" in text
        assert "accuracy was 0 on those removed, and is 1 on these" in text
    (analysis,) = outcome.record["analyses"]
    assert (analysis["wrong"]["total"], analysis["broken"]["total"]) == (1, 1)


def test_the_error_advises_shares_that_work(run):
    refusal = run(gates("metric: accuracy, max_regression: 0.5", baseline="b.csv"), FILES).refusal
    assert "2 added (0.4), 1 removed (0.2) and 1 relabelled (0.2)" in refusal
    assert "paired" not in refusal
    advised = refusal.rpartition("test_set: ")[2]
    assert run(compared("metric: accuracy, max_regression: 0.5", test_set=advised)).statuses == ["passed"]
    tighter = advised.replace("max_added: 0.4", "max_added: 0.39")
    assert "more than max_added: 0.39" in run(compared("metric: rows, min: 1", test_set=tighter)).refusal


@pytest.mark.parametrize(
    ("gate", "statuses"),
    [
        ("metric: accuracy, by: region, max_regression: 0", ["failed", "passed", "skipped"]),
        ("metric: accuracy, by: region, max_regression: 0.6, min: 0.6", ["failed", "passed", "passed"]),
        (
            "metric: accuracy, by: region, max_regression: 0.6, max_gap: 0.1",
            ["passed", "passed", "skipped", "failed"],
        ),
        ("metric: accuracy, where: {region: w}, max_regression: 0", ["skipped"]),
        ("metric: accuracy, where: {region: [n, w]}, max_regression: 0", ["failed"]),
        ("metric: accuracy, where: {region: {not: w}}, max_regression: 0", ["failed"]),
        ("metric: accuracy, where: {region: east}, max_regression: 0", ["error"]),
        ("metric: accuracy, of: baseline, min: 1", ["passed"]),
        ("metric: flip_rate, max: 0.25", ["passed"]),
    ],
)
def test_only_what_has_no_shared_row_is_skipped(run, gate, statuses):
    assert run(compared(gate), FILES).statuses == statuses


def test_rows_that_share_nothing_are_an_error(run):
    files = FILES | {"b.csv": "id,y_true,y_pred\nx,1,1\ny,0,0\n"}
    assert "hold different rows" in run(compared("metric: accuracy, max_regression: 0"), files).refusal


@pytest.mark.parametrize("top", [{}, {"classes": "[a, b, c]"}, {"positive": "a"}])
@pytest.mark.parametrize("is_vector", [False, True])
def test_a_new_class_leaves_label_metrics_working(run, top, is_vector):
    old = "id,y_true,y_pred,a,b\n1,a,a,0.9,0.1\n2,b,b,0.2,0.8\n3,a,a,0.7,0.3\n"
    new = (
        "id,y_true,y_pred,a,b,c\n1,a,a,0.8,0.1,0.1\n2,b,b,0.1,0.8,0.1\n3,a,c,0.3,0.1,0.6\n4,c,c,0.1,0.1,0.8\n"
    )
    top = top | {"columns": "{score: {a: a, b: b, c: c}}"}
    if is_vector:
        old, new = (
            pl.read_csv(text.encode())
            .select("id", "y_true", "y_pred", y_score=pl.concat_list(pl.selectors.float()))
            .write_ndjson()
            for text in (old, new)
        )
        top = top | {"columns": "{}", "classes": "[a, b, c]"}
    kind = "jsonl" if is_vector else "csv"
    entries = (
        "metric: recall, per_class: true, max_regression: 0.5",
        "metric: log_loss, max: 9",
        "metric: log_loss, max_regression: 9",
    )
    own = gates(*entries, predictions=f"p.{kind}", baseline=f"b.{kind}", test_set=ANY, **top)
    outcome = run(own, {f"p.{kind}": new, f"b.{kind}": old})
    assert outcome.statuses == ["passed", "passed", "skipped", "passed", "error"]
    assert (
        "has scores for 2 other classes" if is_vector else "lacks scores for the class c"
    ) in outcome.output


@pytest.mark.parametrize(
    ("top", "old", "new"),
    [
        (
            {},
            "id,y_true,y_pred\n1,[a],[a]\n2,[b],[b]\n9,[a],[]\n",
            "id,y_true,y_pred\n1,[a],[c]\n2,[b],[b]\n3,[c],[c]\n",
        ),
        (
            {"columns": "{truth: {a: ta, b: tb, c: tc}, predicted: {a: a, b: b, c: c}}"},
            "id,ta,tb,a,b\n1,1,0,1,0\n2,0,1,0,1\n9,1,0,0,0\n",
            "id,ta,tb,tc,a,b,c\n1,1,0,0,0,0,1\n2,0,1,0,0,1,0\n3,0,0,1,0,0,1\n",
        ),
    ],
)
def test_a_new_label_of_many(run, top, old, new):
    own = compared("metric: recall, per_class: true, max_regression: 0", task="multilabel", **top)
    assert run(own, {"p.csv": new, "b.csv": old}).statuses == ["failed", "passed", "skipped"]


def test_scored_examples_with_trials(run):
    files = {
        "b.csv": "id,try,ok\na,1,1\na,2,1\nb,1,1\nc,1,0\n",
        "p.csv": "id,try,ok\nd,1,1\nb,1,0\nb,2,1\na,1,1\n",
    }
    own = compared(
        "metric: mean, column: ok, better: higher, max_regression: 0.1",
        task="scored",
        columns="{repeat: try}",
    )
    outcome = run(own, files)
    assert [outcome.checks[0][key] for key in ("value", "change", "shared_rows")] == pytest.approx(
        [2.5 / 3, -0.25, 2]
    )
    assert "was 0 on those removed" in outcome.output


def test_a_truth_apart_and_a_study(run):
    files = FILES | {
        "t.csv": "id,y_true\n7,1\n6,0\n4,1\n3,0\n2,1\n1,1\n",
        "p.csv": "id,y_pred\n1,1\n2,0\n3,0\n4,1\n6,0\n7,1\n",
    }
    own = (
        compared("metric: accuracy, max_regression: 0.3", truth="t.csv")
        + "studies: [{metric: accuracy, compare: [predictions, baseline]}]"
    )
    outcome = run(own, files)
    assert (outcome.checks[0]["change"], outcome.record["studies"][0]["models"][0]["name"]) == (
        -0.25,
        "baseline",
    )


def test_a_changed_count_is_rows_added(run):
    files = {
        name: f"id,y_true,y_pred,n\n1,1,1,{count}\n2,0,1,10\n"
        for name, count in (("b.csv", 10), ("p.csv", 12))
    }
    for share, status in ((0.1, "passed"), (0.09, "error")):
        own = compared(
            "metric: accuracy, max_regression: 0", test_set=f"{{max_added: {share}}}", columns="{count: n}"
        )
        assert run(own, files).statuses == [status]


def test_row_numbers_of_a_rolling_window_are_not_taken_for_corrections(run):
    old, new = (
        "id,y_true,y_pred\n" + "".join(f"{i},{i + start},{i}\n" for i in range(50)) for start in (0, 5)
    )
    refusal = run(
        compared("metric: mae, max_regression: 0", task="regression", test_set="{}"),
        {"b.csv": old, "p.csv": new},
    ).refusal
    assert "the same id may stand for another row" in refusal
    assert "raise" not in refusal


@pytest.mark.parametrize(
    ("limits", "found", "status"),
    [("min: 0.8, ", 11, "passed"), ("min: 0.8, ", 0, "failed"), ("", 11, "error")],
)
def test_a_change_that_could_not_fail_leaves_the_value_s_limit_in_force(run, limits, found, status):
    def answers(rows, found):
        return "id,y_true,y_pred\nn,0,0\n" + "".join(f"p{k},1,{int(k < found)}\n" for k in range(rows))

    gate = f"metric: recall, {limits}max_regression: 0.1, judge: best_case"
    outcome = run(compared(gate), {"b.csv": answers(10, 3), "p.csv": answers(11, found)})
    assert outcome.statuses == [status]
    assert ("the limit on the change was skipped" in outcome.output) == bool(limits)
