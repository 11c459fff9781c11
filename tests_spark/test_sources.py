from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as sql

from pytest_modelgate.data.spelling import tidy
from pytest_modelgate.errors import ModelgateError
from pytest_modelgate.spark import ids
from pytest_modelgate.spark.table import SparkTable
from tests_spark.tools import assert_agree, binary, checks, dataset

ACCURACY = {"metric": "accuracy", "min": 0.01}


def labelled(ids, truth=1):
    return pl.DataFrame({"id": ids}).with_columns(y_true=truth, y_pred=1)


def assert_same(to_spark, frames, gates, **keys):
    merged = dataset({name: to_spark(frame) for name, frame in frames.items()}, gates, **keys)
    assert merged.is_merged
    assert not merged.merged.ends
    exact = dataset(frames, gates, **keys)
    assert_agree(merged, exact, gates)
    return merged, exact


def test_truth_baseline_and_an_unpaired_set(to_spark):
    frame = binary(0).with_columns(pl.col("y_score", "old_score").round(1), patient=pl.col("id") % 40)
    frames = {
        "predictions": frame.select("id", "y_score", "region"),
        "truth": frame.select(pl.col("id").cast(float), "y_true", "w", "patient").reverse(),
        "baseline": frame.select(pl.col("id").cast(str), y_score="old_score"),
        "training": frame.head(500),
    }
    gates = [
        {"metric": "roc_auc", "max_regression": 0.1, "by": "REGION"},
        {"metric": "f1", "against": "training", "max_regression": 0.1},
    ]
    columns = {"weight": "w", "group": "patient"}
    both = assert_same(to_spark, frames, gates, columns=columns, sources={"training": {"paired": False}})
    found, wanted = (checks(each, gates[0])[0].change_interval for each in both)
    assert found == pytest.approx(wanted, abs=1e-4)


def test_ranges_do_not_grow_the_table(to_spark):
    start = datetime(2030, 1, 1, tzinfo=UTC)
    frame = binary(1).with_columns(
        pl.col("y_score").round(0),
        pl.col("age").cast(pl.Float32).replace(50, None),
        at=pl.Series([start + timedelta(minutes=k) for k in range(4000)]),
    )
    spans = {"age": {"min": 17.3, "max": 60.1}, "at": {"min": "2030-01-02", "max": "2030-01-02"}}
    gates = [{**ACCURACY, "where": {name: span}} for name, span in spans.items()]
    merged, _ = assert_same(to_spark, {"predictions": frame}, gates)
    assert merged.examples_of["predictions"].rows.length < 100


def test_regression_and_multilabel(to_spark, most_groups):
    random = np.random.default_rng(0)
    numbers = pl.DataFrame({name: random.integers(1, 20, 500) / 2 for name in ("y_true", "y_pred")})
    gates = [{"metric": name, "max": 99} for name in ("mae", "median_ae", "max_error")]
    assert_same(to_spark, {"predictions": numbers}, gates, task="regression")
    tags = pl.DataFrame({"y_true": [["a"], ["a", "b"], []] * 9, "y_pred": [["a"], ["b"], ["b"]] * 9})
    gates = [{"metric": "f1", "average": "macro", "min": 0.1}]
    assert_same(to_spark, {"predictions": tags}, gates, task="multilabel")
    most_groups(50)
    with pytest.raises(ModelgateError, match="every value of y_true and y_pred"):
        dataset({"predictions": to_spark(numbers)}, task="regression")


def test_vectors_structs_and_two_models_in_one_frame(spark):
    rows = [(0.0, Vectors.dense(0.8, 0.2), (1,)), (1.0, Vectors.sparse(2, {1: 1.0}), (1,))]
    frame = spark.createDataFrame(rows, ["label", "a.probability", "old"])
    sources = {
        "predictions": {"columns": {"score": "a.probability"}},
        "baseline": {"columns": {"predicted": "old._1"}},
    }
    merged = dataset({"predictions": frame, "baseline": frame}, sources=sources, columns={"truth": "label"})
    assert checks(merged, {**ACCURACY, "max_regression": 0})[0].change == 0.5
    blank = frame.withColumn("y_score", sql.when(frame.label == 0, frame["`a.probability`"]))
    with pytest.raises(ModelgateError, match="is blank at 1 row"):
        dataset({"predictions": blank}, columns={"truth": "label"})


