"""Score the test rows with the saved model, so that the gates judge the very file that is deployed."""

import pickle
from pathlib import Path

import polars as pl
from rows import features, ids, is_test, labels

model = pickle.loads(Path("build/model.pkl").read_bytes())
scores = model.predict_proba(features[is_test])[:, 1]
predictions = pl.DataFrame({"id": ids[is_test], "y_true": labels[is_test], "y_score": scores})
predictions.write_csv("build/predictions.csv")
