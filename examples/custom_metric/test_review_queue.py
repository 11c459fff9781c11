from pathlib import Path

from pytest_modelgate import Modelgate

FRAUD = Path(__file__).parent.parent / "fraud"


def test_the_candidate_fills_the_queue_with_more_fraud(modelgate: Modelgate) -> None:
    predictions = modelgate.load(FRAUD / "candidate.csv", baseline=FRAUD / "production.csv")
    modelgate.check(predictions, metric="review_yield", min_improvement=0.05)
    assert predictions.metric("review_yield") > predictions.metric("precision")
