"""Against the exact path: labels and ece are the same, and every other value is within its bound."""

import polars as pl
import pytest

from pytest_modelgate.errors import ModelgateError
from pytest_modelgate.stats import find_task
from tests_spark.tools import assert_agree, binary, checks, dataset, multiclass

PARAMETERS = {"at": 0.6, "k": 1}
METRICS = find_task("classification").metrics
OF_SCORES = [
    {"metric": name, **{key: PARAMETERS[key] for key in metric.parameters}, "min": 0.01, "max": 0.99}
    for name, metric in METRICS.items()
    if set(metric.needs) - {"labels"}
]
OF_ORDER = [gate for gate in OF_SCORES if METRICS[gate["metric"]].needs == ("scores",)]
BY_CLASS = [gate for gate in OF_ORDER if gate["metric"] != "top_k_accuracy"]
ACCURACY = {"metric": "accuracy", "min": 0.01}
CUT = [{"metric": "f1", "threshold": threshold, "min": 0.01} for threshold in (0.3, 0.7)]
SCORE = pl.col("y_score")


def variants(gates, *extras):
    return [{**gate, **extra} for gate in gates for extra in ({}, *extras)]


def assert_bounded(to_spark, frames, gates, **keys):
    merged = dataset({name: to_spark(frame) for name, frame in frames.items()}, gates, **keys)
    assert merged.merged.ends
    roundings = assert_agree(merged, dataset(frames, gates, **keys), gates)
    assert not any(roundings.get(exact) for exact in ("accuracy", "f1", "ece"))
    return roundings


@pytest.mark.parametrize(("seed", "most"), [(0, 260), (1, 700), (2, 2500)])
def test_one_score(to_spark, most_groups, seed, most):
    most_groups(most)
    frame = binary(seed).with_columns(SCORE.cast(pl.Float32 if seed % 2 else pl.Float64))
    gates = variants([*OF_SCORES, ACCURACY, *CUT], {"by": "region"}, {"where": {"age": {"max": 30}}})
    gates += variants(BY_CLASS, {"class": 0}, {"average": "macro"})
    roundings = assert_bounded(to_spark, {"predictions": frame}, gates)
    assert 0 < roundings["log_loss"] < 40 / most
    assert 0 < roundings["roc_auc"] < 40 / most


def test_weights_and_counts(to_spark, most_groups):
    most_groups(600)
    gates = variants([*OF_SCORES, ACCURACY], {"weighted": False})
    assert_bounded(to_spark, {"predictions": binary(3)}, gates, columns={"weight": "w", "count": "n"})


def test_a_baseline_with_its_own_threshold(to_spark, most_groups):
    most_groups(1500)
    frame = binary(4)
    frames = {"predictions": frame, "baseline": frame.select("id", y_score="old_score").reverse()}
    gates = [{**gate, "max_regression": 0.5} for gate in (*OF_SCORES, ACCURACY)]
    gates.append({"metric": "flip_rate", "max": 0.9})
    assert_bounded(to_spark, frames, gates, threshold=0.62, sources={"baseline": {"threshold": 0.41}})


@pytest.mark.parametrize(("score_type", "gates"), [("logit", [*OF_SCORES, ACCURACY]), ("raw", OF_ORDER)])
def test_other_score_types(to_spark, most_groups, score_type, gates):
    most_groups(300)
    frame = binary(5).with_columns((SCORE / (1 - SCORE)).log().clip(-50, 50))
    assert_bounded(to_spark, {"predictions": frame}, [*gates, *CUT], score_type=score_type)


@pytest.mark.parametrize(("classes", "most"), [(2, 300), (3, 3000), (5, 1000)])
def test_a_score_for_each_class(to_spark, most_groups, classes, most):
    most_groups(most)
    gates = [gate for gate in (*OF_SCORES, ACCURACY) if gate not in BY_CLASS]
    gates += [{**gate, **extra} for gate in BY_CLASS for extra in ({"per_class": True}, {"average": "macro"})]
    gates += [{"metric": "roc_auc", "average": "micro", "min": 0.1}, *(CUT if classes == 2 else ())]
    assert_bounded(to_spark, {"predictions": multiclass(classes, classes)}, gates)


