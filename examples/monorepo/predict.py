"""Save synthetic predictions. The new churn model is better than the one in production, except in Spain."""

from pathlib import Path

import polars as pl

HERE = Path(__file__).parent
#: How many of a country's 40 churners are missed: by the model in production, and by the new one.
MISSED = {"de": (7, 4), "es": (7, 10), "fr": (6, 5)}


def predictions(missed: int, false_alarms: int) -> pl.DataFrame:
    """40 positive rows, then 60 negative ones."""
    predicted = [0] * missed + [1] * (40 - missed + false_alarms) + [0] * (60 - false_alarms)
    return pl.DataFrame({"id": range(100), "y_true": [1] * 40 + [0] * 60, "y_pred": predicted})


def save(frame: pl.DataFrame, name: str) -> None:
    (HERE / name).parent.mkdir(parents=True, exist_ok=True)
    frame.write_csv(HERE / name)


countries = []
for country, (before, now) in MISSED.items():
    save(predictions(before, 8), f"churn/production/{country}.csv")
    countries.append(predictions(now, 6).with_columns(country=pl.lit(country)))
save(pl.concat(countries), "churn/predictions.csv")
save(predictions(9, 7), "upsell/predictions.csv")
