"""Users' own metrics: what they may ask for, values for each example, and names that became built in."""

import numpy as np
import polars as pl
import pytest

from pytest_modelgate import ModelgateError, register_metric, run
from pytest_modelgate.stats import CUSTOM_METRICS, custom

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.normal(50, 10, 240).round(2)
ROWS = pl.DataFrame(
    {
        "id": [f"r{row}" for row in range(240)],
        "y_true": TRUTH,
        "y_pred": TRUTH + RANDOM.normal(size=240),
        "price": RANDOM.integers(1, 9, 240),
        "shop": ["a", "b", "c"] * 80,
        "pair": np.arange(240) // 2,
    }
)
OLD = ROWS.select("id", y_pred=TRUTH + RANDOM.normal(size=240)).reverse()


@pytest.fixture(autouse=True)
def _own_registry():
    known = dict(CUSTOM_METRICS)
    yield
    CUSTOM_METRICS.clear()
    CUSTOM_METRICS.update(known)
    custom._SEARCHED.clear()


def checks(*gates, predictions=ROWS, baseline=None, task="regression", **top):
    sources = {"predictions": predictions} | ({} if baseline is None else {"baseline": baseline})
    return run({"task": task, **top, "gates": list(gates)}, **sources).checks


def register(function, name="own", direction="lower", **keys):
    register_metric(direction=direction, name=name, **keys)(function)


def figures(check):
    return [check.value, *check.interval, check.change, *check.change_interval]


@pytest.mark.parametrize("columns", [{}, {"weight": "price"}, {"count": "price"}, {"group": "pair"}])
def test_a_value_for_each_example_has_the_interval_of_a_mean_after_one_call(columns):
    calls = []
    register(
        lambda truth, predicted: calls.append(1) or abs(truth - predicted),
        range=(0, np.inf),
        per_example=True,
    )
    before = OLD.join(ROWS.select("id", "price"), on="id")
    own, mae = checks(
        *({"metric": name, "max_regression": 1} for name in ("own", "mae")), baseline=before, columns=columns
    )
    assert figures(own) == pytest.approx(figures(mae), abs=0.01)
    # For each model, and again to try the constant one.
    assert len(calls) == 4


def test_ids_groups_columns_and_params_follow_slices_and_the_baseline():
    seen = []

    def loss(truth, predicted, id, group, price, store, *, fee, scale=1, code="x", shops=()):
        seen.append((id, group, store, fee, code, shops))
        return np.mean(price * abs(truth - predicted)) * scale + fee

    register(loss, columns={"price": "price", "store": "shop"})
    params = {"fee": 2, "scale": 0.5, "code": "007", "shops": ["a", 1]}
    gate = {"metric": "own", "params": params, "where": {"shop": "b"}, "max_regression": 9}
    (check,) = checks(gate, baseline=OLD, columns={"group": "pair"})
    kept = ROWS.with_columns(old=OLD["y_pred"].reverse()).filter(shop="b")
    wanted = [
        (kept["price"] * (kept["y_true"] - kept[name]).abs()).mean() / 2 + 2 for name in ("y_pred", "old")
    ]
    assert [check.value, check.reference] == pytest.approx(wanted)
    assert [each.tolist() for each in seen[0][:3]] == [
        kept[name].to_list() for name in ("id", "pair", "shop")
    ]
    assert seen[0][3:] == (2, "007", ["a", 1])
    assert "(fee 2)" in check.subject


def test_the_constant_model_gets_the_columns_of_each_slice():
    register(lambda predicted, price: price.mean(), columns=["price"])
    found = checks({"metric": "own", "by": "shop", "against": "trivial", "max_regression": 0.01})
    assert [check.change for check in found] == [0, 0, 0]


def test_a_metric_over_groups_has_an_interval_as_wide_as_their_noise():
    def over_groups(truth, predicted, group):
        place = np.unique(group, return_inverse=True)[1]
        return np.mean(np.bincount(place, abs(truth - predicted)) / np.bincount(place))

    register(over_groups)
    own, mae = checks({"metric": "own", "max": 9}, {"metric": "mae", "max": 9}, columns={"group": "pair"})
    assert np.ptp(own.interval) == pytest.approx(np.ptp(mae.interval), rel=0.15)


def test_hints_name_the_rows_that_got_worse_by_the_metric_itself():
    def shortfall(truth, predicted):
        return np.maximum(truth - predicted, 0)

    register(shortfall, per_example=True)
    register(lambda truth, predicted: shortfall(truth, predicted).mean(), "whole")
    new = {"id": ["over", "short"], "y_true": [10, 20], "y_pred": [19, 18]}
    gates = [{"metric": name, "max_regression": 0.1} for name in ("own", "whole")]
    each, whole, level = checks(
        *gates, {"metric": "own", "max": 0.1}, predictions=new, baseline={"id": new["id"], "y_pred": [9, 20]}
    )
    assert "got worse: id short" in each.details
    assert "highest: id short" in level.details
    assert "over" not in " ".join(whole.details)


