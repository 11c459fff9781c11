"""Tag synthetic documents with any number of four topics."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier

TOPICS = np.array(["business", "health", "science", "sport"])

words, topics = make_multilabel_classification(2000, 60, n_classes=len(TOPICS), length=120, random_state=0)
training, test = train_test_split(np.arange(len(topics)), test_size=500, random_state=0)
model = OneVsRestClassifier(LogisticRegression(C=0.01, solver="newton-cholesky"))
scores = model.fit(words[training], topics[training]).predict_proba(words[test])

saved = {
    "id": test,
    "y_true": [f"[{', '.join(TOPICS[row == 1])}]" for row in topics[test]],
    **dict(zip(TOPICS.tolist(), scores.T, strict=True)),
}
pl.DataFrame(saved).sort("id").write_csv(Path(__file__).with_name("predictions.csv"), float_precision=4)