def test_ties_inside_a_bucket_do_not_escape_the_bound_on_average_precision(to_spark, most_groups):
    most_groups(60)
    tied = [(1, 0.55 if k >= 20 else 0.55 + (k + 1) * 1e-9, k % 20) for k in range(200)]
    rows = [*tied, *[(0, 0.9, 0)] * 200]
    frame = pl.DataFrame(
        rows + [(0, 0.1 + k * 1e-9, 0) for k in range(99)], ["y_true", "y_score", "shop"], orient="row"
    )
    gates = [{"metric": "average_precision", "min": 0.1}, {**ACCURACY, "by": "shop"}]
    assert_bounded(to_spark, {"predictions": frame}, gates)


def test_a_gate_within_the_bound_of_its_limit_does_not_pass(to_spark, most_groups):
    most_groups(200)
    frame = binary(6).select("y_true", "y_score")
    merged = dataset({"predictions": to_spark(frame)})
    (loose,) = checks(merged, {"metric": "roc_auc", "min": 0.5})
    (tight,) = checks(merged, {"metric": "roc_auc", "min": loose.value - loose.rounding / 2})
    assert (loose.status, tight.status) == ("passed", "failed")
    assert "unrounded" in tight.message

    assert_agree(merged, dataset({"predictions": frame}), [{**CUT[0], "threshold": 0.4321}])


def test_bad_sums_do_not_average_out(to_spark, most_groups):
    most_groups(200)
    bad = pl.DataFrame(
        {"y_true": 0, "y_score": [[0.7, 0.1, 0.1], [0.7, 0.2, 0.2]]},
        {"y_true": int, "y_score": pl.List(float)},
    )
    merged = dataset({"predictions": to_spark(pl.concat([multiclass(0, 3), bad]))})
    (check,) = checks(merged, {"metric": "log_loss", "max": 9})
    assert "not 1" in check.message


@pytest.mark.parametrize(
    ("column", "values", "said"),
    [
        ("y_score", [None, None], "y_score is blank at 2 rows"),
        ("y_score", [float("nan")], "y_score holds nan, which is not a number, at 1 row"),
        ("y_score", [1.0001, -0.0001], "not a probability, at 2 rows"),
        ("w", [-1.1], "w holds -1.1 at 1 row"),
        ("n", [0.5, 0.5], "holds 0.5 at 2 rows"),
    ],
)
def test_bad_numbers_survive_rounding(to_spark, most_groups, column, values, said):
    most_groups(400)
    frame = binary(7).drop("id").cast({"n": float})
    frame = frame.with_columns(frame[column].scatter(range(len(values)), values))
    with pytest.raises(ModelgateError, match=said):
        dataset({"predictions": to_spark(frame)}, columns={"weight": "w", "count": "n"})


def test_what_never_fits_is_refused(to_spark, most_groups):
    most_groups(100)
    with pytest.raises(ModelgateError, match="limit of 100 groups, since every value of y_true and age"):
        dataset({"predictions": to_spark(binary(8))}, [{**ACCURACY, "by": "age"}])


def test_weighted_kappa_and_forecast_losses_are_exact(to_spark):
    frame = pl.DataFrame(
        {"y_true": [k % 5 for k in range(300)], "y_pred": [k % 5 + k % 3 // 2 for k in range(300)]}
    )
    for task, gates in {
        "classification": [{"metric": "kappa", "weights": "quadratic", "min": 0.1}],
        "regression": [{"metric": "wape", "max": 1}, {"metric": "pinball", "at": 0.9, "max": 1}],
    }.items():
        merged, plain = (
            dataset({"predictions": each}, gates, task=task) for each in (to_spark(frame), frame)
        )
        assert not any(assert_agree(merged, plain, gates).values())


def test_transcripts_are_refused(to_spark):
    frame = to_spark(pl.DataFrame({"y_true": ["a b"], "y_pred": ["a"]}))
    with pytest.raises(ModelgateError, match="collect these rows"):
        dataset({"predictions": frame}, [{"metric": "wer", "max": 2}], task="transcription")
