"""Breast Cancer Wisconsin (Diagnostic), by Wolberg, Mangasarian, Street and Street, as scikit-learn ships it."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

features, test_features, labels, test_labels = train_test_split(
    *load_breast_cancer(return_X_y=True), random_state=0
)
