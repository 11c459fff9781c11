"""Train a logistic regression with the given C, and save its predictions.

The data is Breast Cancer Wisconsin (Diagnostic), by Wolberg, Mangasarian, Street and Street, as scikit-learn ships it.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

features, labels = load_breast_cancer(return_X_y=True)
ids = np.arange(len(labels))
is_test = ids % 4 == 0
model = make_pipeline(StandardScaler(), LogisticRegression(C=float(sys.argv[1])))
predicted = model.fit(features[~is_test], labels[~is_test]).predict(features[is_test])
Path("build").mkdir(exist_ok=True)
pl.DataFrame({"id": ids[is_test], "y_true": labels[is_test], "y_pred": predicted}).write_csv(
    "build/predictions.csv"
)
