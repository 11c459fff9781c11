"""Fit a 3-nearest-neighbour model to the breast cancer data. Class 0 is malignant and class 1 benign."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

HERE = Path(__file__).parent

measurements, diagnoses = load_breast_cancer(return_X_y=True)
rest, _test = train_test_split(np.arange(len(diagnoses)), test_size=0.2, random_state=1)
training, validation = train_test_split(rest, test_size=0.2, random_state=1)
model = KNeighborsClassifier(n_neighbors=3).fit(measurements[training], diagnoses[training])

for file, rows in (("training.csv", training), ("predictions.csv", validation)):
    saved = {
        "id": rows,
        "y_true": diagnoses[rows],
        "y_pred": model.predict(measurements[rows]),
        "y_score": model.predict_proba(measurements[rows])[:, 1],
    }
    pl.DataFrame(saved).sort("id").write_csv(HERE / file, float_precision=4)
