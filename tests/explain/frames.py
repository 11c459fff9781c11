"""Seeded predictions, as columns and as files."""

import io

import numpy as np
import polars as pl

HTML = "--modelgate-html=report.html"


def parquet(columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def scored(rows=300, seed=0, positives=0.4):
    """Two classes, and logits that overlap."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < positives).astype(int)
    return truth, random.normal(1.5 * (truth - 0.5), 1.0)


def with_errors(is_wrong, **features):
    truth = np.arange(len(is_wrong)) % 2
    return {"id": np.arange(len(truth)), "y_true": truth, "y_pred": truth ^ is_wrong, **features}


def analysis_of(outcome):
    assert "modelgate left out" not in outcome.output
    (analysis,) = outcome.record["analyses"]
    return analysis
