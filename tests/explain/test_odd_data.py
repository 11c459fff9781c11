"""Whatever the data and the gates, explaining them neither breaks nor changes a verdict."""

import json

import numpy as np
import pytest

from pytest_modelgate.stats import find_task
from tests.explain.frames import HTML, analysis_of, parquet, sigmoid
from tests.tools import gates

PARAMETERS = {"beta": 2, "k": 1, "at": 0.5, "costs": {"fp": 1, "fn": 5}}


class Case:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.task = self.pick(
            "classification", "classification", "classification", "multilabel", "regression"
        )
        self.classes = self.pick(2, 2, 2, 2, 3, 1000) if self.task == "classification" else 3
        self.score_type = self.pick("probability", "probability", "logit", "raw")
        self.outputs = self.pick(["y_pred"], ["y_score"], ["y_pred", "y_score"])
        self.true_classes = self.pick(1, self.classes, self.classes, self.classes)
        self.odd_label = self.pick(None, None, None, "stray", "")
        self.rows = self.pick(2, 7, 60, 300)

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def truth(self, rows):
        if self.task == "regression":
            return self.random.normal(size=rows) * self.pick(0, 1, 1e9) + self.pick(0, 1e17)
        if self.task == "multilabel":
            return (self.random.random((rows, 3)) < [0.5, self.pick(0, 0.2), self.pick(1, 0.5)]).astype(int)
        return self.random.integers(self.true_classes, size=rows) + self.pick(0, 1) * (self.true_classes == 1)

    def output(self, truth):
        if self.task == "regression":
            return {"y_pred": truth + self.random.normal(size=len(truth)) * self.pick(0, 1, 1)}
        is_matrix = self.task == "classification" and (self.classes > 2 or self.pick(False, False, True))
        signal = np.eye(self.classes)[truth] if is_matrix else truth
        logits = self.random.normal(signal - 0.5) * self.pick(0, 1, 1, 1, 100)
        predicted = logits.argmax(axis=1) if is_matrix else (logits >= 0).astype(int)
        if self.task == "classification" and self.odd_label is not None:
            predicted = [*map(str, predicted[:-1]), self.odd_label]
        score = logits
        if self.score_type == "probability":
            score = sigmoid(logits) / (sigmoid(logits).sum(axis=1, keepdims=True) if is_matrix else 1)
        columns = {"y_pred": predicted, "y_score": score.astype(self.pick("f4", "f8"))}
        return {name: columns[name] for name in self.outputs}

    def table(self, truth):
        place = np.arange(len(truth))
        about_rows = {"shop": place % 2, "w": place % 3 * 0.5, "n": (place + 1) % 3, "g": place // 4}
        features = {"x": np.where(place % 5, np.sin(place), np.nan), "same": np.ones(len(truth))}
        return parquet({"y_true": truth, **self.output(truth), **about_rows, **features})

    def gate(self):
        usable = [each for each in find_task(self.task).metrics.values() if each.reads == "answers"]
        metric = self.pick(*usable)
        gate = {"metric": metric.name, **{key: PARAMETERS[key] for key in metric.parameters}}
        if metric.by_class:
            scopes = [{"class": 0}, {"class": 1}, {"average": self.pick("micro", "macro", "weighted")}]
            gate |= self.pick(*scopes, *[{"per_class": True}] * (self.classes < 10))
        limits = [{"min": 0.9, "max": 1}, {"min": 0, "max": 0.1}, {"min": 0.1, "max": 1}]
        if metric.direction and not metric.compares_sets:
            limits += [{"min_improvement": 0.1, "against": self.pick("baseline", "trivial", "other")}]
            limits += [{"max_regression": 0, "of": "baseline", "against": "predictions"}]
            limits += [{"min": 0.9, "max": 1, "of": "other"}]
        gate |= self.pick(*limits)
        gate |= self.pick({}, {}, {"by": "shop"}, {"by": "shop", "max_gap": 0.01}, {"where": {"shop": 0}})
        if metric.has_interval:
            gate["judge"] = self.pick("estimate", "estimate", "worst_case", "best_case")
        return gate

    def files(self):
        truth = self.truth(self.rows)
        document = {
            "task": self.task,
            "predictions": "p.parquet",
            "baseline": {"path": "b.parquet", "paired": self.pick(True, True, False)},
            "sets": {"other": {"path": "o.parquet", "paired": False}},
            "features": ["shop", "x", "same"],
            "columns": self.pick({}, {}, {"weight": "w"}, {"count": "n"}, {"group": "g"}),
            "gates": [self.gate() for _ in range(self.pick(1, 2, 12, 12))],
        }
        if self.task != "regression":
            document["score_type"] = self.score_type
        if self.task == "classification" and self.odd_label == "":
            document["invalid_predictions"] = "wrong"
        if self.task != "regression" and self.classes < 4 and "y_score" in self.outputs and self.pick(0, 1):
            document["threshold"] = document["baseline"]["threshold"] = 0.3
        tables = {"p.parquet": truth, "b.parquet": truth, "o.parquet": self.truth(9)}
        return {
            "modelgate.yaml": json.dumps(document),
            **{name: self.table(each) for name, each in tables.items()},
        }


@pytest.mark.parametrize("seed", range(25))
def test_explaining_never_breaks(run, pytester, seed):
    outcome = run(
        None, Case(seed).files(), HTML, "--modelgate-errors=wrong.csv", "-W", "error::RuntimeWarning"
    )
    assert "modelgate left out" not in outcome.output
    assert "Error" not in outcome.output.replace("ModelgateError", "")
    assert "gate-file" not in outcome.output
    assert not any("other test" in reason for reason in outcome.record.get("reasons", []))
    assert (pytester.path / "report.html").stat().st_size < 300_000


@pytest.mark.parametrize(
    ("task", "gate", "table"),
    [
        ("classification", "metric: recall, min: 1", "y_true,y_score,x\n1,0.2,a\n"),
        ("multilabel", "metric: exact_match, min: 1", "y_true,y_pred,x\n[a],a;b,a\n"),
        ("regression", "metric: mae, max: 0", "y_true,y_pred,x\n1,2,a\n"),
    ],
)
def test_one_row(run, task, gate, table):
    outcome = run(gates(gate, task=task, features="[x]"), {"p.csv": table}, HTML)
    assert outcome.statuses == ["failed"]
    assert analysis_of(outcome)["wrong"]["total"] == 1


@pytest.mark.parametrize(
    "broken",
    ["engine.evaluation.hints", "tasks.classification.sections.classes", "engine.evaluation.weak_slices"],
)
def test_an_explanation_that_breaks_is_a_warning(run, monkeypatch, broken):
    monkeypatch.setattr(f"pytest_modelgate.{broken}", lambda *_: 1 / 0)
    limits = gates("metric: accuracy, min: 0.6", "metric: recall, min: 1, severity: warn", features="[x]")
    outcome = run(limits, {"p.csv": "y_true,y_pred,x\n1,1,a\n1,0,b\n0,0,a\n"}, HTML, "-W", "error")
    assert outcome.record["verdict"] == "passed"
    assert "modelgate left out" in outcome.output
