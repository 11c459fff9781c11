"""A small project, whose model has an accuracy of 0.9."""

from tests.tools import csv, gates

PREDICTIONS = csv("y_true,y_pred", {"1,1": 4, "1,0": 1, "0,0": 5})
EASY = "name: easy, metric: accuracy, min: 0.8"
ALSO_EASY = "name: also-easy, metric: recall, min: 0.7"
HARD = "name: hard, metric: accuracy, min: 0.99"
GREEN = {"modelgate.yaml": gates(EASY, ALSO_EASY), "p.csv": PREDICTIONS}
PLAIN_TEST = "def test_plain(): pass\n"
PYTHON_GATE = """
def test_model(modelgate):
    modelgate.check(modelgate.load("p.csv"), metric="accuracy", min=0.8, name="python")
"""


def names(outcome):
    return [check["gate"] for check in outcome.checks]


def verdict(outcome):
    return outcome.record["verdict"], outcome.result.ret
