import polars as pl
import pytest

import pytest_modelgate
from tests_spark.tools import binary


def test_a_test_set_that_changed_is_judged_as_it_is_locally(to_spark):
    frame = binary(0, 600).with_columns(pl.col("y_score", "old_score").round(1))
    old = frame.head(500).select(pl.col("id").cast(str), "y_true", y_score="old_score")
    new = frame.tail(550).with_columns(
        y_true=pl.when(pl.col("id") % 100 == 0).then(1 - pl.col("y_true")).otherwise("y_true"),
        region=pl.when(pl.col("id") >= 500).then(pl.lit("west")).otherwise("region"),
    )
    keys = {
        "test_set": {"max_added": 0.2, "max_removed": 0.1, "max_relabelled": 0.01},
        "gates": [{"metric": "roc_auc", "by": "region", "min": 0.5, "max_regression": 0.2}],
    }
    local, merged = (
        pytest_modelgate.run({"predictions": as_source(new), "baseline": as_source(old), **keys})
        for as_source in (pl.DataFrame, to_spark)
    )
    assert [check.shared_rows for check in merged.checks] == [check.shared_rows for check in local.checks]
    for field in ("value", "change"):
        assert [getattr(each, field) for each in merged.checks] == pytest.approx(
            [getattr(each, field) for each in local.checks]
        )
    (note,) = (line for line in repr(local).splitlines() if "100 added, 50 removed and 4 relabelled" in line)
    assert "on those removed" in note
    assert note in repr(merged)
    keys["test_set"]["max_removed"] = 0.09
    assert "more than max_removed" in repr(
        pytest_modelgate.run({"predictions": to_spark(new), "baseline": to_spark(old), **keys})
    )