def test_ids_are_spelled_as_in_local_data(to_spark):
    texts = ["7", "007", " 7.00\t", "+7", "-7.", "-0.0", "7e+2", "7e2", "1.5e1", "1.5", "1e+30", "", "\u00a0"]
    frame = pl.DataFrame({"id": [*texts, None, "e\u0301", "\u00e9", "A b", "9" * 25 + ".0"]})
    table = SparkTable(to_spark(frame), "frame")
    found = [row[0] for row in table.frame.select(ids.as_text(table, "id")).collect()]
    assert found == tidy(frame["id"]).to_list()


@pytest.mark.parametrize(
    ("baseline", "said"),
    [
        (labelled(["1", "2", " "]), "baseline: column id is blank at 1 row"),
        (labelled(["1", "2", "3", "3.0"]), "baseline: column id repeats id 3"),
        (labelled([1, 4, 5]), "predictions lacks ids 4 and 5; baseline lacks ids 2 and 3"),
        (labelled([1, 2, 3], truth=0), "true label differs between predictions and baseline at 3 rows"),
        (labelled([1, 2, 3]).drop("id"), "cannot be paired by position"),
    ],
)
def test_sources_pair_one_to_one(to_spark, baseline, said):
    with pytest.raises(ModelgateError, match=said):
        dataset({"predictions": to_spark(labelled([1, 2, 3])), "baseline": to_spark(baseline)})


def test_other_refusals(to_spark):
    local = labelled([1, 2])
    frame = to_spark(local)
    cased = to_spark(local.with_columns(y_true=pl.Series(["cat", "Cat"]), y_pred=pl.lit("cat")))
    for frames, keys, said in [
        ({"predictions": frame, "baseline": local}, {}, "read baseline with Spark too"),
        ({"predictions": frame.limit(0)}, {}, "no rows"),
        ({"predictions": frame}, {"features": ["age"]}, "no column age"),
        ({"predictions": frame.select("*", "y_pred")}, {}, "several columns called y_pred"),
        ({"predictions": frame.withColumn("y_pred", sql.raise_error(sql.lit("no model")))}, {}, "no model"),
        ({"predictions": cased.withColumn("y_true", sql.collate("y_true", "UTF8_LCASE"))}, {}, "same class"),
    ]:
        with pytest.raises(ModelgateError, match=said):
            dataset(frames, **keys)


def test_a_gate_file_and_the_fixture(run, to_spark, most_groups):
    most_groups(500)
    frame = binary(2)
    to_spark(frame).createOrReplaceTempView("scored")
    conftest = """
import pytest
from pyspark.sql import SparkSession

@pytest.fixture
def scored():
    return SparkSession.active().table("scored")
"""
    test = """
def test_later(modelgate, scored):
    modelgate.check(modelgate.load(scored), "recall", by="region", threshold=0.4321, min=0.1)
"""
    gates = """
predictions: {fixture: scored}
features: [age]
gates:
  - {metric: log_loss, max: 9}
  - {metric: recall, min: 0.99}
"""
    outcome = run(gates, {"conftest.py": conftest, "test_later.py": test}, "--modelgate-html=report.html")
    assert outcome.statuses == ["passed", "failed", "passed", "passed"]
    assert outcome.checks[0]["rounding"] > 0
    assert "wrong rows and weak slices are unavailable" in outcome.output
    later = {"metric": "recall", "by": "region", "threshold": 0.4321, "min": 0.1}
    assert outcome.values[2:] == [check.value for check in checks(dataset({"predictions": frame}), later)]


def test_training_rows_are_judged_only_on_request(to_spark):
    frames = {
        "predictions": to_spark(labelled([1, 2, 3]).with_columns(split=pl.Series(["Train", "test", "test"])))
    }
    with pytest.raises(ModelgateError, match="training rows are mixed"):
        checks(dataset(frames, [ACCURACY]), ACCURACY)
    held_out = {**ACCURACY, "where": {"split": "test"}}
    assert checks(dataset(frames, [held_out]), held_out)[0].rows == 2


def test_a_gate_on_a_column_is_refused_and_the_others_are_judged(to_spark):
    frame, mean = (
        labelled([1, 2]).with_columns(ms=5, e=pl.lit("boom")),
        {"metric": "mean", "column": "ms", "max": 9},
    )
    data = dataset({"predictions": to_spark(frame)}, [ACCURACY, mean], columns={"error": "e"})
    assert checks(data, ACCURACY)[0].value == 1
    with pytest.raises(ModelgateError, match="cannot be measured on Spark"):
        checks(data, mean)
    with pytest.raises(ModelgateError, match="need a truth"):
        dataset({"predictions": to_spark(frame)}, [mean], task="scored")
