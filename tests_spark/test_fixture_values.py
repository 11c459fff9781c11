import numpy as np
import polars as pl
import pytest

from pytest_modelgate import ModelgateError


def test_a_bare_value_of_rounded_scores_is_refused(modelgate, to_spark, most_groups):
    random = np.random.default_rng(0)
    truth, score = random.integers(2, size=2_000), random.random(2_000)
    most_groups(300)
    predictions = modelgate.load(to_spark(pl.DataFrame({"y_true": truth, "y_score": score})))
    assert predictions.metric("accuracy") == np.mean((score >= 0.5) == truth)
    with pytest.raises(ModelgateError, match="use check"):
        predictions.metric("roc_auc")
