"""A real model's life under one gate file: a rolling test set, corrected labels and a slow decline."""

import pickle

import numpy as np
import polars as pl
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

GATES = """name: churn
predictions: predictions.csv
baseline: production.csv
model: model.pkl
releases: releases.jsonl
test_set: {max_added: 0.15, max_removed: 0.15, max_relabelled: 0.01}
gates:
  - {metric: accuracy, min: 0.8}
  - {metric: accuracy, max_regression: 0.02, max_decline: 0.025}
"""


def test_twelve_releases(run, cli, write, pytester):
    features, truth = make_classification(
        12_000, 12, n_informative=8, n_clusters_per_class=1, class_sep=1.2, random_state=1
    )
    labels = np.where(np.arange(12_000) % 50 == 0, 1 - truth, truth)
    drift = np.random.default_rng(0).normal(size=12)
    write({"modelgate.yaml": GATES})

    def week(number, fault):
        """The fault in training grows, while each week corrects some labels and rolls the test set on."""
        model = LogisticRegression().fit(features[: 2_000 + number], truth[: 2_000 + number])
        model.coef_ += fault * drift
        labels[number * 50 :: 600] = truth[number * 50 :: 600]
        rows = np.arange(4_000) + 3_000 + 300 * number
        table = pl.DataFrame({"id": rows, "y_true": labels[rows], "y_pred": model.predict(features[rows])})
        files = {"predictions.csv": table.write_csv(), "model.pkl": pickle.dumps(model)}
        return run(None, files, "--modelgate-html=report.html", *["--modelgate-no-baseline"] * (number == 0))

    fault, blocked, released = 0.0, [], []
    for number in range(14):
        outcome = week(number, fault)
        if outcome.result.ret:
            blocked.append(outcome.checks[1]["missed"])
            fault = 0.0
        else:
            assert cli("promote").success
            released.append(outcome.values[0])
            fault += 0.05
        if len(released) == 12:
            break
    assert len(released) == 12
    assert blocked
    assert all(missed == ["max_decline"] for missed in blocked)
    assert max(released) - min(released) < 0.035
    assert "churn: 12 releases" in cli("history", record=".").success
    assert "300 added, 300 removed" in (pytester.path / "report.html").read_text(encoding="utf-8")
