"""Train the model and save it as build/model.pkl."""

import pickle
from pathlib import Path

from rows import features, is_test, labels
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

model = make_pipeline(StandardScaler(), LogisticRegression()).fit(features[~is_test], labels[~is_test])
Path("build").mkdir(exist_ok=True)
Path("build/model.pkl").write_bytes(pickle.dumps(model))
