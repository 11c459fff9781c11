"""Breast Cancer Wisconsin (Diagnostic), by Wolberg, Mangasarian, Street and Street, as scikit-learn ships it."""

import numpy as np
from sklearn.datasets import load_breast_cancer

features, labels = load_breast_cancer(return_X_y=True)
ids = np.arange(len(labels))
# The same rows in every run, so that two models can be compared row by row.
is_test = ids % 4 == 0