@pytest.mark.parametrize(
    ("task", "truth", "predicted"),
    [
        ("classification", ["a", "b"], ["a", "a"]),
        ("multilabel", [["a"], ["b"]], [["a"], ["a"]]),
        ("regression", [1.0, 2.0], [1.0, 3.0]),
        ("transcription", ["a b", "c"], ["a b", "d"]),
        ("ranking", [["a"], ["b"]], [["a"], ["c"]]),
    ],
)
def test_both_kinds_work_in_every_task(task, truth, predicted):
    def same(truth, predicted, id, price):
        return (
            np.array(
                [
                    np.array_equal(list(np.ravel(list(a) if task == "ranking" else a)), np.ravel(b))
                    for a, b in zip(truth, predicted, strict=True)
                ]
            )
            * price
        )

    keys = {"direction": "higher", "range": (0, 1), "columns": ["price"]}
    register(same, per_example=True, **keys)
    register(lambda truth, predicted, id, price: same(truth, predicted, id, price).mean(), "whole", **keys)
    rows = {"id": list(range(20)), "y_true": truth * 10, "y_pred": predicted * 10, "price": [1] * 20}
    gates = [{"metric": name, "max_regression": 0.1, "judge": "best_case"} for name in ("own", "whole")]
    found = checks(*gates, predictions=rows, baseline={"id": rows["id"], "y_pred": truth * 10}, task=task)
    assert [(check.value, check.reference, check.status) for check in found] == [(0.5, 1, "failed")] * 2
    assert any(line.startswith("got worse: ids 1, 3") for line in found[0].details)


@pytest.mark.parametrize("per_example", [False, True])
def test_a_column_is_each_models_own_and_failures_are_not_dropped(per_example):
    register(lambda column, id: (column > 2) if per_example else (column > 2).mean(), per_example=per_example)
    new, old = ({"id": [1, 2, 3], "ms": each} for each in ([3.0, None, 1.0], [1.0, 5.0, 1.0]))
    gate = {"metric": "own", "column": "ms", "max_regression": 0.1}
    silent, skipping = checks(gate, gate | {"on_error": "skip"}, predictions=new, baseline=old, task="scored")
    assert "1 row failed" in silent.message
    assert (skipping.value, skipping.reference, skipping.status) == (0.5, 0, "failed")


def test_slips_are_refused():
    register(lambda truth, *, k: 1.0)
    register(lambda truth, price: price.mean(), "priced", columns=["price"])
    register(lambda truth: truth, "many")
    register(lambda truth: 1.0, "one", per_example=True)
    register(lambda truth, group: 1.0, "grouped")
    for keys, message in [
        ({}, "params: {k: VALUE}"),
        ({"k": 5}, "params: {k"),
        ({"params": {"k": 1, "j": 2}}, "no parameter j"),
    ]:
        assert message in checks({"metric": "own", "max": 2, **keys})[0].message
    gates = [{"metric": name, "max_regression": 9} for name in ("priced", "many", "one", "grouped")]
    found = checks(*gates, baseline=OLD.with_columns(price=1))
    for check, words in zip(
        found, ["price differs", "per_example=True", "shape", "{group: NAME}"], strict=True
    ):
        assert words in check.message
    with pytest.raises(ModelgateError, match="price has none"):
        register(lambda truth: 1, "other", columns=["price"])
    with pytest.raises(ModelgateError, match="not both"):
        register(lambda truth, column: 1, "other")


def test_a_parameter_with_a_default_keeps_it():
    register(lambda truth, group=None, id=3, column="x": id if (group, column) == (None, "x") else 0)
    assert checks({"metric": "own", "max": 9})[0].value == 3


@pytest.mark.parametrize("name", ["mean", "wape", "pinball", "ks", "wer", "map", "model_bytes"])
def test_an_own_metric_keeps_a_name_that_became_built_in(name):
    register(lambda truth: 7, name)
    assert checks({"metric": name, "max": 9})[0].value == 7


def test_in_a_newer_task_such_a_name_is_ambiguous():
    register(lambda truth: 7, "wer")
    rows = {"y_true": ["a b"], "y_pred": ["a c"]}
    assert (
        "another name"
        in checks({"metric": "wer", "max": 1}, predictions=rows, task="transcription")[0].message
    )
    assert checks({"metric": "cer", "max": 0.9}, predictions=rows, task="transcription")[0].status == "passed"


def test_an_installed_package_keeps_such_a_name_too(pytester, write):
    module = (
        "import pytest_modelgate as mg\nmg.register_metric(direction=None, name='wape')(lambda truth: 7)\n"
    )
    write(
        {
            "forecast_metrics.py": module,
            "forecast_metrics-1.dist-info/METADATA": "Name: forecast-metrics\nVersion: 1\n",
            "forecast_metrics-1.dist-info/entry_points.txt": "[modelgate.metrics]\nteam = forecast_metrics\n",
        }
    )
    pytester.syspathinsert()
    custom._SEARCHED.clear()
    assert checks({"metric": "wape", "max": 9})[0].value == 7


def test_columns_follow_the_shared_rows_of_a_changed_test_set():
    register(lambda predicted, id, price: price, columns=["price"], per_example=True)
    gate = {"metric": "own", "max_regression": 0.1}
    (check,) = checks(gate, baseline=OLD.head(200), test_set={"max_added": 0.5})
    assert (check.reference, check.change) == pytest.approx((ROWS["price"].tail(200).mean(), 0))


@pytest.mark.parametrize("per_example", [True, False])
def test_a_column_is_given_trial_by_trial(per_example):
    def slow(column, id):
        assert len(id) == len(column)
        return column > 5 if per_example else (column > 5).mean()

    register(slow, per_example=per_example)
    rows = [(n, trial, ms) for n in range(8) for trial, ms in enumerate([1, 1, 12])]
    frame = pl.DataFrame(rows, ["id", "repeat", "ms"], orient="row")
    gate = {"metric": "own", "column": "ms", "on_error": "skip", "max_regression": 0.1}
    before = frame.with_columns(ms=pl.when(pl.col("id") > 0).then(1))
    document = {"task": "scored", "gates": [gate]}
    (check,) = run(document, predictions=frame, baseline=before).checks
    assert (check.value, check.reference) == pytest.approx((1 / 3, 0))
