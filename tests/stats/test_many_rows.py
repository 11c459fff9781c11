"""The ways of working that are kept for many rows give the same checks as the plain ones."""

import numpy as np
import polars as pl
import pytest

import pytest_modelgate
from pytest_modelgate.stats import arrays, sorting
from pytest_modelgate.tasks.classification.confusion import Cells

ROWS = 2_000


@pytest.mark.parametrize("roles", [(), ("weight",), ("group",), ("weight", "group")])
@pytest.mark.parametrize("decimals", [1, 12])
def test_blocks_threads_and_tallies_change_nothing(monkeypatch, roles, decimals):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=ROWS)
    new, old = (
        {
            "id": np.arange(ROWS),
            "y_true": truth,
            "y_score": (0.3 * truth + 0.7 * random.random(ROWS)).round(decimals),
        }
        for _ in range(2)
    )
    for model in (new, old):
        model["y_pred"] = (model["y_score"] >= 0.5).astype(int)
    new |= {"weight": random.integers(4, size=ROWS) / 2, "group": random.integers(300, size=ROWS)}
    metrics = "recall", "f1", "mcc", "roc_auc", "average_precision", "brier"
    keys = {
        "predictions": new,
        "baseline": old,
        "columns": {role: role if role in roles else [] for role in ("weight", "group")},
        "gates": [{"metric": metric, "max_regression": 0.2} for metric in metrics],
    }

    def figures():
        checks = pytest_modelgate.run(keys, analyse=False).checks
        return [[check.value, *check.interval, *check.change_interval] for check in checks]

    with monkeypatch.context() as plain:
        plain.setattr(Cells, "by_group", None)
        expected = figures()
    monkeypatch.setattr(arrays, "_BLOCK", 37)
    monkeypatch.setattr(arrays.blocks, "__defaults__", (37,))
    monkeypatch.setattr(sorting, "_FEW_ROWS", 0)
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    np.testing.assert_allclose(figures(), expected, atol=1e-10)


@pytest.mark.parametrize("roles", [(), ("weight",), ("count", "group")])
def test_errors_that_are_worked_out_in_blocks_change_nothing(monkeypatch, roles):
    random = np.random.default_rng(0)
    truth = random.lognormal(size=ROWS)
    new, old = (
        {"id": np.arange(ROWS), "y_true": truth, "y_pred": truth + scale * random.standard_t(2, ROWS)}
        for scale in (0.5, 0.1)
    )
    amounts = {
        "weight": random.random(ROWS),
        "count": random.integers(3, size=ROWS),
        "group": np.arange(ROWS) // 7,
    }
    measures = [
        {"metric": name} for name in ("mae", "mse", "rmse", "r2", "mape", "wape", "median_ae", "max_error")
    ]
    keys = {
        "task": "regression",
        "predictions": new | {role: amounts[role] for role in roles},
        "baseline": old | {role: amounts[role] for role in roles},
        "columns": {role: role for role in roles},
        "gates": [
            measure | {"max_regression": 0.01} | way
            for measure in (*measures, {"metric": "pinball", "at": 0.9})
            for way in ({}, {"judge": "best_case"}, {"against": "trivial"})
        ],
    }

    def outcome():
        checks = pytest_modelgate.run(keys).checks
        figures = [[check.value, check.change, *check.interval, *check.change_interval] for check in checks]
        return figures, [(check.status, check.details) for check in checks]

    figures, words = outcome()
    monkeypatch.setattr(arrays, "_BLOCK", 111)
    monkeypatch.setattr(arrays.blocks, "__defaults__", (111,))
    in_blocks = outcome()
    np.testing.assert_allclose(in_blocks[0], figures, rtol=1e-9)
    assert in_blocks[1] == words
    assert any("errors grew most" in line for _, details in words for line in details)


@pytest.mark.parametrize(
    ("first", "dtype"),
    [(-100, pl.Int8), (-(2**63), pl.Int64), (2**63 - 50, pl.UInt64), (2**70, pl.Int128), (-100, pl.String)],
)
def test_groups_may_have_any_integers_as_names(first, dtype):
    def interval(groups):
        rows = {"y_true": np.arange(400) % 2, "y_pred": np.arange(400) % 7 % 2, "shop": groups}
        keys = {"predictions": pl.DataFrame(rows), "columns": {"group": "shop"}}
        return pytest_modelgate.run(keys | {"gates": [{"metric": "accuracy", "min": 0.1}]}).checks[0].interval

    named = pl.Series([str(first + k // 4) for k in range(400)]).cast(dtype)
    assert interval(named) == pytest.approx(interval([f"s{k // 4}" for k in range(400)]))
