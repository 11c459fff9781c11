"""Predict the progress of diabetes after a year with ridge regression, each row from the other folds."""

from pathlib import Path

import polars as pl
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

measurements, progress = load_diabetes(return_X_y=True, scaled=False)
saved = {
    "age": measurements[:, 0].astype(int),
    "sex": measurements[:, 1].astype(int),
    "bmi": measurements[:, 2],
    "y_true": progress,
    "y_pred": cross_val_predict(Ridge(), measurements, progress),
}
pl.DataFrame(saved).with_row_index("id").write_csv(
    Path(__file__).with_name("predictions.csv"), float_precision=1
)
