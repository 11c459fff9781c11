"""How far rounding on Spark can move a value, and how far it did. Run by pytest, with the extra `spark`."""

import os
from pathlib import Path

from pyspark.sql import SparkSession

from benchmarks import inputs
from pytest_modelgate import Modelgate


def test_rounding(modelgate: Modelgate, tmp_path: Path) -> None:
    frame = inputs.reference(20_000_000)
    paths = [tmp_path / "p.parquet", tmp_path / "b.parquet"]
    frame.write_parquet(paths[0])
    inputs.shuffled_baseline(frame).write_parquet(paths[1])
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.memory": "6g", "spark.ui.enabled": "false"}
    settings |= {"spark.ui.showConsoleProgress": "false", "spark.sql.shuffle.partitions": "8"}
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    model, baseline = (spark.read.parquet(str(path)) for path in paths)
    exact = modelgate.load(paths[0])
    for title, other in (("One model", None), ("With a baseline", baseline)):
        predictions = modelgate.load(model, baseline=other)
        for metric in ("recall", "roc_auc", "average_precision", "log_loss"):
            (check,) = modelgate.check(predictions, metric, min=0.01)
            assert check.value is not None
            error = abs(check.value - exact.metric(metric))
            assert error <= (check.rounding or 0) + 1e-12
            print(f"| {title} | `{metric}` | {check.rounding or 0:.1e} | {error:.1e} |")
