"""Make the given version the champion, if it passes the gates against today's."""

import sys

import mlflow
from rows import test_features, test_labels

from pytest_modelgate import run


def predictions(uri):
    return {"y_true": test_labels, "y_pred": mlflow.pyfunc.load_model(uri).predict(test_features)}


version = sys.argv[1]
challenger, champion = predictions(f"models:/tumours/{version}"), predictions("models:/tumours@champion")
result = run("gates.yaml", predictions=challenger, baseline=champion)
result.write_html("report.html")
result.raise_unless_passed()
mlflow.MlflowClient().set_registered_model_alias("tumours", "champion", version)
