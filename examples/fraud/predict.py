"""Fit two fraud models to synthetic payments. The candidate's training data lacks the north."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

HERE = Path(__file__).parent
random = np.random.RandomState(0)


def payments(rows: int) -> pl.DataFrame:
    """Fraud shows in the speed of spending and, but for the north, in the device."""
    region = random.choice(["east", "north", "south", "west"], rows, p=[0.3, 0.15, 0.3, 0.25])
    is_fraud = random.random(rows) < 0.06
    is_north = region == "north"
    return pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "region": region,
            "channel": random.choice(["app", "shop", "web"], rows),
            "amount": random.lognormal(3.5, 1, rows).round().astype(int) + 1,
            "speed": random.normal(is_fraud * np.where(is_north, 3.2, 2.4)),
            "device": random.normal(is_fraud * np.where(is_north, 0.0, 3.0)),
            "y_true": is_fraud.astype(int),
        }
    )


def scores(training: pl.DataFrame, signals: list[str]) -> pl.Series:
    model = LogisticRegression().fit(training[signals].to_numpy(), training["y_true"].to_numpy())
    return pl.Series(model.predict_proba(test[signals].to_numpy())[:, 1])


history, test = payments(20_000), payments(6_000)
production = scores(history, ["speed"])
candidate = scores(history.filter(pl.col("region") != "north"), ["speed", "device"])

test.select("id", y_score=production).write_csv(HERE / "production.csv", float_precision=4)
test.drop("speed", "device").with_columns(y_score=candidate).write_csv(
    HERE / "candidate.csv", float_precision=4
)
